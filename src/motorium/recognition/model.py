"""The recognition model: the recognizers that are trained on one revision of a memory."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Self

from motorium.body import Motion
from motorium.errors import InvalidArgumentError, StorageError
from motorium.memory import Memory
from motorium.messages import Observation
from motorium.recognition.classifiers.base import RecognitionResult, Recognizer, TakesByAction
from motorium.recognition.classifiers.column_recognizer import ColumnRecognizer
from motorium.recognition.classifiers.published_recognizer import PublishedRecognizer
from motorium.recognition.features.feature_cache import FeatureCache
from motorium.recognition.streaming.frame_buffer import frames_to_motion
from motorium.recognition.streaming.interaction_spotter import InteractionSpotter
from motorium.recognition.training.repetitions import (
    extract_templates,
    find_repetitions,
    split_strokes,
)
from motorium.recognition.training.take_extraction import check_scene_frame, validate_clip

RECOGNIZER_CLASSES: Mapping[str, type[Recognizer]] = {
    "columns": ColumnRecognizer,
    "published": PublishedRecognizer,
}


def get_recognizer_class(name: str) -> type[Recognizer]:
    """Return the class that is registered as `name` in `RECOGNIZER_CLASSES`.

    Raises:
        InvalidArgumentError: No class has this name.
    """
    if name not in RECOGNIZER_CLASSES:
        raise InvalidArgumentError("recognizer", name, " or ".join(RECOGNIZER_CLASSES))
    return RECOGNIZER_CLASSES[name]


def load_training_set(memory: Memory) -> tuple[TakesByAction, list[Motion], FeatureCache]:
    """Load a recognizer's arguments: gesture templates, counter-examples and a pruned cache.

    Takes of object actions count as counter-examples: those actions are recognized by their
    effect on the object, and their motion must not be reported as a gesture.
    """
    feature_cache = FeatureCache.from_memory(memory)
    motions = {
        name: [take.motion for take in takes] for name, takes in memory.valid_takes_by_name.items()
    }
    negative_names = [*memory.counter_examples, *memory.object_action_names]
    counter_examples = [motion for name in negative_names for motion in motions.pop(name, [])]
    keys = dict(feature_cache.keys)
    for take in chain.from_iterable(motions.values()):
        for index, template in enumerate(find_repetitions(take, feature_cache).templates):
            keys.setdefault(template, f"{keys[take]}-{index}")
    feature_cache = replace(feature_cache, keys=keys)
    feature_cache.prune_entries()
    return extract_templates(motions), counter_examples, feature_cache


@dataclass(frozen=True, eq=False)
class RecognitionModel:
    """A memory with its trained gesture recognizer, which is None if it has no gestures."""

    memory: Memory
    recognizer: Recognizer | None

    @classmethod
    def from_memory(cls, memory: Memory, recognizer_class: type[Recognizer]) -> Self:
        """Load every take of `memory` and train a `recognizer_class` on them. This is slow."""
        for name in memory.object_action_names:
            memory.interactions(name)  # Fills the memory's cache before the first frame.
        takes, counter_examples, cache = load_training_set(memory)
        return cls(memory, recognizer_class(takes, counter_examples, cache) if takes else None)

    def explain_match(self, clip: Motion, action: str) -> tuple[int, tuple[str, ...]]:
        """Return the 1-based take of `action` nearest to `clip`, or 0, and the deciding limbs."""
        if not self.recognizer or action not in self.recognizer.takes:
            return 0, ()
        explanation = self.recognizer.explain_match(clip, action)
        template = self.recognizer.takes[action][explanation.take_index]
        valid_takes = self.memory.valid_takes_by_name[action]
        take = next(t for t in valid_takes if template in find_repetitions(t.motion).templates)
        return self.memory.actions[action].index(take) + 1, explanation.limbs

    def recognize(self, frames: Sequence[Observation]) -> RecognitionResult:
        """Classify a clip by its median repetition. An object interaction takes precedence.

        Raises:
            RecordingError: `frames` is not a valid clip of one action.
            StorageError: The memory has no valid take.
        """
        clip = validate_clip(frames_to_motion(frames))
        if self.memory.object_action_names:
            check_scene_frame(frames)
            spotter = InteractionSpotter(self.memory)
            events = [event for frame in frames for event in spotter.process_observation(frame)]
            events += spotter.finish()
            if events:
                event = events[-1]
                return RecognitionResult(event.action, event.action, event.confidence)
        if self.recognizer:
            result = _recognize_median(self.recognizer, find_repetitions(clip).templates)
            if not result.action and (strokes := split_strokes(clip)):
                stroke_result = _recognize_median(self.recognizer, strokes)
                return stroke_result if stroke_result.action else result
            return result
        if not self.memory.object_action_names:
            raise StorageError("The memory contains no valid take of any action.")
        return RecognitionResult(None, self.memory.object_action_names[0], 0.0)


def _recognize_median(recognizer: Recognizer, clips: Sequence[Motion]) -> RecognitionResult:
    """Return the result of median confidence among the repetitions `clips`."""
    results = sorted(map(recognizer.recognize, clips), key=lambda result: result.confidence)
    return results[len(results) // 2]
