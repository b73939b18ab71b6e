"""The nodes and their parameters, as declared in `config/nodes.yaml`."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from motorium import resources
from motorium.errors import InvalidArgumentError
from motorium.utils.yaml_io import parse_yaml

type ParameterValue = bool | int | float | str


@dataclass(frozen=True)
class ParameterSpec:
    """A node parameter, with the type of `default`. The header of `nodes.yaml` has the fields."""

    default: ParameterValue
    description: str
    range: list[float] | None = None
    live: bool = False
    input_option: bool = False
    metavar: str | None = None

    def coerce_value(self, value: ParameterValue) -> ParameterValue:
        """Convert an int that was given for a float or str parameter. Return others unchanged."""
        value_type = type(self.default)
        return value_type(value) if type(value) is int and value_type in (float, str) else value

    def validate_value(self, name: str, value: ParameterValue) -> ParameterValue:
        """Return the coerced `value`. Raise `InvalidArgumentError` if its type is wrong."""
        value_type = type(self.default)
        value = self.coerce_value(value)
        if not isinstance(value, value_type) or isinstance(value, bool) != (value_type is bool):
            raise InvalidArgumentError(name, value, f"of type {value_type.__name__}")
        return value

    def parse_value(self, name: str, text: str) -> ParameterValue:
        """Convert a launch argument. Raise `InvalidArgumentError` for a malformed number."""
        value_type = type(self.default)
        try:
            return text.lower() == "true" if value_type is bool else value_type(text)
        except ValueError:
            raise InvalidArgumentError(name, text, f"of type {value_type.__name__}") from None


@dataclass(frozen=True)
class NodeSpec:
    """The declaration of a node. `class_path` has the form `module:ClassName`."""

    class_path: str
    is_stage: bool
    parameters: Mapping[str, ParameterSpec]

    @property
    def input_options(self) -> dict[str, ParameterSpec]:
        """The parameters that configure tracker input."""
        return {name: spec for name, spec in self.parameters.items() if spec.input_option}


@cache
def load_node_specs() -> Mapping[str, NodeSpec]:
    """Return every node by name, with the five stages first and in data-flow order."""
    document = parse_yaml(resources.get_config_path("nodes.yaml").read_bytes())
    return {
        name: NodeSpec(
            entry["class"],
            entry.get("stage", False),
            {key: ParameterSpec(**fields) for key, fields in entry["parameters"].items()},
        )
        for name, entry in document.items()
    }


# The input options of a live tracker, which `motorium up` and the launch files accept.
TRACKER_PARAMETER_NAMES = tuple(load_node_specs()["pose_ingestion"].input_options)
