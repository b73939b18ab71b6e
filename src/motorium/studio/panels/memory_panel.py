"""The Memory tab: browse, replay, trim, correct, rename and forget entries."""

from collections.abc import Callable, Mapping
from contextlib import suppress

from nicegui import ui

from motorium.errors import MotoriumError
from motorium.memory import Memory, Plan, ResponseRule, Take
from motorium.memory.snapshot import DisabledEntry
from motorium.memory.take_selection import find_performed_take_number
from motorium.messages import Observation
from motorium.studio.panels import fields
from motorium.studio.panels.step_editor import add_step_editor
from motorium.studio.panels.time_range_field import TimeRangeField
from motorium.studio.preview_playback import LoopingClip, build_person_clip
from motorium.studio.session import StudioSession
from motorium.studio.take_status import compute_take_statuses
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_icon_button, add_label, notify_on_error


def build_panel(session: StudioSession, binder: UiBinder) -> None:
    """Add the list of entries."""
    _MemoryBrowser(session, binder)


class _MemoryBrowser:
    """Lists the entries of the memory, with at most one expanded."""

    def __init__(self, session: StudioSession, binder: UiBinder) -> None:
        self._session, self._pipeline = session, session.pipeline
        self._expanded_name = ""
        fields.bind_renames(session, binder, self._rename_expanded_entry)
        binder.add_bound_container(
            "item-list", lambda: (session.memory, self._expanded_name), self._add_entries
        )

    def _rename_expanded_entry(self, renames: Mapping[str, str]) -> None:
        self._expanded_name = renames.get(self._expanded_name, self._expanded_name)

    def _add_entries(self, state: tuple[Memory, str], binder: UiBinder) -> None:
        memory, expanded_name = state
        for name in memory.entry_types:
            self._add_entry(memory, name, name == expanded_name, binder)
        if not memory.entry_types:
            add_label("The memory is empty. Start on the Teach tab.")
        add_label(str(self._session.store.path), "hint")

    def _add_entry(self, memory: Memory, name: str, is_expanded: bool, binder: UiBinder) -> None:
        def toggle_entry() -> None:
            self._expanded_name = "" if is_expanded else name
            self._session.replay_clip = None

        summary = memory.entry_types[name]
        if take_count := len(memory.takes_by_name.get(name, ())):
            summary += f", {take_count} takes" if take_count > 1 else ", 1 take"
        if is_disabled := name in memory.disabled_entries:
            summary += ", disabled"
        with add_container("item"):
            with ui.element("button").classes("flex-row space-between") as header:
                add_label(name, "name")
                add_label(summary, "hint warning" if is_disabled else "hint")
            header.on("click", toggle_entry, [])
            if is_expanded:
                self._add_details(memory, name, binder)

    def _add_details(self, memory: Memory, name: str, binder: UiBinder) -> None:
        takes = memory.takes_by_name.get(name, ())
        labels = [self._add_take_row(name, number, take) for number, take in enumerate(takes, 1)]
        if labels:
            ui.timer(0, lambda: self._update_status_labels(name, labels), once=True)
        definition = memory.definitions.get(name)
        if isinstance(definition, Plan):
            add_step_editor(self._session, binder, name, definition)
        if isinstance(definition, ResponseRule):
            add_label(f"Do {definition.step}{definition.describe_limits()}.", "take")
        if name in memory.disabled_entries:
            self._add_repair_form(memory, memory.disabled_entries[name])

        async def rename_entry() -> None:
            await self._run_edit(self._pipeline.rename, name, name_input.value)

        with add_container("flex-row take"):
            name_input = ui.input("New name", value=name).props("dense")
            name_input.on("keydown.enter", rename_entry, [])
            ui.button("Rename", on_click=rename_entry).props("flat")
            forget_button = ui.button("Forget", color="red-4").props("flat")
            forget_button.on_click(lambda: self._run_edit(self._pipeline.forget, name))

    def _add_repair_form(self, memory: Memory, entry: DisabledEntry) -> None:
        """Add the reason why `entry` is disabled, and a list of substitutes for a missing name."""
        add_label(f"{entry.reason}.", "take warning")
        if missing_name := entry.missing_name:
            select = ui.select(memory.performable_names, label=f"Replace {missing_name} with")
            select.props("dense behavior=menu").classes("repair").on_value_change(
                lambda event: self._run_edit(self._pipeline.rename, missing_name, event.value)
            )

    def _add_take_row(self, name: str, number: int, take: Take) -> ui.label:
        """Add the row of a take, and return its empty status label."""
        session, title = self._session, f"{name}, take {number}"

        async def replay_take() -> None:
            with notify_on_error():
                frames = await session.run_in_worker(take.build_observations, take.motion)
                session.replay_clip = build_person_clip(title, frames)

        async def open_trimmer() -> None:
            with notify_on_error():
                frames = await session.run_in_worker(take.build_observations, take.recording)
                with trimmer.clear():
                    self._add_trimmer(name, number, take, build_person_clip(title, frames))

        async def remove_take() -> None:
            await self._run_edit(self._pipeline.forget, name, number)

        is_selected = session.memory.selected_takes.get(name) == number

        async def toggle_selection() -> None:
            await self._run_edit(self._pipeline.select, name, None if is_selected else number)

        with add_container("flex-row take"):
            with add_container("grow"):
                add_label(f"Take {number}, {take.end - take.start:.1f} s")
                status_label = add_label("", "hint")
            if is_selected:
                add_icon_button("star", f"Deselect take {number}", toggle_selection)
            elif name in session.memory.actions:
                add_icon_button("star_border", f"Always perform take {number}", toggle_selection)
            add_icon_button("play_arrow", f"Replay take {number}", replay_take)
            add_icon_button("content_cut", f"Trim take {number}", open_trimmer)
            add_icon_button("delete", f"Remove take {number}", remove_take)
        trimmer = add_container("trimmer")
        return status_label

    def _add_trimmer(
        self, name: str, number: int, take: Take, clip: LoopingClip[Observation]
    ) -> None:
        """Add a time range over `clip`, which has all stored frames of `take`."""
        first_stamp = clip.sample_frame(0).stamp

        def display_frame(time_s: float) -> None:
            self._session.replay_clip = clip.freeze_at(time_s)

        async def apply_trim() -> None:
            # An unchanged bound is passed as None, since the offset's rounding could drop a frame.
            start, end = (
                None if time_s == initial_s else first_stamp + time_s
                for time_s, initial_s in zip(time_range.get_bounds(), (start_s, end_s), strict=True)
            )
            await self._run_edit(self._pipeline.trim, name, number, start, end)

        start_s, end_s = take.start - first_stamp, take.end - first_stamp
        time_range = TimeRangeField(clip.duration_s, start_s, end_s, display_frame)
        ui.button("Apply trim", on_click=apply_trim)

    async def _update_status_labels(self, name: str, labels: list[ui.label]) -> None:
        session = self._session
        with suppress(MotoriumError):  # The entry was renamed or forgotten meanwhile.
            statuses = await session.run_in_worker(compute_take_statuses, self._pipeline, name)
            performed = await session.run_in_worker(
                find_performed_take_number, session.memory, name
            )
            for number, (label, status) in enumerate(zip(labels, statuses, strict=False), 1):
                label.set_text(status.message + "; performed" * (number == performed))
                label.classes(status.severity)

    async def _run_edit[*Ts](self, edit: Callable[[*Ts], object], *args: *Ts) -> None:
        self._session.replay_clip = None
        with notify_on_error():
            await self._session.run_in_worker(edit, *args)
