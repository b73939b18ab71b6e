"""The reader of ros2_control's controller parameters, and of MoveIt's list of controllers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from motorium.errors import ProfileError
from motorium.fitting.vendor_config.parameter_file import Parameters, read_sections, report_errors
from motorium.robot.urdf import UrdfDocument

type ControllerKind = Literal[
    "joint_trajectory",
    "forward_position",
    "parallel_gripper_command",
    "gripper_command",
    "differential",
    "holonomic",
]

_FILE_TYPE = "controllers file"
# Patterns of plugin names and of MoveIt's action names. The first match counts.
_TYPE_PATTERNS: dict[ControllerKind, str] = {
    "joint_trajectory": "JointTrajectory",
    "forward_position": "JointGroupPosition|ForwardCommand",
    "parallel_gripper_command": "parallel_?gripper",
    "gripper_command": "Gripper(Action|Command)",
    "differential": "Diff_?Drive",
    "holonomic": "Mecanum|Omni|Swerve",
}
_PLACEHOLDER_PATTERN = re.compile(r"\$\{\w+\}")  # A launch file substitutes the side's prefix.


@dataclass(frozen=True)
class ControllerConfig:
    """A configured controller. `kind` is None if Motorium cannot command its `plugin`."""

    name: str
    plugin: str
    joints: tuple[str, ...]
    parameters: Parameters

    @property
    def kind(self) -> ControllerKind | None:
        """What the controller takes, as the profile names it."""
        is_position = self.parameters.get("interface_name", "position") == "position"
        kind = classify_plugin(self.plugin)
        return kind if is_position or kind != "forward_position" else None


def classify_plugin(plugin: str) -> ControllerKind | None:
    """Return the kind of a controller of type `plugin`, or None if Motorium cannot command it."""
    matches = (kind for kind, text in _TYPE_PATTERNS.items() if re.search(text, plugin, re.I))
    return next(matches, None)


def read_controllers(paths: Sequence[Path], urdf: UrdfDocument) -> tuple[ControllerConfig, ...]:
    """Return the controllers in the order of the files. As in ROS, a later value overrides.

    Raises:
        ProfileError: A file is unreadable or invalid, or no file has a controller.
    """
    parameters_by_name: dict[str, dict[str, Any]] = {}
    for path in paths:
        for name, section in read_sections(_FILE_TYPE, path):
            with report_errors(_FILE_TYPE, path):
                for controller, parameters in _iter_controller_sections(name, section):
                    parameters_by_name.setdefault(controller, {}).update(parameters)
    controllers = tuple(
        controller
        for name, parameters in parameters_by_name.items()
        if name and isinstance(parameters.get("type"), str)
        for controller in _expand_placeholder(name, parameters, urdf)
    )
    if not controllers:
        files = ", ".join(map(str, paths))
        raise ProfileError(f"Found no controller in {files}: expected names with a key 'type'.")
    return controllers


def select_joint_controllers(
    controllers: Sequence[ControllerConfig], joints: set[str], urdf: UrdfDocument
) -> list[ControllerConfig]:
    """Return disjoint controllers for as many of `joints` as possible.

    Among alternatives for the same joint, the first trajectory controller is chosen.

    Raises:
        ProfileError: A chosen controller lists a joint that `urdf` lacks.
    """
    selected: list[ControllerConfig] = []
    for kind in ("joint_trajectory", "forward_position"):
        for controller in (c for c in controllers if c.kind == kind and joints & set(c.joints)):
            if any(set(controller.joints) & set(other.joints) for other in selected):
                continue
            if unknown := set(controller.joints) - urdf.moving_joints:
                raise ProfileError(
                    f"Controller {controller.name!r} lists {min(unknown)!r}, which is not a moving"
                    f" joint of {urdf.path}."
                )
            selected.append(controller)
    return selected


def _iter_controller_sections(name: str, section: Parameters) -> Iterator[tuple[str, Parameters]]:
    """Yield `section` with `joints` normalized to a list, or each entry of a `controller_list`."""
    entries = section.get("controller_list")
    for entry in entries if isinstance(entries, list) else ():
        if isinstance(entry, dict):
            yield from _iter_controller_sections(str(entry.get("name", "")), entry)
    joints = [section["joint"]] if "joint" in section else section.get("joints")
    if "type" in section and not isinstance(joints, list | None):
        raise ValueError(f"{name}.joints must be a list of names, got {joints!r}")
    yield name, {**section, "joints": joints} if joints else section


def _expand_placeholder(
    name: str, parameters: Parameters, urdf: UrdfDocument
) -> Iterator[ControllerConfig]:
    """Yield the controller, once for each value of a placeholder that makes its joints exist."""
    joints = tuple(map(str, parameters.get("joints") or ()))
    placeholder = _PLACEHOLDER_PATTERN.search(name)
    if not (placeholder and joints and placeholder[0] in joints[0]):
        yield ControllerConfig(name, parameters["type"], joints, parameters)
        return
    prefix, _, suffix = joints[0].partition(placeholder[0])
    for candidate in urdf.joints:
        value = candidate.removeprefix(prefix).removesuffix(suffix)
        new_name, *new_joints = (text.replace(placeholder[0], value) for text in (name, *joints))
        if new_joints[0] == candidate and urdf.joints.keys() >= set(new_joints):
            yield ControllerConfig(new_name, parameters["type"], tuple(new_joints), parameters)
