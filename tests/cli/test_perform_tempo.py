"""The tempo options of `perform`, for an action and for a routine."""

import pytest

from motorium.errors import InvalidArgumentError, MotionError
from motorium.pipeline import Pipeline

pytestmark = pytest.mark.slow


def test_command_reports_a_slowdown_unless_it_keeps_the_tempo(writable_memory, run_cli):
    command = ("perform", "wave", "--speed", 4, "--out", "wave.csv")
    assert "Slowed by" in run_cli(*command)
    [kept] = run_cli(*command, "--keep-tempo", "--json")
    assert kept["tempo"]["added_duration"] < 0.02 * kept["tempo"]["requested_duration"]
    assert kept["tempo"]["amplitude"] < 1
    [full], [small] = (run_cli(*command, "--amplitude", factor, "--json") for factor in (1, 0.2))
    assert small["duration"] < 0.8 * full["duration"]


def test_routine_sums_the_reports_of_its_steps(writable_memory):
    pipeline = Pipeline(writable_memory)
    pipeline.compose("twice", ["wave", "wave"])
    single, double = (pipeline.perform(name, speed=4).tempo for name in ("wave", "twice"))
    assert double.added_duration == pytest.approx(2 * single.added_duration, rel=0.1)
    assert pipeline.perform("twice", speed=4, keep_tempo=True).tempo.amplitude < 1


def test_invalid_options_are_refused(action_memory):
    pipeline = Pipeline(action_memory)
    for amplitude in (0, 2.1, float("nan")):
        with pytest.raises(InvalidArgumentError, match=r"amplitude.*0\.1 to 2"):
            pipeline.perform("wave", amplitude=amplitude)
    with pytest.raises(MotionError, match="only to gestures"):
        pipeline.perform("home", keep_tempo=True)
