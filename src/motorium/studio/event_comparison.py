"""The replay of an event beside the take that it matched."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from motorium.application.event_review import get_event_motion
from motorium.body import CORE_JOINT_COUNT, LIMB_SEGMENTS, Joint, Motion
from motorium.body.joint_imputation import impute_joints
from motorium.memory import Memory
from motorium.messages import EventExplanation
from motorium.recognition import ColumnRecognizer
from motorium.recognition.training.repetitions import find_repetitions
from motorium.studio import viewport
from motorium.studio.preview_playback import LoopingClip
from motorium.utils.array_math import FloatArray, interpolate_linear


def describe_match(explanation: EventExplanation) -> str:
    """Return the matched take and the deciding limbs, such as "Take 2, by right arm"."""
    limbs = ", ".join(explanation.limbs).replace("_", " ")
    return f"Take {explanation.take}, by {limbs}" if explanation.take else ""


def build_comparison_clip(
    memory: Memory, explanation: EventExplanation
) -> LoopingClip[dict[str, Any]]:
    """Return viewport frames of both motions at the same phase, with the deciding limbs marked."""
    event, event_motion = explanation.event, get_event_motion(explanation)
    figures = {"Event": _normalize_figure(event_motion)}
    if 1 <= explanation.take <= len(memory.takes_by_name.get(event.action, ())):
        take_motion = memory.get_take(event.action, explanation.take).motion
        repetitions = find_repetitions(take_motion)
        template = _find_nearest_template(event_motion, repetitions.templates)
        label = f"Take {explanation.take}"
        if repetitions.count > 1:
            start_s, end_s = template.times[[0, -1]] - take_motion.times[0]
            label += f", {start_s:.0f} to {end_s:.0f} s"
        figures[label] = _normalize_figure(template)
    segments = (segment for limb in explanation.limbs for segment in LIMB_SEGMENTS.get(limb, ()))
    marked_joints = sorted({int(segment.end_joint) for segment in segments})
    if "torso" in explanation.limbs:  # Its shoulder line ends at the left shoulder only.
        marked_joints.append(int(Joint.RIGHT_SHOULDER))

    def sample_frame(time_s: float) -> dict[str, Any]:
        phase = np.array(time_s / event_motion.duration)
        poses = {name: interpolate_linear(phase, *figure) for name, figure in figures.items()}
        return viewport.build_comparison_frame(poses, marked_joints)

    return LoopingClip(event.action, event_motion.duration, sample_frame)


def _find_nearest_template(clip: Motion, templates: Sequence[Motion]) -> Motion:
    """Return the repetition that matched, since an explanation names only its take."""
    if len(templates) == 1:
        return templates[0]
    return templates[ColumnRecognizer({"take": templates}).explain_match(clip, "take").take_index]


def _normalize_figure(motion: Motion) -> tuple[FloatArray, FloatArray]:
    """Return the phases from 0 to 1, and the poses with every core joint."""
    motion = impute_joints(motion, CORE_JOINT_COUNT)
    return (motion.times - motion.times[0]) / motion.duration, motion.points
