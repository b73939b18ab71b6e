"""The fast deserializer of skeletons, against rclpy's."""

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message

from motorium.messages import InputConvention, Skeleton
from motorium.ros import topics
from motorium.ros.transport.message_conversion import ENCODER
from motorium.ros.transport.skeleton_deserializer import SkeletonDeserializer
from motorium.serialization.ros_codecs import decode_skeleton


@pytest.mark.parametrize("trailing_byte_count", [0, 8])
def test_interleaved_people_are_deserialized_as_by_rclpy(trailing_byte_count):
    rng, deserializer = np.random.default_rng(0), SkeletonDeserializer()
    for _ in range(300):
        names = ("head", "left_wrist")[: rng.integers(1, 3)]
        positions = rng.normal(size=(rng.choice([0, 2, 2, 2]), 3)) * rng.choice([0, 1, 1, np.nan])
        convention = InputConvention(frame=str(rng.choice(["", "camera"])))
        person_id = str(rng.choice(["a", "b"]))
        skeleton = Skeleton(rng.uniform(0, 2e9), names, positions, person_id, convention)
        data = serialize_message(ENCODER.encode_skeleton(skeleton)) + bytes(trailing_byte_count)
        expected = decode_skeleton(deserialize_message(data, topics.SKELETON.message_type))
        np.testing.assert_equal(
            vars(decode_skeleton(deserializer.deserialize(data))), vars(expected)
        )
