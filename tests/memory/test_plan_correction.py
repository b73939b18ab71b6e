import shutil

import pytest

from motorium import Pipeline
from motorium.cli import main
from motorium.errors import MotoriumError


@pytest.fixture
def pipeline(task_memory, tmp_path):
    return Pipeline(shutil.copytree(task_memory, tmp_path / "memory"))


def list_steps(pipeline):
    return list(map(str, pipeline.memory.plans["tea"].step_sequences[-1]))


def test_each_correction_applies_and_is_undone(pipeline, tmp_path):
    original_plans = pipeline.memory.plans
    cup, teapot, milk = (f"fetch {name} to tray" for name in ("cup", "teapot", "milk"))
    corrections = {
        "--swap 1 2": [teapot, cup],
        "--insert 3 fetch --object Milk --at tray --offset -0.07 0 0.075": [teapot, cup, milk],
        "--drop 1": [cup, milk],
        "--replace 1 lift": ["lift", milk],
    }
    for arguments, expected_steps in corrections.items():
        assert not main(
            ["correct", "tea", "--memory", str(tmp_path / "memory"), *arguments.split()]
        )
        assert list_steps(pipeline) == expected_steps
    for _ in corrections:
        pipeline.undo()
    assert pipeline.memory.plans == original_plans


@pytest.mark.parametrize(
    ("name", "correction", "expected_message"),
    [
        ("tea", {"drop": 0}, "from 1 to 2"),
        ("tea", {"insert": (4, "lift")}, "from 1 to 3"),
        ("tea", {"insert": (1, "lfit")}, "lfit"),
        ("tea", {"insert": (1, "tea")}, "tea"),
        ("tea", {"drop": 1, "take": 2}, "no take 2"),
        ("tea", {"drop": 1, "swap": (1, 2)}, "one of insert"),
        ("lift", {"drop": 1}, "neither a routine nor a task"),
    ],
)
def test_invalid_correction_changes_nothing(pipeline, name, correction, expected_message):
    revision = pipeline.memory.revision
    with pytest.raises(MotoriumError, match=expected_message):
        pipeline.correct(name, **correction)
    assert pipeline.memory.revision == revision
