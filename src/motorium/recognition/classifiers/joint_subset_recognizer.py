"""Recognition by action columns and static poses, for one subset of visible joints."""

import math
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from motorium.body import Motion
from motorium.recognition.classifiers import calibration
from motorium.recognition.classifiers.base import (
    COUNTER_EXAMPLE,
    RecognitionResult,
    Recognizer,
    TakesByAction,
    WindowMatch,
    WindowScores,
)
from motorium.recognition.classifiers.readout import BodyPartReadout, ReadoutScores
from motorium.recognition.classifiers.speed_variants import SpeedVariantClassifier
from motorium.recognition.features import static_poses
from motorium.recognition.features.body_parts import BODY_PARTS, MIRRORED_PARTS, WHOLE_BODY
from motorium.recognition.features.cohort import compute_cohort_columns
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE, FeatureCache
from motorium.recognition.features.joint_layer import JointLayer
from motorium.recognition.features.joint_visibility import JointVisibility, mask_joints
from motorium.recognition.features.stance import Stance, TaughtStances
from motorium.recognition.features.take_features import MIN_DISPLACEMENT_M, TakeFeatures
from motorium.utils.array_math import BoolArray, FloatArray
from motorium.utils.progress import track_progress

_CAP_SLOPE = 30.0  # Log odds are capped at this multiple of the margin to each limit below.
_MAX_LOG_AMPLITUDE_DEFICIT = math.log(3)  # A third of an action's amplitude is incidental motion.
_MIN_COUNTER_EXAMPLE_RATIO = 1.05  # Of an action's score to theirs, so that they win a tie.
_MIN_HALF_IMBALANCE_RATIO = 0.8  # An event's score divided by the difference of its half scores.
_PREFIX_SCORE_RATIO = 0.6  # Above this first-half score ratio, a match may be only a prefix.
_PREFIX_DELAY_FACTOR = 1.2  # A possible prefix waits this many action durations from its start.

_ACTION_SCORE_ROW = list(calibration.CALIBRATION_FEATURES).index("action_score")
_PATH_EXCESS_ROW = list(calibration.CALIBRATION_FEATURES).index("path_length_excess")
_ACTION_AND_HALF_ROWS = slice(_ACTION_SCORE_ROW, _ACTION_SCORE_ROW + 3)


class JointSubsetRecognizer(Recognizer):
    """Recognizes an action by the whole body, or else by the arms to which it is restricted.

    The takes are masked to `visibility`. The caller must mask each query likewise.
    """

    def __init__(
        self,
        takes: TakesByAction,
        counter_examples: Sequence[Motion] = (),
        feature_cache: FeatureCache = RAM_ONLY_CACHE,
        visibility: JointVisibility = JointVisibility.ALL,
    ) -> None:
        super().__init__(takes, counter_examples, feature_cache)
        self.visibility = visibility
        features = [
            [feature_cache.load_features(take, visibility) for take in action_takes]
            for action_takes in track_progress(takes.values(), "Extracting features", "actions")
        ]
        negatives = [JointLayer(mask_joints(take, visibility)) for take in counter_examples]
        # Counter-examples are the class after the last action.
        poses = [(i, take.static_pose) for i, group in enumerate(features) for take in group]
        poses += [(len(features), static_poses.find_dominant_pose(layer)) for layer in negatives]
        examples = [(action, pose) for action, pose in poses if pose]
        self._pose_matcher = static_poses.StaticPoseMatcher(examples) if examples else None

        moving_takes = [[take for take in group if take.has_motion] for group in features]
        self._stances = TaughtStances([[take.stance for take in group] for group in moving_takes])
        self._speed_classifier = SpeedVariantClassifier(moving_takes)
        parts = {take.part for group in moving_takes for take in group}
        if parts:
            parts |= {WHOLE_BODY, *(MIRRORED_PARTS[part] for part in parts)}
        variants = self._speed_classifier.variant_matrix
        self._readouts = [
            BodyPartReadout(
                part, moving_takes, negatives, variants, compute_cohort_columns(part, visibility)
            )
            for part in reversed(BODY_PARTS)
            if part in parts
        ]

    def warm_up(self, visibility: JointVisibility) -> None:
        """Compile or load the machine code of every query, by running each step."""
        take = mask_joints(self.takes[self.actions[0]][0], self.visibility)
        self.recognize(take)
        layer = JointLayer(take)
        static_poses.compute_final_pose(layer)
        Stance.from_span(layer, layer.span)
        for readout in self._readouts[:1]:
            readout.score_windows(layer, layer.span[None], readout.eligible_mask)

    def recognize(self, clip: Motion, excluded_take: Motion | None = None) -> RecognitionResult:
        """Classify `clip`, ignoring its idle start and end, with `excluded_take` held out."""
        layer, excluded = JointLayer(clip), None
        if excluded_take:
            excluded = self.feature_cache.load_features(excluded_take, self.visibility)
        best, log_odds = 0, -math.inf
        for scores in self.iter_clip_scores(layer, excluded):
            part_log_odds = _compute_log_odds(scores)[0][0]
            if scores.part is WHOLE_BODY or part_log_odds > log_odds:
                best = self._speed_classifier.select_action(scores, 0, layer)
                log_odds = part_log_odds
            if log_odds >= 0:
                break
        log_odds = min(log_odds, _CAP_SLOPE * (layer.max_displacement_m / MIN_DISPLACEMENT_M - 1))
        if log_odds < 0 and self._pose_matcher and (pose := static_poses.find_longest_pose(layer)):
            excluded_pose = excluded.static_pose if excluded else None
            action, pose_log_odds = self._pose_matcher.match(pose, excluded_pose)
            if pose_log_odds > log_odds and action < len(self.actions):
                best, log_odds = action, pose_log_odds
        return RecognitionResult.from_log_odds(self.actions[best], log_odds)

    def score_windows(self, history: Motion, starts: FloatArray) -> WindowScores:
        layer = JointLayer(history)
        matches = self.match_windows(layer, starts) if starts.size else []
        return WindowScores(matches, self._match_final_pose(layer))

    def match_windows(self, layer: JointLayer, starts: FloatArray) -> list[WindowMatch]:
        """Match the most likely of the windows from each of `starts` to the end of `layer`."""
        matches: list[WindowMatch] = []
        for scores in self.iter_window_scores(layer, starts):
            scored_starts = scores.spans[:, 0].tolist()
            matches += [
                WindowMatch(
                    action=self.actions[self._speed_classifier.select_action(scores, i, layer)],
                    start=scored_starts[i],
                    log_odds=log_odds,
                    in_progress_log_odds=in_progress_log_odds,
                    earliest_detection_time=scored_starts[i]
                    + self._compute_prefix_delay(scores, i),
                    compute_alternatives=partial(self._compute_alternatives, scores, i),
                )
                for i, (_, log_odds, in_progress_log_odds) in enumerate(_compute_log_odds(scores))
            ]
            matches += _match_counter_examples(scores)
            if max(match.log_odds for match in matches) >= 0:
                break
        return matches

    def iter_clip_scores(
        self, layer: JointLayer, excluded_take: TakeFeatures | None = None
    ) -> Iterator[ReadoutScores]:
        """Yield the scores of the whole body, then of each smaller part that moves enough."""
        spans = layer.compute_active_span()[None]
        for readout, action_mask in self.iter_readouts(layer, spans[0]):
            is_active = readout.part is WHOLE_BODY or readout.has_sufficient_motion(layer, spans)[0]
            if is_active and (
                scores := readout.score_clip(layer, spans, action_mask, excluded_take)
            ):
                yield scores

    def iter_window_scores(self, layer: JointLayer, starts: FloatArray) -> Iterator[ReadoutScores]:
        """Yield the scores of each part that moves enough in some window, the whole body first."""
        spans = np.array([(start, layer.span[1]) for start in starts.tolist()])
        for readout, action_mask in self.iter_readouts(layer, spans[len(spans) // 2]):
            active_spans = spans[readout.has_sufficient_motion(layer, spans)]
            if active_spans.size and (
                scores := readout.score_windows(layer, active_spans, action_mask)
            ):
                yield scores

    def iter_readouts(
        self, layer: JointLayer, span: FloatArray
    ) -> Iterator[tuple[BodyPartReadout, BoolArray]]:
        """Yield the read-outs that apply, each with the actions that it may report.

        The arms alone may report an action only in a stance in which it was not taught, since only
        that explains why the whole body does not match.
        """
        for readout in self._readouts[:1]:
            yield readout, readout.eligible_mask
        if arm_readouts := self._readouts[1:]:
            is_other_stance = ~self._stances.match_actions(Stance.from_span(layer, span))
            for readout in arm_readouts:
                if (action_mask := readout.eligible_mask & is_other_stance).any():
                    yield readout, action_mask

    def _match_final_pose(self, layer: JointLayer) -> WindowMatch | None:
        if self._pose_matcher is None:
            return None
        pose = static_poses.compute_final_pose(layer)
        action, log_odds = self._pose_matcher.match(pose)
        if action == len(self.actions):
            return None
        detection_time = pose.start + static_poses.MIN_HOLD_DURATION_S
        return WindowMatch(self.actions[action], pose.start, log_odds, log_odds, detection_time)

    def _compute_alternatives(self, scores: ReadoutScores, query: int) -> dict[str, float]:
        evidence = scores.action_scores[query, :-1] + scores.first_half_scores[query, :-1]
        ratios = np.clip(evidence / max(evidence[scores.action_indices[query]], 1e-9), 0, 1) ** 2
        return {self.actions[action]: float(ratios[action]) for action in ratios.nonzero()[0]}

    def _compute_prefix_delay(self, scores: ReadoutScores, query: int) -> float:
        """Compute the delay in seconds from a match's start, if it may be an action's prefix."""
        action = int(scores.first_half_scores[query, :-1].argmax())
        prefix_score = scores.first_half_scores[query, action]
        action_score = scores.calibration_features[_ACTION_SCORE_ROW, query]
        if prefix_score <= _PREFIX_SCORE_RATIO * action_score:
            return 0.0
        delay = _PREFIX_DELAY_FACTOR * self.durations[self.actions[action]]
        if prefix_score > action_score:  # Probably a first half; the second may take as long.
            return max(delay, 2 * float(scores.spans[query, 1] - scores.spans[query, 0]))
        return delay


def _match_counter_examples(scores: ReadoutScores) -> list[WindowMatch]:
    """Return a match for each window in which the counter-examples outscore the action and halves.

    Otherwise a slightly longer or shorter window of the same motion could still give an event.
    The match has no deadline, so it stays pending until a better or a later one replaces it.
    """
    counter_example_scores = scores.action_scores[:, -1]
    if not counter_example_scores.any():
        return []
    features = scores.calibration_features.copy()
    leads = counter_example_scores - features[_ACTION_AND_HALF_ROWS].sum(axis=0)
    features[_ACTION_SCORE_ROW] = counter_example_scores
    _, log_odds, _ = np.minimum(calibration.compute_log_odds(features), _CAP_SLOPE * leads)
    return [
        WindowMatch(COUNTER_EXAMPLE, float(scores.spans[i, 0]), log_odds[i], -math.inf, math.inf)
        for i in np.flatnonzero(leads > 0)
    ]


def _compute_log_odds(scores: ReadoutScores) -> list[list[float]]:
    """Compute the calibrated log odds (queries, CALIBRATION_TARGETS).

    They are capped in the cases that the calibration data lacks: a motion much smaller than the
    action, an event of only half of it, and a motion that resembles a counter-example.
    A cyclic gesture need not end, so there the evidence that it is in progress counts too.
    """
    results, counter_example_scores = [], scores.action_scores[:, -1].tolist()
    for features, (clip, event, guess), amplitude_deficit, counter_example_score in zip(
        scores.calibration_features.T.tolist(),
        calibration.compute_log_odds(scores.calibration_features).T.tolist(),
        scores.amplitude_deficits,
        counter_example_scores,
        strict=True,
    ):
        score, first_half, second_half = features[_ACTION_AND_HALF_ROWS]
        # A first half with more path than the whole action is an oscillation that has not ended.
        if first_half <= second_half or features[_PATH_EXCESS_ROW] <= 0:
            half_margin = score - _MIN_HALF_IMBALANCE_RATIO * abs(first_half - second_half)
            event = min(event, _CAP_SLOPE * half_margin)
        elif first_half > score:
            event = (event + guess) / 2
        cap = guess_cap = _CAP_SLOPE * (_MAX_LOG_AMPLITUDE_DEFICIT - amplitude_deficit)
        if any(counter_example_scores):
            lead = score - _MIN_COUNTER_EXAMPLE_RATIO * counter_example_score
            guess_cap = min(cap, _CAP_SLOPE * (lead + first_half))
            cap = min(cap, _CAP_SLOPE * lead)
        results.append([min(clip, cap), min(event, cap), min(guess, guess_cap)])
    return results
