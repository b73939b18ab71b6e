"""Maps the bones of a BVH file to Motorium's joints, by the names in `bvh_names.yaml`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import product
from textwrap import shorten

import yaml

from motorium import resources
from motorium.body import Joint
from motorium.errors import RecordingError
from motorium.formats.bvh.parser import Bone
from motorium.trackers.joint_layout import JointLayout

ARM_CHAINS = [
    (Joint.LEFT_SHOULDER, Joint.LEFT_ELBOW, Joint.LEFT_WRIST),
    (Joint.RIGHT_SHOULDER, Joint.RIGHT_ELBOW, Joint.RIGHT_WRIST),
]
LEG_CHAINS = [
    (Joint.LEFT_HIP, Joint.LEFT_KNEE, Joint.LEFT_ANKLE),
    (Joint.RIGHT_HIP, Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE),
]
_NAME_TOKEN = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W\d_]")
_MAX_CANDIDATE_COUNT = 8  # Bones per joint; further matches belong to other people in the file.
_MAX_TOKEN_COUNT = 5  # Of the longest known name, left_fore_arm_bend_jnt.
_MIN_FINGER_BONE_COUNT = 2  # A finger of one bone cannot curl.
_MAX_BONE_LIST_LENGTH = 1200  # Characters of bone names in an error message.


def map_joints_to_bones(bones: Sequence[Bone], layout: JointLayout | None) -> dict[Joint, Bone]:
    """Return the bone that starts at each joint. The aliases of `layout` have priority.

    Raises:
        RecordingError: An arm is not found, or a leg is not found although unmapped bones remain.
    """
    candidates = _rank_candidates(bones, layout)
    mapping: dict[Joint, Bone] = {}
    for limb in (*ARM_CHAINS, *LEG_CHAINS):
        _, middle, distal = limb
        # An end site substitutes for a missing hand or foot.
        candidates[distal] += [bone.end_site for bone in candidates[middle] if bone.end_site]
        chains = product(*(candidates[joint][:_MAX_CANDIDATE_COUNT] for joint in limb))
        mapping.update(zip(limb, next((c for c in chains if _is_chain(c)), ()), strict=False))
    if candidates[Joint.HEAD]:
        mapping[Joint.HEAD] = candidates[Joint.HEAD][0]
    missing_limbs = [limb for limb in (*ARM_CHAINS, *LEG_CHAINS) if limb[0] not in mapping]
    if missing_limbs and (missing_limbs != LEG_CHAINS or _may_have_legs(bones, mapping)):
        joints = [joint for limb in missing_limbs for joint in limb]
        unmatched_joints = [joint for joint in joints if not candidates[joint]]
        raise build_unmapped_joints_error(unmatched_joints or joints, bones)
    return mapping


def find_hand_bones(bones: Sequence[Bone], wrist: Bone, side: str) -> tuple[Bone, Bone | None]:
    """Return the bone that turns the palm below `wrist`, and the middle finger's tip, if any."""
    candidates = _rank_candidates([bone for bone in bones if wrist in bone.chain_from_root], None)
    palm = next(iter(candidates[Joint[f"{side}_HAND"]]), wrist)
    finger = sorted(
        candidates[Joint[f"{side}_HANDTIP"]], key=lambda bone: len(bone.chain_from_root)
    )
    if len(finger) < _MIN_FINGER_BONE_COUNT:
        return palm, None
    return palm, finger[-1].end_site or finger[-1]


def build_unmapped_joints_error(joints: Sequence[Joint], bones: Sequence[Bone]) -> RecordingError:
    """Return an error that explains how to map `joints` in a layout file."""
    joint_names = [joint.name.lower() for joint in joints]
    bone_names = shorten(", ".join(bone.name for bone in bones), _MAX_BONE_LIST_LENGTH)
    example = ", ".join(f"BONE: {name}" for name in joint_names[:2])
    return RecordingError(
        f"No bone is recognized as {', '.join(joint_names)}; write a YAML file such as"
        f" `names: {{{example}}}`, with the bone that starts at each of them, and give it with"
        f" --layout FILE (the bones are {bone_names})."
    )


def _rank_candidates(bones: Sequence[Bone], layout: JointLayout | None) -> dict[Joint, list[Bone]]:
    """Return each joint's matching bones, sorted by the name's rank and then by file order."""
    matches: dict[Joint, list[tuple[int, int]]] = {joint: [] for joint in Joint}
    for index, bone in enumerate(bones):
        aliased = layout.find_aliased_joint(bone.name) if layout else None
        for joint, rank in _match_bone_name(bone.name) if aliased is None else [(aliased, -1)]:
            matches[joint].append((rank, index))
    return {joint: [bones[index] for _, index in sorted(matches[joint])] for joint in Joint}


def _is_chain(bones: Sequence[Bone]) -> bool:
    proximal, middle, distal = bones
    return proximal in middle.chain_from_root[:-1] and middle in distal.chain_from_root[:-1]


def _may_have_legs(bones: Sequence[Bone], mapping: Mapping[Joint, Bone]) -> bool:
    """Return whether enough bones for two legs lie outside the trunk, arm and head branches."""
    left_chain, right_chain = (mapping[arm[0]].chain_from_root for arm in ARM_CHAINS)
    trunk = set(left_chain) & set(right_chain)
    branches = {ancestor for bone in mapping.values() for ancestor in bone.chain_from_root} - trunk
    unmapped_bones = [b for b in bones if b not in trunk and branches.isdisjoint(b.chain_from_root)]
    return len(unmapped_bones) >= sum(map(len, LEG_CHAINS))


def _match_bone_name(name: str) -> list[tuple[Joint, int]]:
    """Return the joints, with their ranks, that the longest known suffix of `name` denotes."""
    tokens = [token.lower() for token in _NAME_TOKEN.findall(name)[-_MAX_TOKEN_COUNT:]]
    suffixes = ("".join(tokens[start:]) for start in range(len(tokens)))
    return next(filter(None, map(_load_name_table().get, suffixes)), [])


@cache
def _load_name_table() -> Mapping[str, list[tuple[Joint, int]]]:
    """Map each known spelling to the joints that it may denote, with its rank (0 is best)."""
    document = yaml.safe_load(resources.get_config_path("bvh_names.yaml").read_bytes())
    table: dict[str, list[tuple[Joint, int]]] = {}
    for part, stems in document["joints"].items():
        for rank, (suffix, stem) in enumerate(product(["", *document["suffixes"]], stems)):
            for joint, spelling in _iter_spellings(part, stem, document["sides"]):
                table.setdefault(spelling + suffix, []).append((joint, rank))
    return table


def _iter_spellings(
    part: str, stem: str, markers_by_side: Mapping[str, list[str]]
) -> Iterator[tuple[Joint, str]]:
    if part.upper() in Joint.__members__:
        yield Joint[part.upper()], stem
        return
    for side, markers in markers_by_side.items():
        joint = Joint[f"{side}_{part}".upper()]
        for marker in markers:
            yield from ((joint, marker + stem), (joint, stem + marker))
