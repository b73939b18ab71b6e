"""The recognizer as published by Shrivastava, Kumar and Tripathi, as a baseline.

Equation numbers and Algorithm 1 refer to the paper. The thresholds that it leaves open are ours.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorium.body import LIMB_SEGMENTS, Joint, Motion, compute_heading_frame
from motorium.recognition.classifiers.base import (
    RecognitionResult,
    Recognizer,
    TakesByAction,
    WindowMatch,
    WindowScores,
)
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE, FeatureCache
from motorium.recognition.features.joint_layer import JointLayer
from motorium.utils.array_math import BoolArray, FloatArray, IndexArray, normalize

_LEARNING_RATE = 0.3  # From the paper.
_FORGETTING_RATE = 1.0  # From the paper.
_WINNING_CONFIDENCE = 0.7  # From the paper.
_MIN_ANGLE_CHANGE = 0.02  # A joint is learned if it moves this fraction of its range per step.
_MIN_MATCH_SCORE = 0.5  # A frame above this score anchors a temporal node.
_MIN_ASSOCIATION = 0.1  # A subsequent take updates a joint's weights only above this.
_WINDOW_STEP_COUNT = 3  # The length of the search window, in frame steps.
_ADAPTIVE_POSE_COUNT = 10  # Poses per take if the frame step is adaptive.
_ANGLE_COUNT = 20
_LIMBS = ("left_arm", "right_arm", "left_leg", "right_leg")
_START_JOINTS, _END_JOINTS = np.array([LIMB_SEGMENTS[limb] for limb in _LIMBS]).transpose(2, 0, 1)


def compute_joint_angles(layer: JointLayer) -> FloatArray:
    """Compute angles (frames, 20) in units of pi: two each for waist and neck, four per limb."""
    points = layer.points.swapaxes(1, 2)
    forward, left, _ = compute_heading_frame(points).swapaxes(0, 1)[:, :, None]
    spine = normalize(np.diff(points[:, [Joint.PELVIS, Joint.NECK, Joint.HEAD]], axis=1))
    segments = normalize(points[:, _END_JOINTS] - points[:, _START_JOINTS])
    upper, lower = segments.transpose(2, 0, 1, 3)
    pairs = [(spine, forward), (spine, left), (upper, spine[:, :1])]
    pairs += [(upper, left), (upper, lower), (lower, left)]
    cosines = np.hstack([(first * second).sum(axis=2) for first, second in pairs])
    return np.arccos(np.clip(cosines, -1, 1)) / np.pi


@dataclass
class _ColumnCursor:
    """The progress of an action column through a sequence of frames."""

    match_scores: FloatArray  # (temporal nodes, frames), from eq. 3.
    window_size: int
    node: int = 0
    frame: int = 0
    score: float = 0.0

    @property
    def is_running(self) -> bool:
        return self.node < len(self.match_scores) and self.frame < self.match_scores.shape[1]

    def advance(self) -> int | None:
        """Return the window's frame that anchors the active node, or skip it and return None."""
        window = self.match_scores[self.node, self.frame : self.frame + self.window_size]
        best = int(window.argmax())
        if window[best] <= _MIN_MATCH_SCORE:
            self.frame += self.window_size
            return None
        self.node += 1
        self.frame += best + 1
        self.score += float(window[best])
        return self.frame - 1


class PublishedRecognizer(Recognizer):
    """Joint-state nodes, with Hebbian weights to one column of temporal nodes for each action.

    Args:
        counter_examples, feature_cache: Unused; the paper has neither.
        match_threshold: The distance from a state node within which a joint angle activates it.
        frame_step: The interval between the learned frames of a first take. With None, it adapts
            to the action's duration.
    """

    def __init__(
        self,
        takes: TakesByAction,
        counter_examples: Sequence[Motion] = (),
        feature_cache: FeatureCache = RAM_ONLY_CACHE,
        *,
        match_threshold: float = 0.09,
        frame_step: int | None = 6,
    ) -> None:
        super().__init__(takes)
        self._match_threshold, self._frame_step = match_threshold, frame_step
        # The state nodes of a joint are at least the threshold apart. Unused ones are infinite.
        self._states = np.full((_ANGLE_COUNT, math.ceil(1 / match_threshold) + 1), np.inf)
        self._columns: list[FloatArray] = []
        for first_take, *other_takes in takes.values():
            weights = self._create_column(compute_joint_angles(JointLayer(first_take)))
            for take in other_takes:
                self._update_column(weights, compute_joint_angles(JointLayer(take)))
            self._columns.append(weights)

    def recognize(self, clip: Motion) -> RecognitionResult:
        layer = JointLayer(clip)
        first, last = layer.times.searchsorted(layer.compute_active_span())
        match_scores = self._score_columns(compute_joint_angles(layer)[first : last + 1])
        return RecognitionResult.from_log_odds(*self._select_winner(match_scores))

    def score_windows(self, history: Motion, starts: FloatArray) -> WindowScores:
        layer, matches = JointLayer(history), []
        match_scores = self._score_columns(compute_joint_angles(layer))
        for start, first in zip(starts.tolist(), layer.times.searchsorted(starts), strict=True):
            action, log_odds = self._select_winner([scores[:, first:] for scores in match_scores])
            matches.append(WindowMatch(action, start, log_odds, log_odds))
        return WindowScores(matches)

    def _select_winner(self, match_scores: list[FloatArray]) -> tuple[str, float]:
        """Run Algorithm 1. Return the best action, and log odds (0 at _WINNING_CONFIDENCE)."""
        window_size = _WINDOW_STEP_COUNT * self._get_frame_step(match_scores[0].shape[1])
        cursors = [_ColumnCursor(scores, window_size) for scores in match_scores]
        best, confidence = 0, 0.0
        while confidence <= _WINNING_CONFIDENCE and any(cursor.is_running for cursor in cursors):
            for cursor in cursors:
                if cursor.is_running:
                    cursor.advance()
            scores = np.array([cursor.score for cursor in cursors])
            best = int(scores.argmax())
            confidence = 1 / np.exp(scores - scores[best]).sum() if scores[best] else 0.0
        return self.actions[best], _compute_logit(confidence) - _compute_logit(_WINNING_CONFIDENCE)

    def _score_columns(self, angles: FloatArray) -> list[FloatArray]:
        activations = self._compute_activations(angles)
        return [_compute_match_scores(weights, activations) for weights in self._columns]

    def _compute_activations(self, angles: FloatArray) -> FloatArray:
        """Compute the activation of each state node (eq. 1)."""
        distances = np.abs(angles[..., None] - self._states)
        return np.where(distances < self._match_threshold, 1 - distances, 0)

    def _create_column(self, angles: FloatArray) -> FloatArray:
        """Learn the weights (temporal nodes, joints, states) from an action's first take."""
        step = self._get_frame_step(len(angles))
        frames = np.arange(0, len(angles), step)
        moving = _find_moving_joints(angles, frames, step)
        frames, moving = frames[moving.any(axis=1)], moving[moving.any(axis=1)]
        weights = np.zeros((len(frames), *self._states.shape))
        for node_weights, frame, joint_mask in zip(weights, frames, moving, strict=True):
            self._update_node(node_weights, angles[frame], joint_mask)
        return weights

    def _update_column(self, weights: FloatArray, angles: FloatArray) -> None:
        """Update `weights` in place from a subsequent take."""
        step = self._get_frame_step(len(angles))
        match_scores = _compute_match_scores(weights, self._compute_activations(angles))
        cursor = _ColumnCursor(match_scores, _WINDOW_STEP_COUNT * step)
        while cursor.is_running:
            node_weights = weights[cursor.node]
            if (frame := cursor.advance()) is not None:
                similarity = np.maximum(1 - np.abs(angles[frame, :, None] - self._states), 0)
                associated = (similarity * node_weights).max(axis=1) > _MIN_ASSOCIATION
                joint_mask = associated & _find_moving_joints(angles, np.array([frame]), step)[0]
                self._update_node(node_weights, angles[frame], joint_mask)

    def _update_node(self, weights: FloatArray, pose: FloatArray, joint_mask: BoolArray) -> None:
        """Add a state node for each joint that activates none (eq. 1), then apply eq. 2."""
        for joint in np.flatnonzero(joint_mask & ~self._compute_activations(pose).any(axis=1)):
            self._states[joint, np.isinf(self._states[joint]).argmax()] = pose[joint]
        active = self._compute_activations(pose) > 0
        change = (1 - weights) * active * _LEARNING_RATE - weights * ~active * _FORGETTING_RATE
        weights[joint_mask] += change[joint_mask]

    def _get_frame_step(self, frame_count: int) -> int:
        return self._frame_step or max(round(frame_count / _ADAPTIVE_POSE_COUNT), 1)


def _find_moving_joints(angles: FloatArray, frames: IndexArray, step: int) -> BoolArray:
    return np.abs(angles[frames] - angles[np.maximum(frames - step, 0)]) > _MIN_ANGLE_CHANGE


def _compute_match_scores(weights: FloatArray, activations: FloatArray) -> FloatArray:
    """Compute the match (temporal nodes, frames) of one column to each frame (eq. 3)."""
    totals = weights.sum(axis=(1, 2))[:, None]
    return np.tensordot(weights, activations, ((1, 2), (1, 2))) / np.maximum(totals, 1e-9)


def _compute_logit(probability: float) -> float:
    return math.log((probability + 1e-9) / (1 - probability + 1e-9))
