"""Cross-validation of object actions, which are spotted in whole recordings."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from motorium.application.recording_loader import RecordingLoader
from motorium.evaluation.event_metrics import (
    EventMetrics,
    compute_temporal_iou,
    match_events_to_labels,
)
from motorium.memory import Memory
from motorium.messages import ActionEvent, Observation
from motorium.recognition.streaming.interaction_spotter import InteractionSpotter
from motorium.recognition.training.take_extraction import CONTEXT_S
from motorium.scene import Interaction, extract_interaction
from motorium.utils.progress import track_progress
from motorium.utils.take_label import TakeLabel

NO_EVENT = "(none)"  # The column of the confusion matrix for a take without any event.


class ObjectActionScores(NamedTuple):
    """The confusion of the tested takes, the number spotted correctly, and metrics by file."""

    confusion: Counter[tuple[str, str]]
    accepted_count: int
    file_metrics: list[EventMetrics]


def extract_interactions(
    labels: Sequence[TakeLabel], recordings: RecordingLoader
) -> dict[TakeLabel, Interaction | None]:
    """Return the interaction of each label of the actions that mostly handle an object."""
    interactions = {}
    for file_labels, frames in _iter_recordings(labels, recordings):
        for label in file_labels:
            clip = [
                f for f in frames if label.start - CONTEXT_S <= f.stamp <= label.end + CONTEXT_S
            ]
            interactions[label] = extract_interaction(clip, (), label.start, label.end)
    votes: Counter[str] = Counter()
    for label, interaction in interactions.items():
        votes[label.action] += 1 if interaction else -1
    return {label: value for label, value in interactions.items() if votes[label.action] > 0}


def score_fold(
    takes_by_action: Mapping[str, Sequence[Interaction]],
    test_labels: Sequence[TakeLabel],
    all_labels: Sequence[TakeLabel],
    recordings: RecordingLoader,
) -> ObjectActionScores:
    """Spot the recordings of `test_labels`. Only a wholly held-out one has event metrics."""
    spotter = InteractionSpotter(Memory())
    spotter.set_takes(takes_by_action)
    confusion: Counter[tuple[str, str]] = Counter()
    accepted_count, file_metrics = 0, []
    for file_labels, frames in _iter_recordings(test_labels, recordings):
        events = [event for frame in frames for event in spotter.process_observation(frame)]
        events += spotter.finish()
        matches = match_events_to_labels(events, file_labels)
        for label in file_labels:
            action = label.action if label in matches else _find_other_action(events, label)
            confusion[label.action, action] += 1
            accepted_count += label in matches
        if len(file_labels) == sum(label.file == file_labels[0].file for label in all_labels):
            duration_s = frames[-1].stamp - frames[0].stamp
            clipped = [label.clip(frames[0].stamp, frames[-1].stamp) for label in file_labels]
            file_metrics.append(EventMetrics.from_events(events, clipped, duration_s))
    return ObjectActionScores(confusion, accepted_count, file_metrics)


def _find_other_action(events: Sequence[ActionEvent], label: TakeLabel) -> str:
    """Return the other action whose event overlaps `label` most."""
    overlaps = {
        event.action: overlap
        for event in events
        if event.action != label.action
        and (overlap := compute_temporal_iou(event.start, event.end, label)) >= 0
    }
    return max(overlaps, key=overlaps.__getitem__, default=NO_EVENT)


def _iter_recordings(
    labels: Sequence[TakeLabel], recordings: RecordingLoader
) -> Iterator[tuple[list[TakeLabel], list[Observation]]]:
    groups = defaultdict(list)
    for label in labels:
        groups[label.file, label.objects].append(label)
    for group in track_progress(list(groups.values()), "Reading", "files"):
        yield group, list(recordings.for_label(group[0]).iter_observations(group[0].file))
