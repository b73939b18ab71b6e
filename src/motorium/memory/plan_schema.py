"""Schema of the plan file, whose scalars are all strings and whose keys are case-insensitive.

The models check structure and types. The rules that also hold for the manifest are in `plans`.
"""

from contextlib import suppress
from typing import Annotated, Any

import pydantic
from pydantic import AfterValidator, BeforeValidator, Field, PlainValidator, TypeAdapter

from motorium.memory import plans
from motorium.memory.fields import ensure_list
from motorium.memory.names import parse_name
from motorium.utils.schema import Schema, format_validation_error


def _convert_number(value: Any, number_type: type[float]) -> Any:
    """Convert text with Python's syntax, which unlike pydantic's includes non-ASCII digits."""
    with suppress(TypeError, ValueError):
        return number_type(value)
    return value


def _normalize_section(section: Any) -> Any:
    """Normalize the entry names of a section, which may be blank."""
    if isinstance(section, dict):
        return {parse_name(name): entry for name, entry in section.items()}
    return section or {}


def _parse_step_sequences(plan: Any) -> tuple[tuple[plans.PlanStep, ...], ...]:
    """Parse one step sequence or a list of them. A union type would obscure the key paths."""
    if isinstance(plan, list) and plan and isinstance(plan[0], list):
        return tuple(map(tuple, _SEQUENCES_ADAPTER.validate_python(plan)))
    return (tuple(_SEQUENCE_ADAPTER.validate_python(plan)),)


type _Float = Annotated[float, BeforeValidator(lambda value: _convert_number(value, float))]
type _Section[T] = Annotated[dict[str, T], BeforeValidator(_normalize_section)]
type _List[T] = Annotated[list[T], BeforeValidator(lambda value: ensure_list(value or []))]
type _StepSequences = Annotated[Any, PlainValidator(_parse_step_sequences)]


class _CaseInsensitiveSchema(Schema):
    @pydantic.model_validator(mode="before")
    @classmethod
    def _lowercase_keys(cls, entry: Any) -> Any:
        is_mapping = isinstance(entry, dict)
        return {key.lower(): value for key, value in entry.items()} if is_mapping else entry


class _StepSchema(_CaseInsensitiveSchema):
    do: str
    object: str = ""
    target: str = ""
    at: str = ""
    offset: _List[_Float] = Field(default=[])

    def to_step(self) -> plans.PlanStep:
        return plans.parse_step(self.model_dump(exclude_unset=True))


class _ResponseSchema(_StepSchema):
    when: Annotated[str, BeforeValidator(lambda value: value or "")] = ""
    states: _List[str] = Field(default=[])
    priority: Annotated[int, BeforeValidator(lambda value: _convert_number(value or 0, int))] = 0
    min_confidence: _Float = 0.0
    cooldown: _Float = 0.0

    def to_rule(self) -> plans.ResponseRule:
        return plans.parse_response(self.model_dump(exclude_unset=True))


class _ConditionSchema(_CaseInsensitiveSchema):
    near: str
    within: _Float


# These two validate as their schema, and evaluate to a PlanStep and a ResponseRule.
type _Step = Annotated[
    _StepSchema, BeforeValidator(plans.expand_step_shorthand), AfterValidator(_StepSchema.to_step)
]
type _Response = Annotated[_ResponseSchema, AfterValidator(_ResponseSchema.to_rule)]
type _StepSequence = Annotated[list[_Step], Field(min_length=1, max_length=plans.MAX_STEP_COUNT)]

_SEQUENCE_ADAPTER = TypeAdapter[Any](_StepSequence)
_SEQUENCES_ADAPTER = TypeAdapter[Any](list[_StepSequence])


class _PlanFileSchema(_CaseInsensitiveSchema):
    routines: _Section[_StepSequences] = Field(default={})
    tasks: _Section[_StepSequences] = Field(default={})
    responses: Annotated[list[_Response], BeforeValidator(lambda value: value or [])] = Field([])
    conditions: _Section[_ConditionSchema] = Field(default={})


def parse_definitions(document: Any) -> plans.Definitions:
    """Validate a parsed plan file and return its definitions.

    Raises:
        ValueError: The document is malformed or empty.
        StorageError: The name of an entry is invalid.
    """
    try:
        file = _PlanFileSchema.model_validate(document)
    except pydantic.ValidationError as error:
        raise ValueError(format_validation_error(error)) from None
    if duplicates := file.routines.keys() & file.tasks.keys():
        raise ValueError(f"{min(duplicates)!r} is both a routine and a task")
    routines = {name: plans.Plan("routine", steps) for name, steps in file.routines.items()}
    tasks = {name: plans.Plan("task", steps) for name, steps in file.tasks.items()}
    responses: dict[str, Any] = {}
    for response in file.responses:
        if responses.setdefault(str(response), response) != response:
            raise ValueError(f"two responses are {str(response)!r}; to do both, make a routine")
    conditions = {
        name: plans.parse_condition(name, dict(entry)) for name, entry in file.conditions.items()
    }
    if not (routines or tasks or responses or conditions):
        raise ValueError("the file defines no routine, task, response or condition")
    return plans.Definitions(routines | tasks, responses, conditions)
