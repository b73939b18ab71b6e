"""`format_1/` is a synthetic memory in format 1. It must never be modified or regenerated."""

import numpy as np
import pytest

from motorium.demo.kitchen import KITCHEN
from motorium.memory import Plan, PlanStep, ResponseRule
from motorium.messages import Place
from motorium.scene import ProximityCondition
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

# Start, end, stored frame count, frame count within the bounds, and sum of all coordinates.
EXPECTED_TAKES = {
    "wave": [(0.25, 3.02, 41, 34, 2589.884), (0.77, 2.6, 44, 23, 2446.644)],
    "鞠躬": [(0.34, 2.77, 37, 30, 2252.913)],
    "reach": [(3.2, 5.0, 19, 19, 908.9)],
    "lift": [(4.92, 6.62, 18, 18, 859.423)],
    "place": [(6.52, 11.92, 55, 55, 2569.359)],
    "stumble": [(0.26, 2.1, 29, 23, 1809.73)],
}
WAVE = PlanStep("wave")
BOW = PlanStep("鞠躬")


def assert_memory_is_complete(memory):
    for name, expected in EXPECTED_TAKES.items():
        actual = [
            (t.start, t.end, len(t.recording), len(t.motion), np.nansum(t.recording.points))
            for t in memory.takes_by_name[name]
        ]
        np.testing.assert_allclose(actual, expected, rtol=1e-12)
    assert [take.subject for take in memory.actions["wave"]] == ["synthetic 1", "synthetic 2"]
    assert list(memory.counter_examples) == ["stumble"]
    names = memory.object_action_names
    object_names = {name: memory.interactions(name)[0].object_name for name in names}
    assert object_names == dict.fromkeys(["reach", "lift", "place"], "cup")
    fetch = PlanStep("fetch", "teapot", Place("tray", 0, -0.08, 0.075))
    assert memory.plans == {
        "greet": Plan("routine", ((WAVE, BOW), (BOW, WAVE))),
        "fetch": Plan("routine", ((PlanStep("reach"), PlanStep("lift"), PlanStep("place")),)),
        "tea": Plan("task", ((fetch, PlanStep("greet")),)),
    }
    assert memory.responses == {
        "when wave": ResponseRule(PlanStep("greet"), "wave"),
        "when kettle boiled": ResponseRule(
            PlanStep("fetch", "cup"), "", frozenset(["kettle boiled"]), 2
        ),
    }
    assert memory.conditions == {"at_mouth": ProximityCondition("at_mouth", "head", 0.25)}


def test_all_entries_load_before_and_after_a_write(pipeline):
    assert_memory_is_complete(pipeline.memory)
    assert_memory_is_complete(pipeline.restore("cheer"))
    assert len(pipeline.memory.get_action_takes("cheer")[0].motion) > 20


def test_object_takes_keep_the_meaning_that_release_0_1_printed(pipeline):
    assert [str(pipeline.memory.interactions(name)[0]) for name in ("reach", "lift", "place")] == [
        "with cup, until touching",
        "with cup, until held",
        "with cup, from touching, put -0.04 ahead, +0.09 left and +0.07 m up from tray",
    ]


def test_all_entries_load_with_crlf_line_endings(pipeline, tmp_path):
    for path in (tmp_path / "memory").rglob("*.*"):
        path.write_bytes(path.read_bytes().replace(b"\n", b"\r\n"))
    assert_memory_is_complete(pipeline.memory)


@pytest.mark.slow
def test_stored_entries_are_recognized_and_performed(pipeline, tmp_path):
    recording = write_skeleton_csv(tmp_path / "bow.csv", generate_skeletons(9, "bow"))
    assert pipeline.recognize(recording).action == "鞠躬"
    base_pose, objects = pipeline.perform("tea", objects=KITCHEN).scene(np.inf)
    np.testing.assert_allclose(
        objects.places["teapot"] - objects.places["tray"], [0, -0.08, 0.075], atol=0.01
    )
    assert base_pose.any()
