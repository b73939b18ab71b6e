"""Recovery of bags whose recorder was killed."""

import shutil
import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from tests.helpers.recordings import generate_skeletons, read_directory_files, write_skeleton_bag

SKELETONS = generate_skeletons(7, "bow")
STAMPS = [skeleton.stamp for skeleton in SKELETONS]


def read_stamps(bag):
    return [skeleton.stamp for skeleton in read_skeletons(bag)]


@pytest.fixture(scope="module")
def bag_bytes_by_suffix(tmp_path_factory):
    directory = tmp_path_factory.mktemp("intact")
    contents = {}
    for suffix, storage in {".mcap": "mcap", ".db3": "sqlite3"}.items():
        [file] = write_skeleton_bag(directory / storage, SKELETONS, storage).glob(f"*{suffix}")
        contents[suffix] = file.read_bytes()
    return contents


@pytest.mark.parametrize("has_metadata", [False, True])
def test_truncated_mcap_gives_frames_before_truncation(tmp_path, caplog, has_metadata):
    bag = write_skeleton_bag(tmp_path / "bag", SKELETONS * 20)  # Several chunks.
    [mcap] = bag.glob("*.mcap")
    mcap.write_bytes(mcap.read_bytes()[: mcap.stat().st_size * 4 // 5])
    if not has_metadata:
        (bag / "metadata.yaml").unlink()
    stamps = read_stamps(bag)
    assert stamps == (STAMPS * 20)[: len(stamps)] == read_stamps(mcap)
    assert 15 < len(stamps) / len(STAMPS) < 17
    assert "was never closed" in caplog.text


def test_files_of_split_bag_are_read_in_numeric_order(tmp_path):
    (tmp_path / "bag").mkdir()
    for index, skeletons in {2: SKELETONS[:50], 10: SKELETONS[50:]}.items():
        [file] = write_skeleton_bag(tmp_path / str(index), skeletons, "sqlite3").glob("*.db3")
        file.rename(tmp_path / f"bag/take_{index}.db3")
    (tmp_path / "bag/take_11.db3").touch()
    assert read_stamps(tmp_path / "bag") == STAMPS


@pytest.mark.slow
def test_write_ahead_log_is_read_without_modifying_bag(tmp_path):
    [file] = write_skeleton_bag(tmp_path / "open", SKELETONS, "sqlite3").glob("*.db3")
    database = sqlite3.connect(file, isolation_level=None)
    rows = database.execute("SELECT * FROM messages").fetchall()
    database.execute("DELETE FROM messages")
    database.execute("PRAGMA journal_mode = WAL")
    database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
    bag = shutil.copytree(file.parent, tmp_path / "killed", ignore=lambda *_: ["metadata.yaml"])
    database.close()
    original_files = read_directory_files(bag)
    assert read_stamps(bag) == STAMPS
    assert read_directory_files(bag) == original_files


@pytest.mark.parametrize("suffix", [".mcap", ".db3"])
@given(fraction=st.floats(0, 1))
def test_any_truncation_gives_prefix_or_recovery_hint(
    tmp_path_factory, bag_bytes_by_suffix, suffix, fraction
):
    data = bag_bytes_by_suffix[suffix]
    file = tmp_path_factory.getbasetemp() / f"truncated{suffix}"
    file.write_bytes(data[: int(fraction * len(data))])
    try:
        stamps = read_stamps(file)
    except RecordingError as error:
        assert "recover" in str(error)
        assert suffix == ".db3" or fraction < 0.05
    else:
        assert stamps == STAMPS[: len(stamps)]


@given(fraction=st.floats(0, 1), noise=st.binary(min_size=1, max_size=9), truncate=st.booleans())
def test_corrupt_mcap_gives_frames_or_recording_error(
    tmp_path_factory, bag_bytes_by_suffix, fraction, noise, truncate
):
    data = bytearray(bag_bytes_by_suffix[".mcap"])
    offset = int(fraction**4 * len(data))
    data[offset : offset + len(noise)] = noise
    file = tmp_path_factory.getbasetemp() / "corrupt.mcap"
    file.write_bytes(data[: -500 if truncate else None])
    try:
        assert len(read_stamps(file)) <= len(STAMPS)
    except RecordingError as error:
        assert "corrupt.mcap" in str(error)
