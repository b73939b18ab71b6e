"""The form fields of one step: its name, its object, its target and its placement."""

from collections.abc import Callable, Sequence

from nicegui import ui

from motorium.memory import Memory, PlanStep
from motorium.memory.plan_expansion import get_target, has_placement, iter_step_paths
from motorium.memory.take_selection import get_performed_interaction
from motorium.messages import NO_PLACEMENT, Place
from motorium.studio.panels import fields
from motorium.studio.session import StudioSession
from motorium.studio.ui_binder import UiBinder
from motorium.studio.widgets import add_container

_OFFSET_LABELS = ("Ahead", "Left", "Up")
_CM_PER_M = 100


class StepFields:
    """Adds the fields. Each is visible only if the selected step has such an argument.

    An empty field leaves the argument as it was demonstrated.
    """

    def __init__(
        self,
        label: str,
        session: StudioSession,
        binder: UiBinder,
        get_names: Callable[[], Sequence[str]] | None = None,
    ) -> None:
        self._session = session
        self.name_select = fields.add_action_select(label, session, binder, get_names)
        self._object_select = fields.add_object_select(self.name_select, session, binder)
        self._target_select = fields.add_name_select("Over", binder, self._get_target_names)
        self._anchor_select = fields.add_name_select("Put down at", binder, self._get_anchor_names)
        with add_container("flex-row equal-width") as offset_row:
            self._offset_inputs = [ui.number(text, suffix="cm") for text in _OFFSET_LABELS]
        binder.bind_value(lambda: bool(self._anchor_select.value), offset_row.set_visibility)
        binder.bind_value(self._find_demonstrated_placement, self._set_offset)

    @property
    def step(self) -> PlanStep:
        """The step that the fields describe."""
        offset_m = ((field.value or 0) / _CM_PER_M for field in self._offset_inputs)
        anchor = self._anchor_select.value
        return PlanStep(
            self.name_select.value,
            self._object_select.value or "",
            Place(anchor, *offset_m) if anchor else NO_PLACEMENT,
            self._target_select.value or "",
        )

    def _get_target_names(self) -> list[str]:
        memory, name = self._session.memory, self.name_select.value
        target = get_target(memory, PlanStep(name)) if name in memory.performable_names else ""
        return sorted({target, *self._session.object_names}) if target else []

    def _get_anchor_names(self) -> list[str]:
        anchor = self._find_demonstrated_placement().anchor
        return sorted({anchor, *self._session.object_names}) if anchor else []

    def _find_demonstrated_placement(self) -> Place:
        memory, name = self._session.memory, self.name_select.value
        is_placing = name in memory.performable_names and has_placement(memory, name)
        return _get_last_placement(memory, name) if is_placing else NO_PLACEMENT

    def _set_offset(self, placement: Place) -> None:
        for field, offset_m in zip(self._offset_inputs, placement.offset.tolist(), strict=True):
            field.value = round(_CM_PER_M * offset_m, 1)


def _get_last_placement(memory: Memory, name: str) -> Place:
    """Return the placement that a step's `at` replaces, of an entry that has one."""
    actions = (path[-1] for path in iter_step_paths(memory, PlanStep(name)))
    *_, step = (step for step in actions if has_placement(memory, step.name))
    if step.placement.anchor:
        return step.placement
    return get_performed_interaction(memory, step.name).placement
