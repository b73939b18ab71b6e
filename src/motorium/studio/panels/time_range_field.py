"""A time range that is edited with two handles or two number fields."""

from collections.abc import Callable

from nicegui import ui
from nicegui.elements.mixins.value_element import ValueElement

from motorium.studio.widgets import add_container

_DECIMAL_COUNT = 2  # Finer than a frame of any tracker up to 100 Hz.
_STEP_S = 10**-_DECIMAL_COUNT
_DRAG_UPDATE_PERIOD_S = 0.05  # The view follows a handle at this rate.


class _RangeSlider(ValueElement[dict[str, float]], component="range_slider.js"):
    LOOPBACK = False  # An echo from the server would move a dragged handle back.


class TimeRangeField:
    """Selects a range within 0 to `duration_s`. `on_move` receives the time of a moved bound."""

    def __init__(
        self, duration_s: float, start_s: float, end_s: float, on_move: Callable[[float], object]
    ) -> None:
        self._initial_bounds, self._on_move = {"min": start_s, "max": end_s}, on_move
        self._max_s = round(duration_s, _DECIMAL_COUNT)
        bounds = {
            key: round(time_s, _DECIMAL_COUNT) for key, time_s in self._initial_bounds.items()
        }
        self._slider = _RangeSlider(value=bounds, throttle=_DRAG_UPDATE_PERIOD_S)
        self._slider.props.update(max=self._max_s, step=_STEP_S)
        # Unlike `on_value_change`, this excludes the changes that typing causes.
        self._slider.on(
            "update:model-value",
            lambda event: self._on_slide(event.args),
            [None],
            throttle=_DRAG_UPDATE_PERIOD_S,
        )
        self._is_sliding = False
        with add_container("flex-row equal-width"):
            self._inputs = {
                key: self._add_input(label, bounds[key])
                for key, label in (("min", "Start"), ("max", "End"))
            }

    def get_bounds(self) -> tuple[float, float]:
        """Return the start and the end in seconds. An empty or unchanged one is the initial one."""
        return self._get_bound("min"), self._get_bound("max")

    def _get_bound(self, key: str) -> float:
        time_s, initial_s = self._inputs[key].value, self._initial_bounds[key]
        return initial_s if time_s in (None, round(initial_s, _DECIMAL_COUNT)) else time_s or 0.0

    def _add_input(self, label: str, time_s: float) -> ui.number:
        field = ui.number(label, value=time_s, min=0, max=self._max_s, step=_STEP_S, suffix="s")
        return field.props("dense").on_value_change(lambda event: self._on_input(event.value))

    def _on_slide(self, bounds: dict[str, float]) -> None:
        self._is_sliding = True
        for key, field in self._inputs.items():
            field.set_value(round(bounds[key], _DECIMAL_COUNT))
        self._is_sliding = False

    def _on_input(self, time_s: float | None) -> None:
        if time_s is None or not 0 <= time_s <= self._max_s:  # The number may be partly typed.
            return
        self._on_move(time_s)
        start_s, end_s = self.get_bounds()
        if start_s <= end_s and not self._is_sliding:
            self._slider.set_value({"min": start_s, "max": end_s})
