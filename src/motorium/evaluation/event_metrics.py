"""Detection metrics for spotted events against ground-truth labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from motorium.messages import ActionEvent
from motorium.scene import normalize_object_name
from motorium.utils.take_label import TakeLabel

MIN_TEMPORAL_IOU = 0.3  # Intersection over union from which an event matches a label.
MAX_OBJECT_EVENT_GAP_S = 0.5  # An object action ends at a contact, which people label loosely.


def compute_temporal_iou(start: float, end: float, label: TakeLabel) -> float:
    """Compute the intersection over union of a time span and `label`; negative if disjoint."""
    intersection = min(end, label.end) - max(start, label.start)
    return intersection / (max(end, label.end) - min(start, label.start))


def match_events_to_labels(
    events: Sequence[ActionEvent], labels: Sequence[TakeLabel]
) -> list[TakeLabel | None]:
    """Return each event's label, or None for a false positive. A label matches at most once."""
    unmatched, matches = list(labels), []
    for event in events:
        candidates = (
            label
            for label in unmatched
            if label.action == event.action and _is_same_occurrence(event, label)
        )
        match = next(candidates, None)
        matches.append(match)
        if match:
            unmatched.remove(match)
    return matches


def _is_same_occurrence(event: ActionEvent, label: TakeLabel) -> bool:
    if not event.object:
        return compute_temporal_iou(event.start, event.end, label) >= MIN_TEMPORAL_IOU
    gap_s = max(event.start - label.end, label.start - event.end)
    object_name = normalize_object_name(label.object_name)
    return gap_s < MAX_OBJECT_EVENT_GAP_S and object_name in ("", event.object, event.target)


@dataclass(frozen=True)
class EventMetrics:
    """Spotting performance on one or more streams. Instances are combined with `+`.

    Attributes:
        delays_s: For each true positive, the time from the labeled end to the detection.
    """

    label_count: int = 0
    detection_count: int = 0
    duration_s: float = 0.0
    delays_s: tuple[float, ...] = ()

    @classmethod
    def from_events(
        cls, events: Sequence[ActionEvent], labels: Sequence[TakeLabel], duration_s: float
    ) -> Self:
        """Compute the metrics of one stream."""
        pairs = zip(events, match_events_to_labels(events, labels), strict=True)
        delays_s = tuple(event.announced - label.end for event, label in pairs if label)
        return cls(len(labels), len(events), duration_s, delays_s)

    def __add__(self, other: "EventMetrics") -> "EventMetrics":
        return EventMetrics(*(value + vars(other)[key] for key, value in vars(self).items()))

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return 2 * len(self.delays_s) / max(self.label_count + self.detection_count, 1)

    @property
    def false_per_minute(self) -> float:
        """The number of false positives per minute, or zero if `duration_s` is zero."""
        false_positive_count = self.detection_count - len(self.delays_s)
        return 60 * false_positive_count / self.duration_s if self.duration_s else 0.0

    @property
    def delay(self) -> float | None:
        """The median detection delay in seconds, or None without a true positive."""
        return median(self.delays_s) if self.delays_s else None
