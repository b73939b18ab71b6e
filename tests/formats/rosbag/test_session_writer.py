"""The recorder's bag, read back as any other recording."""

from dataclasses import replace

import numpy as np
import pytest
from rosbags.typesys import get_types_from_msg

from motorium.application.recording_loader import RecordingLoader
from motorium.demo.kitchen import record_steps
from motorium.errors import RecordingError
from motorium.formats.rosbag.session_writer import SessionWriter
from motorium.formats.rosbag.typestore import get_bag_typestore
from tests.helpers.oracles import REPOSITORY_ROOT


@pytest.mark.parametrize("is_closed", [True, False])
def test_observations_round_trip_even_if_the_bag_is_not_closed(tmp_path, is_closed):
    frames = list(RecordingLoader().iter_observations(record_steps(tmp_path)["reach"]))
    frames += [replace(frame, stamp=frame.stamp + 100) for frame in frames]
    writer = SessionWriter(tmp_path / "session")
    for frame in frames:
        writer.write_observation(frame)
    writer.flush_messages()
    if is_closed:
        writer.close()

    actual_frames = RecordingLoader().iter_observations(tmp_path / "session")
    for actual, expected in zip(actual_frames, frames, strict=True):
        assert actual.stamp == pytest.approx(expected.stamp, abs=1e-6)
        assert (actual.restart, actual.objects.names) == (expected.restart, expected.objects.names)
        np.testing.assert_array_equal(actual.points, expected.points)
        np.testing.assert_array_equal(actual.objects.positions, expected.objects.positions)
    with pytest.raises(RecordingError, match="never overwritten"):
        SessionWriter(tmp_path / "session")
    if not is_closed:
        writer.close()


def test_embedded_definitions_match_the_message_files():
    """The recorder stores serialized messages, which a different definition makes unreadable."""
    definitions = get_bag_typestore().fielddefs
    for name in (name for name in definitions if name.startswith("motorium_interfaces/")):
        text = (REPOSITORY_ROOT / "src" / f"{name}.msg").read_text()
        assert definitions[name][1] == get_types_from_msg(text, name)[name][1], name
