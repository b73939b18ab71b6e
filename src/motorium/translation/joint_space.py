"""Takes in joint space: their skeleton by forward kinematics, and their playback."""

import numpy as np

from motorium.body import LIMB_SEGMENTS, Joint, Motion
from motorium.body.skeleton import mirror_points
from motorium.errors import RecordingError
from motorium.memory import NewTake, Take
from motorium.messages import JointPath
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray, compute_norm, normalize
from motorium.utils.take_label import TakeLabel

_MIN_DISPLACEMENT_RAD = 0.01  # Above an encoder's noise. A joint within it of home is at home.
_LIMIT_TOLERANCE_RAD = 0.1  # A guided joint can pass its software limit by this much.
_REST_MARGIN_S = 0.15  # Kept before the first and after the last displacement.
_MIN_DURATION_S = 0.1
_MAX_DIRECTION_ERROR = 0.02  # Between unit vectors: about 1 degree.
# The hand and the right thumb in the palm's frame. They carry its orientation to another robot.
_HAND_OFFSETS_M = np.array([[0.08, 0, 0], [0.04, 0, 0.04]])
_COMPARED_FRAME_COUNT = 12  # To decide whether a take was recorded on the same kinematics.


def extract_joint_take(label: TakeLabel, recording: Trajectory, robot: Robot) -> NewTake:
    """Extract the take of `label` from a recording of `robot`, without its idle start and end.

    It involves each limb that leaves its home pose.

    Raises:
        RecordingError: The recording is of another robot, out of range, too short or at home.
    """
    positions, times = _to_robot_positions(recording, robot), recording.times
    is_labeled = (label.start <= times) & (times <= label.end)
    if (duration_s := np.ptp(times[is_labeled]) if is_labeled.any() else 0) < _MIN_DURATION_S:
        raise RecordingError(f"A take needs at least {_MIN_DURATION_S:g} s, got {duration_s:g} s.")
    names = _find_involved_joints(positions[is_labeled], recording.joint_names, robot)
    positions = positions[:, robot.get_joint_indices(names)]
    start, end = _find_active_span(times[is_labeled], positions[is_labeled])
    skeleton = Motion(times, _compute_skeleton(robot, names, positions))
    joint_positions = dict(zip(names, positions.T, strict=True))
    return NewTake(label.action, skeleton, start, end, label.subject, joints=joint_positions)


def find_joint_path(take: Take, robot: Robot) -> JointPath | None:
    """Return the recorded path of `take`, unless it is a person's or another robot's.

    Robots often share joint names, so the joints must also reproduce the stored skeleton.
    """
    if not take.joint_names or not set(take.joint_names) <= set(robot.joint_names):
        return None
    motion, positions = take.motion, take.read_joint_positions()
    frames = np.linspace(0, len(motion) - 1, _COMPARED_FRAME_COUNT, dtype=int)
    skeletons = motion.points[frames], _compute_skeleton(robot, take.joint_names, positions[frames])
    for limb, config in robot.profile.limbs.items():
        if not set(config.joints).isdisjoint(take.joint_names):
            starts, ends = np.transpose(LIMB_SEGMENTS[limb])
            stored, computed = (normalize(p[:, ends] - p[:, starts]) for p in skeletons)
            if (compute_norm(stored - computed) > _MAX_DIRECTION_ERROR).any():
                return None
    return JointPath(motion.times - motion.times[0], positions)


def _to_robot_positions(recording: Trajectory, robot: Robot) -> FloatArray:
    """Return (sample_count, joint_count) in the robot's order, at home for unrecorded joints."""
    unknown_names = [name for name in recording.joint_names if name not in robot.urdf.joints]
    if 2 * len(unknown_names) > len(recording.joint_names):
        raise RecordingError(
            f"{len(unknown_names)} of the {len(recording.joint_names)} recorded joints, such as"
            f" {unknown_names[0]!r}, are not in {robot.profile.urdf.name}; give the profile of the"
            " recorded robot with --robot."
        )
    positions = np.tile(robot.home, (len(recording.times), 1))
    for name, column in zip(recording.joint_names, recording.positions.T, strict=True):
        if name in robot.joint_names:
            index = robot.joint_names.index(name)
            lower, upper = robot.lower[index], robot.upper[index]
            positions[:, index] = np.clip(column, lower, upper)
            if (excess := np.abs(column - positions[:, index])).max() > _LIMIT_TOLERANCE_RAD:
                raise RecordingError(
                    f"Joint {name!r} is at {column[excess.argmax()]:.2f}, outside its limits"
                    f" [{lower:.2f}, {upper:.2f}] rad; check that positions are in radians."
                )
    return positions


def _find_involved_joints(
    positions: FloatArray, recorded_names: tuple[str, ...], robot: Robot
) -> tuple[str, ...]:
    displacements = np.abs(positions - robot.home).max(axis=0)
    names = set(np.compress(displacements > _MIN_DISPLACEMENT_RAD, robot.joint_names).tolist())
    if not names:
        raise RecordingError(
            f"No joint of the profile leaves the home pose by over {_MIN_DISPLACEMENT_RAD:g} rad."
        )
    for limb in robot.profile.limbs.values():
        if names.intersection(limb_names := limb.joints + limb.wrist):
            names.update(set(limb_names).intersection(recorded_names))
    return tuple(name for name in robot.joint_names if name in names)


def _find_active_span(times: FloatArray, positions: FloatArray) -> tuple[float, float]:
    """Return the bounds of the motion, or for a static pose those of a short hold."""
    has_started, is_unfinished = (
        np.abs(positions - pose).max(axis=1) > _MIN_DISPLACEMENT_RAD for pose in positions[[0, -1]]
    )
    first, last = (
        times[has_started].min(initial=times[-1]),
        times[is_unfinished].max(initial=times[0]),
    )
    span = times[(first - _REST_MARGIN_S <= times) & (times <= max(first, last) + _REST_MARGIN_S)]
    return float(span[0]), float(span[-1])


def _compute_skeleton(robot: Robot, names: tuple[str, ...], positions: FloatArray) -> FloatArray:
    """Return the landmarks (sample_count, len(Joint), 3), with the other joints at home."""
    poses = np.tile(robot.home, (len(positions), 1))
    poses[:, robot.get_joint_indices(names)] = positions
    joints, links = list(robot.profile.landmarks), list(robot.profile.landmarks.values())
    points = np.full((len(poses), len(Joint), 3), np.nan)
    points[:, joints] = [robot.compute_link_positions(pose, links) for pose in poses]
    for side, thumb_sign in (("left", -1), ("right", 1)):
        if (arm := robot.profile.limbs.get(f"{side}_arm")) and arm.palm:
            wrist, *hand = (Joint[f"{side.upper()}_{part}"] for part in ("WRIST", "HAND", "THUMB"))
            rotations = np.array([robot.compute_link_rotation(pose, arm.palm) for pose in poses])
            offsets = _HAND_OFFSETS_M * np.array([1, 1, thumb_sign])
            points[:, hand] = points[:, wrist, None] + offsets @ rotations.swapaxes(1, 2)
    shoulders = [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]  # A skeleton needs both.
    measured, mirrored = points[:, shoulders], mirror_points(points)[:, shoulders]
    points[:, shoulders] = np.where(np.isnan(measured), mirrored, measured)
    return points
