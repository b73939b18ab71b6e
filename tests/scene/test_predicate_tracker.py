from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium.demo.kitchen import KITCHEN, TEA_OFFSETS_M, KitchenDemonstrator
from motorium.errors import InvalidArgumentError, RecordingError
from motorium.ingestion import PersonSelector, SensorPose
from motorium.messages import Objects
from motorium.recognition import extract_take
from motorium.scene import ObjectBuffer, PredicateTracker, ProximityCondition, extract_interaction
from motorium.utils.take_label import TakeLabel
from tests.helpers.recordings import to_scene_observations


@settings(max_examples=10)
@given(st.integers(0, 2**32), st.sampled_from([0.0, 0.01, 0.02]))
@pytest.mark.slow
def test_each_predicate_changes_once_for_any_noise_and_camera_pose(seed, noise):
    tracker = PredicateTracker()
    demonstrator = KitchenDemonstrator(seed, noise=noise).fetch("cup")
    frames = to_scene_observations(demonstrator.generate_frames())
    changes = [change for frame in frames for change in tracker.process_observation(frame)]
    contact_changes = [
        (c.object_name, c.predicate, c.value)
        for c in changes
        if c.predicate in ("touching", "held")
    ]
    assert contact_changes == [
        ("cup", "touching", True),
        ("cup", "held", True),
        ("cup", "held", False),
        ("cup", "touching", False),
    ]
    placement = extract_interaction(frames, ()).placement
    assert placement.anchor == "tray"
    np.testing.assert_allclose(placement.offset, TEA_OFFSETS_M["cup"], atol=0.01 + 1.5 * noise)


@pytest.mark.parametrize(
    ("prepare", "demonstrate", "expected_start", "expected_stop"),
    [
        (
            lambda person: person,
            lambda person: person.approach("cup"),
            {"out_of_reach"},
            {"in_reach"},
        ),
        (
            lambda person: person.approach("cup"),
            lambda person: person.reach("cup"),
            set(),
            {"touching"},
        ),
        (
            lambda person: person.approach("cup").reach("cup"),
            lambda person: person.lift("cup"),
            set(),
            {"held"},
        ),
        (
            lambda person: person.approach("cup").reach("cup"),
            lambda person: person.retract_arm(),
            {"touching"},
            set(),
        ),
        (
            lambda person: person.approach("cup"),
            lambda person: person.move_hand([0.3, -0.19, 1.18]),
            set(),
            {"above"},
        ),
    ],
)
def test_start_and_stop_predicates_are_extracted(
    prepare, demonstrate, expected_start, expected_stop
):
    demonstrator = prepare(KitchenDemonstrator(1))
    start_time = demonstrator.duration_s - 0.1
    interaction = extract_interaction(
        to_scene_observations(demonstrate(demonstrator).generate_frames(start_time)), ()
    )
    assert (interaction.object_name, interaction.start_predicates, interaction.stop_predicates) == (
        "cup",
        expected_start,
        expected_stop,
    )


def test_user_defined_condition_becomes_a_stop_predicate():
    demonstrator = (
        KitchenDemonstrator(1).approach("cup").reach("cup").lift("cup").move_hand([0.13, 0, 1.6])
    )
    interaction = extract_interaction(
        to_scene_observations(demonstrator.generate_frames()),
        [ProximityCondition("at_mouth", "head", 0.2)],
    )
    assert {"held", "at_mouth"} <= interaction.stop_predicates
    assert interaction.final_position.anchor == "head"


def test_standing_still_has_no_interaction():
    frames = to_scene_observations(KitchenDemonstrator(1).wait(3).generate_frames())
    assert extract_interaction(frames, ()) is None


def test_hip_centred_skeleton_is_rejected():
    frames = KitchenDemonstrator(1).fetch("cup").generate_frames()
    pelvis = frames[0][0].joint_names.index("pelvis")
    centred = [(replace(s, positions=s.positions - s.positions[pelvis]), o) for s, o in frames]
    with pytest.raises(RecordingError, match="hip-centred, so its distance to objects is unknown"):
        extract_take(TakeLabel("", "fetch"), to_scene_observations(centred), ())


def test_sensor_pose_transforms_skeleton_and_objects():
    skeleton, _ = KitchenDemonstrator(1).generate_frames()[0]
    head = skeleton.positions[skeleton.joint_names.index("head")]
    hat = Objects(0, ("hat",), head[None], np.array([[0.3, 0.1, 0.2]]))
    frame = PersonSelector(
        1, sensor_pose=SensorPose.parse(f"1 2 3 0 0 {np.pi / 2}")
    ).process_skeleton(skeleton, hat)
    np.testing.assert_allclose(
        [frame.points[2], *frame.objects.positions], [[1 - head[1], 2 + head[0], 3 + head[2]]] * 2
    )
    np.testing.assert_allclose(frame.objects.sizes, [[0.1, 0.3, 0.2]])
    with pytest.raises(InvalidArgumentError, match="x y z roll pitch yaw"):
        SensorPose.parse("1 2 3")


def test_detections_are_synchronized_and_expire_except_obstacles():
    buffer = ObjectBuffer(retention_s=2)
    buffer.enqueue_objects(replace(KITCHEN, stamp=10.5))
    assert buffer.advance_to(10.0).names == ()
    assert buffer.advance_to(10.5).names == KITCHEN.names
    buffer.enqueue_objects(
        Objects(99, (" Pot", "invalid"), np.array([[1, 1, 1], [np.nan] * 3]), np.zeros((2, 3)))
    )
    assert buffer.advance_to(13).names == ("table", "tray", "pot")


def test_take_that_ends_at_release_has_a_placement():
    demonstrator = KitchenDemonstrator(1).approach("cup").reach("cup").lift("cup")
    start_time = demonstrator.duration_s - 0.1
    frames = to_scene_observations(
        demonstrator.place("tray", TEA_OFFSETS_M["cup"]).generate_frames(start_time)
    )
    last_airborne_index = max(
        i for i, frame in enumerate(frames) if frame.objects.places["cup"][2] > 0.95
    )
    interaction = extract_interaction(frames[: last_airborne_index + 5], ())
    assert (interaction.signature, interaction.placement.anchor) == ((("held", False),), "tray")
