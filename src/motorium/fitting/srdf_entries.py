"""The profile entries that come from an SRDF: home, named poses and allowed contacts."""

from collections.abc import Mapping

from motorium.fitting.kinematic_tree import KinematicTree
from motorium.fitting.vendor_config.srdf import Srdf
from motorium.robot.model import Robot
from motorium.robot.urdf import UrdfDocument

# In order of preference.
_HOME_POSE_NAMES = ("home", "rest", "neutral", "default", "ready", "half_sitting", "standing")
# MoveIt's Setup Assistant gives these to pairs that never collided in random poses, and to those
# that collide with all joints at zero, as a hand and a thigh may.
_SAMPLED_REASONS = ("never", "default")
_MAX_COMPOUND_JOINT_COUNT = 3  # The axes of a shoulder, a wrist or a hip.


def find_home_pose(srdf: Srdf, urdf: UrdfDocument, robot: Robot) -> tuple[str, dict[str, float]]:
    """Return the name and the positions of the SRDF's resting pose, or ("", {})."""
    names = {name.lower(): name for name in srdf.poses}
    name = next((names[key] for key in _HOME_POSE_NAMES if key in names), "")
    return name, _clip_pose(srdf.poses.get(name, {}), urdf, robot)


def build_pose_entries(srdf: Srdf, urdf: UrdfDocument, robot: Robot) -> dict[str, dict[str, float]]:
    """Return the SRDF's poses, reduced to the commanded joints."""
    poses = {
        name: {joint: pose[joint] for joint in robot.joint_names if joint in pose}
        for name, pose in srdf.poses.items()
    }
    return {name: _clip_pose(pose, urdf, robot) for name, pose in poses.items() if pose}


def select_allowed_contacts(
    srdf: Srdf, tree: KinematicTree, near_pairs: list[tuple[str, str]]
) -> set[frozenset[str]]:
    """Return the SRDF's disabled pairs that are not adjacent, and are safe to leave unchecked.

    A sampled pair qualifies only if it is among `near_pairs` and within one compound joint.
    """
    bodies = {link: body for body, links in enumerate(tree.body_links) for link in links}
    near = set(map(frozenset, near_pairs))
    selected = set()
    for pair, reason in srdf.disabled_pairs.items():
        is_sampled = reason in _SAMPLED_REASONS
        first, second = (bodies[link] for link in pair)
        if first == second or (is_sampled and pair not in near):
            continue
        joint_count = len(tree.find_path(first, second))
        if joint_count > 1 and not (is_sampled and joint_count > _MAX_COMPOUND_JOINT_COUNT):
            selected.add(pair)
    return selected


def _clip_pose(pose: Mapping[str, float], urdf: UrdfDocument, robot: Robot) -> dict[str, float]:
    """Clip `pose` to the position limits, and omit the joints that cannot move on their own."""
    clipped, mimics = {}, urdf.mimic_sources
    for joint, position in pose.items():
        source = robot.urdf if joint in robot.joint_names else urdf  # The robot's has the ranges.
        lower, upper = source.get_position_limits(joint)
        if lower < upper and joint not in mimics:
            clipped[joint] = source.clip_position(joint, position)
    return clipped
