"""Open-set metrics: the events on takes of taught actions, and on takes of untaught ones."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import NamedTuple, Self

from motorium.messages import ActionEvent
from motorium.recognition.streaming.action_spotter import MIN_EVENT_CONFIDENCE
from motorium.utils.take_label import TakeLabel

_THRESHOLD_STEP_PERCENT = 5


@dataclass(frozen=True)
class TakeOutcome:
    """The events that one performance of `action` triggered."""

    action: str
    is_taught: bool
    events: tuple[ActionEvent, ...]

    @classmethod
    def from_events(cls, label: TakeLabel, is_taught: bool, events: Iterable[ActionEvent]) -> Self:
        """Select the `events` whose midpoint is within `label`."""
        selected = (e for e in events if label.start <= (e.start + e.end) / 2 <= label.end)
        return cls(label.action, is_taught, tuple(selected))


class OperatingPoint(NamedTuple):
    """The performance if events below the confidence `threshold` are ignored.

    Attributes:
        precision: The fraction of events that name the right action; None without events.
        recall: The fraction of taught takes with an event of the right action.
        false_trigger_rate: The fraction of untaught takes with any event.
    """

    threshold: float
    precision: float | None
    recall: float
    false_trigger_rate: float


def compute_operating_point(
    outcomes: Iterable[TakeOutcome], threshold: float = MIN_EVENT_CONFIDENCE
) -> OperatingPoint:
    """Score `outcomes`, which must include a taught and an untaught take."""
    is_correct: list[bool] = []
    is_detected, is_triggered = [], []
    for outcome in outcomes:
        actions = [event.action for event in outcome.events if event.confidence >= threshold]
        is_correct += [action == outcome.action for action in actions]
        if outcome.is_taught:
            is_detected.append(outcome.action in actions)
        else:
            is_triggered.append(bool(actions))
    precision = fmean(is_correct) if is_correct else None
    return OperatingPoint(threshold, precision, fmean(is_detected), fmean(is_triggered))


def compute_threshold_curve(outcomes: Sequence[TakeOutcome]) -> tuple[OperatingPoint, ...]:
    """Score `outcomes` from the default threshold up; empty if all or none of them are taught."""
    if len({outcome.is_taught for outcome in outcomes}) < 2:
        return ()
    percentages = range(round(100 * MIN_EVENT_CONFIDENCE), 100, _THRESHOLD_STEP_PERCENT)
    return tuple(compute_operating_point(outcomes, percentage / 100) for percentage in percentages)
