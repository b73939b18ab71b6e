"""Interactions of a synthetic person whose hands and objects follow keyframes."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from motorium.application.teaching import teach_plan
from motorium.body import Joint
from motorium.demo.kitchen import KitchenDemonstrator
from motorium.formats.objects import format_objects, read_objects
from motorium.memory import Memory, MemoryStore, NewTake
from motorium.messages import Objects, Observation
from motorium.recognition import RecognitionModel
from motorium.recognition.streaming.frame_buffer import frames_to_motion
from motorium.recognition.streaming.interaction_spotter import InteractionSpotter
from motorium.scene import extract_interaction
from motorium.sequencing.execution.manipulation_step import ManipulationStep
from motorium.utils.array_math import interpolate_linear
from tests.helpers.recordings import to_scene_observations

TIMES = np.arange(0, 9, 1 / 15)
BOWL = np.array([0.45, 0.0, 0.9])
GRIP_OFFSET_M = np.array([-0.12, 0.0, 0.14])  # Beyond the default touch radius.


def interpolate_keyframes(keyframes):
    return interpolate_linear(TIMES, np.array(list(keyframes)), np.array([*keyframes.values()]))


def build_use(side, start, end, stroke_m):
    """Return the paths of an object that is used over the bowl, and of the hand that holds it."""
    rest, over = BOWL + np.array([0, 0.3 * side, 0]), BOWL + np.array([0, 0.03 * side, 0.15])
    path = interpolate_keyframes({start - 0.8: rest, start: over, end: over, end + 0.8: rest})
    is_in_use = (start < TIMES) & (end > TIMES)
    path[:, 0] += is_in_use * stroke_m * np.sin(2 * np.pi * (TIMES - start))
    away, near = [-0.3, 0, -0.1], [0, 0, 0]
    gaps = {start - 1.8: away, start - 1.2: near, end + 1.2: near, end + 1.8: away}
    return path, path + GRIP_OFFSET_M + interpolate_keyframes(gaps)


def build_frames(noise_m=0.0, seed=0, names=("spoon", "jug", "bowl")):
    """Stir with the right hand from 2 to 7 s, and pour with the left from 3.5 to 5.5 s."""
    rng, frames = np.random.default_rng(seed), []
    (spoon, right_hand), (jug, left_hand) = build_use(-1, 2, 7, 0.06), build_use(1, 3.5, 5.5, 0)
    for index, stamp in enumerate(TIMES.tolist()):
        points = np.full((len(Joint), 3), np.nan)
        points[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]] = [[0, 0.2, 1.4], [0, -0.2, 1.4]]
        points[[Joint.LEFT_HAND, Joint.RIGHT_HAND]] = left_hand[index], right_hand[index]
        positions = rng.normal([spoon[index], jug[index], BOWL], noise_m)
        objects = Objects(stamp, names, positions, np.zeros((3, 3)))
        frames.append(Observation(stamp, rng.normal(points, noise_m), objects=objects))
    return frames


@pytest.mark.slow
@pytest.mark.parametrize("noise_m", [0.0, 0.01])
def test_simultaneous_actions_of_both_hands_are_taught_and_spotted(noise_m):
    spans = {
        "reach": (0.1, 1),
        "lift": (1.2, 2),
        "stir": (2, 7),
        "pour": (3.5, 5.5),
        "place": (7, 8),
    }
    frames, spotter = build_frames(noise_m), InteractionSpotter(Memory())
    spotter.set_takes({name: [extract_interaction(frames, (), *spans[name])] for name in spans})
    query = build_frames(noise_m, seed=1, names=("whisk", "bottle", "pot"))
    events = [event for frame in query for event in spotter.process_observation(frame)]
    events += spotter.finish()
    for name, use in (("whisk", "stir"), ("bottle", "pour")):
        actual = [(event.action, event.target) for event in events if event.object == name]
        assert actual == [("reach", ""), ("lift", ""), (use, "pot"), ("place", "")]


def test_stored_take_stays_valid_if_its_grasp_begins_in_the_context(tmp_path):
    frames = [
        replace(f, objects=Objects(f.stamp, ("spoon",), f.objects.positions[:1], np.zeros((1, 3))))
        for f in build_frames()[:75]
    ]
    for frame in frames:
        frame.points[Joint.LEFT_HAND] = [0, 0.3, 0.7]
    assert extract_interaction(frames, (), 3, 4) is None
    objects = tuple(frame.objects for frame in frames)
    take = NewTake("hold", frames_to_motion(frames), 3, 4, objects=objects)
    [interaction] = MemoryStore(tmp_path / "memory").add_takes([take]).interactions("hold")
    assert (interaction.object_name, interaction.signature) == ("spoon", (("held", True),))


def test_demonstrated_step_keeps_its_own_target(tmp_path):
    frames, store = build_frames(), MemoryStore(tmp_path / "memory")
    objects = tuple(frame.objects for frame in frames)
    memory = store.add_takes([NewTake("pour", frames_to_motion(frames), 3.5, 5.5, objects=objects)])
    demonstrations = [(None, build_frames(names=("whisk", "jug", "pot")))]
    model = RecognitionModel(memory, None)
    memory = teach_plan(store, model, "", "fill", "task", demonstrations).memory
    steps = memory.plans["fill"].step_sequences[0]
    assert {ManipulationStep(memory, step, {}).target_name for step in steps} == {"pot"}


def test_occlusion_of_a_carried_object_is_no_release():
    frames = build_frames(0.005)
    for index in np.flatnonzero((TIMES > 3) & (TIMES < 4.5)):
        frames[index].objects.positions[1] = frames[index - 1].objects.positions[1]
    only_jug = [
        replace(f, objects=Objects(0, ("jug",), f.objects.positions[1:2], np.zeros((1, 3))))
        for f in frames
    ]
    changes = extract_interaction(only_jug, ()).changes
    assert [change.value for change in changes if change.predicate == "held"] == [True, False]


def test_jittering_objects_beside_a_resting_hand_are_not_held():
    rng, first = np.random.default_rng(0), build_frames()[15]
    frames = [
        replace(
            first,
            stamp=stamp,
            objects=first.objects.transform(np.eye(3), rng.normal(0, 0.02, (3, 3))),
        )
        for stamp in TIMES.tolist()
    ]
    interaction = extract_interaction(frames, ())
    assert not (interaction and interaction.find_last_change("held"))


@pytest.mark.slow
def test_pour_has_the_same_tilt_for_any_orientation_of_a_tag(tmp_path):
    person = KitchenDemonstrator(4).approach("teapot").reach("teapot").lift("teapot")
    start = person.duration_s
    frames = to_scene_observations(person.pour("cup").generate_frames(start))
    expected = extract_interaction(frames, ())
    assert (expected.object_path.target, expected.placement.anchor) == ("cup", "")
    assert expected.object_path.up_axes[:, 2].min() < 0.7

    mount = Rotation.from_euler("xz", [90, 30], degrees=True).as_matrix()
    tagged = (replace(f.objects, rotations=f.objects.rotations @ mount) for f in frames)
    (path := tmp_path / "objects.csv").write_text(format_objects(tagged))
    frames = [replace(f, objects=o) for f, o in zip(frames, read_objects(path), strict=True)]
    actual = extract_interaction(frames, ())
    np.testing.assert_allclose(actual.object_path.up_axes, expected.object_path.up_axes, atol=1e-4)
