"""Parameter declarations, and the input options that are generated from them."""

from dataclasses import fields

import pytest

from motorium.application.recording_loader import RecordingLoader
from motorium.cli.input_options import get_input_kwargs
from motorium.cli.parser import parse_arguments
from motorium.errors import InvalidArgumentError
from motorium.parameters.node_specs import TRACKER_PARAMETER_NAMES, ParameterSpec, load_node_specs


@pytest.mark.parametrize(
    ("default", "text", "expected"),
    [(False, "True", True), (True, "false", False), (1.0, "2", 2.0), (8, "3", 3), ("", "3", "3")],
)
def test_launch_argument_is_parsed_as_the_type_of_the_default(default, text, expected):
    value = ParameterSpec(default, "").parse_value("name", text)
    assert (value, type(value)) == (expected, type(expected))


def test_malformed_number_names_the_argument():
    with pytest.raises(InvalidArgumentError, match="rate must be of type float, got 'abc'"):
        ParameterSpec(1.0, "").parse_value("rate", "abc")


def test_flag_defaults_equal_the_loader_defaults():
    kwargs = get_input_kwargs(parse_arguments(["spot", "take.csv"]))
    defaults = {field.name: field.default for field in fields(RecordingLoader)}
    assert set(kwargs) >= {"topic", "fps", *TRACKER_PARAMETER_NAMES}
    assert kwargs.items() <= defaults.items()


def test_up_has_the_declared_default_of_each_tracker_parameter():
    options = parse_arguments(["up"])
    specs = load_node_specs()["pose_ingestion"].parameters
    for name in TRACKER_PARAMETER_NAMES:
        assert getattr(options, name) == specs[name].default
