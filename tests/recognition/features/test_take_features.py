"""A regression test that ties the extracted features to `FEATURE_VERSION`.

The reference file stores the synthetic input takes too, so that it does not depend on their
generator. To write it for a new version: python -m tests.recognition.features.test_take_features
"""

from pathlib import Path

import numpy as np
import pytest

from motorium.body import Motion
from motorium.recognition.features.feature_cache import FEATURE_VERSION
from motorium.recognition.features.joint_visibility import JointVisibility, mask_joints
from motorium.recognition.features.take_features import extract_feature_arrays
from tests.recognition.motion_fixtures import generate_take

REFERENCE_PATH = Path(__file__).with_name(f"reference_features_v{FEATURE_VERSION}.npz")
# A whole-body motion, and a static pose of one arm for which most joints must be imputed.
VISIBILITIES = {"kick": JointVisibility.ALL, "point": JointVisibility.ARMS_ONLY}
TOLERANCE = 3e-3  # Allows for float32 rounding, which depends on the CPU and the BLAS library.


def compute_feature_vector(action, times, points):
    take = mask_joints(Motion(times, points.astype(float)), VISIBILITIES[action])
    arrays = extract_feature_arrays(take)
    return np.concatenate([array.ravel() for array in arrays], dtype=np.float32)


def write_reference():
    arrays = {}
    for action in VISIBILITIES:
        take = generate_take(1, action).resample(10)
        points = take.points.astype(np.float32)
        arrays[f"{action}_times"] = take.times
        arrays[f"{action}_points"] = points
        arrays[f"{action}_features"] = compute_feature_vector(action, take.times, points)
    with REFERENCE_PATH.open("xb") as file:  # The reference of a version never changes.
        np.savez_compressed(file, **arrays)


@pytest.mark.parametrize("action", VISIBILITIES)
def test_features_match_reference_of_feature_version(action):
    instruction = "write a new reference file as this module's docstring describes"
    assert REFERENCE_PATH.exists(), f"{REFERENCE_PATH.name} is missing: {instruction}."
    with np.load(REFERENCE_PATH) as reference:
        times, points = reference[f"{action}_times"], reference[f"{action}_points"]
        expected = reference[f"{action}_features"]
    np.testing.assert_allclose(
        compute_feature_vector(action, times, points),
        expected,
        rtol=TOLERANCE,
        atol=TOLERANCE,
        err_msg="Feature extraction has changed, so cached features are stale. Increment"
        f" FEATURE_VERSION in feature_cache.py to {FEATURE_VERSION + 1}, then {instruction}.",
    )


if __name__ == "__main__":
    write_reference()
