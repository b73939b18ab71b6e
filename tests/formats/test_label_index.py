import pytest

from motorium.errors import RecordingError
from motorium.formats.label_index import read_label_index
from motorium.utils.take_label import TakeLabel


def test_columns_are_optional_and_paths_are_relative_to_index(tmp_path):
    path = tmp_path / "index.csv"
    path.write_text("Takes\nAction;File;Start;End\nwave;a.csv;1,5;2\n\nbow;/b.csv;;\n")
    assert read_label_index(path) == [
        TakeLabel(tmp_path / "a.csv", "wave", "", 1.5, 2),
        TakeLabel(tmp_path / "/b.csv", "bow"),
    ]


@pytest.mark.parametrize("end", ["1,200.5", "1.200,5", "1\N{NO-BREAK SPACE}200,5"])
def test_unit_suffix_and_thousands_separator_are_accepted(tmp_path, end):
    path = tmp_path / "index.csv"
    path.write_text(f"file;action;Start time;End (s)\na;b;1;{end}\n", encoding="utf-8")
    assert read_label_index(path) == [TakeLabel(tmp_path / "a", "b", "", 1, 1200.5)]


def test_bound_in_frames_is_rejected(tmp_path):
    path = tmp_path / "index.csv"
    path.write_text("file,action,start_frame\na,b,1\n")
    with pytest.raises(RecordingError, match="give 'start', in seconds"):
        read_label_index(path)
