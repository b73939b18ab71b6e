import numpy as np
import pytest

from motorium.body import CORE_JOINT_COUNT, PARENT_INDICES
from motorium.recognition.features.body_parts import BODY_PARTS
from motorium.recognition.features.cohort import compute_cohort_columns, generate_cohort_motion
from motorium.recognition.features.joint_visibility import JointVisibility


def test_cohort_is_reproducible_and_symmetric_with_rigid_bones():
    motion = generate_cohort_motion()
    np.testing.assert_array_equal(motion.points, generate_cohort_motion.__wrapped__().points)
    np.testing.assert_allclose(np.roll(motion.mirror().points, len(motion) // 2, 0), motion.points)
    bones = motion.points[:, :CORE_JOINT_COUNT] - motion.points[:, PARENT_INDICES]
    assert np.ptp(np.linalg.norm(bones, axis=2), axis=0).max() < 1e-9


@pytest.mark.parametrize("visibility", [JointVisibility.ALL, JointVisibility.ARMS_ONLY])
def test_cohort_columns_are_finite_for_every_part(visibility):
    for part in BODY_PARTS:
        columns = compute_cohort_columns(part, visibility)
        assert all(np.isfinite(array).all() for array in vars(columns).values())
