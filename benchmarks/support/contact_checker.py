"""Exact distances from the humanoid's URDF shapes to a skeleton. Shares no code with the gate."""

import numpy as np
import pinocchio as pin

from motorium.body import Joint
from motorium.robot.pinocchio_compat import coal
from motorium.utils.array_math import FloatArray
from tests.helpers.oracles import URDF_PATH

_MIN_DISPLACEMENT = 1e-6  # In meters or radians between two frames. Less is rest.
_MAX_DISTANCE_M = 0.3  # A larger distance is reported as this one, which saves most queries.
_CAPSULES = [("PELVIS", "NECK", 0.16), ("NECK", "HEAD", 0.11)] + [
    (f"{side}_{start}", f"{side}_{end}", radius_m)
    for side in ("LEFT", "RIGHT")
    for start, end, radius_m in [
        ("SHOULDER", "ELBOW", 0.06),
        ("ELBOW", "WRIST", 0.05),
        ("WRIST", "HAND", 0.08),
        ("HIP", "KNEE", 0.09),
        ("KNEE", "ANKLE", 0.06),
        ("ANKLE", "FOOT", 0.06),
    ]
]


class ContactChecker:
    """Measures a person, as capsules of an average adult, against the moving humanoid."""

    def __init__(self, joint_names: tuple[str, ...]) -> None:
        self._model = model = pin.buildModelFromUrdf(str(URDF_PATH))
        self._geometry = pin.buildGeomFromUrdf(model, str(URDF_PATH), pin.GeometryType.COLLISION)
        self._order = [joint_names.index(name) for name in list(model.names)[1:]]
        self._solids = [shape.geometry for shape in self._geometry.geometryObjects]
        for solid in self._solids:
            solid.computeLocalAABB()
        self._solid_radii = np.array([solid.aabb_radius for solid in self._solids])

    def compute_placements(self, poses: FloatArray) -> FloatArray:
        """Return the shapes' homogeneous transforms, shape (pose_count, shape_count, 4, 4)."""
        data, shapes = self._model.createData(), self._geometry.createData()
        placements = []
        for pose in poses:
            pin.updateGeometryPlacements(
                self._model, data, self._geometry, shapes, pose[self._order]
            )
            placements.append([placement.homogeneous for placement in shapes.oMg])
        return np.array(placements)

    def compute_reach(self, poses: FloatArray) -> float:
        """Bound the moving shapes' horizontal distance from the origin, in meters."""
        placements = self.compute_placements(poses)
        reaches = np.linalg.norm(placements[..., :2, 3], axis=-1) + self._solid_radii
        return float(reaches[1:][find_moving_shapes(placements)].max())

    def compute_min_distances(self, poses: FloatArray, points: FloatArray) -> tuple[float, float]:
        """Return the least distance to a moving link, and to any link while some link moves.

        Args:
            poses: Joint positions, shape (frame_count, joint_count).
            points: The person's true joints, shape (frame_count, len(Joint), 3).
        """
        placements = self.compute_placements(poses)
        is_moving = find_moving_shapes(placements)
        placements = placements[1:]
        starts = points[1:, [Joint[start] for start, _, _ in _CAPSULES]]
        ends = points[1:, [Joint[end] for _, end, _ in _CAPSULES]]
        radii = np.array([radius_m for _, _, radius_m in _CAPSULES])
        midpoints, lengths = (starts + ends) / 2, np.linalg.norm(ends - starts, axis=-1)
        bounds = np.linalg.norm(placements[:, :, None, :3, 3] - midpoints[:, None], axis=-1)
        bounds -= self._solid_radii[:, None] + (lengths / 2 + radii)[:, None]
        minima, request = [], coal.DistanceRequest()
        for mask in (is_moving, is_moving.any(axis=1, keepdims=True)):
            indices = np.argwhere(mask[..., None] & (bounds < _MAX_DISTANCE_M))
            minimum = _MAX_DISTANCE_M if mask.any() else np.inf
            for frame, shape, bone in indices[bounds[*indices.T].argsort()]:
                if minimum <= max(bounds[frame, shape, bone], 0):
                    break
                axis = ends[frame, bone] - starts[frame, bone] + [0, 0, 1e-9]
                rotation = pin.Quaternion.FromTwoVectors(np.eye(3)[2], axis).matrix()
                distance = coal.distance(
                    self._solids[shape],
                    pin.SE3(placements[frame, shape]),
                    coal.Capsule(radii[bone], lengths[frame, bone]),
                    pin.SE3(rotation, midpoints[frame, bone]),
                    request,
                    coal.DistanceResult(),
                )
                minimum = min(minimum, distance)
            minima.append(minimum)
        return minima[0], minima[1]


def find_moving_shapes(placements: FloatArray) -> FloatArray:
    """Return whether each shape moved into each frame after the first."""
    return np.abs(np.diff(placements, axis=0)).max(axis=(2, 3)) > _MIN_DISPLACEMENT
