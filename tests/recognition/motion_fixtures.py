"""Additional synthetic actions, and stance variants of a motion."""

import numpy as np

from benchmarks.protocol import spot_events
from motorium.body import Joint, Motion, compute_heading_frame, impute_joints
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS
from motorium.recognition import ActionSpotter, ColumnRecognizer, extract_motion_take
from tests.helpers.recordings import generate_skeletons, to_motion

ARMS = ("left_arm", "right_arm")
HAND_AT_CHEEK = {"right_arm": (1, 0.2, -0.2, 0.7, -0.5, 0.7)}
T_POSE = dict.fromkeys(ARMS, (0, 1, 0, 0, 1, 0))
POINTING = {"right_arm": (1, 0.1, 0, 1, 0.1, 0)}
HAND_UP = {"right_arm": (0.1, 0.3, 1, 0, 0.1, 1)}
BECKONING = {"right_arm": (0.2, 0.1, -1, 1, 0, 0.1)}, {"right_arm": (0.2, 0.1, -1, 0.6, 0, 0.8)}
ACTION_KEYFRAMES = {
    **SYNTHETIC_ACTIONS,
    "touch": [(1.2, HAND_AT_CHEEK), (1.2, {})],
    "lift": [(1.2, HAND_UP), (1.2, {})],
    "slap": [(0.4, HAND_AT_CHEEK), (0.5, {})],
    "nod": [(0.3, {"head": (0, 35)}), (0.3, {}), (0.3, {"head": (0, 35)}), (0.3, {})],
    "beckon": [(0.5, BECKONING[0]), *[(0.3, BECKONING[1]), (0.3, BECKONING[0])] * 2, (0.5, {})],
    "long_wave": [SYNTHETIC_ACTIONS["wave"][0], *SYNTHETIC_ACTIONS["wave"][1:3] * 20, (0.8, {})],
    "t_pose": [(0.7, T_POSE), (2, T_POSE), (0.7, {})],
    "long_t_pose": [(0.7, T_POSE), (20, T_POSE), (0.7, {})],
    "point": [(0.7, POINTING), (2, POINTING), (0.7, {})],
    "hand_up": [(0.7, HAND_UP), (2, HAND_UP), (0.7, {})],
    "raise": [(0.7, HAND_UP)],
}


def generate_motion(seed, *actions, **options):
    return to_motion(generate_skeletons(seed, *actions, repertoire=ACTION_KEYFRAMES, **options))


def generate_take(seed, action):
    return extract_motion_take(action, generate_motion(seed, action)).motion


def generate_static_pose(seed, pose):
    """Generate only the static interval of `pose`."""
    return generate_motion(seed, pose).crop(2.0, 3.2)


def train_recognizer(*actions, seeds=(1, 2, 3), recognizer_class=ColumnRecognizer):
    return recognizer_class(
        {action: [generate_take(seed, action) for seed in seeds] for action in actions}
    )


def spot_action_names(recognizer, stream, *min_log_odds):
    return [event.action for event in spot_events(ActionSpotter(recognizer, *min_log_odds), stream)]


def to_seated_motion(standing):
    motion = impute_joints(standing)
    points, forward = motion.points, compute_heading_frame(motion.points.mean(axis=0))[0]
    for hip in (Joint.LEFT_HIP, Joint.RIGHT_HIP):
        points[:, hip + 1 : hip + 3] += 0.42 * forward + [0, 0, 0.42]
    points[:, Joint.LEFT_WRIST] += 0.22 * forward + [0, 0, 0.18]
    return Motion(motion.times, points - [0, 0, 0.42])


def to_walking_motion(standing, speed=1.0):
    """Add a gait to the legs and the left arm, and translate at `speed` m/s."""
    motion = impute_joints(standing)
    points, forward = motion.points, compute_heading_frame(motion.points.mean(axis=0))[0]
    swing = np.sin(2 * np.pi * 0.9 * motion.times)[:, None] * forward
    amplitudes = {"LEFT_KNEE": 0.15, "LEFT_ANKLE": 0.3, "RIGHT_KNEE": -0.15, "RIGHT_ANKLE": -0.3}
    for name, amplitude in (amplitudes | {"LEFT_ELBOW": -0.06, "LEFT_WRIST": -0.15}).items():
        points[:, Joint[name]] += amplitude * swing
    return Motion(motion.times, points + speed * motion.times[:, None, None] * forward)
