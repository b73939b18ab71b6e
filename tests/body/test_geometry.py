from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from motorium.body import (
    CORE_JOINT_COUNT,
    Joint,
    compute_limb_directions,
    find_joint,
    impute_joints,
)
from motorium.recognition.features.body_normalization import normalize_proportions
from tests.helpers.recordings import generate_skeletons, to_motion

WAVE = impute_joints(to_motion(generate_skeletons(7, "wave"))).resample(30)


@given(st.floats(0, 360), st.floats(0.5, 1000), st.floats(-50, 50))
def test_limb_directions_are_invariant_to_heading_scale_and_translation(heading, scale, offset):
    rotation = Rotation.from_euler("z", heading, degrees=True).as_matrix()
    transformed = replace(WAVE, points=scale * WAVE.points @ rotation.T + offset)
    actual = compute_limb_directions(transformed)
    for limb, expected in compute_limb_directions(WAVE).items():
        np.testing.assert_allclose(actual[limb], expected, atol=1e-6)


def test_mirror_swaps_left_and_right():
    np.testing.assert_allclose(
        compute_limb_directions(WAVE.mirror())["left_arm"],
        compute_limb_directions(WAVE)["right_arm"] * [1, -1, 1],
        atol=1e-9,
    )


@given(st.integers(0, 2**32), st.sets(st.sampled_from(Joint)))
def test_imputation_fills_core_joints_and_preserves_visible_joints(seed, missing_joints):
    points = WAVE.points.copy()
    points[np.random.default_rng(seed).random(points.shape[:2]) < 0.2] = np.nan
    points[:, list(missing_joints - {Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER})] = np.nan
    imputed = impute_joints(replace(WAVE, points=points))
    assert np.isfinite(imputed.points[:, :CORE_JOINT_COUNT]).all()
    actual = imputed.points[:, Joint.HEAD :]
    expected = points[np.isin(WAVE.times, imputed.times), Joint.HEAD :]
    visible = np.isfinite(expected)
    np.testing.assert_allclose(actual[visible], expected[visible], atol=1e-9)


def test_joint_lookup_ignores_case_and_separators():
    names = ("left_wrist", "Left Wrist", "LeftWrist")
    assert {find_joint(name) for name in names} == {Joint.LEFT_WRIST}
    assert find_joint("tail") is None


def test_normalization_removes_tracker_specific_hip_and_head_offsets():
    motion = impute_joints(to_motion(generate_skeletons(1, "bow")))
    trunk = motion.points[:, Joint.PELVIS] - motion.points[:, Joint.NECK]
    neck = motion.points[:, Joint.HEAD] - motion.points[:, Joint.NECK]
    variants = []
    for fraction in (0.1, 0.3):
        points = motion.points.copy()
        points[:, [Joint.PELVIS, Joint.LEFT_HIP, Joint.RIGHT_HIP]] += fraction * trunk[:, None]
        points[:, Joint.HEAD] -= (0.2 + fraction) * neck
        normalize_proportions(points)
        variants.append(points)
    np.testing.assert_allclose(*variants, atol=1e-6)
    arms = slice(Joint.LEFT_SHOULDER, Joint.RIGHT_WRIST + 1)
    np.testing.assert_array_equal(variants[0][:, arms], motion.points[:, arms])
