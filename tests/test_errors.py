import pickle
from pathlib import Path

import pytest

from motorium.errors import (
    GoalError,
    InvalidArgumentError,
    RecordingError,
    SilenceError,
    UnknownActionError,
    add_path_to_errors,
)

PATH = Path("take.csv")


@pytest.mark.parametrize(
    "error",
    [
        RecordingError("Invalid.", path=PATH, line_number=3),
        InvalidArgumentError(parameter="fps", value=-1, requirement="positive"),
        UnknownActionError("dance", iter(["wave"])),
        GoalError("Preempted.", code="PREEMPTED"),
        SilenceError("Timed out."),
    ],
    ids=lambda error: type(error).__name__,
)
def test_error_survives_pickling(error):
    copy = pickle.loads(pickle.dumps(error))
    assert (type(copy), vars(copy), str(copy)) == (type(error), vars(error), str(error))


@pytest.mark.parametrize(
    ("path", "line_number", "expected"),
    [
        (None, None, "Invalid."),
        (PATH, None, "take.csv: Invalid."),
        (None, 3, "line 3: Invalid."),
        (PATH, 3, "take.csv, line 3: Invalid."),
    ],
)
def test_recording_error_starts_with_its_location(path, line_number, expected):
    assert str(RecordingError("Invalid.", path, line_number)) == expected


def test_innermost_path_is_added_once():
    with (
        pytest.raises(RecordingError) as raised,
        add_path_to_errors(Path("index.csv")),
        add_path_to_errors(PATH),
    ):
        raise RecordingError("Invalid.", line_number=3)
    assert str(raised.value) == "take.csv, line 3: Invalid."
