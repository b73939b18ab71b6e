"""Bounds on the memory usage and the latency of recognition."""

import gc
import subprocess
import sys
import tracemalloc
from dataclasses import replace

import pytest

from motorium.memory import Definitions, MemoryStore, Plan, PlanStep
from motorium.recognition import ActionSpotter, ColumnRecognizer, RecognitionModel, RecognitionStage
from motorium.recognition.classifiers import kernel_regression
from motorium.sequencing import PlanRecognizer
from tests.helpers.recordings import generate_skeletons, to_observations
from tests.recognition.motion_fixtures import train_recognizer


@pytest.mark.slow
def test_kernel_cache_overflow_does_not_change_events(monkeypatch):
    def spot_events():
        recognizer = train_recognizer("wave", "bow", "kick", "cheer", "nod", "beckon")
        stream = to_observations(generate_skeletons(9, "wave", "bow", "kick"))
        events = ActionSpotter(recognizer).iter_events(stream)
        return [vars(event) | {"position": None} for event in events]  # `approx` rejects a tuple.

    expected = spot_events()
    monkeypatch.setattr(kernel_regression, "_MAX_CACHED_COLUMN_COUNT", 70)
    assert spot_events() == [pytest.approx(event, abs=1e-3) for event in expected]


def test_importing_recognition_does_not_import_numba():
    script = "import sys, motorium.recognition; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_event_is_reported_without_scoring_its_own_frame():
    spotter, events = ActionSpotter(train_recognizer("wave", "bow")), []
    for frame in to_observations(generate_skeletons(9, "wave", "bow")):
        if new_events := spotter.process_observation(frame):
            events += new_events
            assert frame.stamp - 0.05 < spotter.guess.stamp < frame.stamp
    assert len(events) == 2


@pytest.mark.slow
def test_long_stream_does_not_leak_memory(writable_memory):
    routine = Plan("routine", ((PlanStep("kick"), PlanStep("bow")),))
    memory = MemoryStore(writable_memory).store_definitions(Definitions(plans={"both": routine}))
    stage = RecognitionStage(RecognitionModel.from_memory(memory, ColumnRecognizer))
    plan_recognizer = PlanRecognizer(memory)
    frames = to_observations(generate_skeletons(9, "kick", "bow", pause=0.4))[::3]
    sizes, routine_count = [], 0
    tracemalloc.start()
    for repetition in range(8):
        for frame in frames:
            stamp = frame.stamp + repetition * (frames[-1].stamp + 0.1)
            observation = replace(frame, stamp=stamp, points=frame.points.copy())
            for update in stage.process_observation(observation):
                routine_count += len(plan_recognizer.process_update(update))
        gc.collect()
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert routine_count >= 7
    assert sizes[-1] - sizes[3] < 20_000
