"""The Events tab: replay the latest gesture events, and learn from the wrong ones."""

from functools import partial

from nicegui import ui

from motorium.application.event_review import find_stored_name
from motorium.memory import Memory
from motorium.messages import EventExplanation
from motorium.studio.event_comparison import build_comparison_clip, describe_match
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_icon_button, add_label, notify_on_error

type _ListState = tuple[Memory, tuple[EventExplanation, ...]]


def build_panel(session: StudioSession, binder: UiBinder) -> None:
    """Add the list of events, the newest first."""
    state: _ListState = session.memory, ()
    is_pointed_at = False

    def get_state() -> _ListState:
        """Add no event under the pointer, where it would take the place of the intended one."""
        nonlocal state
        latest = session.view_state.recent_events.explanations
        state = session.memory, state[1] if is_pointed_at and state[1] else latest
        return state

    def set_pointed_at(value: bool) -> None:
        nonlocal is_pointed_at
        is_pointed_at = value

    with add_container("") as area:
        binder.add_dynamic_container("item-list", get_state, partial(_add_events, session))
    area.on("pointerenter", lambda: set_pointed_at(True), [])
    area.on("pointerleave", lambda: set_pointed_at(False), [])


def _add_events(session: StudioSession, state: _ListState) -> None:
    memory, explanations = state
    for explanation in explanations:
        _add_event(session, memory, explanation)
    if not explanations:
        add_label("No gesture has been detected yet.")
    add_label("Routines, tasks and actions with an object are not listed.", "hint")


def _add_event(session: StudioSession, memory: Memory, explanation: EventExplanation) -> None:
    event = explanation.event

    async def replay_event() -> None:
        with notify_on_error():
            clip = await session.run_in_worker(build_comparison_clip, memory, explanation)
            session.comparison_clip = clip

    async def report_event(action: str) -> None:
        with notify_on_error() as notify_success:
            notify_success(await session.report_false_positive(explanation, action))

    person = f"Person {event.person_id}" if event.person_id else ""
    with add_container("item"):
        with add_container("flex-row take"):
            with add_container("grow"):
                add_label(f"{event.action} ({event.confidence:.0%})", "name")
                add_label(". ".join(filter(None, [person, describe_match(explanation)])), "hint")
            add_icon_button("play_arrow", f"Replay {event.action}", replay_event)
        if stored_name := find_stored_name(memory, explanation):
            add_label(f"Stored as a take of {stored_name}.", "take hint")
            return
        with add_container("flex-row take equal-width"):
            ui.button("False positive", on_click=lambda: report_event("")).props("outline")
            if names := [name for name in memory.gesture_names if name != event.action]:
                select = ui.select(names, label="It was").props("dense behavior=menu")
                select.on_value_change(lambda change: report_event(change.value))
