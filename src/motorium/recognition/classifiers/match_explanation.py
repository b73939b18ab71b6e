"""Why a motion matched an action: the nearest take, and the limbs that agree with it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from motorium.body import Motion, compute_limb_directions, impute_joints
from motorium.recognition.classifiers.dtw import compute_dtw_distances, compute_squared_distances
from motorium.recognition.features.action_columns import ActionColumns
from motorium.recognition.features.body_parts import WHOLE_BODY
from motorium.recognition.features.joint_layer import SAMPLE_RATE_HZ, JointLayer
from motorium.recognition.features.take_features import MIN_ACTIVE_RATIO, TakeFeatures


@dataclass(frozen=True)
class MatchExplanation:
    """The evidence for one match.

    Attributes:
        take_index: The nearest of the action's takes.
        limbs: The keys of `LIMB_SEGMENTS` that decided, the most decisive first.
    """

    take_index: int
    limbs: tuple[str, ...]


def explain_match(
    clip: Motion, takes: Sequence[Motion], features: Sequence[TakeFeatures]
) -> MatchExplanation:
    """Find the nearest of `takes` to all of `clip`, and the limbs that move in both."""
    layer = JointLayer(clip)
    query = ActionColumns.from_spans(layer, layer.span[None], WHOLE_BODY)
    distances = [
        compute_dtw_distances(column.nodes, query.nodes)
        + compute_squared_distances(column.summary, query.summary)
        for column in (take.full_columns[WHOLE_BODY] for take in features)
    ]
    index = int(np.argmin(distances))
    if (pose := features[index].static_pose) and not features[index].has_motion:
        return MatchExplanation(index, pose.active_limbs)

    clip_motion, take_motion = map(_compute_limb_motion, (clip, takes[index]))
    shared_motion = {limb: min(clip_motion[limb], take_motion[limb]) for limb in clip_motion}
    threshold = MIN_ACTIVE_RATIO * max(shared_motion.values())
    limbs = sorted(shared_motion, key=shared_motion.__getitem__, reverse=True)
    return MatchExplanation(index, tuple(x for x in limbs if shared_motion[x] >= threshold))


def _compute_limb_motion(motion: Motion) -> dict[str, float]:
    """Compute the RMS change of each limb's directions, excluding what the trunk passes on."""
    directions = compute_limb_directions(impute_joints(motion).resample(SAMPLE_RATE_HZ))
    return {limb: float(np.linalg.norm(x.std(axis=0))) for limb, x in directions.items()}
