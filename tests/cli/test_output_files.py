"""A command whose write fails leaves its output as it was."""

import shutil
from pathlib import Path

import pytest

from motorium import resources
from motorium.cli import main
from tests.helpers.recordings import generate_skeletons, read_directory_files, write_skeleton_csv
from tests.helpers.resource_limits import limit_file_size

pytestmark = pytest.mark.slow

MAX_FILE_BYTES = 1000  # Less than any output.


@pytest.mark.parametrize(
    ("command", "previous_content"),
    [
        ("perform wave --out out/joints.csv", None),
        ("export wave --out out/motions.yaml", None),
        ("export wave --speed 4 --out out/wave.gif", b"previous"),
        ("evaluate index.csv --out out/confusion.png", b"previous"),
        ("robot init humanoid.urdf --out out/robot.yaml", b"previous"),
    ],
)
def test_failed_write_preserves_the_previous_file(
    writable_memory, tmp_path, monkeypatch, capsys, command, previous_content
):
    monkeypatch.chdir(tmp_path)
    shutil.copy(resources.share() / "urdf/humanoid.urdf", tmp_path)
    for seed in (1, 2):
        write_skeleton_csv(tmp_path / f"{seed}.csv", generate_skeletons(seed, "wave"))
    Path("index.csv").write_text("file,action,subject\n1.csv,wave,ana\n2.csv,wave,ben\n")
    argv = command.split()
    output_path = Path(argv[-1])
    argv += ["--memory", "memory"] if "wave" in argv else []
    if previous_content:
        output_path.parent.mkdir()
        output_path.write_bytes(previous_content)
    else:
        assert main(argv) == 0
    expected_files = read_directory_files(output_path.parent)
    with limit_file_size(MAX_FILE_BYTES):
        assert main(argv) == 2
    assert f"{output_path}: File too large" in capsys.readouterr().err
    assert read_directory_files(output_path.parent) == expected_files


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_failed_write_leaves_no_partial_bag(run_cli, writable_memory, tmp_path, storage):
    argv = ("perform", "wave", "--out", "bag", "--storage", storage)
    with limit_file_size(MAX_FILE_BYTES):
        assert run_cli(*argv, status=2).startswith("motorium: bag: ")
    assert list(tmp_path.iterdir()) == [writable_memory]
    assert "Wrote" in run_cli(*argv)
