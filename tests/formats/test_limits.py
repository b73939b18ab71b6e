"""Input beyond a size limit is rejected within bounded memory and CPU time."""

import resource
import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.application.recording_loader import RecordingLoader
from motorium.errors import RecordingError
from motorium.formats.events import read_events
from motorium.formats.label_index import read_label_index
from motorium.formats.objects import read_objects
from motorium.utils.input_limits import MAX_LABEL_COUNT
from tests.helpers.recordings import generate_skeletons, write_skeleton_csv

HEADER = "time," + ",".join(f"{side}_shoulder_{a}" for side in ("left", "right") for a in "xyz")
EVENT = '{"kind": "action", "action": "a", "start": 1, "end": 2, "announced": 3, "confidence": 1}'
SAMPLE_BY_READER = {
    read_label_index: "file,action,subject,start,end\na.csv,wave,ana,1.5,2\nb.csv,bow,,,\n",
    read_objects: "time,name,x,y,z,size_x,size_y,size_z\n1,cup,1,2,3,,,\n0,table,1,0,0,1,1,1\n",
    read_events: f"{EVENT}\n\n{EVENT}\n",
}
MAX_DATA_BYTES = 600 << 20
MAX_CPU_TIME_S = 10


def set_resource_limits():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_DATA_BYTES, MAX_DATA_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_TIME_S, MAX_CPU_TIME_S))


def test_huge_line_is_rejected_within_resource_limits(tmp_path):
    with (tmp_path / "huge.csv").open("w") as file:
        file.truncate(4 << 30)  # Sparse, so it uses no disk space.
    command = [sys.executable, "-m", "motorium", "check", file.name]
    result = subprocess.run(
        command, preexec_fn=set_resource_limits, capture_output=True, text=True, check=False
    )
    assert result.returncode == 2
    assert "The line exceeds 1,000,000 characters" in result.stderr


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        (HEADER + "," * 20_000, "over 10,000 columns"),
        (HEADER + "".join(f",j{i}_x" for i in range(1001)), "1003 joints; the limit is 1000"),
        (HEADER + "".join(f"\n{i / 2},1,1,1,1,2,1" for i in range(999)) + "\n!", r"\b120 s"),
    ],
    ids=["columns", "joints", "duration"],
)
def test_recording_beyond_limit_is_rejected_before_its_end(tmp_path, text, pattern):
    (tmp_path / "take.csv").write_text(text)
    with pytest.raises(RecordingError, match=pattern):
        RecordingLoader().load_motion(tmp_path / "take.csv")


def test_high_rate_stream_is_downsampled(tmp_path):
    rows = "".join(f"\n{i / 5000},1,1,1,1,2,1" for i in range(5000))
    (tmp_path / "take.csv").write_text(HEADER + rows)
    assert 150 < len(RecordingLoader().load_motion(tmp_path / "take.csv")) < 170


@pytest.mark.slow
def test_index_beyond_label_limit_is_rejected(tmp_path):
    (tmp_path / "index.csv").write_text("file,action\n" + "0,b\n" * (MAX_LABEL_COUNT + 1))
    with pytest.raises(RecordingError, match="100,000 takes"):
        read_label_index(tmp_path / "index.csv")


def test_undeclared_millimeters_are_rejected_with_objects(tmp_path):
    (tmp_path / "objects.csv").write_text(SAMPLE_BY_READER[read_objects])
    skeletons = [replace(s, positions=1000 * s.positions) for s in generate_skeletons(1, "bow")]
    path = write_skeleton_csv(tmp_path / "take.csv", skeletons)
    with pytest.raises(RecordingError, match="m tall; give the unit mm"):
        RecordingLoader(objects=tmp_path / "objects.csv").load_observations(path)


@pytest.mark.parametrize("reader", SAMPLE_BY_READER)
@given(st.integers(0, 180), st.integers(0, 20), st.text('",;\n\0[{.e-9naif é', max_size=6))
def test_corrupt_file_gives_result_or_recording_error(
    tmp_path_factory, reader, offset, length, insertion
):
    path = tmp_path_factory.getbasetemp() / "table.txt"
    text = SAMPLE_BY_READER[reader]
    offset %= len(text)
    path.write_text(text[:offset] + insertion + text[offset + length :])
    try:
        assert len(reader(path)) <= 3
    except RecordingError as error:
        assert "table.txt" in str(error)
