import sqlite3
import struct
from types import SimpleNamespace

import numpy as np
import pytest
from rosbags.interfaces import MessageDefinition, MessageDefinitionFormat
from rosbags.typesys import get_types_from_msg

from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.formats.rosbag.typestore import (
    SKELETON_MSG_DEFINITION,
    create_deserializer,
    get_bag_typestore,
)
from motorium.serialization.ros_codecs import OBJECTS_MSG_TYPE, SKELETON_MSG_TYPE
from motorium.trackers.detection_decoders import DETECTION_DECODERS
from motorium.trackers.input_config import InputConfig
from tests.helpers.oracles import REPOSITORY_ROOT
from tests.helpers.recordings import generate_skeletons, write_skeleton_bag

SKELETONS = generate_skeletons(7, "bow")


@pytest.mark.parametrize(("storage", "pattern"), [("mcap", "*.mcap"), ("sqlite3", "*.db3")])
def test_skeletons_round_trip_through_bag_directory_and_file(tmp_path, storage, pattern):
    bag = write_skeleton_bag(tmp_path / "bag", SKELETONS, storage)
    for path in (bag, *bag.glob(pattern)):
        for actual, expected in zip(read_skeletons(path), SKELETONS, strict=True):
            assert (actual.stamp, actual.person_id) == (expected.stamp, expected.person_id)
            assert actual.joint_names == expected.joint_names
            np.testing.assert_array_equal(actual.positions, expected.positions)


def test_builtin_definition_matches_interface_package():
    text = (REPOSITORY_ROOT / "src/motorium_interfaces/msg/Skeleton.msg").read_text()
    assert get_types_from_msg(text, SKELETON_MSG_TYPE) == get_types_from_msg(
        SKELETON_MSG_DEFINITION, SKELETON_MSG_TYPE
    )


@pytest.mark.parametrize("has_definition", [False, True])
def test_objects_message_without_orientations_field_is_decoded(has_definition):
    # CDR of an empty header, the name "cup", one position and no size.
    data = b"\0\1\0\0" + struct.pack("<iII4xII4sI3dI", 1, 0, 1, 1, 4, b"cup", 1, 1, 2, 3, 0)
    definition = MessageDefinition(MessageDefinitionFormat.NONE, "")
    if has_definition:
        text, _ = get_bag_typestore(True).generate_msgdef(OBJECTS_MSG_TYPE, ros_version=2)
        definition = MessageDefinition(MessageDefinitionFormat.MSG, text)
    deserialize = create_deserializer(SimpleNamespace(msgtype=OBJECTS_MSG_TYPE, msgdef=definition))
    [detection] = DETECTION_DECODERS[OBJECTS_MSG_TYPE](deserialize(data)).detections
    assert (detection.class_name, detection.position.tolist()) == ("cup", [1, 2, 3])
    assert detection.rotation is None


def test_ambiguous_topic_must_be_selected(tmp_path):
    write_bag(tmp_path / "bag", [BagEntry("/a", 0, SKELETONS[0]), BagEntry("/b", 0, SKELETONS[1])])
    with pytest.raises(RecordingError, match="skeleton topic of: /a, /b"):
        list(read_skeletons(tmp_path / "bag"))
    [skeleton] = read_skeletons(tmp_path / "bag", InputConfig(topic="b"))
    assert skeleton.stamp == SKELETONS[1].stamp


def test_corrupt_or_missing_bag_error_names_cause(tmp_path):
    [db3] = write_skeleton_bag(tmp_path / "corrupt", SKELETONS, "sqlite3").glob("*.db3")
    with sqlite3.connect(db3) as database:
        database.execute("UPDATE messages SET data = substr(data, 1, 60)")
    with pytest.raises(RecordingError, match=r"corrupt: Cannot read the rosbag2: .*\.recover"):
        list(read_skeletons(db3.parent))
    with pytest.raises(RecordingError, match="Not a rosbag2"):
        list(read_skeletons(tmp_path))


def test_existing_bag_is_never_overwritten(tmp_path):
    with pytest.raises(RecordingError, match="exists already"):
        write_bag(tmp_path, [])


def test_path_with_uri_characters_is_readable_but_not_writable(tmp_path):
    bag = write_skeleton_bag(tmp_path / "bag", SKELETONS, "sqlite3").rename(tmp_path / "take #2?")
    assert len(list(read_skeletons(bag))) == len(SKELETONS)
    with pytest.raises(RecordingError, match="must not contain #"):
        write_skeleton_bag(tmp_path / "take #3", SKELETONS, "sqlite3")
