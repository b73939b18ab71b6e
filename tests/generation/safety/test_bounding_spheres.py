"""The bounding spheres contain the collision shapes."""

import numpy as np
import pinocchio as pin

from motorium.generation.safety.bounding_spheres import BoundingSpheres
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.pinocchio_compat import coal


def test_spheres_are_never_farther_from_a_point_than_the_shapes(robot):
    generator, spheres = np.random.default_rng(0), BoundingSpheres(robot)
    geometry = load_collision_geometry(robot)
    data, geometry_data = robot.model.createData(), geometry.createData()
    poses = generator.uniform(robot.lower, robot.upper, (100, len(robot.home)))
    probe, request = coal.Sphere(1e-3), coal.DistanceRequest()
    for pose, centers in zip(poses, spheres.compute_centers(poses), strict=True):
        configuration = robot.to_configuration(pose)
        pin.updateGeometryPlacements(robot.model, data, geometry, geometry_data, configuration)
        point = generator.uniform((-0.8, -0.8, 0), (0.8, 0.8, 2))
        probe_pose = pin.SE3(np.eye(3), point)
        expected = min(
            coal.distance(probe, probe_pose, shape.geometry, at, request, coal.DistanceResult())
            for shape, at in zip(geometry.geometryObjects, geometry_data.oMg, strict=True)
        )
        distance = (np.linalg.norm(centers - point, axis=1) - spheres.radii).min()
        assert expected - 0.2 < distance <= max(expected, 0) + 2e-3
