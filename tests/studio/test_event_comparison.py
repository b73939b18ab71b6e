"""The replay of an event beside the repetition that it matched."""

import numpy as np
import pytest

import tests.studio.browser  # noqa: F401  Skips this module without the studio extra.
from motorium import Pipeline
from motorium.messages import ActionEvent, EventExplanation
from motorium.recognition.training.repetitions import find_repetitions
from motorium.studio.event_comparison import build_comparison_clip
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv


@pytest.mark.slow
def test_event_is_shown_beside_the_matched_repetition_and_not_the_typical_one(tmp_path):
    recording = write_skeleton_csv(tmp_path / "take.csv", generate_skeletons(1, *["cheer"] * 3))
    memory = Pipeline(tmp_path / "memory").teach("cheer", recording)
    _typical, *_, motion = find_repetitions(memory.get_take("cheer", 1).motion).templates
    event = ActionEvent("cheer", motion.times[0], motion.times[-1], 1, motion.times[-1])
    clip = build_comparison_clip(memory, EventExplanation(event, motion.times, motion.points, 1))
    figures = clip.sample_frame(clip.duration_s / 2)["people"]
    event_pose, take_pose = (np.array(figure["points"]) for figure in figures)
    np.testing.assert_allclose(event_pose[:, 2], take_pose[:, 2], atol=2e-3)
