"""Base model and error formatting for the YAML files that users write.

Importing pydantic takes about 0.1 s, so import this module only where such a file is parsed.
"""

import reprlib
from collections.abc import Callable
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError, model_validator
from pydantic_core import PydanticCustomError


class Schema(BaseModel):
    """An immutable model that rejects unknown keys and non-finite numbers."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def validate_document(cls, document: object) -> Self:
        """Validate a parsed YAML `document`.

        Raises:
            ValueError: A key violates the schema. The message names the key, value and constraint.
        """
        try:
            return cls.model_validate(document)
        except ValidationError as error:
            raise ValueError(format_validation_error(error)) from None

    @model_validator(mode="wrap")
    @classmethod
    def _add_valid_keys_to_errors(cls, value: Any, validate: Any) -> Self:
        """List this model's keys if `value` has an unknown key or is not a mapping."""
        try:
            return validate(value)
        except ValidationError as error:
            keys = ", ".join(field.alias or name for name, field in cls.model_fields.items())
            for details in error.errors():
                error_type, location = details["type"], details["loc"]
                if error_type == "model_type" and not location:
                    raise ValueError(f"input should be a mapping with the keys {keys}") from None
                if error_type in ("extra_forbidden", "invalid_key") and len(location) == 1:
                    context = {"key": location[0], "valid_keys": keys}
                    raise PydanticCustomError("unknown_key", "Unknown key {key}", context) from None
            raise


def require_value(requirement: str, is_valid: Callable[[Any], object]) -> BeforeValidator:
    """Return a validator that rejects a value with `requirement` unless `is_valid(value)`."""

    def check_value(value: Any) -> Any:
        if not is_valid(value):
            raise ValueError(f"input should be {requirement}")
        return value

    return BeforeValidator(check_value)


def format_validation_error(error: ValidationError) -> str:
    """Describe the first violation by its key path, its constraint and its value.

    An unknown key takes precedence, since a misspelled key also causes a missing one.
    """
    details = min(error.errors(), key=lambda details: details["type"] != "unknown_key")
    path = [str(part) for part in details["loc"] if part != "[key]"]
    if details["type"] == "unknown_key":
        key = ".".join([*path, str(details["ctx"]["key"])])
        return f"unknown key {key!r}; valid keys: {details['ctx']['valid_keys']}"
    key = ".".join(path)
    if details["type"] == "missing":
        return f"required key {key!r} is missing"
    reason = details["msg"].removeprefix("Value error, ")
    reason = reason[0].lower() + reason[1:]
    return f"key {key!r}: {reason}, got {reprlib.repr(details['input'])}" if key else reason
