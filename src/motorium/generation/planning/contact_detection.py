"""Detection of the samples of a joint path at which a hand touches something."""

import numpy as np
from scipy.ndimage import minimum_filter1d

from motorium.robot.collision import CollisionChecker
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, IndexArray

_MAX_CONTACT_GAP_M = 0.035  # Retargeting and collision repair leave about 0.02 m at a contact.
_MIN_HOME_GAP_M = 0.08  # A shape that is nearer at home, such as a thigh, is only passed.
_STRIDE_SAMPLES = 2  # Between two measurements.
_WINDOW_MEASUREMENT_COUNT = 9  # A contact is the closest of these: fast applause has 5 a second.


def find_contact_samples(path: FloatArray, robot: Robot, checker: CollisionChecker) -> IndexArray:
    """Return the indices in `path` (sample_count, joint_count) of each closest approach."""
    hand_counts = np.zeros(len(checker.lever_arms), int)  # Among the two shapes of each pair.
    for name, limb in robot.profile.limbs.items():
        if name.endswith("_arm"):  # Every joint of the arm is between the two shapes.
            joints = robot.get_joint_indices(limb.joints + limb.wrist)
            hand_counts += checker.lever_arms[:, joints].all(axis=1)
    checker.update_placements(robot.home)
    candidates = np.flatnonzero(hand_counts).tolist()
    pairs = np.array([i for i in candidates if checker.compute_distance(i) > _MIN_HOME_GAP_M], int)
    poses = path[::_STRIDE_SAMPLES]
    distances = np.array([checker.bound_distances(pose, pairs) for pose in poses])
    gaps = distances.min(axis=1, initial=np.inf)
    is_contact = gaps == minimum_filter1d(gaps, _WINDOW_MEASUREMENT_COUNT)
    # Hands may overlap in a clap. A hand inside anything else is a collision to be repaired.
    is_contact &= (gaps < _MAX_CONTACT_GAP_M) & (distances[:, hand_counts[pairs] == 1] > 0).all(1)
    return _STRIDE_SAMPLES * np.flatnonzero(is_contact)
