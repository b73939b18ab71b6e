"""Progress bars on stderr."""

import sys
import time
from collections.abc import Iterable, Iterator
from operator import length_hint
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

PROGRESS_DELAY_S = 0.4  # Shorter work gets no bar, and does not pay for importing rich.


class ProgressBars:
    """Displays one transient bar for each iteration in progress."""

    def __init__(self) -> None:
        self._display: Progress | None = None

    def track_items[Item](self, items: Iterable[Item], label: str, unit: str) -> Iterator[Item]:
        """Yield `items`, and display a bar once PROGRESS_DELAY_S has elapsed."""
        start_time, total_count, task_id = time.monotonic(), length_hint(items) or None, None
        try:
            for completed_count, item in enumerate(items):
                if task_id is None and time.monotonic() - start_time > PROGRESS_DELAY_S:
                    self._display = self._display or _start_display()
                    task_id = self._display.add_task(label, total=total_count, unit=unit)
                if task_id is not None and self._display:
                    self._display.update(task_id, completed=completed_count)
                yield item
        finally:
            if task_id is not None and self._display:
                self._display.remove_task(task_id)
                if not self._display.tasks:
                    self.close()

    def close(self) -> None:
        """Erase all bars."""
        if self._display:
            self._display.stop()
            self._display = None


def _start_display() -> "Progress":
    from rich import progress  # Slow to import.
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        "{task.fields[unit]}",
        progress.TimeRemainingColumn(compact=True),
        console=Console(file=sys.stderr, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    display.start()
    return display
