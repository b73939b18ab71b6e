"""A demonstrated object path, adapted to the objects at hand and expressed as palm constraints."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
import pinocchio as pin

from motorium.messages import ManipulationTarget
from motorium.scene import is_furniture
from motorium.scene.planar_transforms import rotate_about_z
from motorium.translation.manipulation.palm_kinematics import VERTICAL, PalmConstraint
from motorium.utils.array_math import FloatArray, interpolate_linear, normalize

_SAMPLE_PERIOD_S = 0.08  # Gives a dozen samples to one turn of brisk stirring.
_MIN_POUR_TILT_RAD = 0.6  # A path with a larger tilt pours. A spoon or a sponge leans by less.
_RIM_CLEARANCE_M = 0.03  # Above or beside the target's rim: of a spout, and on entering or leaving.
_WALL_CLEARANCE_M = 0.02  # From the rim to the rest of an object that pours.
_BOTTOM_CLEARANCE_M = 0.015  # Of a spoon above the underside of its vessel.
_TRANSITION_S = 1.0  # To get from upright and outside of the target onto the path, or back.
_SIDE_COUNT = 8  # Directions in which an object without an orientation may tilt.
_TILT_TOLERANCE_RAD = 0.1  # From the demonstrated tilt.


@dataclass(frozen=True, eq=False)
class RelativePath:
    """The path of one point of the held object, which starts and ends upright outside the target.

    That point is the spout, on the rim's lowered side, in pouring, and else the bottom's center.
    Vectors are in the tilt frame: x is level and in the direction of the largest tilt, z is up.

    Attributes:
        times: In seconds, shape (sample_count,).
        positions: Of the point, from `origin`, shape (sample_count, 3).
        verticals: The vertical, in the tilt frame that moves with the object, shaped likewise.
        point: From the object's center, in that moving frame.
        origin: The center of the target's top, in the scene frame.
        heading: Of the tilt frame in the scene, in rad. None for a pour, from any side.
        key_index: The sample that decides where the robot stands.
        lowered_side: The direction of the spout in the scene frame now, or None if any will do.
    """

    target: str
    times: FloatArray
    positions: FloatArray
    verticals: FloatArray
    point: FloatArray
    origin: FloatArray
    heading: float | None
    key_index: int
    lowered_side: FloatArray | None

    @classmethod
    def from_target(cls, target: ManipulationTarget) -> Self:
        """Adapt the path of a FOLLOW_PATH `target` to the sizes of its two objects."""
        path, objects = target.path, target.world_state.objects
        held_size, target_size = (
            objects.sizes[objects.names.index(name)] for name in (target.object, path.target)
        )
        take_held_size = path.held_size if path.held_size.any() else held_size
        take_target_size = path.target_size if path.target_size.any() else target_size
        peak_axis = path.up_axes[path.up_axes[:, 2].argmin()]
        is_pour, heading = (
            peak_axis[2] < math.cos(_MIN_POUR_TILT_RAD),
            math.atan2(*peak_axis[1::-1]),
        )
        up_axes = rotate_about_z(path.up_axes, -heading)
        positions = path.offsets - VERTICAL * take_target_size[2] / 2
        if not is_pour and target_size.all():  # Stay within a narrower vessel or surface.
            positions[:, :2] *= min(1, target_size[:2].min() / take_target_size[:2].min())
        positions = rotate_about_z(positions, -heading)
        positions += _tilt_point(_select_point(take_held_size, is_pour), up_axes)
        is_vessel = not is_pour and not is_furniture(target_size)
        if target_size.any():
            min_height_m = _BOTTOM_CLEARANCE_M - target_size[2] if is_vessel else 0.0
            spout_heights_m = _compute_min_spout_heights(held_size, target_size, up_axes)
            positions[:, 2] = positions[:, 2].clip(min=spout_heights_m if is_pour else min_height_m)

        point = _select_point(held_size, is_pour)
        centers = (positions - _tilt_point(point, up_axes))[[0, -1]]
        radius_m = (math.hypot(*held_size[:2]) + math.hypot(*target_size[:2])) / 2
        is_over_target = np.hypot(*centers.T[:2]) < radius_m + _RIM_CLEARANCE_M
        min_heights_m = np.where(is_over_target, held_size[2] / 2 + _RIM_CLEARANCE_M, -np.inf)
        centers[:, 2] = centers[:, 2].clip(min=min_heights_m)
        key_times = np.hstack(
            [path.times[0] - _TRANSITION_S, path.times, path.times[-1] + _TRANSITION_S]
        )
        times = np.linspace(
            key_times[0], key_times[-1], int(np.ptp(key_times) / _SAMPLE_PERIOD_S) + 2
        )
        positions = np.vstack([centers[0] + point, positions, centers[1] + point])
        up_axes = normalize(
            interpolate_linear(times, key_times, np.vstack([VERTICAL, up_axes, VERTICAL]))
        )
        side = objects.get_rotation(target.object) @ path.lowered_side
        return cls(
            path.target,
            times - times[0],
            interpolate_linear(times, key_times, positions),
            up_axes * [-1, -1, 1],
            point,
            target.position + VERTICAL * target_size[2] / 2,
            None if is_pour else heading,
            int(up_axes[:, 2].argmin()) if is_pour else len(times) // 2,
            side if is_pour and np.nan_to_num(side).any() else None,
        )

    @property
    def key_position(self) -> FloatArray:
        """The point's position at `key_index` in the scene frame. A spout is put over the axis."""
        position = self.positions[self.key_index]
        if self.heading is None:
            return self.origin + VERTICAL * position[2]
        return self.origin + rotate_about_z(position, self.heading)

    @property
    def lowest_center(self) -> FloatArray:
        """The center in the scene frame of the object, were it upright at its lowest sample."""
        position = self.positions[self.positions[:, 2].argmin()] - self.point
        return self.origin + rotate_about_z(position, self.heading or 0.0)

    def list_tilt_frames(self, palm: pin.SE3, upright: PalmConstraint) -> list[FloatArray]:
        """Return the possible tilt frames of the held object, as rotations in the palm's frame.

        Args:
            palm: The palm's placement in the scene frame, while it holds the object as it is now.
        """
        assert upright.up_axis is not None
        headings = 2 * np.pi * np.arange(_SIDE_COUNT) / _SIDE_COUNT
        if self.heading is not None:
            headings = np.array([self.heading])
        sides: FloatArray = np.column_stack([np.cos(headings), np.sin(headings), 0 * headings])
        sides = sides if self.lowered_side is None else self.lowered_side[None]
        laterals = normalize(np.cross(upright.up_axis, sides @ palm.rotation))
        return [
            np.column_stack([np.cross(y, upright.up_axis), y, upright.up_axis]) for y in laterals
        ]

    def build_constraint(
        self, upright: PalmConstraint, tilt_frame: FloatArray, index: int
    ) -> PalmConstraint:
        """Build the constraint of the sample at `index`, with the tolerance of `upright`."""
        point = upright.point + tilt_frame @ self.point
        max_tilt_rad = min(upright.max_tilt_rad, _TILT_TOLERANCE_RAD)
        return PalmConstraint(point, tilt_frame @ self.verticals[index], max_tilt_rad)


def _select_point(size: FloatArray, is_pour: bool) -> FloatArray:
    """Return the spout or the bottom's center of an object of `size`, from its center."""
    return np.array([size[:2].max(), 0, size[2]]) / 2 if is_pour else -VERTICAL * size[2] / 2


def _compute_min_spout_heights(
    held_size: FloatArray, target_size: FloatArray, up_axes: FloatArray
) -> FloatArray:
    """Compute the spout's height over the rim at which the held object clears it, for each tilt.

    Either the wall below the spout passes outside the rim, or its bottom edge stays above it.
    """
    cosines, sines = up_axes[:, 2].clip(min=0), np.hypot(*up_axes.T[:2]).clip(min=1e-6)
    corner_m = (math.hypot(*held_size[:2]) - held_size[:2].max()) / 2  # Protrudes beyond the wall.
    clearance_m, rim_radius_m = _WALL_CLEARANCE_M + corner_m, math.hypot(*target_size[:2]) / 2
    heights_m = (clearance_m + rim_radius_m * cosines) / sines
    return np.minimum(heights_m, clearance_m + held_size[2] * cosines).clip(min=_RIM_CLEARANCE_M)


def _tilt_point(point: FloatArray, up_axes: FloatArray) -> FloatArray:
    """Rotate `point` (3,) by the shortest rotation from the vertical to each of `up_axes`."""
    return np.array(
        [pin.Quaternion.FromTwoVectors(VERTICAL, axis).matrix() @ point for axis in up_axes]
    )
