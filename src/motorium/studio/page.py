"""The page's layout: a header with Stop, the main view on the left, the controls on the right."""

from pathlib import Path
from typing import TYPE_CHECKING

from nicegui import ui

from motorium.studio.main_view import build_main_view
from motorium.studio.panels import (
    compose_panel,
    events_panel,
    memory_panel,
    perform_panel,
    teach_panel,
)
from motorium.studio.panels.history_bar import add_history_bar
from motorium.studio.pending_session import PendingSession
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_label, notify_on_error, notify_while_pending

if TYPE_CHECKING:
    from motorium.studio.graph_source import GraphSource

STOP_ROUTE = "/stop"  # The Stop button posts here.
_BINDING_POLL_PERIOD_S = 0.1  # Short enough for labels to appear live.
_MEMORY_POLL_PERIOD_S = 0.25  # A poll costs one `stat` of the manifest.
_PANEL_BUILDERS = {
    "Teach": teach_panel.build_panel,
    "Perform": perform_panel.build_panel,
    "Memory": memory_panel.build_panel,
    "Events": events_panel.build_panel,
    "Compose": compose_panel.build_panel,
}


class _StopButton(ui.element, component="stop.js"):
    """The Stop button, which the Escape key triggers too."""


def build_page(session: StudioSession) -> None:
    """Build the page for one browser client."""
    _apply_theme()
    binder = UiBinder()
    with add_container("studio"):
        _add_header(session, binder)
        with add_container("main-view"):
            viewport = build_main_view(session, binder)
        with add_container("controls"):
            _add_panels(session, binder)
            add_history_bar(session, binder)

    def poll_bindings() -> None:
        if not viewport.is_lagging:  # Otherwise updates would queue, and the page would be stale.
            binder.poll()

    ui.timer(_BINDING_POLL_PERIOD_S, poll_bindings)
    ui.timer(_MEMORY_POLL_PERIOD_S, session.reload_memory)


def build_waiting_page(pending: PendingSession) -> None:
    """Build a page with only Stop and the reason for waiting. It reloads when that ends."""
    _apply_theme()
    binder = UiBinder()
    with add_container("studio"):
        with add_container("header space-between"):
            _add_brand("live")
            _StopButton().props(f"url={STOP_ROUTE}")
        with add_container("waiting"):
            add_label("Waiting for the graph", "instruction")
            binder.bind_value(lambda: pending.message, add_label("", "warning").set_text)
            add_label("This page continues by itself.", "neutral")

    def reload_if_ready(session: StudioSession | None) -> None:
        if session:
            ui.navigate.reload()

    binder.bind_value(lambda: pending.session, reload_if_ready)
    ui.timer(_BINDING_POLL_PERIOD_S, binder.poll)


def _apply_theme() -> None:
    ui.add_css(Path(__file__).with_name("studio.css"))
    ui.colors(primary="#1497b5", positive="#1d8a52", negative="#d92d20")
    for field_class in (ui.input, ui.number, ui.select):
        field_class.default_props("outlined")
    ui.button.default_props("no-caps unelevated")


def _add_header(session: StudioSession, binder: UiBinder) -> None:
    with add_container("header"):
        _add_brand(session.recording_source.path.name if session.recording_source else "live")
        binder.add_dynamic_container(
            "diagnostics", lambda: session.diagnostics, lambda lines: list(map(add_label, lines))
        )
        if session.graph_source:
            _add_enable_button(session, session.graph_source, binder)
        stop_button = _StopButton().props(f"url={STOP_ROUTE}")
    binder.bind_value(
        lambda: {"is-robot-moving": session.is_robot_moving}, stop_button.props.update
    )


def _add_brand(source_name: str) -> None:
    with add_container("brand"):
        add_label("Motorium")
        add_label(source_name, "hint")


def _add_enable_button(session: StudioSession, graph: "GraphSource", binder: UiBinder) -> None:
    """Add Enable beside Stop, not instead of it, so that a double click cannot enable motion."""

    async def enable_motion() -> None:
        with notify_on_error(), notify_while_pending():
            await session.call_graph(graph.client.enable)

    button = ui.button("Enable", color="positive", on_click=enable_motion).classes("enable")
    binder.bind_value(lambda: graph.is_stopped, button.set_visibility)


def _add_panels(session: StudioSession, binder: UiBinder) -> None:
    with ui.tabs(on_change=session.clear_overlays).props("no-caps align=justify") as tabs:
        for name in _PANEL_BUILDERS:
            ui.tab(name)
    with ui.tab_panels(tabs, value=next(iter(_PANEL_BUILDERS)), animated=False):
        for name, build_panel in _PANEL_BUILDERS.items():
            with ui.tab_panel(name):
                build_panel(session, binder)
