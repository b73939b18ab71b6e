"""A tracker's joint order, joint names, axes and unit, and their conversion to Motorium's."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np

from motorium import resources
from motorium.body import Joint, find_joint, normalize_joint_name
from motorium.errors import InvalidArgumentError, RecordingError, add_path_to_errors
from motorium.messages import InputConvention, Skeleton
from motorium.trackers.table_columns import TableColumns
from motorium.utils.array_math import FloatArray
from motorium.utils.yaml_io import parse_yaml

CANONICAL_AXES = "away left up"  # REP 103's body frame.
OPTICAL_AXES = "right down away"  # REP 103's optical frame.
METERS_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001}
AXIS_DIRECTIONS = {
    "away": (1, 0, 0),
    "toward": (-1, 0, 0),
    "left": (0, 1, 0),
    "right": (0, -1, 0),
    "up": (0, 0, 1),
    "down": (0, 0, -1),
}
# MediaPipe's landmarks below this are unreliable. It is low, as occluded arms are estimated well.
MIN_LANDMARK_VISIBILITY = 0.2
SHOULDER_NAMES = ("left_shoulder", "right_shoulder")  # The joints that every input must have.

_DIRECTION_SYNONYMS = {"forward": "away", "back": "toward", "backward": "toward"}
_MAX_FILE_BYTES = 100_000  # Far above a real layout.


@dataclass(frozen=True, eq=False)
class JointLayout:
    """The skeleton convention of one tracker. The default is Motorium's own.

    Attributes:
        joint_names: The tracker's names in index order, for input that only numbers its joints.
        joint_aliases: The joint for each non-canonical name, keyed by `normalize_joint_name`.
        axes: The directions of x, y and z, as seen from the sensor. Empty for `CANONICAL_AXES`.
        unit: A key of `METERS_PER_UNIT`. Empty for meters.
        columns: The columns of a table that does not use the default names.

    Raises:
        InvalidArgumentError: `axes` or `unit` is invalid.
    """

    name: str = ""
    joint_names: tuple[str, ...] = ()
    joint_aliases: Mapping[str, Joint] = field(default_factory=dict)
    axes: str = ""
    unit: str = ""
    columns: TableColumns = field(default_factory=TableColumns)

    def __post_init__(self) -> None:
        get_axes_rotation(self.axes)
        if self.unit and self.unit not in METERS_PER_UNIT:
            raise InvalidArgumentError("unit", self.unit, f"one of {', '.join(METERS_PER_UNIT)}")

    @classmethod
    def load(cls, name: str | Path) -> "JointLayout":
        """Load a built-in layout by its name, or a custom one by its path.

        Raises:
            InvalidArgumentError: `name` is neither a file nor a built-in layout.
            RecordingError: The file is malformed.
        """
        layouts, normalized_name = get_builtin_layouts(), normalize_joint_name(str(name))
        for layout in layouts.values():
            if normalize_joint_name(layout.name) == normalized_name and not Path(name).is_file():
                return layout
        path = Path(name).expanduser()
        if not path.is_file():
            requirement = f"an existing file or one of {', '.join(layouts)}"
            raise InvalidArgumentError("layout", str(name), requirement)
        with add_path_to_errors(path):
            return _read_layout_file(path, str(name))

    def with_overrides(self, axes: str, unit: str) -> Self:
        """Return a copy with `axes` and `unit` replaced, unless they are empty."""
        return replace(self, axes=axes or self.axes, unit=unit.lower() or self.unit)

    def find_aliased_joint(self, name: str) -> Joint | None:
        """Return the joint to which `joint_aliases` maps the tracker's `name`, if any."""
        return self.joint_aliases.get(normalize_joint_name(name))

    def to_canonical_names(self, names: Iterable[str]) -> tuple[str, ...]:
        """Translate the tracker's joint names. An unused joint gets an empty name.

        An alias takes precedence over another name that denotes the same joint by its spelling.
        """
        matches = [(self.find_aliased_joint(name), find_joint(name)) for name in names]
        aliased_joints = {aliased for aliased, _ in matches}
        joints = [
            spelled if aliased is None and spelled not in aliased_joints else aliased
            for aliased, spelled in matches
        ]
        return tuple("" if joint is None else joint.name.lower() for joint in joints)

    @cached_property
    def canonical_names(self) -> tuple[str, ...]:
        """The translation of `joint_names`."""
        return self.to_canonical_names(self.joint_names)

    @cached_property
    def meters_per_unit(self) -> float:
        """The length of the tracker's unit in meters."""
        return METERS_PER_UNIT[self.unit or "m"]

    @cached_property
    def input_convention(self) -> InputConvention:
        """The convention that is attached to each skeleton read with this layout."""
        return InputConvention(self.name, self.axes or CANONICAL_AXES, self.unit or "m")

    def check_joint_count(self, joint_count: int) -> None:
        """Raise a `RecordingError` unless this layout names exactly `joint_count` joints."""
        if joint_count == len(self.joint_names):
            return
        if self.joint_names:
            raise RecordingError(
                f"The layout {self.name} has {len(self.joint_names)} joints, but a skeleton has"
                f" {joint_count}."
            )
        layouts = get_builtin_layouts().values()
        matches = [layout.name for layout in layouts if len(layout.joint_names) == joint_count]
        advice = f"no built-in layout has {joint_count} joints, so write a layout file"
        if matches:
            advice = f"the layouts with {joint_count} joints are {' and '.join(matches)}"
            advice += f" (in a layout file, `base: {matches[0]}`)"
        raise RecordingError(f"The joints have no names, so give the tracker's layout; {advice}.")

    def build_skeleton(self, stamp: float, positions: FloatArray, person_id: str = "") -> Skeleton:
        """Build a skeleton from `positions`, shape (joint_count, 3), in the tracker's convention.

        Raises:
            RecordingError: The joint count differs from that of `joint_names`.
        """
        self.check_joint_count(len(positions))
        positions = self.to_canonical_positions(positions)
        return Skeleton(stamp, self.canonical_names, positions, person_id, self.input_convention)

    def to_canonical_positions(self, positions: FloatArray) -> FloatArray:
        """Convert the tracker's `positions`, shape (..., 3), to meters along `CANONICAL_AXES`."""
        if self.input_convention.axes == CANONICAL_AXES and self.meters_per_unit == 1:
            return positions
        with np.errstate(invalid="ignore", over="ignore"):
            return positions @ (self.meters_per_unit * get_axes_rotation(self.axes).T)


@cache
def get_axes_rotation(axes: str) -> FloatArray:
    """Return the 3x3 matrix that maps coordinates along `axes` to x away, y left and z up.

    Raises:
        InvalidArgumentError: `axes` does not name three orthogonal directions.
    """
    tokens = re.findall(r"\w+", axes.lower() or CANONICAL_AXES)
    directions = [_DIRECTION_SYNONYMS.get(token, token) for token in tokens]
    matrix = np.array([AXIS_DIRECTIONS.get(name, (0, 0, 0)) for name in directions], float).T
    if len(directions) != 3 or not matrix.any(axis=1).all():
        requirement = (
            f"the directions of x, y and z, as in {OPTICAL_AXES!r}, with one each of right or"
            " left, up or down, and away or toward"
        )
        raise InvalidArgumentError("axes", axes, requirement)
    return matrix


@cache
def get_builtin_layouts() -> Mapping[str, JointLayout]:
    """Return the layouts of `config/layouts.yaml` by name.

    A test validates them against the schema, so that no run pays for importing pydantic.
    """
    entries = parse_yaml(resources.get_config_path("layouts.yaml").read_bytes(), as_text=True)
    return {name: _build_layout(name, entry, JointLayout()) for name, entry in entries.items()}


def find_builtin_layout(joint_names: Iterable[str]) -> JointLayout | None:
    """Return the built-in layout with exactly these names. A count alone would be ambiguous."""
    normalized_names = set(map(normalize_joint_name, joint_names))
    for layout in get_builtin_layouts().values():
        if normalized_names == set(map(normalize_joint_name, layout.joint_names)):
            return layout
    return None


def _read_layout_file(path: Path, name: str) -> JointLayout:
    from motorium.trackers.layout_schema import LayoutSchema  # Imports pydantic: slow.

    if (size := path.stat().st_size) > _MAX_FILE_BYTES:
        raise RecordingError(f"The layout has {size:,} bytes; the limit is {_MAX_FILE_BYTES:,}.")
    try:
        entry = LayoutSchema.validate_document(parse_yaml(path.read_bytes(), as_text=True))
        layout = _build_layout(name, entry.model_dump(), _find_base_layout(entry.base))
    except (ValueError, InvalidArgumentError) as error:
        raise RecordingError(f"Invalid layout: {str(error).removesuffix('.')}.") from None
    joints = list(filter(None, layout.canonical_names))
    if duplicate := next((joint for joint in joints if joints.count(joint) > 1), None):
        raise RecordingError(f"Key 'joints' has two entries for {duplicate}.")
    if layout.joint_names and not set(SHOULDER_NAMES) <= set(joints):
        raise RecordingError(f"Key 'joints' must include {' and '.join(SHOULDER_NAMES)}.")
    if layout.columns.stride and not layout.joint_names:
        raise RecordingError("Key 'columns.stride' requires the order of 'joints', or a 'base'.")
    return layout


def _find_base_layout(name: str) -> JointLayout:
    layouts = get_builtin_layouts()
    if name and name not in layouts:
        raise InvalidArgumentError("base", name, f"one of {', '.join(layouts)}")
    return layouts.get(name, JointLayout())


def _build_layout(name: str, entry: Mapping[str, Any], base: JointLayout) -> JointLayout:
    """Build a layout from a mapping that conforms to `LayoutSchema`, with `base` as defaults."""
    aliases = {
        normalize_joint_name(tracker_name): joint
        for tracker_name, joint_name in entry.get("names", {}).items()
        if (joint := find_joint(joint_name)) is not None
    }
    joint_names = tuple(entry.get("joints", ())) or base.joint_names
    columns = TableColumns(**entry.get("columns", {}))
    aliases = {**base.joint_aliases, **aliases}
    layout = JointLayout(name, joint_names, aliases, base.axes, base.unit, columns)
    return layout.with_overrides(entry.get("axes", ""), entry.get("unit", ""))
