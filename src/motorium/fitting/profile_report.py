"""The report on a generated profile: its assumptions, and the robot's limitations."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from motorium.fitting.joint_groups import LIMB_LIMITS, ROTATION_NAMES, JointGroups, get_limb_type
from motorium.fitting.kinematic_tree import compute_distance
from motorium.fitting.vendor_config.srdf import Srdf
from motorium.utils.array_math import FloatArray

_MAX_PLAUSIBLE_SPEED_RAD_S = 50.0  # A higher velocity limit is a placeholder.
_FULL_ARM_JOINT_COUNT = 4  # Three at the shoulder, and the elbow.


def iter_assumptions(
    groups: JointGroups, capsule_names: Sequence[str], document: Mapping[str, Any]
) -> Iterator[str]:
    """Yield a message for each part of the profile `document` that the user should verify."""
    urdf, morphology = groups.tree.urdf, groups.morphology
    forward, _, up = map(_format_axis, morphology.axes)
    arm, limbs = morphology.arms[0], groups.retargeted_edges
    yield f"In the URDF, forward is {forward} and up is {up}. {document['root']['link']} is fixed."
    if len(morphology.arms) == 1:
        yield (
            f"The only arm starts at {arm.edges[0].name}. It is taken for a"
            f" {morphology.arm_sides[0]} arm, and performs either side's gestures."
        )
    elif morphology.laterality_source:
        yield f"Left and right are inferred from {morphology.laterality_source}."
    else:
        yield (
            "The forward axis is a guess, and a wrong one moves the arms backward. Check that"
            f" {arm.edges[0].name} is on the robot's left before it moves."
        )
    if document["floor"] is False:
        yield (
            "No home pose keeps the arms above the robot's lowest link, so the floor is not"
            " checked. Set 'floor' to its height."
        )
    else:
        yield (
            f"The robot stands on the floor, {document['root']['xyz'][2]:g} m below"
            f" {document['root']['link']}. If it is on a stand, add the stand's height to 'root'."
        )
    joints = [edge.name for edges in limbs.values() for edge in edges]
    speeds = {name: urdf.get_velocity_limit(name) for name in joints}
    if unrated := [name for name in joints if not 0 < speeds[name] < _MAX_PLAUSIBLE_SPEED_RAD_S]:
        names = "every joint" if unrated == joints else ", ".join(unrated)
        yield f"The URDF's velocity limit is missing or a placeholder for {names}."
    limb_types = dict.fromkeys(map(get_limb_type, limbs))
    caps = ", ".join(f"{name} {LIMB_LIMITS[name][0]:g}" for name in limb_types)
    has_accelerations = any("acceleration" in rates for rates in document["limits"].values())
    source = "the file's, where lower than the defaults" if has_accelerations else "defaults"
    yield f"Velocity caps in rad/s: {caps}. Acceleration limits are {source}; a URDF has none."
    if names := ", ".join(name for name in document["ranges"] if name in urdf.continuous_joints):
        yield f"'ranges' replaces the missing position limits of {names}."
    if arm.is_end_estimated:
        length = compute_distance(arm.distal_point, arm.middle_point)
        yield f"No link marks the hands, so they are assumed to end {length:.2f} m from the elbows."
    if capsule_names:
        cause = "meshes are missing" if "meshes" in document else "shapes are missing or too small"
        parts = dict.fromkeys(n.removeprefix("left ").removeprefix("right ") for n in capsule_names)
        yield f"Collision {cause}. Capsules of estimated size replace: {', '.join(parts)}."
    yield from _iter_hand_and_base_assumptions(groups, document)
    yield from _iter_controller_assumptions(groups, document)


def iter_contact_assumptions(
    touching_pairs: set[frozenset[str]], srdf_pairs: set[frozenset[str]], srdf: Srdf
) -> Iterator[str]:
    """Yield a message for each source of the allowed contacts."""
    if pairs := "; ".join(sorted(" and ".join(sorted(p)) for p in touching_pairs - srdf_pairs)):
        yield f"These links touch in the home pose and are excluded from collision checks: {pairs}."
    if srdf.disabled_pairs:
        yield (
            f"{len(srdf_pairs)} of the SRDF's {len(srdf.disabled_pairs)} disabled pairs are allowed"
            " contacts. The others are adjacent, or were only sampled and stay checked."
        )


def _iter_hand_and_base_assumptions(
    groups: JointGroups, document: Mapping[str, Any]
) -> Iterator[str]:
    for side, gripper in document["hands"].get("grippers", {}).items():
        yield f"The {side} gripper is {gripper['controller']}. Check that 'open' opens it."
    if "command" in document["hands"]:
        yield "No gripper controller is known. To grasp, add 'hands.grippers' or run a driver."
    if base := document["base"]:
        yield f"The base is {base['kind']}, on the topics {base['cmd_vel']} and {base['odometry']}."


def _iter_controller_assumptions(groups: JointGroups, document: Mapping[str, Any]) -> Iterator[str]:
    limbs, grippers = document["limbs"].values(), document["hands"].get("grippers", {}).values()
    moved = {joint for limb in limbs for joint in (*limb["joints"], *limb.get("wrist", ()))}
    moved |= {joint for gripper in grippers for joint in gripper["open"]}
    controlled = [joint for joints in document["controllers"].values() for joint in joints]
    if held := [name for name in controlled if name not in moved]:
        yield f"These joints have a controller, but no gesture moves them: {', '.join(held)}."
    names = ", ".join(document["controllers"])
    source = (
        f"The controllers are {names}"
        if groups.vendor_controllers
        else "Each limb has its own controller"
    )
    yield f"{source}. Other joints must stay at 'home', or nearest to zero."
    if names := ", ".join(
        c.name for c in groups.vendor_controllers if c.kind != "joint_trajectory"
    ):
        yield f"{names}: no trajectories. Use `up --body external --driver forward_position`."


def iter_missing_joint_warnings(groups: JointGroups) -> Iterator[str]:
    """Yield a message for each human degree of freedom that the profile does not retarget."""
    morphology, limbs = groups.morphology, groups.retargeted_edges
    for limb in ("torso", "head"):
        rotations = {groups.classify_rotation(edge) for edge in limbs.get(limb, ())}
        if missing := [name for name in reversed(ROTATION_NAMES) if name not in rotations]:
            yield f"The {limb} has no {' or '.join(missing) if rotations else 'retargeted'} joint."
    count = min(len(limbs[f"{side}_arm"]) for side in morphology.arm_sides)
    if not morphology.arms[0].has_middle_joint:
        yield "The arms have no elbows."
    elif count < _FULL_ARM_JOINT_COUNT:
        yield f"An arm has {count} joints up to the elbow; some poses need {_FULL_ARM_JOINT_COUNT}."
    if not morphology.legs:
        yield "The robot has no pair of legs."
    elif "left_leg" not in limbs:
        yield "The legs are omitted, since there is no balance controller. On a stand, pass --legs."


def _format_axis(axis: FloatArray) -> str:
    """Return the nearest signed coordinate axis, such as `+x`."""
    index = int(np.abs(axis).argmax())
    return f"{'+' if axis[index] > 0 else '-'}{'xyz'[index]}"
