"""Online gesture spotting: sliding windows with non-maximum suppression over time."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from motorium.body.tracking_validation import is_frame_tracked
from motorium.messages import ActionEvent, ActionGuess, Observation
from motorium.messages.perception import TENTATIVE_KIND
from motorium.recognition.classifiers.base import Recognizer, WindowMatch
from motorium.recognition.classifiers.calibration import log_odds_to_probability
from motorium.recognition.features.joint_layer import MIN_SPAN_S
from motorium.recognition.streaming.cycle_merger import CycleMerger
from motorium.recognition.streaming.frame_buffer import FrameBuffer
from motorium.recognition.streaming.match_selector import MatchSelector, PendingDetection, is_after

MAX_TRACKING_GAP_S = 1.0  # Shorter losses of tracking are interpolated.
MIN_EVENT_CONFIDENCE = 0.4  # Above the best F1, since a false trigger is the worse error.

DEFAULT_MIN_LOG_ODDS = math.log(MIN_EVENT_CONFIDENCE / (1 - MIN_EVENT_CONFIDENCE))
_MIN_TENTATIVE_LOG_ODDS = -2.2  # A confidence of 0.1. A lower one completed no further routines.
_MIN_CANDIDATE_CONFIDENCE = 0.01  # Less likely actions are omitted from a guess.
_SCORING_PERIOD_S = 0.09  # Every third frame at 30 Hz, with a margin for jitter.
_FRAME_INTERVAL_MARGIN = 1.4  # The next frame interval may be this multiple of the last.
_WINDOW_RATIO = 1.3  # The ratio of successive window lengths. Time warping covers the steps.
_MIN_WINDOW_FACTOR = 0.45  # Multiplies the shortest action duration.
_MAX_WINDOW_FACTOR = 2.5  # Multiplies the longest action duration.
_CONTEXT_DURATION_S = 4.0  # Retained before an event's end, to estimate proportions and visibility.
_POSE_RELEASE_LOG_ODDS = -2.0  # Below this, a static pose has ended and can be detected again.


class ActionSpotter:
    """Scores the windows that end at the latest frame, and reports a match if no better follows.

    It is causal and uses only timestamps, so a stream gives the same events at any replay rate.

    Args:
        min_log_odds: The detection threshold.
        report_tentative: Also report the gestures below it, as tentative events. They never
            change the other events.
    """

    def __init__(
        self,
        recognizer: Recognizer,
        min_log_odds: float = DEFAULT_MIN_LOG_ODDS,
        report_tentative: bool = False,
    ) -> None:
        self._selector = MatchSelector(min_log_odds)
        tentative_log_odds = _MIN_TENTATIVE_LOG_ODDS if report_tentative else math.inf
        self._tentative_selector = MatchSelector(tentative_log_odds)
        self._history = FrameBuffer(0.0)
        self._matches: list[WindowMatch] = []
        self._matches_stamp = 0.0
        self._now = self._last_scoring_time = -math.inf
        self._pending_pose = ""  # Matched, but not yet held long enough.
        self._reported_pose = ""  # Reported, and still held.
        self._merger = CycleMerger()
        self.set_recognizer(recognizer)

    @property
    def guess(self) -> ActionGuess:
        """The estimate of the current action, computed on demand from the last scored windows."""
        candidates: list[tuple[float, str]] = []
        for match in self._matches:
            confidence = log_odds_to_probability(match.in_progress_log_odds)
            candidates.append((confidence, match.action))
            if confidence >= _MIN_CANDIDATE_CONFIDENCE:
                # An alternative never ranks first, nor raises the sum above 1.
                limit = min(confidence, 1 - confidence) - 1e-4
                alternatives = match.compute_alternatives().items()
                candidates += [(round(limit * ratio, 4), name) for name, ratio in alternatives]
        # The matches may be those of a previous recognizer, which had other actions.
        current = sorted((p, name) for p, name in candidates if name in self._recognizer.durations)
        best = {name: p for p, name in current if p >= _MIN_CANDIDATE_CONFIDENCE}
        return ActionGuess.from_confidences(self._matches_stamp, best)

    @property
    def pending_action(self) -> str:
        """The action that will be reported next unless a better match follows; empty for none."""
        pending = self._selector.pending
        return pending.action if pending else self._pending_pose

    def set_recognizer(self, recognizer: Recognizer) -> None:
        """Replace the recognizer, keeping the buffered frames."""
        self._recognizer = recognizer
        durations = recognizer.durations.values()
        min_window_s = max(_MIN_WINDOW_FACTOR * min(durations), MIN_SPAN_S)
        max_window_s = max(_MAX_WINDOW_FACTOR * max(durations), MAX_TRACKING_GAP_S)
        step_count = round(math.log(max_window_s / min_window_s, _WINDOW_RATIO))
        self._window_durations = np.geomspace(min_window_s, max_window_s, step_count + 1).tolist()
        self._history.retention_s = max_window_s
        for selector in (self._selector, self._tentative_selector):
            if selector.pending and selector.pending.action not in recognizer.durations:
                selector.pending = None
        if self._pending_pose not in recognizer.durations:
            self._pending_pose = ""

    def process_observation(self, observation: Observation) -> list[ActionEvent]:
        """Process one frame, and return the events that it finalizes."""
        stamp, times = observation.stamp, self._history.times
        events = self.finish() if observation.restart or stamp < self._now else []
        self._now = stamp
        if times and stamp - times[-1] > MAX_TRACKING_GAP_S:
            events += self.flush()
            self._history.clear()
            self._merger = CycleMerger()
        if has_person := is_frame_tracked(observation.points):
            self._history.append(observation)
            self._merger.add_frame(observation)
        if self._tentative_selector.is_due(stamp):
            events += self._mark_tentative(self._tentative_selector.pop_events(stamp))
        if self._selector.is_due(stamp):
            return events + self._report_pending()  # Scoring this frame would delay the event.
        if has_person and self._is_scoring_due():
            events += self._score_windows()
        return events

    def iter_events(self, stream: Iterable[Observation]) -> Iterator[ActionEvent]:
        """Yield the events of a complete stream, each as soon as it is final."""
        for observation in stream:
            yield from self.process_observation(observation)
        yield from self.finish()

    def flush(self) -> list[ActionEvent]:
        """Report the pending detection, if any, because no more frames are expected."""
        self._matches, self._pending_pose = [], ""
        tentative_events = self._mark_tentative(self._tentative_selector.pop_events(self._now))
        return tentative_events + self._report_pending()

    def finish(self) -> list[ActionEvent]:
        """End the stream: flush it and reset the state."""
        events = self.flush()
        self._history.clear()
        self._now = self._last_scoring_time = -math.inf
        self._selector.last_event_end = self._tentative_selector.last_event_end = -math.inf
        self._reported_pose, self._merger = "", CycleMerger()
        return events

    def _is_scoring_due(self) -> bool:
        """Return True periodically, and at the last frame before a pending detection's deadline."""
        times = self._history.times
        if times[-1] - times[0] < MIN_SPAN_S or times[-1] <= self._last_scoring_time:
            return False
        next_stamp = times[-1] + _FRAME_INTERVAL_MARGIN * (times[-1] - times[-2])
        is_last_frame = self._selector.is_due(next_stamp)
        return is_last_frame or self._now - self._last_scoring_time >= _SCORING_PERIOD_S

    def _score_windows(self) -> list[ActionEvent]:
        self._last_scoring_time = self._now
        last_event_end = self._selector.last_event_end
        self._history.discard_frames(last_event_end - _CONTEXT_DURATION_S)
        first, end = self._history.times[0], self._history.times[-1]
        all_starts = sorted({max(end - duration, first) for duration in self._window_durations})
        starts = np.array([start for start in all_starts if is_after(start, end, last_event_end)])
        matches, pose = self._recognizer.score_windows(self._history.to_motion(), starts)
        events = self._update_pose(pose)
        is_new_pose = not self._reported_pose
        self._pending_pose = pose.action if pose and pose.log_odds >= 0 and is_new_pose else ""
        matches = [
            match for match in matches if is_after(match.start, end, self._selector.last_event_end)
        ]
        events += self._mark_tentative(self._tentative_selector.add_matches(matches, self._now))
        events += self._merge_cycles(self._selector.add_matches(matches, self._now))
        self._matches = [*matches, pose] if pose else matches
        self._matches_stamp = self._now
        return events

    def _update_pose(self, pose: WindowMatch | None) -> list[ActionEvent]:
        """Report a static pose once it has been held, and not again until it has been released."""
        now, reported = self._now, self._reported_pose
        if pose is None or pose.log_odds < _POSE_RELEASE_LOG_ODDS:
            self._reported_pose = ""
        elif reported and (pose.action == reported or pose.start < self._selector.last_event_end):
            self._selector.last_event_end = now
        elif pose.log_odds >= 0 and now >= pose.earliest_detection_time:
            self._reported_pose = pose.action
            if self.pending_action == pose.action:
                self._selector.pending = None
            events = self._report_pending()
            detection = PendingDetection(pose.action, pose.start, now, pose.log_odds, now)
            self._selector.pending = detection
            return events + self._report_pending()
        return []

    def _report_pending(self) -> list[ActionEvent]:
        return self._merge_cycles(self._selector.pop_events(self._now))

    def _merge_cycles(self, detections: list[ActionEvent]) -> list[ActionEvent]:
        return [event for event in detections if self._merger.accept_detection(event)]

    def _mark_tentative(self, detections: list[ActionEvent]) -> list[ActionEvent]:
        """Return those of `detections` that are below the threshold, as tentative events."""
        threshold = log_odds_to_probability(self._selector.min_log_odds)
        return [replace(e, kind=TENTATIVE_KIND) for e in detections if e.confidence < threshold]
