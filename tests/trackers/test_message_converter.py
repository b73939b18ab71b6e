"""Conversion of each tracker's messages, read from bags of a synthetic person."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from motorium.application.recording_loader import RecordingLoader
from motorium.body import Joint, Motion, impute_joints
from motorium.errors import RecordingError
from motorium.formats.rosbag.typestore import get_bag_typestore
from motorium.ingestion import PersonSelector
from motorium.pipeline import Pipeline
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter
from tests.helpers.recordings import generate_skeletons, to_motion
from tests.helpers.tracker_messages import (
    LAYOUT_BY_TRACKER,
    LIMB_JOINTS,
    OPTICAL_ROTATION,
    REFERENCE_LAYOUTS,
    TrackerMessageFactory,
    to_tracker_layout,
)
from tests.helpers.tracker_messages import MESSAGE_FACTORY as FACTORY

WAVE = impute_joints(to_motion(generate_skeletons(9, "wave")))
CLIP = WAVE.crop(1, 1.4)
FRAMES = list(zip(CLIP.times.tolist(), CLIP.points, strict=True))
OFFSET_M = np.array([0.5, 1.5, 0])


@pytest.fixture
def read_entries(tmp_path):
    def read_observations(entries, factory=FACTORY, humble=False, **options):
        bag = factory.write_bag(tmp_path / f"bag{len(list(tmp_path.iterdir()))}", entries, humble)
        return list(RecordingLoader(**options).iter_observations(bag))

    return read_observations


def build_pose_entry(time, points, layout):
    return "/poses", time, FACTORY.build_pose_array(time, to_tracker_layout(points, layout))


def assert_motion_matches(observations, expected=CLIP):
    np.testing.assert_allclose([frame.stamp for frame in observations], expected.times, atol=1e-6)
    points = np.array([frame.points for frame in observations])
    np.testing.assert_allclose(points[:, LIMB_JOINTS], expected.points[:, LIMB_JOINTS], atol=1e-5)


@pytest.mark.parametrize("humble", [False, True])
@pytest.mark.parametrize("tracker", LAYOUT_BY_TRACKER)
def test_all_message_types_give_identical_motion(read_entries, tracker, humble):
    entries = FACTORY.build_stream(tracker, CLIP)
    assert_motion_matches(read_entries(entries, humble=humble, layout=LAYOUT_BY_TRACKER[tracker]))


@pytest.mark.parametrize("layout", REFERENCE_LAYOUTS)
def test_action_is_recognized_through_every_layout(action_memory, tmp_path, layout):
    motion = Motion(WAVE.times[::2], WAVE.points[::2])
    frames = zip(motion.times, motion.points, strict=True)
    entries = [build_pose_entry(time, points, layout) for time, points in frames]
    bag = FACTORY.write_bag(tmp_path / "bag", entries)
    assert_motion_matches(RecordingLoader(layout=layout).load_observations(bag), motion)
    assert Pipeline(action_memory, layout=layout).recognize(bag).action == "wave"


@pytest.mark.parametrize(
    ("layout", "pattern"),
    [("", "with 17 joints are coco_17 and h36m_17"), ("zed_18", "has 18 joints, but .* has 17")],
)
def test_layout_is_not_inferred_from_joint_count(read_entries, layout, pattern):
    entries = [build_pose_entry(time, points, "coco_17") for time, points in FRAMES]
    with pytest.raises(RecordingError, match=pattern):
        read_entries(entries, layout=layout)


@pytest.mark.parametrize(
    ("package", "extra_fields", "humble", "body_format"),
    [
        ("zed_interfaces", "", True, 0),
        ("zed_msgs", "float32[70] skeleton_keypoint_confidence", True, 1),
        ("zed_msgs", "string of_a_later_release;float64 more", False, 2),
    ],
)
def test_zed_releases_and_body_formats_are_decoded(
    read_entries, package, extra_fields, humble, body_format
):
    factory = TrackerMessageFactory(package, extra_fields)
    entries = [("/obj_det/objects", 0, factory.build_zed_objects(0, {}))]
    for time, points in FRAMES:
        message = factory.build_zed_objects(time, {1: points, 2: points + OFFSET_M}, body_format)
        entries.append(("/skeletons", time, message))
    assert_motion_matches(read_entries(entries, factory, humble, person="1"))


@pytest.mark.slow
def test_short_dropouts_are_bridged_and_long_ones_are_not(action_memory, tmp_path):
    """Users report that ZED's occluded joints are NaN, and that its list is sometimes empty."""
    is_occluded = np.random.default_rng(0).random((len(WAVE), len(Joint), 1)) < 0.1
    occluded_points = np.where(is_occluded, np.nan, WAVE.points)

    def spot_with_dropout(name, start_s, end_s):
        entries = []
        for index, (time, points) in enumerate(zip(WAVE.times, occluded_points, strict=True)):
            is_lost = start_s < time < end_s
            people = {} if is_lost and index % 2 else {1: points}
            message = FACTORY.build_zed_objects(time, people, tracking_state=2 if is_lost else 1)
            entries.append(("/skeletons", time, message))
        return list(Pipeline(action_memory).spot(FACTORY.write_bag(tmp_path / name, entries)))

    [event] = spot_with_dropout("short", 2.0, 2.2)
    assert event.action == "wave"
    assert event.start < 2 < event.end
    assert not any(e.start < 1.4 and e.end > 2.9 for e in spot_with_dropout("long", 1.4, 2.9))
    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("wave", tmp_path / "short")
    assert np.isfinite(pipeline.perform("wave").positions).all()


@pytest.mark.parametrize("build_message", [FACTORY.build_azure_markers, FACTORY.build_zed_objects])
def test_bystander_listed_first_is_not_selected(read_entries, build_message):
    """Users report that reading body 0 switches to a bystander."""
    entries = []
    for index, (time, points) in enumerate(FRAMES):
        bystander = {2: points / 2} if index else {9: points * 2}
        entries.append(("/skeletons", time, build_message(time, bystander | {7: points})))
    assert_motion_matches(read_entries(entries))
    bystander_motion = Motion(CLIP.times[1:], CLIP.points[1:] / 2)
    assert_motion_matches(read_entries(entries, person="2"), bystander_motion)


def test_people_without_ids_are_associated_by_position(read_entries):
    entries = [
        build_pose_entry(time, points + offset, "coco_17")
        for index, (time, points) in enumerate(FRAMES)
        for offset in ([OFFSET_M, 0] if index % 2 else [0, OFFSET_M])
    ]
    assert_motion_matches(read_entries(entries, layout="coco_17"))


def test_ros4hri_frames_may_arrive_singly_among_robot_frames(read_entries):
    robot_links = [("base", f"{name}_link", [0, 0, 1], np.eye(3)) for name in ("body", "head")]
    robot_transforms = FACTORY.build_tf_message(1, *robot_links).transforms
    entries = [
        (topic, time, FACTORY.build_message("tf2_msgs/TFMessage", transforms=[transform]))
        for topic, time, message in FACTORY.build_stream("ros4hri", CLIP)
        for transform in [*robot_transforms, *message.transforms[::-1]]
    ]
    first, *rest = read_entries(entries)
    assert first.stamp == pytest.approx(CLIP.times[0])
    assert_motion_matches(rest, Motion(CLIP.times[1:], CLIP.points[1:]))


def test_tf_transforms_person_and_objects_from_tilted_camera_on_moving_base(read_entries):
    camera_rotation = Rotation.from_euler("y", 0.6).as_matrix()
    camera_position = np.array([0.1, 0, 1.4])
    cup_position = np.array([1.0, 0.5, 0.9])
    entries = []
    for time, points in FRAMES:
        base_position = np.array([time, 0, 0])
        base_rotation = Rotation.from_euler("z", time).as_matrix()
        transforms = FACTORY.build_tf_message(
            time,
            ("odom", "base", base_position, base_rotation),
            ("map", "odom", cup_position, base_rotation),
        )
        marker = FACTORY.build_message(
            "visualization_msgs/Marker",
            header=FACTORY.build_header(time, "base"),
            ns="cup",
            pose=FACTORY.build_pose((cup_position - base_position) @ base_rotation),
        )
        objects = FACTORY.build_message("visualization_msgs/MarkerArray", markers=[marker])
        points_in_base = (points - base_position) @ base_rotation
        points_in_camera = (points_in_base - camera_position) @ camera_rotation
        entries += [
            ("/tf", time, transforms),
            ("/objects", time, objects),
            ("/skeletons", time, FACTORY.build_azure_markers(time, {1: points_in_camera})),
        ]
    static_tf = FACTORY.build_tf_message(
        0, ("base", "/depth_camera_link", camera_position, camera_rotation @ OPTICAL_ROTATION.T)
    )
    observations = read_entries([*entries, ("/tf_static", 9, static_tf)])
    assert_motion_matches(observations)
    cup_positions = [frame.objects.places["cup"] for frame in observations]
    np.testing.assert_allclose(cup_positions, [cup_position] * len(CLIP))


def test_sensor_pose_overrides_tf(read_entries):
    static_tf = FACTORY.build_tf_message(0, ("odom", "depth_camera_link", [5, 5, 5], np.eye(3)))
    entries = [("/tf_static", 0, static_tf), *FACTORY.build_stream("azure", CLIP)]
    expected = Motion(CLIP.times, CLIP.points + OFFSET_M)
    assert_motion_matches(read_entries(entries, sensor_pose="0.5 1.5 0 0 0 0"), expected)
    with pytest.raises(RecordingError, match="never upright in TF's frame odom"):
        read_entries(entries)


def test_zero_stamps_are_replaced_by_receive_time(read_entries):
    entries = [
        ("/poses", 1e9 + time, FACTORY.build_pose_array(0, to_tracker_layout(points, "coco_17")))
        for time, points in FRAMES
    ]
    expected = Motion(CLIP.times - CLIP.times[0], CLIP.points)
    assert_motion_matches(read_entries(entries, layout="coco_17"), expected)


def test_markers_of_unknown_layout_are_rejected(read_entries):
    message = FACTORY.build_azure_markers(1, {1: CLIP.points[0]})
    message.markers = message.markers[:20]
    with pytest.raises(RecordingError, match=r"/markers: .* index 19, .* Azure Kinect's 32"):
        read_entries([("/markers", 1, message)])


def test_tf_cycle_is_rejected(read_entries):
    edges = [("a", "b", OFFSET_M, np.eye(3)), ("b", "a", OFFSET_M, np.eye(3))]
    skeleton = FACTORY.build_skeleton(1, CLIP.points[0], frame="a")
    with pytest.raises(RecordingError, match="TF has a cycle"):
        read_entries([("/tf", 0, FACTORY.build_tf_message(0, *edges)), ("/skeleton", 1, skeleton)])


def test_person_count_beyond_limit_is_rejected(read_entries):
    message = FACTORY.build_azure_markers(1, dict.fromkeys(range(101), CLIP.points[0]))
    with pytest.raises(RecordingError, match="person count 101 exceeds the limit of 100"):
        read_entries([("/markers", 1, message)])


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("tracker", LAYOUT_BY_TRACKER)
@given(st.lists(st.tuples(st.floats(0.05, 1), st.floats()), max_size=12))
def test_corrupt_numbers_give_valid_observation_or_recording_error(tracker, corruptions):
    converter = TrackerMessageConverter(InputConfig(layout=LAYOUT_BY_TRACKER[tracker]))
    selector = PersonSelector(1.0)
    for _, time, message in FACTORY.build_stream(tracker, CLIP.crop(1, 1.08)):
        data = bytearray(FACTORY.serialize_message(message))
        for fraction, value in corruptions:
            offset = 4 + int(fraction * (len(data) - 12)) // 8 * 8
            data[offset : offset + 8] = np.float64(value).tobytes()
        try:
            message = get_bag_typestore().deserialize_cdr(bytes(data), message.__msgtype__)
        except Exception:
            continue
        try:
            skeletons = converter.convert_skeletons(message.__msgtype__, message, time)
        except RecordingError:
            continue
        for observation in filter(None, map(selector.process_skeleton, skeletons)):
            assert observation.points.shape == (len(Joint), 3)
            assert not (np.abs(observation.points) > 1e8).any()


def test_tags_of_a_bag_are_objects_whether_static_or_moving(read_entries):
    level = np.eye(3)
    static_edges = [("odom", "shelf", [2, 0, 1], level), ("tag", "cup", [0, 0, -0.1], level)]
    entries = [("/tf_static", 0, FACTORY.build_tf_message(0, *static_edges))]
    for time, points in FRAMES:
        edges = [("odom", frame, [time, y, 1], level) for y, frame in enumerate(["tag", "pot"])]
        entries.append(("/tf", time, FACTORY.build_tf_message(time, *edges)))
        entries.append(build_pose_entry(time, points, "coco_17"))
    last = read_entries(entries, layout="coco_17", object_frames="shelf,cup,pot")[-1]
    positions = [last.objects.places[name] for name in ("shelf", "cup", "pot")]
    np.testing.assert_allclose(positions, [[2, 0, 1], [last.stamp, 0, 0.9], [last.stamp, 1, 1]])
