"""Line-by-line reading of text files, with a bound on the line length."""

from collections.abc import Iterator
from pathlib import Path

from motorium.errors import RecordingError
from motorium.utils.input_limits import MAX_LINE_LENGTH


def read_lines(path: Path, errors: str = "strict") -> Iterator[str]:
    """Yield the lines of a UTF-8 file, with their terminators. `errors` is passed to `open`.

    Raises:
        RecordingError: The file is unreadable or not UTF-8, or a line reaches `MAX_LINE_LENGTH`.
    """
    try:
        with path.open(encoding="utf-8-sig", errors=errors, newline="") as file:
            for line_number, line in enumerate(iter(lambda: file.readline(MAX_LINE_LENGTH), ""), 1):
                if len(line) == MAX_LINE_LENGTH:
                    message = f"The line exceeds {MAX_LINE_LENGTH:,} characters."
                    raise RecordingError(message, path, line_number)
                yield line
    except OSError as error:
        raise RecordingError(f"Cannot read the file: {error.strerror}.", path) from None
    except UnicodeDecodeError:
        raise RecordingError("The file is not UTF-8 text; save it as CSV in UTF-8.", path) from None
