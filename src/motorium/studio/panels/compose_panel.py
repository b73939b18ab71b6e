"""The Compose tab: define a routine from taught steps, and bind a response to a gesture."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from nicegui import ui

from motorium.memory import PlanStep, ResponseRule, normalize_name
from motorium.memory.plan_expansion import is_demonstrable
from motorium.studio.panels import fields
from motorium.studio.panels.step_fields import StepFields
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_icon_button, add_label, notify_on_error


def build_panel(session: StudioSession, binder: UiBinder) -> None:
    """Add the routine form and the response form."""
    add_label("Compose a routine", "title")
    _add_routine_form(session, binder)
    ui.separator()
    add_label("Bind a response", "title")
    _add_response_form(session, binder)


def _add_routine_form(session: StudioSession, binder: UiBinder) -> None:
    steps: list[PlanStep] = []

    def add_step_rows(current_steps: list[PlanStep]) -> None:
        for index, step in enumerate(current_steps):
            number = index + 1
            with add_container("flex-row take"):
                add_label(f"{number}. {step}", "grow")
                if index > 0:
                    on_click = partial(move_step_up, index)
                    add_icon_button("arrow_upward", f"Move step {number} up", on_click)
                add_icon_button("close", f"Remove step {number}", partial(steps.pop, index))

    def append_step() -> None:
        steps.append(step_fields.step)

    def move_step_up(index: int) -> None:
        steps.insert(index - 1, steps.pop(index))

    def rename_steps(renames: Mapping[str, str]) -> None:
        steps[:] = [replace(step, name=renames.get(step.name, step.name)) for step in steps]

    async def save_routine() -> None:
        name, saved_steps = name_input.value, list(steps)
        with notify_on_error() as notify_success:
            await session.run_in_worker(session.pipeline.compose, name, saved_steps)
            notify_success(f"Saved the routine {name!r}.")
            steps.clear()
            name_input.value = ""

    step_fields = StepFields("Step", session, binder)
    add_button = ui.button("Add", icon="add", on_click=append_step).props("outline")
    fields.bind_renames(session, binder, rename_steps)
    binder.add_dynamic_container("compact-list", steps.copy, add_step_rows)
    with add_container("flex-row equal-width"):
        name_input = ui.input("Routine name")
        save_button = ui.button("Save", on_click=save_routine).classes("narrow")
    binder.bind_value(lambda: bool(step_fields.name_select.value), add_button.set_enabled)
    binder.bind_value(lambda: bool(steps), save_button.set_enabled)
    binder.bind_value(
        lambda: session.memory.entry_types.get(normalize_name(name_input.value)) == "routine",
        lambda is_defined: save_button.set_text("Replace" if is_defined else "Save"),
    )


def _add_response_form(session: StudioSession, binder: UiBinder) -> None:
    async def bind_response() -> None:
        gesture, action = gesture_select.value, action_select.value
        bind = partial(
            session.pipeline.bind,
            object=object_select.value or "",
            min_confidence=(confidence_input.value or 0) / 100,
            cooldown=cooldown_input.value or 0,
        )
        with notify_on_error() as notify_success:
            response = await session.run_in_worker(bind, gesture, action)
            notify_success(f"Bound: {_describe_response(response)}.")

    async def remove_response(name: str) -> None:
        with notify_on_error():
            await session.run_in_worker(session.pipeline.forget, name)

    def get_trigger_names() -> list[str]:
        memory = session.memory
        return [name for name in memory.performable_names if is_demonstrable(memory, name)]

    def add_rows(responses: dict[str, ResponseRule]) -> None:
        for name, response in responses.items():
            with add_container("flex-row take"):
                add_label(_describe_response(response), "grow")
                add_icon_button("close", "Unbind", partial(remove_response, name))

    with add_container("flex-row equal-width"):
        gesture_select = fields.add_action_select("Gesture", session, binder, get_trigger_names)
        action_select = fields.add_action_select("Response", session, binder)
    object_select = fields.add_object_select(action_select, session, binder)
    with add_container("flex-row equal-width"):
        confidence_input = ui.number("Min. confidence", value=0, min=0, max=100, step=5, suffix="%")
        cooldown_input = ui.number("Cooldown", value=0, min=0, suffix="s")
        bind_button = ui.button("Bind", on_click=bind_response).classes("narrow")
    binder.bind_value(
        lambda: bool(gesture_select.value and action_select.value), bind_button.set_enabled
    )
    binder.add_dynamic_container("compact-list", lambda: dict(session.memory.responses), add_rows)
    add_label("The robot then responds autonomously, whenever motion is enabled.", "hint")


def _describe_response(response: ResponseRule) -> str:
    return f"{response}, do {response.step}{response.describe_limits()}"
