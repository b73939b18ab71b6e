"""Progress reporting for long loops. It is silent unless a front end installs a display."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

type ProgressDisplay = Callable[[Iterable[Any], str, str], Iterable[Any]]

_DISPLAY: ContextVar[ProgressDisplay | None] = ContextVar("display", default=None)


def track_progress[Item](items: Iterable[Item], label: str, unit: str = "takes") -> Iterable[Item]:
    """Return `items`, wrapped by the display that `use_progress_display` installed, if any."""
    display = _DISPLAY.get()
    return display(items, label, unit) if display else items


@contextmanager
def use_progress_display(display: ProgressDisplay | None) -> Iterator[None]:
    """Forward the arguments of each `track_progress` call in this thread to `display`."""
    token = _DISPLAY.set(display)
    try:
        yield
    finally:
        _DISPLAY.reset(token)
