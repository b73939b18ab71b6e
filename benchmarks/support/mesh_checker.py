"""A contact checker on a robot's exact meshes. It loads the URDF itself.

It tests every pair of links that is apart at home, whatever the profile allows, except across a
single joint. The floor is the plane through the lowest point that the motion does not move.
"""

from pathlib import Path

import numpy as np
import pinocchio as pin
import yaml

from motorium.robot.pinocchio_compat import coal
from motorium.utils.array_math import FloatArray

SAMPLE_STEP_RAD = 0.01  # The largest joint motion between two checked poses.


class MeshChecker:
    """Finds contacts of a robot's exact collision meshes, with each other and with the floor."""

    def __init__(self, urdf_path: Path, profile_path: Path, joint_names: tuple[str, ...]) -> None:
        profile = yaml.safe_load(profile_path.read_text())
        package_directories = [str(directory) for directory in urdf_path.parents]
        self.model = model = pin.buildModelFromUrdf(str(urdf_path))
        self.geometry = geometry = pin.buildGeomFromUrdf(
            model, str(urdf_path), pin.GeometryType.COLLISION, package_dirs=package_directories
        )
        self.data = model.createData()
        self.joints = [model.joints[model.getJointId(name)] for name in joint_names]
        self.rest = np.clip(pin.neutral(model), model.lowerPositionLimit, model.upperPositionLimit)
        home = self.to_configuration(
            np.array([profile["home"].get(n, np.nan) for n in joint_names])
        )

        limb_joints = {name for limb in profile["limbs"].values() for name in limb["joints"]}
        shapes = list(geometry.geometryObjects)
        supports = [
            {model.names[i] for i in model.supports[shape.parentJoint]} & limb_joints
            for shape in shapes
        ]
        geometry.addAllCollisionPairs()
        results = geometry.createData()
        pin.computeCollisions(model, self.data, geometry, results, home, False)
        pairs = [
            (pair.first, pair.second)
            for pair, result in zip(geometry.collisionPairs, results.collisionResults, strict=True)
            if not result.isCollision() and len(supports[pair.first] ^ supports[pair.second]) > 1
        ]
        geometry.removeAllCollisionPairs()

        # The URDFs are upright, so the floor is level in their root frames.
        heights = [
            coal.distance(
                shape.geometry,
                placement,
                coal.Box(20, 20, 2),
                pin.SE3(np.eye(3), np.array([0.0, 0.0, -6.0])),
                coal.DistanceRequest(),
                coal.DistanceResult(),
            )
            - 5
            for shape, placement in zip(shapes, results.oMg, strict=True)
        ]
        floor_height = min(z for z, support in zip(heights, supports, strict=True) if not support)
        floor_height = min(floor_height, 0)  # The PR2's root is on the floor, below every shape.
        placement = pin.SE3(np.eye(3), np.array([0.0, 0.0, floor_height - 1]))
        floor = pin.GeometryObject("floor", 0, placement, coal.Box(20, 20, 2))
        floor_index = geometry.addGeometryObject(floor)
        pairs += [(index, floor_index) for index, support in enumerate(supports) if support]
        for pair in pairs:
            geometry.addCollisionPair(pin.CollisionPair(*pair))
        self.pairs, self.results = np.array(pairs), geometry.createData()

        # Bounding spheres skip the pairs that are far apart.
        solids = [shape.geometry for shape in geometry.geometryObjects]
        for solid in solids:
            solid.computeLocalAABB()
        self.centers = [np.array(solid.aabb_center) for solid in solids]
        self.radius_sums = np.array([solid.aabb_radius for solid in solids])[self.pairs].sum(axis=1)

    def to_configuration(self, positions: FloatArray) -> FloatArray:
        """Return the configuration of all joints. A NaN position leaves its joint at rest."""
        configuration = self.rest.copy()
        for joint, position in zip(self.joints, positions, strict=True):
            if not np.isnan(position):
                values = [position] if joint.nq == 1 else [np.cos(position), np.sin(position)]
                configuration[joint.idx_q : joint.idx_q + joint.nq] = values
        return configuration

    def find_contact(self, poses: FloatArray) -> tuple[str, str] | None:
        """Return the first two shapes that intersect along the dense `poses`, or None."""
        geometry, results = self.geometry, self.results
        travel_rad = np.append(0, np.abs(np.diff(poses, axis=0)).max(axis=1).cumsum())
        for pose in poses[np.unique(travel_rad // SAMPLE_STEP_RAD, return_index=True)[1]]:
            configuration = self.to_configuration(pose)
            pin.updateGeometryPlacements(self.model, self.data, geometry, results, configuration)
            centers = np.array([m.act(c) for m, c in zip(results.oMg, self.centers, strict=True)])
            offsets = centers[self.pairs[:, 0]] - centers[self.pairs[:, 1]]
            for index in np.flatnonzero(np.linalg.norm(offsets, axis=1) <= self.radius_sums):
                if pin.computeCollision(geometry, results, int(index)):
                    first, second = (
                        geometry.geometryObjects[i] for i in self.pairs[index].tolist()
                    )
                    return first.name, second.name
        return None
