"""The profile entries of a robot's palms and grippers."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pinocchio as pin

from motorium.fitting.hand_detection import Hand
from motorium.fitting.kinematic_tree import KinematicTree
from motorium.fitting.profile_formatter import round_vector
from motorium.fitting.vendor_config import VendorConfig
from motorium.robot.model import Robot

_GRIPPER_KINDS = ("joint_trajectory", "gripper_command", "parallel_gripper_command")
_STATE_PATTERNS = {
    "open": re.compile(r"(?!.*half).*open", re.IGNORECASE),
    "closed": re.compile(r"(?!.*half).*close", re.IGNORECASE),
}
# In the root frame. A relaxed palm faces the body's midline or, failing that, backward or down.
_RELAXED_NORMALS = {"left": (-0.3, -1, -0.3), "right": (-0.3, 1, -0.3)}
_STROKE_SPEED_FRACTION = 0.5  # Of the velocity limit: a stroke peaks at 1.875 times its mean.
_STROKE_DURATION_RANGE_S = (1.0, 10.0)  # The default, and the maximum that a profile accepts.


def build_palm_entry(tree: KinematicTree, hand: Hand, side: str, robot: Robot) -> dict[str, Any]:
    """Return the palm's mount. Where the hand is symmetric, the arm's home pose decides."""
    link = tree.body_links[hand.body][0]
    placement = tree.link_placements[link]
    home_to_rest = placement.rotation @ robot.compute_link_rotation(robot.home, link).T
    mount = placement.actInv(hand.compute_palm_placement(home_to_rest @ _RELAXED_NORMALS[side]))
    rpy = round_vector(pin.rpy.matrixToRpy(mount.rotation), 4)
    return {"link": link, "xyz": round_vector(mount.translation), "rpy": rpy}


def build_hands_entry(
    tree: KinematicTree, hands: Mapping[str, Hand], vendor: VendorConfig
) -> dict[str, Any]:
    """Return the key `hands`: the grippers that have a controller, or else a driver's topics."""
    fingered = {side: hand for side, hand in hands.items() if hand.finger_joints}
    if not fingered:
        return {}
    candidates = {side: _build_gripper_entry(tree, hand, vendor) for side, hand in fingered.items()}
    entry: dict[str, Any]
    if grippers := {side: gripper for side, gripper in candidates.items() if gripper}:
        entry = {"grippers": grippers}
    else:
        entry = {"command": "grasp", "state": "grip"}
        if len(fingered) < len(hands):
            entry["palms"] = {side: f"motorium_{side}_palm" for side in fingered}
    if all(openings := [fingered[side].opening or 0 for side in grippers or fingered]):
        entry["opening"] = round(min(openings), 3)
    return entry


def _build_gripper_entry(
    tree: KinematicTree, hand: Hand, vendor: VendorConfig
) -> dict[str, Any] | None:
    """Return the entry of the first controller for whose finger joints both states are known."""
    for controller in vendor.controllers:
        joints = [joint for joint in controller.joints if joint in hand.finger_joints]
        if not joints or controller.kind not in _GRIPPER_KINDS:
            continue
        opened = _find_state(tree, "open", joints, hand.open, vendor)
        closed = _find_state(tree, "closed", joints, hand.closed, vendor)
        if not (opened and closed) or opened == closed:
            continue
        entry: dict[str, Any] = {"interface": controller.kind, "controller": controller.name}
        entry |= {"open": opened, "closed": closed}
        if controller.kind == "joint_trajectory":
            strokes = {joint: abs(opened[joint] - closed[joint]) for joint in joints}
            entry["duration"] = _compute_stroke_duration(tree, strokes, vendor)
        return entry
    return None


def _find_state(
    tree: KinematicTree,
    state: str,
    joints: list[str],
    inferred: Mapping[str, float] | None,
    vendor: VendorConfig,
) -> dict[str, float]:
    """Return the positions of `joints` in the SRDF's pose for `state`, or in `inferred`, or {}."""
    poses = [pose for name, pose in vendor.srdf.poses.items() if _STATE_PATTERNS[state].match(name)]
    for pose in map(tree.urdf.add_mimic_positions, (*poses, inferred or {})):
        if pose.keys() >= set(joints):
            limits = (vendor.get_position_limits(tree.urdf, joint) for joint in joints)
            return {
                j: float(np.clip(pose[j], *pair)) for j, pair in zip(joints, limits, strict=True)
            }
    return {}


def _compute_stroke_duration(
    tree: KinematicTree, strokes: Mapping[str, float], vendor: VendorConfig
) -> float:
    """Return the seconds in which each joint travels its stroke within its velocity limit."""
    durations = [0.0]
    for joint, stroke in strokes.items():
        speeds = [tree.urdf.get_velocity_limit(joint) or np.inf]
        if limits := vendor.joint_limits.get(joint):
            speeds.append(limits.rates.get("speed", np.inf))
        durations.append(stroke / min(speeds) / _STROKE_SPEED_FRACTION)
    return round(float(np.clip(max(durations), *_STROKE_DURATION_RANGE_S)), 1)
