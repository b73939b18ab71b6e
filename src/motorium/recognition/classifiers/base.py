"""The recognizer interface and its result types."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean
from typing import NamedTuple, Self

from motorium.body import Motion
from motorium.errors import StorageError
from motorium.recognition.classifiers.calibration import log_odds_to_probability
from motorium.recognition.classifiers.match_explanation import MatchExplanation, explain_match
from motorium.recognition.features.feature_cache import RAM_ONLY_CACHE, FeatureCache
from motorium.recognition.features.joint_visibility import (
    JointVisibility,
    compute_visibility,
    mask_joints,
)
from motorium.utils.array_math import FloatArray

# The action of a match that suppresses weaker overlapping ones, and gives no event.
COUNTER_EXAMPLE = ""

type TakesByAction = Mapping[str, Sequence[Motion]]


@dataclass(frozen=True)
class RecognitionResult:
    """The class of a clip. `best` is the nearest action; `action` is None if that is rejected."""

    action: str | None
    best: str
    confidence: float

    @classmethod
    def from_log_odds(cls, best: str, log_odds: float) -> Self:
        """Accept the action `best` unless its `log_odds` are negative."""
        return cls(best if log_odds >= 0 else None, best, log_odds_to_probability(log_odds))


@dataclass(frozen=True)
class WindowMatch:
    """The best action for the window of a stream from `start` to the latest frame.

    Attributes:
        log_odds: That the window is a complete instance of `action`.
        in_progress_log_odds: That the person is performing `action`, complete or not.
        earliest_detection_time: Until this stamp, the window may be the prefix of a longer action.
        compute_alternatives: Returns the likelihoods of other actions, relative to this one's.
    """

    action: str
    start: float
    log_odds: float
    in_progress_log_odds: float
    earliest_detection_time: float = -float("inf")
    compute_alternatives: Callable[[], Mapping[str, float]] = dict


class WindowScores(NamedTuple):
    """The matches of the most likely windows, and the nearest static pose at their end."""

    matches: list[WindowMatch]
    static_pose_match: WindowMatch | None = None


class Recognizer(ABC):
    """A classifier of clips, and of windows of a stream, into the taught actions.

    Args:
        counter_examples: Motions that are none of the actions.
        feature_cache: The source of the features of `takes`.

    Attributes:
        actions: The action names, in the order of `takes`.
        durations: The typical duration of each action, in seconds.
        last_visibility: The visibility in the last `score_windows` call, if the subclass uses it.

    Raises:
        StorageError: `takes` is empty.
    """

    def __init__(
        self,
        takes: TakesByAction,
        counter_examples: Sequence[Motion] = (),
        feature_cache: FeatureCache = RAM_ONLY_CACHE,
    ) -> None:
        if not takes:
            raise StorageError("The memory contains no action to recognize.")
        self.takes, self.actions = takes, tuple(takes)
        self.durations = {
            name: geometric_mean(take.duration for take in takes[name]) for name in takes
        }
        self.feature_cache = feature_cache
        self.last_visibility = JointVisibility.ALL

    @abstractmethod
    def recognize(self, clip: Motion) -> RecognitionResult:
        """Classify `clip`, ignoring its idle start and end. It must have two tracked frames."""

    @abstractmethod
    def score_windows(self, history: Motion, starts: FloatArray) -> WindowScores:
        """Score the windows from each of `starts`, which may be empty, to the end of `history`."""

    def explain_match(self, clip: Motion, action: str) -> MatchExplanation:
        """Return the take of `action` that is nearest to `clip`, and the limbs that decided."""
        visibility = compute_visibility(clip)
        takes = self.takes[action]
        features = [self.feature_cache.load_features(take, visibility) for take in takes]
        return explain_match(mask_joints(clip, visibility), takes, features)

    def warm_up(self, visibility: JointVisibility) -> None:  # noqa: B027
        """Run the slow initialization that the first motion with `visibility` would trigger."""
