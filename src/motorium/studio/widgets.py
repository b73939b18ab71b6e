"""Reusable widgets, and notifications."""

import asyncio
from collections.abc import Awaitable, Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from nicegui import context, ui

from motorium.errors import MotoriumError

_NOTIFICATION_OPTIONS: dict[str, Any] = {"position": "bottom-left", "classes": "notification"}
_ERROR_DISPLAY_DURATION_MS = 10_000  # An error takes longer to read than a confirmation.
_PENDING_DELAY_S = 1.0  # A running graph responds well within this time.
_PENDING_MESSAGE = "No response from the ROS graph yet; still trying."


def add_container(classes: str) -> ui.element:
    """Add a container with these classes of studio.css."""
    return ui.element().classes(classes)


def add_label(text: str, classes: str = "") -> ui.label:
    """Add plain text. Nothing on the page interprets markup."""
    return ui.label(text).classes(classes)


def bind_async_click(button: ui.button, handler: Callable[[], Awaitable[object]]) -> None:
    """Run `handler` on a click. Until it returns, show a spinner and ignore further clicks."""

    async def on_click() -> None:
        if "loading" not in button.props:
            button.props("loading")
            try:
                await handler()
            finally:
                button.props(remove="loading")

    button.on_click(on_click)


def add_icon_button(icon: str, label: str, on_click: Callable[[], Any] | None = None) -> ui.button:
    """Add an icon-only button, with `label` as its tooltip and accessible name."""
    button = ui.button(icon=icon, on_click=on_click, color=None).props("flat round dense")
    button.props.update({"aria-label": label, "title": label})
    return button


@contextmanager
def notify_on_error() -> Iterator[Callable[[str], None]]:
    """Display a `MotoriumError` or `OSError` as a notification. Yield a success notifier."""
    with context.client:  # The clicked button may be deleted before the operation ends.
        notify: Callable[..., None] = partial(ui.notify, **_NOTIFICATION_OPTIONS)
        try:
            yield partial(notify, type="positive")
        except (MotoriumError, OSError) as error:
            notify(str(error), type="negative", timeout=_ERROR_DISPLAY_DURATION_MS)


@contextmanager
def notify_while_pending() -> Iterator[None]:
    """Display a warning if the block, which awaits the graph, takes over _PENDING_DELAY_S."""
    client, exit_stack = context.client, ExitStack()

    def add_notification() -> None:
        with client:
            notification = ui.notification(
                _PENDING_MESSAGE, type="warning", timeout=None, **_NOTIFICATION_OPTIONS
            )
        exit_stack.callback(notification.dismiss)

    with exit_stack:
        timer = asyncio.get_running_loop().call_later(_PENDING_DELAY_S, add_notification)
        exit_stack.callback(timer.cancel)
        yield
