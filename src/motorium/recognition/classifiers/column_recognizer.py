"""The default recognizer, which supports trackers with different sets of joints."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING

from motorium.body import Motion
from motorium.recognition.classifiers.base import (
    COUNTER_EXAMPLE,
    RecognitionResult,
    Recognizer,
    TakesByAction,
    WindowMatch,
    WindowScores,
)
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE, FeatureCache
from motorium.recognition.features.joint_visibility import (
    JointVisibility,
    compute_visibility,
    mask_joints,
)
from motorium.utils.array_math import FloatArray

if TYPE_CHECKING:
    from motorium.recognition.classifiers.joint_subset_recognizer import JointSubsetRecognizer

# A recognizer, and the actions that it may report.
type _ScopedRecognizer = tuple[JointSubsetRecognizer, Collection[str]]


class ColumnRecognizer(Recognizer):
    """Compares the joints that are visible in both the takes and the query.

    It delegates to a `JointSubsetRecognizer` for each such subset. The first, with the most
    joints, may report any action; the others only the actions that were taught with their subset.
    """

    def __init__(
        self,
        takes: TakesByAction,
        counter_examples: Sequence[Motion] = (),
        feature_cache: FeatureCache = RAM_ONLY_CACHE,
    ) -> None:
        super().__init__(takes, counter_examples, feature_cache)
        self._counter_examples = counter_examples
        actions: dict[JointVisibility, set[str]] = {}
        for action, action_takes in takes.items():
            for take in action_takes:
                actions.setdefault(compute_visibility(take), set()).add(action)
        self._actions_by_visibility = sorted(actions.items(), key=lambda item: -item[0].value)
        self._recognizers: dict[JointVisibility, JointSubsetRecognizer] = {}
        self._recognizers_by_query: dict[JointVisibility, list[_ScopedRecognizer]] = {}
        self.warm_up(JointVisibility.ALL)

    def warm_up(self, visibility: JointVisibility) -> None:
        for recognizer, _ in self._load_recognizers(visibility):
            recognizer.warm_up(visibility)

    def recognize(self, clip: Motion, excluded_take: Motion | None = None) -> RecognitionResult:
        """Classify `clip`, ignoring its idle start and end, with `excluded_take` held out."""
        results = []
        for recognizer, actions in self._load_recognizers(compute_visibility(clip)):
            result = recognizer.recognize(mask_joints(clip, recognizer.visibility), excluded_take)
            if result.best in actions:
                results.append(result)
        return max(results, key=lambda result: result.confidence)

    def score_windows(self, history: Motion, starts: FloatArray) -> WindowScores:
        matches: list[WindowMatch] = []
        pose_matches: list[WindowMatch] = []
        self.last_visibility = compute_visibility(history)
        for recognizer, actions in self._load_recognizers(self.last_visibility):
            scores = recognizer.score_windows(mask_joints(history, recognizer.visibility), starts)
            matches += [
                m for m in scores.matches if m.action in actions or m.action == COUNTER_EXAMPLE
            ]
            if scores.static_pose_match and scores.static_pose_match.action in actions:
                pose_matches.append(scores.static_pose_match)
        best_pose_match = max(pose_matches, key=lambda match: match.log_odds, default=None)
        return WindowScores(matches, best_pose_match)

    def _load_recognizers(self, query_visibility: JointVisibility) -> list[_ScopedRecognizer]:
        """Return the recognizer of each subset that the query shares, building it on first use."""
        if recognizers := self._recognizers_by_query.get(query_visibility, []):
            return recognizers
        # This imports Numba, which a process that recognizes nothing need not load.
        from motorium.recognition.classifiers.joint_subset_recognizer import JointSubsetRecognizer

        actions_by_subset: dict[JointVisibility, set[str]] = {}
        for visibility, actions in self._actions_by_visibility:
            actions_by_subset.setdefault(visibility & query_visibility, set()).update(actions)
        for index, (subset, actions) in enumerate(actions_by_subset.items()):
            if subset not in self._recognizers:
                self._recognizers[subset] = JointSubsetRecognizer(
                    self.takes, self._counter_examples, self.feature_cache, subset
                )
            reportable_actions = actions if index else self.durations.keys()
            recognizers.append((self._recognizers[subset], reportable_actions))
        self._recognizers_by_query[query_visibility] = recognizers
        return recognizers
