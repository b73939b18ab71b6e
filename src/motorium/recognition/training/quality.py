"""Quality assessment of takes, by leave-one-out recognition and tracking statistics."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from motorium.body import Joint, Motion, is_tracked
from motorium.memory import Memory, Take
from motorium.recognition.classifiers.column_recognizer import ColumnRecognizer
from motorium.recognition.features.joint_visibility import compute_visibility
from motorium.recognition.model import load_training_set
from motorium.recognition.training.repetitions import find_repetitions
from motorium.utils.progress import track_progress

_MAX_DROPOUT_S = 0.5  # For the person, or for a joint that the action uses.
_MIN_DISPLACEMENT_M = 0.12  # A smaller motion is close to a tracker's jitter.
_MIN_INLIER_CONFIDENCE = 0.1  # Required when a take is recognized from the other takes.
_MAX_DURATION_RATIO = 4.0  # Half speed against double speed. A longer take has other motion.


class QualityIssue(StrEnum):
    """A warning about a take that was stored nevertheless."""

    TRACKING_LOST = "tracking_lost"
    INSUFFICIENT_MOTION = "too_little_motion"
    OUTLIER = "unlike_the_others"
    CONFUSABLE = "confusable"


@dataclass(frozen=True)
class TakeQualityReport:
    """The assessment of one take.

    Attributes:
        part: The name of the body part by which it is recognized.
        held: It contains a static pose.
        flaws: A description of each issue.
    """

    part: str
    held: bool
    flaws: dict[QualityIssue, str]
    repetition_count: int = 1

    def __str__(self) -> str:
        return "; ".join(self.flaws.values()) or "good"


def assess_takes(
    memory: Memory, takes: Iterable[tuple[str, Take]]
) -> dict[tuple[str, Take], TakeQualityReport]:
    """Return a report for each (action name, take) in `takes` that is a valid gesture take."""
    gesture_takes = [
        (name, take)
        for name, take in takes
        if name in memory.actions and not (take.objects_file or take.joint_names or take.load_error)
    ]
    if not gesture_takes:
        return {}
    templates, counter_examples, cache = load_training_set(memory)
    shared_recognizer = ColumnRecognizer(templates, counter_examples, cache)
    reports = {}
    for name, take in track_progress(gesture_takes, "Assessing"):
        repetitions, recognizer = find_repetitions(take.motion), shared_recognizer
        typical = repetitions.templates[0]
        others = [other for other in templates[name] if other not in repetitions.templates]
        if repetitions.count > 1:  # Its other repetitions must not confirm it.
            reduced_templates = {**templates, name: [typical, *others]}
            recognizer = ColumnRecognizer(reduced_templates, counter_examples, cache)
        report = assess_take(recognizer, name, typical, others)
        reports[name, take] = replace(report, repetition_count=repetitions.count)
    return reports


def find_suppressed_actions(memory: Memory) -> list[str]:
    """Return the actions with a take that is rejected only because of the counter-examples."""
    takes, counter_examples, feature_cache = load_training_set(memory)
    if not takes:
        return []
    baseline = ColumnRecognizer(takes, (), feature_cache)
    recognizer = ColumnRecognizer(takes, counter_examples, feature_cache)

    def is_suppressed(take: Motion) -> bool:
        return not recognizer.recognize(take).action and bool(baseline.recognize(take).action)

    return [name for name in takes if any(map(is_suppressed, takes[name]))]


def assess_take(
    recognizer: ColumnRecognizer, action: str, take: Motion, others: Sequence[Motion]
) -> TakeQualityReport:
    """Assess one of `recognizer`'s takes of `action`. `others` are the action's other takes."""
    features, issues = recognizer.feature_cache.load_features(take, compute_visibility(take)), {}
    name, dropout_s = _find_longest_dropout(take, features.part.joints)
    if dropout_s > _MAX_DROPOUT_S:
        issues[QualityIssue.TRACKING_LOST] = f"tracking of the {name} is lost for {dropout_s:.1f} s"
    if not features.static_pose and features.max_displacement_m < _MIN_DISPLACEMENT_M:
        max_cm = 100 * features.max_displacement_m
        issues[QualityIssue.INSUFFICIENT_MOTION] = f"too little motion, {max_cm:.0f} cm at most"

    result = recognizer.recognize(take, excluded_take=take)
    if result.action not in (None, action):
        mirrored = recognizer.recognize(take.mirror(), take) if features.is_asymmetric else result
        is_other_side = mirrored.confidence > result.confidence and mirrored.action == result.action
        if not is_other_side:
            issues[QualityIssue.CONFUSABLE] = f"confusable with {result.action!r}"
    if others and (result.best != action or result.confidence < _MIN_INLIER_CONFIDENCE):
        issues[QualityIssue.OUTLIER] = "unlike the other takes"
    elif others and take.duration > _MAX_DURATION_RATIO * max(other.duration for other in others):
        issues[QualityIssue.OUTLIER] = "far longer than the other takes"
    return TakeQualityReport(features.part.name, features.static_pose is not None, issues)


def _find_longest_dropout(take: Motion, joints: tuple[Joint, ...]) -> tuple[str, float]:
    """Return "person" or the joint with the longest tracking gap, and that gap in seconds.

    A joint that is never visible is ignored, because the tracker does not provide it.
    """
    masks = {"person": is_tracked(take.points)}
    for joint in joints:
        masks[joint.name.lower().replace("_", " ")] = np.isfinite(take.points[:, joint, 0])
    dropouts = {
        name: float(np.diff([take.times[0], *take.times[visible], take.times[-1]]).max())
        for name, visible in masks.items()
        if visible.any()
    }
    return max(dropouts.items(), key=lambda item: item[1])
