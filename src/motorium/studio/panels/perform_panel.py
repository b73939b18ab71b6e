"""The Perform tab: preview and send goals, and switch the autonomous modes."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from nicegui import events, ui

from motorium.errors import GoalError
from motorium.memory import PlanStep
from motorium.memory.plan_expansion import iter_step_paths
from motorium.studio.panels import fields
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import (
    add_container,
    add_label,
    bind_async_click,
    notify_on_error,
    notify_while_pending,
)

if TYPE_CHECKING:
    from motorium.studio.graph_source import GraphSource

_SWITCH_LABELS = {
    "imitate": "Imitate each action that is detected",
    "follow": "Follow the person's pose live",
    "mirror": "Mirror when imitating or following",
}
_PARAMETER_POLL_PERIOD_S = 1.0  # Any client may change those parameters.


def build_panel(session: StudioSession, binder: UiBinder) -> None:
    """Add the goal form and, on a live graph, the mode switches."""
    action_select = fields.add_action_select("Action, routine or task", session, binder)
    get_perform_options = _add_goal_options(action_select, session, binder)

    async def toggle_preview() -> None:
        if session.preview_clip:
            session.clear_overlays()
            return
        options = get_perform_options()
        with notify_on_error():
            await session.start_preview(" + ".join(options["action"]), **options)

    async def send_goal(graph: "GraphSource") -> None:
        options = get_perform_options()
        session.clear_overlays()
        with notify_on_error():
            try:
                await session.call_graph(lambda: graph.client.perform(**options))
            except GoalError as error:
                if error.code not in ("STOPPED", "PREEMPTED"):  # The user requested those.
                    raise

    with add_container("flex-row equal-width"):
        preview_button = ui.button("Preview", icon="visibility").classes("large").props("outline")
        perform_button = ui.button("Perform", icon="play_arrow").classes("large")
    bind_async_click(preview_button, toggle_preview)
    binder.bind_value(
        lambda: "Hide" if session.preview_clip else "Preview", preview_button.set_text
    )
    binder.bind_value(lambda: bool(action_select.value), preview_button.set_enabled)
    graph = session.graph_source
    if graph is None:
        perform_button.disable()
        add_label("To perform, start the studio on a running graph, without a recording.", "hint")
        return

    def can_perform() -> bool:
        return bool(action_select.value) and graph.is_connected and not graph.is_stopped

    binder.bind_value(can_perform, perform_button.set_enabled)
    perform_button.on_click(lambda: send_goal(graph))
    ui.separator()
    for name in _SWITCH_LABELS:
        _add_switch(session, graph, binder, name)
    ui.timer(_PARAMETER_POLL_PERIOD_S, lambda: session.call_graph(graph.update_parameters))


def _add_goal_options(
    action_select: ui.select, session: StudioSession, binder: UiBinder
) -> Callable[[], dict[str, Any]]:
    """Add the other fields, and return a function that reads all as the keywords of `perform`."""

    def get_blendable_names() -> list[str]:
        gestures, selected = session.memory.gesture_names, action_select.value
        return [name for name in gestures if name != selected] if selected in gestures else []

    def has_gestures() -> bool:
        memory, name = session.memory, action_select.value
        paths = iter_step_paths(memory, PlanStep(name)) if name in memory.performable_names else ()
        return any(path[-1].name in memory.gesture_names for path in paths)

    object_select = fields.add_object_select(action_select, session, binder)
    blend_select = fields.add_action_select("Blend with", session, binder, get_blendable_names)
    with add_container("") as weight_container:
        weight_slider = fields.add_percent_slider("Blend weight", 0.05, 0.95, 0.5)
    with add_container(""):
        speed_slider = fields.add_percent_slider("Speed", 0.25, 2.0, 1.0)
    with add_container("") as gesture_container:
        amplitude_slider = fields.add_percent_slider("Amplitude", 0.25, 1.5, 1.0)
        tempo_switch = ui.switch("Keep the tempo: shrink, do not slow")
    binder.bind_value(has_gestures, gesture_container.set_visibility)
    mirror_switch = ui.switch("Mirror: swap left and right")
    binder.bind_value(lambda: bool(blend_select.value), weight_container.set_visibility)

    selects = (action_select, object_select, blend_select)
    for field in (
        *selects,
        weight_slider,
        speed_slider,
        amplitude_slider,
        tempo_switch,
        mirror_switch,
    ):
        field.on_value_change(session.clear_overlays)

    def get_perform_options() -> dict[str, Any]:
        blend_weight = weight_slider.value if blend_select.value else 0
        weights = {action_select.value: 1 - blend_weight, blend_select.value: blend_weight}
        return {
            "action": {name: weight for name, weight in weights.items() if weight},
            "speed": speed_slider.value,
            "amplitude": amplitude_slider.value if has_gestures() else 1.0,
            "keep_tempo": tempo_switch.value and has_gestures(),
            "mirror": mirror_switch.value,
            "object": object_select.value or "",
        }

    return get_perform_options


def _add_switch(session: StudioSession, graph: "GraphSource", binder: UiBinder, name: str) -> None:
    """Add a switch for the graph parameter `name`. It changes only after the parameter has."""

    async def set_parameter(event: events.GenericEventArguments) -> None:
        with notify_on_error(), notify_while_pending():
            graph.check_responsive()
            await session.call_graph(lambda: graph.client.set(**{name: event.args}))
        await session.call_graph(graph.update_parameters)

    switch = ui.element("q-toggle").on("update:model-value", set_parameter, [None])
    switch.props["label"] = _SWITCH_LABELS[name]
    binder.bind_value(lambda: {"model-value": graph.parameters.get(name)}, switch.props.update)
