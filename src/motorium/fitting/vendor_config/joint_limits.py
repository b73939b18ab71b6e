"""The reader of MoveIt's and ros2_control's `joint_limits.yaml`."""

from dataclasses import dataclass
from pathlib import Path

from motorium.fitting.vendor_config.parameter_file import (
    Parameters,
    parse_number,
    read_sections,
    report_errors,
)
from motorium.robot.urdf import UrdfDocument

_FILE_TYPE = "joint limits file"


@dataclass(frozen=True)
class VendorJointLimits:
    """One joint's entries of the profile keys `limits` and `ranges`. Either may be empty."""

    rates: dict[str, float]
    position_range: list[float]


def read_joint_limits(path: Path, urdf: UrdfDocument) -> dict[str, VendorJointLimits]:
    """Return the limits of each joint of `urdf` that the file lists.

    Raises:
        ProfileError: The file is unreadable or invalid, or lists no joint of `urdf`.
    """
    sections = read_sections(_FILE_TYPE, path)
    with report_errors(_FILE_TYPE, path):
        limits = {
            joint: _parse_limits(joint, parameters)
            for name, section in sections
            for joint, parameters in section.items()
            if name == "joint_limits" and joint in urdf.joints
        }
        if not limits:
            raise ValueError(f"key 'joint_limits' is missing, or lists no joint of {urdf.path}")
    return limits


def _parse_limits(joint: str, parameters: Parameters) -> VendorJointLimits:
    if not isinstance(parameters, dict):
        raise ValueError(f"{joint} must be a mapping of limits, got {parameters!r}")

    def is_enabled(quantity: str) -> bool:
        """Return whether the limit has a value, and its flag is absent or true."""
        flag = parameters.get(f"has_{quantity}_limits", f"max_{quantity}" in parameters)
        if not isinstance(flag, bool):
            raise ValueError(f"{joint}.has_{quantity}_limits must be true or false, got {flag!r}")
        return flag and f"max_{quantity}" in parameters

    def get_limit(key: str) -> float:
        return parse_number(f"{joint}.{key}", parameters.get(key))

    rates = {}
    for key, quantity in (("speed", "velocity"), ("acceleration", "acceleration")):
        if is_enabled(quantity):
            rates[key] = get_limit(f"max_{quantity}")
            if rates[key] <= 0:
                raise ValueError(f"{joint}.max_{quantity} must be positive, got {rates[key]:g}")
    position_keys = ("min_position", "max_position") if is_enabled("position") else ()
    return VendorJointLimits(rates, list(map(get_limit, position_keys)))
