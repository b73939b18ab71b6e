"""Maps the joint names or numbers that a table states to Motorium's joints."""

import re
from collections.abc import Collection

from motorium.body import find_joint
from motorium.errors import RecordingError
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import SHOULDER_NAMES, JointLayout, find_builtin_layout
from motorium.utils.input_limits import MAX_JOINT_COUNT

_NUMBERED_JOINT = re.compile(
    r"(?:joint|keypoint|kpt?|landmark|lm|point|[jp])?_?([0-9]{1,4})", re.IGNORECASE
)


def select_layout(names: Collection[str], config: InputConfig) -> JointLayout:
    """Return the configured layout, or else the built-in one that has exactly these `names`."""
    infer_layout = not config.layout and any(find_joint(name) is None for name in names)
    return config.resolve_layout(find_builtin_layout(names) if infer_layout else None)


def map_joint_names(names: Collection[str], layout: JointLayout) -> dict[str, str]:
    """Map the used `names` to canonical ones; by their numbers if no name is recognized.

    Raises:
        RecordingError: The numbers do not fit the layout, or two names denote one joint.
    """
    canonical_names = dict(zip(names, layout.to_canonical_names(names), strict=True))
    numbers = {name: int(match[1]) for name in names if (match := _NUMBERED_JOINT.fullmatch(name))}
    if numbers and not any(canonical_names.values()):
        layout.check_joint_count(len(numbers))
        sorted_names = sorted(numbers, key=numbers.__getitem__)
        canonical_names = dict(zip(sorted_names, layout.canonical_names, strict=True))
    names_by_joint: dict[str, str] = {}
    for name, joint in canonical_names.items():
        if joint and (first_name := names_by_joint.setdefault(joint, name)) != name:
            raise RecordingError(f"Both {first_name!r} and {name!r} denote the joint {joint}.")
    return {name: joint for joint, name in names_by_joint.items()}


def check_joint_limit(joint_count: int) -> None:
    """Raise a `RecordingError` if `joint_count` exceeds `MAX_JOINT_COUNT`."""
    if joint_count > MAX_JOINT_COUNT:
        raise RecordingError(f"The file has {joint_count} joints; the limit is {MAX_JOINT_COUNT}.")


def check_shoulders(joints: Collection[str], cause: str, alternative: str = "") -> None:
    """Raise a `RecordingError` unless `joints` has both shoulders.

    The message starts with `cause`, which contains `{joint}`, and ends with `alternative`.
    """
    for joint in SHOULDER_NAMES:
        if joint not in joints:
            raise RecordingError(
                f"{cause.replace('{joint}', joint)}; for other names, give --layout a file with"
                f" lines such as 'names: {{TrackerName: {joint}}}'.{alternative}"
            )
