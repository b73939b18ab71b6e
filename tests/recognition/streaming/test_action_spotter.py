import tracemalloc
from dataclasses import replace

import numpy as np
import pytest

from benchmarks import spotting
from benchmarks.protocol import (
    PRECOG,
    UTKINECT,
    load_takes_by_action,
    scale_motion_speed,
    spot_events,
)
from motorium.body import Joint, Motion
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.messages import Candidate, Observation, Skeleton
from motorium.recognition import ActionSpotter, ColumnRecognizer
from tests.helpers.recordings import generate_skeletons, to_observations
from tests.recognition.motion_fixtures import (
    generate_motion,
    spot_action_names,
    to_seated_motion,
    to_walking_motion,
    train_recognizer,
)

pytestmark = pytest.mark.slow

SEQUENCE = ["kick", "wave", "wave", "cheer", "bow"]


@pytest.fixture(scope="module")
def recognizer():
    return train_recognizer(*SYNTHETIC_ACTIONS, "nod")


def spot_skeletons(recognizer, skeletons):
    return list(ActionSpotter(recognizer).iter_events(to_observations(skeletons)))


def get_action_names(events):
    return [event.action for event in events]


@pytest.mark.parametrize(("seed", "rate"), [(10, 30), (11, 30), (12, 5), (13, 120)])
def test_each_action_of_unseen_subject_gives_one_event(recognizer, seed, rate):
    assert (
        get_action_names(spot_skeletons(recognizer, generate_skeletons(seed, *SEQUENCE, rate=rate)))
        == SEQUENCE
    )


@pytest.mark.parametrize("speed", [0.5, 2])
def test_actions_are_spotted_at_half_and_double_speed(recognizer, speed):
    stream = scale_motion_speed(generate_motion(10, *SEQUENCE), speed)
    assert spot_action_names(recognizer, stream) == SEQUENCE


def test_actions_are_spotted_at_variable_frame_rate(recognizer):
    """Field report: a camera at 30 Hz gives skeletons near 5.5 Hz."""
    frames, steps = generate_skeletons(10, *SEQUENCE), np.random.default_rng(0).integers(2, 10, 200)
    assert (
        get_action_names(
            spot_skeletons(recognizer, [frames[i] for i in steps.cumsum() if i < len(frames)])
        )
        == SEQUENCE
    )


def test_long_periodic_action_gives_one_event(recognizer):
    assert spot_action_names(recognizer, generate_motion(10, "long_wave", "bow")) == ["wave", "bow"]


@pytest.mark.parametrize("stance", [lambda motion: motion, to_seated_motion, to_walking_motion])
def test_idle_motion_gives_no_event(recognizer, stance):
    for seed in (10, 11):
        assert spot_action_names(recognizer, stance(generate_motion(seed, pause=20))) == []


def test_unknown_actions_give_no_event():
    stream = generate_motion(10, "bow", "kick", "cheer", "point", "beckon", "wave", pause=2)
    assert spot_action_names(train_recognizer("wave", seeds=[1]), stream) == ["wave"]


def test_action_prefix_is_not_reported_as_shorter_action():
    recognizer = train_recognizer("raise", "wave")
    assert spot_action_names(recognizer, generate_motion(10, "wave")) == ["wave"]


def test_guess_precedes_action_end_and_is_cleared_afterwards(recognizer):
    for action in SYNTHETIC_ACTIONS:
        spotter, guesses, events = ActionSpotter(recognizer), [], []
        for frame in to_observations(generate_skeletons(10, action, pause=2)):
            events += spotter.process_observation(frame)
            guesses.append(spotter.guess)
        first = next(guess for guess in guesses if guess.action)
        assert (first.action, guesses[-1].action) == (action, "")
        assert first.stamp < events[0].end - 0.3
        assert first.candidates[0] == Candidate(action, first.confidence)
        for guess in guesses:
            confidences = [candidate.confidence for candidate in guess.candidates]
            assert confidences == sorted(confidences, reverse=True)


@pytest.mark.parametrize("action", ["bow", "t_pose"])
def test_action_is_pending_before_its_event(action):
    spotter, pairs = ActionSpotter(train_recognizer("bow", "t_pose")), []
    stream = generate_motion(10, action)
    for frame in map(Observation, stream.times.tolist(), stream.points):
        pending = spotter.pending_action
        pairs += [(pending, event.action) for event in spotter.process_observation(frame)]
    assert (pairs, spotter.pending_action) == ([(action, action)], "")


def test_events_are_causal(recognizer):
    frames = generate_skeletons(10, *SYNTHETIC_ACTIONS)
    events = spot_skeletons(recognizer, frames)
    assert (
        spot_skeletons(recognizer, [f for f in frames if f.stamp <= events[1].announced])
        == events[:2]
    )


def test_looped_stream_repeats_its_events(recognizer):
    """Field report: buffers ignore all data once a bag has looped."""
    frames = generate_skeletons(10, "wave", "bow", pause=0.1)
    assert spot_skeletons(recognizer, frames * 2) == 2 * spot_skeletons(recognizer, frames) != []


def test_events_are_invariant_to_time_offset(recognizer):
    frames = generate_skeletons(10, *SEQUENCE)
    shifted_events = spot_skeletons(recognizer, [replace(f, stamp=f.stamp + 1.8e9) for f in frames])
    expected = [event.end for event in spot_skeletons(recognizer, frames)]
    np.testing.assert_allclose([event.end - 1.8e9 for event in shifted_events], expected, atol=1e-3)


@pytest.mark.parametrize(("gap_s", "expected"), [(0.3, ["bow", "kick"]), (1.3, ["kick"])])
def test_short_tracking_gap_is_interpolated_and_long_gap_resets(recognizer, gap_s, expected):
    """Field report: occluded joints arrive as NaN, and sometimes the list is empty."""
    frames = generate_skeletons(10, "bow", "kick")
    for i, frame in enumerate(frames):
        if 1.5 <= frame.stamp < 1.5 + gap_s:
            empty = Skeleton(frame.stamp, (), np.empty((0, 3)))
            frames[i] = replace(frame, positions=frame.positions * np.nan) if i % 2 else empty
    assert get_action_names(spot_skeletons(recognizer, frames)) == expected


def test_briefly_occluded_wrist_is_interpolated(recognizer):
    motion = generate_motion(10, "wave")
    motion.crop(1.8, 2.1).points[:, Joint.RIGHT_WRIST] = np.nan
    assert spot_action_names(recognizer, Motion(motion.times, motion.points)) == ["wave"]


def test_second_person_is_ignored_and_person_change_splits_action(recognizer):
    """Field report: a consumer that reads body 0 switches to a second person."""
    tracked, other = generate_skeletons(10, "bow"), generate_skeletons(11, "kick")
    interleaved = sorted([tracked[0], *other[1:], *tracked[1:]], key=lambda frame: frame.stamp)
    assert get_action_names(spot_skeletons(recognizer, interleaved)) == ["bow"]

    first = [frame for frame in tracked if frame.stamp < 2.1]
    second = [replace(f, stamp=f.stamp + 1.1, person_id="next") for f in tracked[len(first) :]]
    assert spot_skeletons(recognizer, first + second) == []


def test_memory_usage_is_bounded(recognizer):
    spotter = ActionSpotter(recognizer)
    frames = to_observations(generate_skeletons(10, "wave", "kick"))
    tracemalloc.start()
    sizes = []
    for repetition in range(5):
        for frame in frames:
            stamp = frame.stamp + repetition * (frames[-1].stamp + 0.03)
            spotter.process_observation(
                replace(frame, stamp=stamp, points=frame.points + 0, restart=False)
            )
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert sizes[-1] <= 1.1 * sizes[1]


def test_removing_action_discards_its_pending_detection(recognizer):
    spotter, frames = ActionSpotter(recognizer), to_observations(generate_skeletons(10, "bow"))
    [event] = spotter.iter_events(frames)
    assert [e for f in frames if f.stamp <= event.end for e in spotter.process_observation(f)] == []
    spotter.set_recognizer(train_recognizer("wave"))
    assert spotter.finish() == []


def test_real_data_meets_f1_delay_and_false_positive_limits(data_directory):
    recognizer = ColumnRecognizer(load_takes_by_action(PRECOG.load_training_splits("3")[0]))
    metrics = spotting.compute_event_metrics(recognizer, PRECOG.test_labels)
    assert metrics.f1 >= 0.8
    assert metrics.delay <= 0.35
    files = sorted({label.file for label in UTKINECT.test_labels})[::2]
    unrelated_labels = [label for label in UTKINECT.test_labels if label.file in files]
    assert spotting.compute_event_metrics(recognizer, unrelated_labels).false_per_minute <= 0.5


@pytest.mark.parametrize("action", ["wave", "t_pose"])
def test_forgotten_action_is_neither_guessed_nor_pending(action):
    spotter, stream = ActionSpotter(train_recognizer("bow", action)), generate_motion(10, action)
    for frame in map(Observation, stream.times.tolist(), stream.points):
        spotter.process_observation(frame)
        if spotter.pending_action == spotter.guess.action == action:
            break
    assert spotter.pending_action == spotter.guess.action == action
    spotter.set_recognizer(train_recognizer("bow"))
    assert action not in [candidate.action for candidate in spotter.guess.candidates]
    assert spotter.pending_action == ""


def test_tentative_events_leave_the_other_events_unchanged():
    recognizer = train_recognizer(*SYNTHETIC_ACTIONS, "touch", seeds=(1,))
    stream = generate_motion(10, "lift", "bow", "lift", "wave")
    expected = spot_events(ActionSpotter(recognizer), stream)
    events = spot_events(ActionSpotter(recognizer, report_tentative=True), stream)
    assert [event for event in events if not event.is_tentative] == expected
    confidences = [event.confidence for event in events if event.is_tentative]
    assert confidences
    assert all(0.099 < confidence < 0.4 for confidence in confidences)
