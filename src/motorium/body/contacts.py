"""Detection of the frames in which a hand touches the other hand, the head or the chest."""

from typing import Literal, NamedTuple

import numpy as np

from motorium.body.coordinate_frames import compute_chest_frame, transform_to_frame
from motorium.body.hands import ELBOWS, HANDS, WRISTS
from motorium.body.skeleton import Joint
from motorium.utils.array_math import FloatArray, compute_norm, normalize, smooth_gaussian

type BodyPart = Literal["hand", "head", "chest"]

# Lengths are in arm lengths, from shoulder to wrist: 0.53 m for an adult.
_PALM_OFFSET = 0.14  # From the wrist.
_FINGER_OFFSET = 0.3
_MAX_PALM_DISTANCE = 0.22  # Trackers put touching palms up to 12 cm apart.
_MAX_HAND_POINT_DISTANCE = 0.15  # Those points also show a contact of the fingers alone.
_MAX_HEAD_DISTANCE = 0.28  # From the head's center to the palm or the fingers.
_CHEST_CENTER = np.array([0.15, 0.0, -0.25])  # From the neck, in the chest frame.
_CHEST_HALF_SIZE = np.array([0.15, 0.26, 0.25])  # Of the box that contains a palm on the chest.
_MAX_STEP = 0.025  # Per frame, or 0.4 m/s. A faster hand only passes the head or the chest.
_MIN_SPACING_FRAMES = 5  # At 30 Hz, this separates the claps of fast applause.


class BodyContact(NamedTuple):
    """One hand's contact with a part of the body.

    Attributes:
        hand_index: 0 for the left hand, and 1 for the right.
        offset: To the palm from the other palm, the head's center or the neck. It is in arm
            lengths, in the chest frame.
    """

    hand_index: int
    part: BodyPart
    offset: FloatArray


def find_contacts(points: FloatArray, first_frame: int = 0) -> dict[int, list[BodyContact]]:
    """Return the contacts of imputed `points` at 30 Hz, by frame index, in order.

    A brief contact has only its closest frame. A sustained one has a frame every few frames.
    The frames before `first_frame` only give the hands' speed.
    """
    shoulders = points[:, [Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]]
    bones = np.diff([shoulders, points[:, ELBOWS], points[:, WRISTS]], axis=0)
    arm_length = max(2 * float(compute_norm(bones).mean()), np.finfo(float).eps)
    local = transform_to_frame(points - points[:, Joint.NECK, None], compute_chest_frame(points))
    local /= arm_length
    wrists, head = local[:, WRISTS], local[:, Joint.HEAD, None]
    fingers: FloatArray = local[:, HANDS] - wrists
    fingers = normalize(np.where(np.isfinite(fingers), fingers, wrists - local[:, ELBOWS]))
    palms, tips = wrists + _PALM_OFFSET * fingers, wrists + _FINGER_OFFSET * fingers

    offsets: dict[BodyPart, FloatArray] = {
        "hand": palms - palms[:, ::-1],
        "head": palms - head,
        "chest": palms,
    }
    head_distances = np.minimum(compute_norm(offsets["head"]), compute_norm(tips - head))
    hand_ratios = compute_norm(local[:, HANDS] - local[:, HANDS[::-1]]) / _MAX_HAND_POINT_DISTANCE
    chest_ratios = np.abs((palms - _CHEST_CENTER) / _CHEST_HALF_SIZE).max(axis=2)
    speed_ratios = compute_norm(np.gradient(smooth_gaussian(palms, 1), axis=0)) / _MAX_STEP
    ratios: dict[BodyPart, FloatArray] = {  # Below 1 for a contact. The first part has priority.
        "hand": np.fmin(compute_norm(offsets["hand"]) / _MAX_PALM_DISTANCE, hand_ratios),
        "head": np.maximum(head_distances / _MAX_HEAD_DISTANCE, speed_ratios),
        "chest": np.maximum(chest_ratios, speed_ratios),
    }
    contacts: dict[int, list[BodyContact]] = {}
    is_covered = np.arange(len(points)) < first_frame
    for part_ratios in ratios.values():
        closest = part_ratios.min(axis=1)
        for frame in closest.argsort()[: (closest < 1).sum()].tolist():
            if is_covered[frame]:
                continue
            is_covered[max(frame - _MIN_SPACING_FRAMES + 1, 0) : frame + _MIN_SPACING_FRAMES] = True
            contacts[frame] = [
                BodyContact(hand, parts[0], offsets[parts[0]][frame, hand])
                for hand in range(2)
                if (parts := [part for part in ratios if ratios[part][frame, hand] < 1])
            ]
    return dict(sorted(contacts.items()))
