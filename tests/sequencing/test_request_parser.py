import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.errors import InvalidArgumentError, MotionError, MotoriumError, UnknownActionError
from motorium.memory import Memory
from motorium.sequencing import parse_request

MEMORY = Memory(actions=dict.fromkeys(["wave", "salute", "take 2", "yes, sir 1", "挥手"], ()))


@pytest.mark.parametrize(
    ("text", "expected_weights"),
    [
        (" wave ", {"wave": 1}),
        ("wave 0.7, salute 0.3", {"wave": 0.7, "salute": 0.3}),
        ("wave 70%,挥手  .3", {"wave": 0.7, "挥手": 0.3}),
        ("wave 1, take 2 2, wave 1, salute 0", {"wave": 0.5, "take 2": 0.5}),
        ("wave, take 2", {"wave": 0.5, "take 2": 0.5}),
        ("yes, sir 1", {"yes, sir 1": 1}),
    ],
)
def test_text_is_parsed_as_a_name_or_a_blend(text, expected_weights):
    blend = parse_request(MEMORY, text).blend
    assert {component.action: component.share for component in blend} == pytest.approx(
        expected_weights
    )


@pytest.mark.parametrize(
    ("text", "options", "error_type", "expected_message"),
    [
        ("wave 2", {}, UnknownActionError, "'wave 2'"),
        ("wave 0.7, bow 0.3", {}, UnknownActionError, "'bow'"),
        ("wave 0,7, salute 0,3", {}, MotionError, "as in 'wave 0.7, salute 0.3'"),
        ("wave 0.7, salute", {}, MotionError, "a share"),
        ("wave -1, salute 2", {}, InvalidArgumentError, "share of 'wave' .* >= 0, got -1"),
        ("wave 0, salute 0", {}, MotionError, "above zero"),
        ("wave", {"speed": 0}, InvalidArgumentError, "speed must be from 0.05 to 10, got 0"),
        ("wave", {"repeat": 101}, InvalidArgumentError, "repeat .* 1 to 100, got 101"),
    ],
)
def test_invalid_request_names_its_cause(text, options, error_type, expected_message):
    with pytest.raises(error_type, match=expected_message):
        parse_request(MEMORY, text, **options)


@given(st.lists(st.sampled_from([*MEMORY.actions, *", .%-07", " 1", "9" * 400])).map("".join))
def test_any_text_gives_a_normalized_blend_or_an_error(text):
    try:
        blend = parse_request(MEMORY, text).blend
    except MotoriumError as error:
        assert str(error).endswith(".")
    else:
        assert {component.action for component in blend} <= set(MEMORY.actions)
        assert sum(component.share for component in blend) == pytest.approx(1)
