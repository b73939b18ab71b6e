"""The Teach tab: hands-free teaching on a live graph, or from a segment of a recording."""

from typing import TYPE_CHECKING

from nicegui import ui

from motorium.studio.panels.time_range_field import TimeRangeField
from motorium.studio.recording_source import RecordingSource
from motorium.studio.session import StudioSession
from motorium.studio.take_status import TakeStatus, describe_new_take
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import (
    add_container,
    add_label,
    bind_async_click,
    notify_on_error,
    notify_while_pending,
)
from motorium.utils.take_label import TakeLabel

if TYPE_CHECKING:
    from motorium.studio.graph_source import GraphSource

_COUNTER_EXAMPLE = "counter-example"
_JOINT_SPACE = "joint-space"
_GUIDED_TYPE_LABELS = {_JOINT_SPACE: "Action, by guiding the robot"}
_TAKE_TYPE_LABELS = {"action": "Action", _COUNTER_EXAMPLE: "Counter-example (motion to ignore)"}
_DEMONSTRATION_HINT = "Start, and step into view. At Go, demonstrate once, then stand still."
_GUIDING_HINT = (
    "Make the joints compliant and deactivate the controller first. At Go, move the robot by hand."
    " It can perform such a take, but not recognize it."
)
_PLAN_TYPE_LABELS = {"routine": "Routine of taught actions", "task": "Task of taught routines"}


def build_panel(session: StudioSession, binder: UiBinder) -> None:
    """Add the form for the session's data source."""
    if graph := session.graph_source:
        _add_live_form(session, graph, binder)
    if source := session.recording_source:
        _add_recording_form(session, source, binder)


def _add_name_and_type(type_labels: dict[str, str]) -> tuple[ui.input, ui.select]:
    name_input = ui.input("Name")
    return name_input, ui.select(type_labels, value="action", label="Type").props("behavior=menu")


def _add_live_form(session: StudioSession, graph: "GraphSource", binder: UiBinder) -> None:
    teaching = graph.teaching_session
    name_input, type_select = _add_name_and_type(
        _TAKE_TYPE_LABELS | _GUIDED_TYPE_LABELS | _PLAN_TYPE_LABELS
    )
    with add_container("flex-row equal-width"):
        count_input = ui.number("Takes", value=3, min=1, max=20, precision=0)
        duration_input = ui.number("Duration", value=4, min=1, max=60, suffix="s")
        countdown_input = ui.number("Countdown", value=4, min=0, max=60, suffix="s")

    def send_goal() -> None:
        teaching.start(
            name_input.value,
            int(min(max(count_input.value or 1, count_input.min), count_input.max)),
            duration=duration_input.value or 0,
            countdown=float(countdown_input.value or 0),
            kind=type_select.value if type_select.value in _PLAN_TYPE_LABELS else "action",
            counter_example=type_select.value == _COUNTER_EXAMPLE,
            joint_space=type_select.value == _JOINT_SPACE,
        )

    async def start_teaching() -> None:
        with notify_on_error(), notify_while_pending():
            entry_type = "action" if type_select.value == _JOINT_SPACE else type_select.value
            session.memory.check_entry_type(name_input.value, entry_type)
            graph.check_responsive("action_recognition")
            await session.call_graph(send_goal)
            session.clear_overlays()

    def add_statuses(statuses: list[TakeStatus]) -> None:
        for status in statuses:
            add_label(status.message, f"take-status {status.severity}")

    start_button = ui.button("Start teaching", icon="fiber_manual_record").classes("large")
    bind_async_click(start_button, start_teaching)
    binder.bind_value(
        lambda: _GUIDING_HINT if type_select.value == _JOINT_SPACE else _DEMONSTRATION_HINT,
        add_label("", "hint").set_text,
    )
    cancel_button = ui.button("Cancel", on_click=lambda: session.call_graph(teaching.cancel))
    cancel_button.props("outline")
    binder.bind_value(
        lambda: bool(name_input.value.strip()) and not teaching.is_active, start_button.set_enabled
    )
    binder.bind_value(lambda: teaching.is_active, cancel_button.set_visibility)
    binder.add_dynamic_container("item-list", lambda: teaching.take_statuses, add_statuses)


def _add_recording_form(session: StudioSession, source: RecordingSource, binder: UiBinder) -> None:
    name_input, type_select = _add_name_and_type(_TAKE_TYPE_LABELS)

    def pause_at(position_s: float) -> None:
        source.is_playing = False
        source.seek(position_s)

    def store_take(label: TakeLabel, take_type: str) -> TakeStatus:
        is_counter_example = take_type == _COUNTER_EXAMPLE
        result = session.pipeline.add_takes([label], is_counter_example, source.objects_source)
        return describe_new_take(result)

    async def teach_segment() -> None:
        start, end = map(source.get_stamp, time_range.get_bounds())
        label = TakeLabel(source.path, name_input.value, start=start, end=end)
        with notify_on_error():
            status = await session.run_in_worker(store_take, label, type_select.value)
            text = f"Taught {label.action!r}: {status.message}."
            with status_list:
                add_label(text, f"take-status {status.severity}")
            source.is_playing = True

    add_label("Drag the handles, or type the bounds, around one demonstration.", "hint")
    time_range = TimeRangeField(source.duration_s, 0.0, source.duration_s, pause_at)
    teach_button = ui.button("Teach this segment", icon="add").classes("large")
    bind_async_click(teach_button, teach_segment)
    binder.bind_value(lambda: bool(name_input.value.strip()), teach_button.set_enabled)
    status_list = add_container("item-list")
