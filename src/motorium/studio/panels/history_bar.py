"""Undo and Redo, which are visible below every tab."""

from collections.abc import Callable
from contextlib import suppress

from nicegui import ui

from motorium.errors import StorageError
from motorium.memory.history import Direction
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import (
    add_container,
    add_icon_button,
    add_label,
    bind_async_click,
    notify_on_error,
)


def add_history_bar(session: StudioSession, binder: UiBinder) -> None:
    """Add the description of the last edit, whichever process made it, and the two buttons."""

    def get_next_edit(direction: Direction) -> str:
        with suppress(StorageError):  # The header reports an unreadable memory.
            return next(session.store.iter_history(direction), "")
        return ""

    async def apply_history(step: Callable[[], str], label: str) -> None:
        session.clear_overlays()
        with notify_on_error() as notify_success:
            notify_success(f"{label}: {await session.run_in_worker(step)}.")
        await session.reload_memory()

    def update_bar(_: object) -> None:
        last_edit, undone_edit = map(get_next_edit, (Direction.UNDO, Direction.REDO))
        description_label.set_text(last_edit or "Nothing to undo")
        description_label.props["title"] = last_edit
        undo_button.set_enabled(bool(last_edit))
        redo_button.set_enabled(bool(undone_edit))

    with add_container("flex-row undo"):
        description_label = add_label("", "grow hint")
        undo_button = ui.button("Undo", icon="undo").props("flat")
        redo_button = add_icon_button("redo", "Redo")
    bind_async_click(undo_button, lambda: apply_history(session.pipeline.undo, "Undone"))
    bind_async_click(redo_button, lambda: apply_history(session.pipeline.redo, "Redone"))
    binder.bind_value(lambda: session.memory, update_bar)
