"""Lower bounds on the distances of shape pairs, from their axis-aligned bounding boxes."""

import numpy as np
import pinocchio as pin

from motorium.utils.array_math import FloatArray, IndexArray

# Maps a box's center and its three half extents along one axis to its minimum and negated maximum.
_BOUND_SIGNS = np.array([[1.0, -1, -1, -1], [-1, -1, -1, -1]])


class BroadPhase:
    """Bounds the distances of `pairs`, shape (pair_count, 2), of the shapes in `geometry`."""

    def __init__(self, geometry: pin.GeometryModel, pairs: IndexArray) -> None:
        self._geometry = geometry
        self._first, self._second = pairs.T.copy()
        self._parent_ids = np.array([shape.parentJoint for shape in geometry.geometryObjects], int)
        joint_ids, self._frame_indices = np.unique(self._parent_ids, return_inverse=True)
        self._joint_ids: list[int] = joint_ids.tolist()
        # Homogeneous columns in the parent joint's frame: the center, then the three half axes.
        self._boxes = np.zeros((geometry.ngeoms, 4, 4))
        for index in range(geometry.ngeoms):
            self.update_shape(index)

    def update_shape(self, index: int) -> None:
        """Read the size and the placement of a shape again, after either has changed."""
        shape = self._geometry.geometryObjects[index]
        solid = shape.geometry
        solid.computeLocalAABB()
        lower, upper = solid.aabb_local.min_, solid.aabb_local.max_
        self._boxes[index, :, 0] = *shape.placement.act((lower + upper) / 2), 1
        self._boxes[index, :3, 1:] = shape.placement.rotation * (upper - lower) / 2

    def compute_gaps(self, data: pin.Data, pair_indices: IndexArray | slice) -> FloatArray:
        """Return lower bounds in meters, at the joint placements of `data`."""
        placements = data.oMi
        frames = np.array([placements[i].homogeneous for i in self._joint_ids]).reshape(-1, 4, 4)
        columns = (frames.take(self._frame_indices, axis=0)[:, :3] @ self._boxes).T.copy()
        np.abs(columns[1:], columns[1:])
        bounds = (_BOUND_SIGNS @ columns.reshape(4, -1)).reshape(2, 3, -1)
        gaps = bounds.take(self._first[pair_indices], axis=2)
        gaps += bounds[::-1].take(self._second[pair_indices], axis=2)
        return gaps.max(axis=(0, 1))
