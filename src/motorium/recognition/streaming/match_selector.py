"""Non-maximum suppression of window matches over time."""

import math
from typing import NamedTuple

from motorium.messages import ActionEvent
from motorium.recognition.classifiers.base import COUNTER_EXAMPLE, WindowMatch
from motorium.recognition.classifiers.calibration import log_odds_to_probability

MIN_DELAY_S = 0.25  # A match waits this long for a better one,
_MIN_DELAY_FRACTION = 0.04  # or this fraction of its duration if that is longer.
_MAX_OVERLAP_FRACTION = 0.1  # This fraction of a window may overlap the previous event.
_SAME_MOTION_FRACTION = 0.5  # A counter-example suppresses a window if it covers this much of it.


class PendingDetection(NamedTuple):
    """The best match so far of an action that has not been reported yet."""

    action: str
    start: float
    end: float
    log_odds: float
    deadline: float


class MatchSelector:
    """Keeps the best of overlapping matches from `min_log_odds` up, until its deadline.

    Attributes:
        last_event_end: A later event must lie mostly after this stamp.
    """

    def __init__(self, min_log_odds: float) -> None:
        self.min_log_odds = min_log_odds
        self.pending: PendingDetection | None = None
        self.last_event_end = -math.inf

    def is_due(self, stamp: float) -> bool:
        """Return whether a detection is pending whose deadline is reached at `stamp`."""
        return self.pending is not None and stamp >= self.pending.deadline

    def add_matches(self, matches: list[WindowMatch], now: float) -> list[ActionEvent]:
        """Make the best of `matches`, which end `now`, pending if it outscores or follows that.

        Returns:
            The event of the pending detection, if the best match follows it.
        """
        matches = [match for match in matches if is_after(match.start, now, self.last_event_end)]
        best, events = max(matches, key=lambda match: match.log_odds, default=None), []
        if best is None or best.log_odds < self.min_log_odds:
            return []
        if self.pending:
            is_counter_example = self.pending.action == COUNTER_EXAMPLE
            overlap = _SAME_MOTION_FRACTION if is_counter_example else _MAX_OVERLAP_FRACTION
            if is_after(best.start, now, self.pending.end, overlap):
                events = self.pop_events(now)
        if self.pending is None or best.log_odds > self.pending.log_odds:
            delay_s = max(MIN_DELAY_S, _MIN_DELAY_FRACTION * (now - best.start))
            deadline = max(now + delay_s, best.earliest_detection_time)
            self.pending = PendingDetection(best.action, best.start, now, best.log_odds, deadline)
        return events

    def pop_events(self, now: float) -> list[ActionEvent]:
        """Remove the pending detection, and return its event. A counter-example has none."""
        detection, self.pending = self.pending, None
        if detection is None or detection.action == COUNTER_EXAMPLE:
            return []
        self.last_event_end = detection.end
        confidence = log_odds_to_probability(detection.log_odds)
        return [ActionEvent(detection.action, detection.start, detection.end, now, confidence)]


def is_after(
    start: float,
    end: float,
    previous_end: float,
    max_overlap_fraction: float = _MAX_OVERLAP_FRACTION,
) -> bool:
    """Return whether the window from `start` to `end` lies mostly after `previous_end`."""
    return previous_end - start <= max_overlap_fraction * (end - start)
