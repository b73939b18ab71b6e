import shutil

import pytest

from motorium import Pipeline
from motorium.memory import PlanStep
from motorium.messages import ActionEvent, Place, RecognitionUpdate
from motorium.sequencing import PlanRecognizer


def build_steps(class_name, count, left_m):
    """Return steps that put each object `left_m` to the left of the previous one."""
    return [
        PlanStep(action, f"{class_name}{number + 1}", placement)
        for number in range(count)
        for action, placement in (
            ("lift", Place()),
            ("place", Place(f"{class_name}{number}", 0, left_m, 0.03)),
        )
    ]


def build_tea_steps(*names):
    return [
        PlanStep(action, name, Place("tray", 0, 0, 0.07) if action == "place" else Place())
        for name in names
        for action in ("lift", "place")
    ]


@pytest.fixture(scope="module")
def memory(task_memory, tmp_path_factory):
    pipeline = Pipeline(shutil.copytree(task_memory, tmp_path_factory.mktemp("binding") / "memory"))
    pipeline.compose("stack", build_steps("plate", 4, 0.0), "task")
    pipeline.compose("spread", build_steps("plate", 4, 0.3), "task")
    pipeline.forget("tea")
    pipeline.forget("fetch")
    return pipeline.compose("tea", build_tea_steps("cup", "teapot"), "task")


@pytest.mark.parametrize(
    ("steps", "expected_tasks"),
    [
        (build_steps("plate", 4, 0.0), ["stack"]),
        (build_steps("plate", 4, 0.3), ["spread"]),
        (build_steps("box", 2, 0.02), ["stack"]),
        (build_steps("bowl", 3, 0.4), ["spread"]),
        (build_tea_steps("cup#2", "teapot"), ["tea"]),
        (build_tea_steps("milk", "sugar"), []),
    ],
)
def test_task_accepts_only_equivalent_objects_that_are_placed_alike(memory, steps, expected_tasks):
    recognizer, tasks = PlanRecognizer(memory), []
    for stamp, step in enumerate(steps):
        times = stamp, stamp + 0.5, stamp + 1
        event = ActionEvent(step.name, *times, 1.0, object=step.object_name, place=step.placement)
        tasks += recognizer.process_update(RecognitionUpdate(stamp + 1, (event,)))
    tasks += recognizer.process_update(RecognitionUpdate(len(steps), end_of_stream=True))
    assert [task.action for task in tasks] == expected_tasks
