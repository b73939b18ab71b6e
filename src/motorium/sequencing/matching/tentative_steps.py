"""Which tentative events count as steps, beside the confirmed ones."""

from collections.abc import Iterable

from motorium.messages import ActionEvent

_MAX_OVERLAP_FRACTION = 0.3  # Of the shorter step. With more, both describe the same motion.


def order_steps(events: Iterable[ActionEvent]) -> list[ActionEvent]:
    """Sort `events` by their end, without each tentative one that duplicates a neighbor."""
    steps: list[ActionEvent] = []
    for event in sorted(events, key=lambda event: event.end):
        while steps and _is_duplicate(steps[-1], event):
            steps.pop()
        if not (steps and _is_duplicate(event, steps[-1])):
            steps.append(event)
    return steps


def _is_duplicate(step: ActionEvent, neighbor: ActionEvent) -> bool:
    """Return whether `step` is tentative, and another reading or a fragment of `neighbor`."""
    if not step.is_tentative or (neighbor.is_tentative and step.confidence > neighbor.confidence):
        return False
    overlap_s = min(step.end, neighbor.end) - max(step.start, neighbor.start)
    min_duration_s = min(step.end - step.start, neighbor.end - neighbor.start)
    return step.action == neighbor.action or overlap_s > _MAX_OVERLAP_FRACTION * min_duration_s
