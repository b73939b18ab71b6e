"""Console output: JSON lines, tables, warnings and progress bars."""

import json
import shutil
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager

from motorium.utils import progress

_COLUMN_GAP_CHARS = 2
_MIN_WRAP_WIDTH_CHARS = 16  # A narrower column is more readable unwrapped.


def print_result(options: Namespace, fields: Mapping[str, object], text: str) -> None:
    """Print `fields` as one JSON line with `--json`, and otherwise `text`."""
    print(json.dumps(fields) if options.json else text, flush=True)


def format_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Align columns by display width, so that any script lines up. Omit empty columns.

    On a terminal, the last column wraps within its width. In a pipe, each row is one line.
    """
    from rich.cells import cell_len, set_cell_size  # Slow to import.

    columns = [list(map(str, column)) for column in zip(header, *rows, strict=True)]
    columns = [column for column in columns if any(column[1:])]
    widths = [max(map(cell_len, column)) + _COLUMN_GAP_CHARS for column in columns[:-1]]
    wrap_width = shutil.get_terminal_size().columns - sum(widths) if sys.stdout.isatty() else 0
    lines = []
    for *cells, text in zip(*columns, strict=True):
        prefix = "".join(map(set_cell_size, cells, widths))
        wrapped = textwrap.wrap(text, wrap_width) if wrap_width >= _MIN_WRAP_WIDTH_CHARS else [text]
        lines.append((prefix + f"\n{'':{sum(widths)}}".join(wrapped)).rstrip())
    return "\n".join(lines)


def format_count(count: int, noun: str = "take") -> str:
    """Return `count` with `noun` in the singular or the plural."""
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


@contextmanager
def use_console_output() -> Iterator[None]:
    """Print the library's warnings to stderr, with progress bars if it is a terminal."""
    import logging  # Slow to import.

    from motorium.cli.progress_bars import ProgressBars

    class StderrHandler(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            print(f"motorium: {self.format(record)}", file=sys.stderr)

    logger, handler, bars = logging.getLogger("motorium"), StderrHandler(), ProgressBars()
    logger.addHandler(handler)
    try:
        with progress.use_progress_display(bars.track_items if sys.stderr.isatty() else None):
            yield
    finally:
        bars.close()
        logger.removeHandler(handler)
