from types import SimpleNamespace as Message

import numpy as np
import pytest

from motorium.errors import RecordingError
from motorium.trackers.input_config import InputConfig
from motorium.trackers.message_converter import TrackerMessageConverter

QUARTER_TURN = (0, 0, np.sqrt(0.5), np.sqrt(0.5))


def build_tf_message(parent, child, translation, rotation=(0, 0, 0, 1)):
    transform = Message(
        translation=Message(**dict(zip("xyz", translation, strict=True))),
        rotation=Message(**dict(zip("xyzw", rotation, strict=True))),
    )
    header = Message(stamp=Message(sec=7, nanosec=0), frame_id=parent)
    return Message(transforms=[Message(header=header, child_frame_id=child, transform=transform)])


def test_tag_becomes_an_oriented_box_in_the_scene_frame(tmp_path):
    path = tmp_path / "tags.yaml"
    path.write_text("cup: {frame: 'tag36h11:3', size: [0.1, 0.2, 0.3], offset: [0.05, 0, 0]}")
    converter = TrackerMessageConverter(InputConfig(object_frames=path))
    camera = build_tf_message("odom", "camera", (1, 0, 1))
    converter.add_transforms(camera)
    assert converter.convert_object_frames(camera) == []
    tag = build_tf_message("camera", "tag36h11:3", (0, 2, 0), QUARTER_TURN)
    [objects] = converter.convert_object_frames(tag)
    assert (objects.stamp, objects.names, objects.rejections) == (7, ("cup",), ())
    np.testing.assert_allclose(objects.positions, [[1, 2.05, 1]])
    np.testing.assert_allclose(objects.sizes, [[0.2, 0.1, 0.3]])
    np.testing.assert_allclose(objects.get_rotation("cup")[:, 0], [0, 1, 0], atol=1e-9)


def test_listed_frame_of_a_disconnected_camera_is_rejected():
    converter = TrackerMessageConverter(InputConfig(object_frames="cup, /marker_4"))
    [objects] = converter.convert_object_frames(build_tf_message("camera", "marker_4", (0, 0, 1)))
    assert "'camera', which TF does not connect to 'odom'" in objects.rejections[0].reason


@pytest.mark.parametrize(
    ("text", "expected_message"),
    [
        ("[cup]", "Expected a mapping"),
        ("cup: {sise: [1, 1, 1]}", "takes the keys frame, size, offset"),
        ("cup: {size: [80, 80, 140]}", "at most 10 m"),
        ("cup: {offset: [0, nan, 0]}", "three numbers"),
        ("cup: {frame: a}\npot: {frame: a}", "no other object has"),
    ],
)
def test_malformed_file_is_refused(tmp_path, text, expected_message):
    (path := tmp_path / "tags.yaml").write_text(text)
    with pytest.raises(RecordingError, match=expected_message):
        TrackerMessageConverter(InputConfig(object_frames=path))
