"""Selection of the points of a window that a controller receives."""

from typing import NamedTuple

import numpy as np

from motorium.generation.constants import SAMPLE_PERIOD_S
from motorium.generation.messages import TrajectoryWindow
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import BoolArray, IndexArray

# joint_trajectory_controller advances two cycles in the one in which it starts to interpolate to an
# unstamped window. The remainder of the speed limits absorbs a variation in latency of 80 ms.
MAX_UNSTAMPED_SPEED_SCALE = 0.45

_KNOT_STRIDES = (16, 8, 4, 2)  # Points from one knot to the next. Each is half of the previous.
_KNOT_TOLERANCE_S = 2e-5  # Times the speed limit: 2% of what a joint may travel in a 1 kHz cycle.
_MAX_KNOT_ERROR_RAD = 1e-4  # A tenth of the collision margin, at the end of an arm of 1 m.
_POSITION_LIMIT_TOLERANCE_RAD = 1e-9  # Floating-point error.
_JOIN_DURATION_S = 0.1  # An unstamped window absorbs the variation in latency over this time.


class ControllerTraits(NamedTuple):
    """How a controller follows a trajectory.

    Attributes:
        uses_stamps: It starts a trajectory at its stamp, on a clock that is known here. Otherwise
            it starts a trajectory on arrival.
        interpolates: It joins the points by cubics. Otherwise it steps from point to point.
        can_step: It jumps to a late stamped window, and nothing is known to limit that step.
    """

    uses_stamps: bool
    interpolates: bool
    can_step: bool = False


def select_window_traits(
    window: TrajectoryWindow, robot: Robot, traits: ControllerTraits
) -> ControllerTraits:
    """Return the traits with which to send `window` to a controller that has `traits`.

    A stop cannot wait out a stall, so it is left unstamped if the controller could step. The
    controller then interpolates to it from wherever it is.
    """
    if not (window.is_braking and traits.can_step and traits.interpolates):
        return traits
    is_slow = (np.abs(window.velocities) <= MAX_UNSTAMPED_SPEED_SCALE * robot.max_speed).all()
    return traits._replace(uses_stamps=not is_slow)


def select_points(
    window: Trajectory, robot: Robot, traits: ControllerTraits, delay_s: float, max_point_count: int
) -> Trajectory:
    """Return at most `max_point_count` points with which a controller follows `window`.

    A stamped window starts in the past, so the controller joins it exactly, however late it
    arrives. An unstamped one starts with a cubic from the controller's state to its first point.

    Args:
        delay_s: The time since the start of `window`.
    """
    if not traits.uses_stamps:
        is_joining = traits.interpolates and window.velocities[0].any()
        window = window.drop_elapsed_points(delay_s, _JOIN_DURATION_S * is_joining)
    if traits.interpolates and len(window.times) > 2:
        knots = window.select_points(_find_knots(window, robot))
        if len(knots.times) <= max_point_count:
            return knots
    point_count = round((window.duration - window.times[0]) / SAMPLE_PERIOD_S) + 1
    if point_count <= len(window.times) <= max_point_count:
        return window
    times = np.linspace(window.times[0], window.duration, min(point_count, max_point_count))
    positions, velocities = window.sample(times)
    velocities[-1] = 0
    return Trajectory(window.joint_names, times, positions, velocities)


def _find_knots(window: Trajectory, robot: Robot) -> BoolArray:
    """Return a mask of few points whose cubics match `window` and keep the robot's limits.

    A segment is halved for as long as its cubic fails. All strides are checked in one pass.
    """
    last_index = len(window.times) - 1
    knots, segments = _list_segments(last_index)
    sparse = window.select_points(knots)
    tolerances = np.minimum(_KNOT_TOLERANCE_S * robot.max_speed, _MAX_KNOT_ERROR_RAD)
    positions = sparse.evaluate_segments(segments, window.times[:-1])
    is_off_path = np.abs(positions - window.positions[:-1]) > tolerances
    is_off_path |= positions < robot.lower - _POSITION_LIMIT_TOLERANCE_RAD
    is_off_path |= positions > robot.upper + _POSITION_LIMIT_TOLERANCE_RAD
    exceeds_limit = sparse.compute_peak_speeds() > robot.max_speed
    exceeds_limit |= sparse.compute_peak_accelerations() > robot.max_acceleration
    must_split = exceeds_limit.any(axis=1)
    must_split[segments[is_off_path.any(axis=2)]] = True
    split_counts = np.logical_and.accumulate(must_split[segments]).sum(axis=0)
    is_knot: BoolArray = np.ones(last_index + 1, bool)
    is_knot[:-1] = np.arange(last_index) % (_KNOT_STRIDES[0] >> split_counts) == 0
    return is_knot


def _list_segments(last_index: int) -> tuple[IndexArray, IndexArray]:
    """Return the knots of all strides in turn, and each point's segment among them by stride."""
    knots: list[int] = []
    first_segments = []
    for stride in _KNOT_STRIDES:
        first_segments.append([len(knots)])
        knots += [*range(0, last_index, stride), last_index]
    strides = np.array(_KNOT_STRIDES)[:, None]
    return np.array(knots), np.arange(last_index) // strides + first_segments
