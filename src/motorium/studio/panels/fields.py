"""Form fields that several panels share."""

from collections.abc import Callable, Mapping, Sequence

from nicegui import ui

from motorium.memory import Memory
from motorium.memory.built_in_goals import PERSON_TARGET
from motorium.memory.plan_expansion import get_default_object, has_object_parameter
from motorium.memory.renames import find_renames
from motorium.sequencing.execution.aim_target import format_person_target
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container, add_label

_EMIT_TEXT_JS = """({ target, relatedTarget }) => {
    if (target.matches("input") && !relatedTarget?.closest(".q-menu")) emit(target.value.trim());
}"""


def bind_renames(
    session: StudioSession, binder: UiBinder, apply: Callable[[Mapping[str, str]], object]
) -> None:
    """Call `apply` with the new names, by old name, whenever any process renames entries."""
    previous = session.memory

    def update(memory: Memory) -> None:
        nonlocal previous
        renames, previous = find_renames(previous, memory), memory
        if renames:
            apply(renames)

    binder.bind_value(lambda: session.memory, update)


def add_action_select(
    label: str,
    session: StudioSession,
    binder: UiBinder,
    get_names: Callable[[], Sequence[str]] | None = None,
) -> ui.select:
    """Add a drop-down list of the actions, routines and tasks, whose selection follows a rename.

    With `get_names`, the list has only those names, and may be left empty.
    """

    def rename_options(renames: Mapping[str, str]) -> None:
        options = [renames.get(name, name) for name in select.options]
        select.set_options(options, value=renames.get(select.value, select.value))

    def get_goal_names() -> list[str]:
        """List no built-in goal alone, since it would stay selected after the first lesson."""
        return session.memory.goal_names if session.memory.performable_names else []

    bind_renames(session, binder, rename_options)  # Runs before the old name is removed.
    select = binder.add_select(label, get_names or get_goal_names, optional=bool(get_names))
    return select


def add_object_select(
    action_select: ui.select, session: StudioSession, binder: UiBinder
) -> ui.select:
    """Add a drop-down list of objects, visible if the selected action takes one."""

    def get_object_names() -> list[str]:
        memory, action = session.memory, action_select.value
        if memory.is_aiming_goal(action):
            people = session.view_state.people.value
            person_targets = map(format_person_target, people.person_ids if people else ())
            return list(dict.fromkeys([PERSON_TARGET, *person_targets, *session.object_names]))
        if action not in memory.performable_names or not has_object_parameter(memory, action):
            return []
        return sorted({get_default_object(memory, action), *session.object_names} - {""})

    select = add_name_select("Object", binder, get_object_names)
    action_select.on_value_change(lambda: select.set_value(None))
    binder.bind_value(
        lambda: session.memory.is_aiming_goal(action_select.value),
        lambda is_aiming: select.set_label("Toward a name, or x y z" if is_aiming else "Object"),
    )
    return select


def add_name_select(
    label: str, binder: UiBinder, get_names: Callable[[], Sequence[str]]
) -> ui.select:
    """Add an optional list of names that accepts a typed one, and is hidden while it has none.

    A value stays although a person or an object disappears, since the default would replace it.
    """
    with add_container("") as container:
        select = ui.select([], label=label, clearable=True, new_value_mode="add-unique")
    select.props("behavior=menu")

    def set_names(names: Sequence[str], value: str | None) -> None:
        value = value if names and value else None
        select.set_options(list(dict.fromkeys(filter(None, [*names, value]))), value=value)
        container.set_visibility(bool(names))

    # The list would discard text that is not confirmed with Enter. Its own `blur` event is
    # deferred, and may arrive after the click on the button that reads the value.
    container.on(
        "focusout", lambda event: set_names(get_names(), event.args), js_handler=_EMIT_TEXT_JS
    )
    binder.bind_value(get_names, lambda names: set_names(names, select.value))
    return select


def add_percent_slider(label: str, minimum: float, maximum: float, value: float) -> ui.slider:
    """Add a slider for a factor in steps of 0.05, below its label and its value in percent."""
    with add_container("flex-row space-between"):
        add_label(label, "hint")
        value_label = add_label(f"{value:.0%}")
    slider = ui.slider(min=minimum, max=maximum, step=0.05, value=value)
    slider.props["aria-label"] = label
    return slider.on_value_change(lambda event: value_label.set_text(f"{event.value:.0%}"))
