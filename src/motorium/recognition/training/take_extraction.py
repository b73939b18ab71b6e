"""Validation of a recording as a take, and segmentation of the action within it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from motorium.body import Motion, is_tracked
from motorium.body.tracking_validation import check_upright, compute_midpoint
from motorium.errors import RecordingError
from motorium.memory import NewTake
from motorium.messages import Observation
from motorium.recognition.features.joint_layer import MIN_SPAN_S, JointLayer
from motorium.recognition.features.static_poses import find_dominant_pose
from motorium.recognition.features.take_features import MIN_DISPLACEMENT_M, has_significant_motion
from motorium.recognition.streaming.frame_buffer import frames_to_motion
from motorium.recognition.training.repetitions import find_repetitions
from motorium.scene import ProximityCondition, extract_interaction, normalize_object_name
from motorium.utils.array_math import compute_norm, interpolate_linear
from motorium.utils.take_label import TakeLabel

MAX_TAKE_DURATION_S = 30.0  # Without the idle start and end, unless the take has repetitions.
MAX_RECORDING_DURATION_S = 120.0  # Applies to a recording that is searched for one action.
TAKE_PADDING_S = 1.0  # Stored around explicit bounds, so that they can be moved later.
_MIN_WALK_DISTANCE_M = 0.4  # Farther than a person leans.
_MAX_ACQUISITION_S = 0.3  # A tracker's first frames of a person may be misplaced for this long.
_MIN_ACQUISITION_JUMP_M = 0.6  # Of the chest, between two frames. No person moves that far.
CONTEXT_S = 3.0  # Stored instead for an object action. It shows what is already held.


def extract_motion_take(
    action: str,
    recording: Motion,
    start: float = -np.inf,
    end: float = np.inf,
    subject: str = "",
    counter_example: bool = False,
) -> NewTake:
    """Extract the take from `start` to `end` seconds. Without bounds, trim its idle start and end.

    Raises:
        RecordingError: The span is too short or too long, has no tracked person, or contains
            neither a motion nor a static pose.
    """
    take = validate_clip(recording.crop(start, end))
    check_upright(recording.points)
    layer = JointLayer(take)
    pose = find_dominant_pose(layer)
    if has_significant_motion(layer, pose):
        if not np.isfinite([start, end]).any():
            take = _crop_to_tracked_frames(take, *layer.compute_active_span())
            take = take if counter_example else _trim_walking(take)
    elif not pose:
        raise RecordingError(
            f"Too little motion: the largest joint displacement is {layer.max_displacement_m:.3f} m"
            f" < {MIN_DISPLACEMENT_M:g} m, and no static pose is held."
        )
    is_long = take.duration > MAX_TAKE_DURATION_S and not counter_example
    if is_long and find_repetitions(take).count == 1:
        raise RecordingError(
            f"The take is too long: duration {take.duration:.1f} s > {MAX_TAKE_DURATION_S:g} s."
        )
    padded = recording.crop(start - TAKE_PADDING_S, end + TAKE_PADDING_S)
    return NewTake(action, padded, take.times[0], take.times[-1], subject, counter_example)


def extract_take(
    label: TakeLabel,
    frames: Sequence[Observation],
    conditions: Sequence[ProximityCondition],
    counter_example: bool = False,
) -> NewTake:
    """Extract the take of `label`, including the objects if it contains an object interaction.

    Raises:
        RecordingError: The labeled span is not a valid take.
    """
    recording = frames_to_motion(frames)
    labeled_frames = [frame for frame in frames if label.start <= frame.stamp <= label.end]
    if not counter_example:
        check_scene_frame(labeled_frames)
    bounds, object_name = (label.start, label.end), normalize_object_name(label.object_name)
    if counter_example or not extract_interaction(frames, conditions, *bounds, object_name):
        padded = recording.crop(label.start - TAKE_PADDING_S, label.end + TAKE_PADDING_S)
        gesture = extract_motion_take(label.action, padded, *bounds, label.subject, counter_example)
        has_objects = any(frame.objects.names for frame in labeled_frames)
        return replace(gesture, is_among_objects=has_objects and not counter_example)
    take = validate_clip(recording.crop(label.start, label.end))
    check_upright(recording.points)
    objects = tuple(replace(frame.objects, stamp=frame.stamp) for frame in frames)
    new_take = NewTake(label.action, recording, take.times[0], take.times[-1], label.subject)
    return replace(new_take, objects=objects, object_name=object_name)


def check_scene_frame(frames: Sequence[Observation]) -> None:
    """Raise a `RecordingError` if most `frames` have objects and a skeleton not in their frame."""
    if 2 * sum(frame.hip_centred for frame in frames) > len(frames):
        raise RecordingError(
            "The skeleton is hip-centred, so its distance to objects is unknown; use a tracker that"
            " reports it in the objects' frame."
        )


def validate_clip(clip: Motion) -> Motion:
    """Return `clip` without misplaced first frames, if its duration is valid for one action.

    Raises:
        RecordingError: It is too short or too long, or has no tracked person.
    """
    clip = _trim_acquisition(clip)
    times = clip.times[is_tracked(clip.points)]
    if not times.size:
        raise RecordingError(f"No person is tracked in the {len(clip)} frames of the time span.")
    if not MIN_SPAN_S <= round(np.ptp(times), 6) <= MAX_RECORDING_DURATION_S:
        raise RecordingError(
            f"The tracked duration of a clip must be {MIN_SPAN_S:g} to {MAX_RECORDING_DURATION_S:g}"
            f" s, got {np.ptp(times):g} s in {times.size} frames; check the tracking, and that time"
            " is in seconds."
        )
    return clip


def _trim_acquisition(clip: Motion) -> Motion:
    """Remove the first frames if the body then jumps, as when a tracker starts upside down."""
    is_known = is_tracked(clip.points)
    times, chests = clip.times[is_known], compute_midpoint(clip.points[is_known], "SHOULDER")
    is_jump = compute_norm(np.diff(chests, axis=0)) > _MIN_ACQUISITION_JUMP_M
    jump_times = times[1:][is_jump & (times[1:] - times[:1] <= _MAX_ACQUISITION_S)]
    return clip.crop(float(jump_times[-1]), np.inf) if jump_times.size else clip


def _trim_walking(take: Motion) -> Motion:
    """Remove the walk into view before a take's repetitions, and the walk away after them."""
    start, end = find_repetitions(take).span
    is_known = is_tracked(take.points)
    times, chests = take.times[is_known], compute_midpoint(take.points[is_known], "SHOULDER")
    inner_positions = interpolate_linear(np.array([start, end]), times, chests[:, :2])
    has_walked = compute_norm(inner_positions - chests[[0, -1], :2]) > _MIN_WALK_DISTANCE_M
    if not has_walked.any():
        return take
    return _crop_to_tracked_frames(take, *np.where(has_walked, [start, end], times[[0, -1]]))


def _crop_to_tracked_frames(clip: Motion, start: float, end: float) -> Motion:
    """Return the shortest crop between two tracked frames that covers `start` to `end`."""
    times = clip.times[is_tracked(clip.points)]
    first = times[times <= start].max(initial=times[0])
    last = times[times >= end].min(initial=times[-1])
    return clip.crop(float(first), float(last))
