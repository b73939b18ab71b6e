"""The steps of a routine or a task on the Memory tab, with controls that correct them."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from nicegui import ui

from motorium.memory import Plan, PlanStep
from motorium.studio.panels.step_fields import StepFields
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_icon_button, add_label, notify_on_error


def add_step_editor(session: StudioSession, binder: UiBinder, name: str, plan: Plan) -> None:
    """Add a row for each step of each demonstration of `name`, and a form that inserts one."""
    for take_number, steps in enumerate(plan.step_sequences, 1):
        editor = _SequenceEditor(session, name, take_number)
        add_label(f"Demonstration {take_number}", "take hint")
        editor.add_rows(steps)
        editor.add_insertion_form(binder, len(steps))


class _SequenceEditor:
    """The controls of one demonstration."""

    def __init__(self, session: StudioSession, name: str, take_number: int) -> None:
        self._session, self._name, self._take_number = session, name, take_number

    def add_rows(self, steps: Sequence[PlanStep]) -> None:
        """Add each step with buttons that swap it with the previous one, and drop it."""
        for number, step in enumerate(steps, 1):
            with add_container("flex-row take"):
                add_label(f"{number}. {step}", "grow")
                if number > 1:
                    swap = partial(self._correct, swap=(number - 1, number))
                    add_icon_button("arrow_upward", f"Swap steps {number - 1} and {number}", swap)
                add_icon_button("close", f"Drop step {number}", partial(self._correct, drop=number))

    def add_insertion_form(self, binder: UiBinder, step_count: int) -> None:
        """Add the fields of a new step, and once it has a name, its number and Insert."""

        def get_step_names() -> list[str]:
            return [name for name in self._session.memory.goal_names if name != self._name]

        async def insert_step() -> None:
            await self._correct(insert=(number_select.value, step_fields.step))

        numbers = list(range(1, step_count + 2))
        with add_container("take form"):
            step_fields = StepFields("New step", self._session, binder, get_step_names)
            with add_container("flex-row equal-width") as row:
                number_select = ui.select(numbers, label="As step", value=numbers[-1])
                number_select.props("behavior=menu")
                ui.button("Insert", on_click=insert_step)
        binder.bind_value(lambda: bool(step_fields.name_select.value), row.set_visibility)

    async def _correct(self, **correction: Any) -> None:
        correct = partial(self._session.pipeline.correct, take=self._take_number, **correction)
        with notify_on_error():
            await self._session.run_in_worker(correct, self._name)
