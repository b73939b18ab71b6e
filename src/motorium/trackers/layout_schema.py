"""Schema of a custom layout file. It imports pydantic, so import it only to parse such a file."""

from typing import Annotated, Any, Self

from pydantic import Field, model_validator

from motorium.body import Joint, find_joint
from motorium.trackers.table_columns import (
    JOINT_PLACEHOLDER,
    MAX_COLUMN_COUNT,
    SECONDS_PER_TIME_UNIT,
    TableColumns,
)
from motorium.utils.input_limits import MAX_JOINT_COUNT
from motorium.utils.schema import Schema, require_value

_JOINT_NAMES = ", ".join(joint.name.lower() for joint in Joint)
_IS_JOINT = require_value(f"one of {_JOINT_NAMES}", lambda name: find_joint(str(name)) is not None)
_IS_TIME_UNIT = require_value(
    f"one of {', '.join(SECONDS_PER_TIME_UNIT)}", lambda unit: str(unit) in SECONDS_PER_TIME_UNIT
)
_MAX_SKIPPED_LINE_COUNT = 1000  # Far above a real preamble.
_MAX_REFERENCE_LENGTH = 200  # Characters. Far above a real column name.

_Column = Annotated[str, Field(min_length=1, max_length=_MAX_REFERENCE_LENGTH)]


class ColumnsSchema(Schema):
    """The keys under `columns`, which are the attributes of `TableColumns`."""

    time: _Column = ""
    time_unit: Annotated[str, _IS_TIME_UNIT] = ""
    frame: _Column = ""
    person: _Column = ""
    joint: _Column = ""
    x: _Column = ""
    y: _Column = ""
    z: _Column = ""
    visibility: _Column = ""
    stride: int = Field(default=0, gt=0, le=MAX_COLUMN_COUNT)
    positions: dict[str, tuple[_Column, _Column, _Column]] = Field(
        default={}, max_length=MAX_JOINT_COUNT
    )
    skip_lines: int = Field(default=0, ge=0, le=_MAX_SKIPPED_LINE_COUNT)
    delimiter: str = Field(default=",", pattern=r'^[^\w\r\n".+-]$')

    @model_validator(mode="after")
    def _check_combination(self) -> Self:
        columns, keys = TableColumns(**self.model_dump()), self.model_fields_set
        templates = [name for name in (self.x, self.y, self.z, self.visibility) if name]
        if len(set(map(str.isdecimal, columns.references))) > 1:
            raise ValueError("columns must be given either all by name or all by number")
        if templates and not (self.x and self.y and self.z):
            raise ValueError("x, y and z must be given together")
        if self.positions and (templates or self.joint):
            raise ValueError("positions excludes joint, x, y, z and visibility")
        if not columns.is_numbered and keys & {"stride", "skip_lines", "delimiter"}:
            raise ValueError("stride, skip_lines and delimiter require column numbers")
        if columns.is_numbered and not (templates or self.positions):
            raise ValueError("column numbers require x, y and z, or positions")
        if columns.is_numbered and templates and bool(self.joint) == bool(self.stride):
            raise ValueError("the numbers of x, y and z require either stride or joint")
        if not (columns.is_numbered or self.joint) and any(
            template.count(JOINT_PLACEHOLDER) != 1 for template in templates
        ):
            raise ValueError(f"without joint, x, y and z must each contain {JOINT_PLACEHOLDER}")
        return self


class LayoutSchema(Schema):
    """The keys of a layout file, in any case. `JointLayout` checks the axes and the unit."""

    base: str = ""
    joints: list[str] = Field([], max_length=MAX_JOINT_COUNT)
    names: dict[str, Annotated[str, _IS_JOINT]] = Field({}, max_length=MAX_JOINT_COUNT)
    axes: str = ""
    unit: str = ""
    columns: ColumnsSchema = Field(default_factory=ColumnsSchema)

    @model_validator(mode="before")
    @classmethod
    def _normalize_document(cls, document: Any) -> dict[str, Any]:
        if not isinstance(document, dict) or not document:
            raise ValueError(f"expected at least one of the keys {', '.join(cls.model_fields)}")
        fields = {key.lower(): value for key, value in document.items()}
        axes = fields.get("axes")
        if isinstance(axes, list) and all(isinstance(axis, str) for axis in axes):
            fields["axes"] = " ".join(axes)
        return fields
