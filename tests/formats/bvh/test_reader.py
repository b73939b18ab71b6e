import re
from contextlib import suppress
from itertools import permutations

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from motorium.body.hands import compute_finger_extensions, compute_palm_axes
from motorium.errors import RecordingError
from motorium.formats.bvh import read_bvh
from motorium.ingestion.joint_ordering import reorder_joints
from motorium.pipeline import Pipeline
from motorium.trackers.input_config import InputConfig
from tests.formats.bvh.bvh_fixtures import (
    BONE_INDEX_BY_JOINT,
    NAMING_SCHEMES,
    compute_positions,
    format_bvh,
    generate_rotations,
    get_bone_names,
)

FUZZ_SETTINGS = settings(
    max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
ROTATIONS = generate_rotations(6)
BVH_TEXT = format_bvh(ROTATIONS)


@pytest.fixture
def parse_bvh(tmp_path):
    def parse_text(text, layout=""):
        (tmp_path / "take.bvh").write_bytes(text.encode())
        return list(read_bvh(tmp_path / "take.bvh", InputConfig(layout=layout)))

    return parse_text


def get_joint_positions(skeleton):
    return dict(zip(skeleton.joint_names, skeleton.positions, strict=True))


def assert_poses_match(skeletons, rotations):
    """Compare pairwise distances, heights and handedness, since the heading is arbitrary."""
    frames = map(get_joint_positions, skeletons)
    actual = np.array([[frame[name] for name in BONE_INDEX_BY_JOINT] for frame in frames])
    expected = compute_positions(rotations)[:, list(BONE_INDEX_BY_JOINT.values())]
    distances = [np.linalg.norm(p[:, None] - p[:, :, None], axis=3) for p in (actual, expected)]
    assert distances[0] == pytest.approx(distances[1], abs=1e-3)
    assert actual[..., 2] == pytest.approx(expected[..., 2], abs=1e-3)
    handedness = [np.linalg.det(p[:, [1, 5, 6]] - p[:, :1]) for p in (actual, expected)]
    assert handedness[0] == pytest.approx(handedness[1], abs=1e-3)


@pytest.mark.parametrize("scheme", NAMING_SCHEMES)
def test_common_naming_schemes_are_recognized(parse_bvh, scheme):
    assert_poses_match(parse_bvh(format_bvh(ROTATIONS, get_bone_names(scheme))), ROTATIONS)


@FUZZ_SETTINGS
@given(
    seed=st.integers(0, 1000),
    unit_m=st.sampled_from([1, 0.1, 0.01, 0.001, 0.0254, 0.0254 / 0.45]),
    up_axis=st.sampled_from(["x", "y", "z", "-y", "-z"]),
    order=st.sampled_from(list(map("".join, permutations("XYZ")))),
    position_mode=st.sampled_from(["", "replace", "add"]),
)
@pytest.mark.slow
def test_unit_up_axis_and_channel_mode_are_inferred(
    parse_bvh, seed, unit_m, up_axis, order, position_mode
):
    rotations = generate_rotations(4, seed)
    text = format_bvh(rotations, None, unit_m, up_axis, order, position_mode)
    assert_poses_match(parse_bvh(text), rotations)


def test_figure_in_unknown_unit_is_scaled_to_adult_size(parse_bvh):
    assert_poses_match(parse_bvh(format_bvh(ROTATIONS, unit_m=0.0037)), ROTATIONS)


@pytest.mark.parametrize("frame_count", [1, 3])
def test_initial_t_pose_is_skipped(parse_bvh, frame_count):
    t_pose = np.zeros_like(ROTATIONS[:frame_count])
    skeletons = parse_bvh(format_bvh(np.concatenate([t_pose, ROTATIONS])))
    assert_poses_match(skeletons, ROTATIONS)
    assert skeletons[0].stamp == pytest.approx(0.04 * frame_count)


def test_head_yaw_rotates_ears(parse_bvh):
    rotations = np.zeros_like(ROTATIONS)
    rotations[:, 1, 2] = np.linspace(0, 0.5, len(rotations))
    positions = get_joint_positions(parse_bvh(format_bvh(rotations))[-1])
    ear_axis, hip_axis = (
        complex(*(positions[f"left_{name}"] - positions[f"right_{name}"])[:2])
        for name in ("ear", "hip")
    )
    assert np.angle(ear_axis / hip_axis) == pytest.approx(0.5, abs=1e-3)


def test_layout_example_in_error_maps_unknown_names(parse_bvh, tmp_path):
    names = get_bone_names("cmu")
    names[4], names[11] = "Unterarm links", "Unterarm rechts"
    text = format_bvh(ROTATIONS, names)
    with pytest.raises(RecordingError, match=r"--layout.*Unterarm links") as raised:
        parse_bvh(text)
    example = re.search("`(.*)`", str(raised.value))[1]
    layout_path = tmp_path / "custom.yaml"
    layout_path.write_text(example.replace("BONE", names[4], 1).replace("BONE", names[11]))
    assert_poses_match(parse_bvh(text, layout_path), ROTATIONS)


def test_end_site_substitutes_for_missing_hand(parse_bvh):
    hand_pattern = r"JOINT LeftHand\n{\n(OFFSET .*)\n.*\nEnd Site\n{\n.*\n}"
    header, body = re.sub(hand_pattern, r"End Site\n{\n\1", BVH_TEXT).split("Time: 0.04\n")
    rows = [" ".join(np.delete(row.split(), [18, 19, 20])) for row in body.splitlines()]
    assert_poses_match(parse_bvh("\n".join([f"{header}Time: 0.04", *rows])), ROTATIONS)


def test_legs_with_unknown_names_are_reported(parse_bvh):
    with pytest.raises(RecordingError, match="left_ankle, right_ankle"):
        parse_bvh(BVH_TEXT.replace("Foot", "Pied"))


def test_limb_with_non_human_proportions_is_rejected(parse_bvh):
    names = get_bone_names("xsens")
    names[2:5] = "LeftShoulder", "LeftElbow", "Other"
    with pytest.raises(RecordingError, match="left_shoulder, left_elbow, left_wrist"):
        parse_bvh(format_bvh(ROTATIONS, names))


@pytest.mark.parametrize(
    "reformat",
    [
        lambda text: "\N{BYTE ORDER MARK}" + text.replace("\n", "\r\n\r\n"),
        lambda text: "Take 7, the root of the matter\n" + text.replace(" ", "\t"),
        lambda text: text.lower().replace("\n{", " {").rstrip(),
        lambda text: text.replace(".", ","),
        lambda text: text.replace("Frames: 6", "Frames: 7"),
    ],
)
def test_formatting_variants_give_identical_poses(parse_bvh, reformat):
    assert_poses_match(parse_bvh(reformat(BVH_TEXT)), ROTATIONS)


@pytest.mark.parametrize(
    ("text", "pattern"),
    [
        ("", "ROOT is missing"),
        (BVH_TEXT[:400], r"line \d|Frame Time is missing"),
        (BVH_TEXT[:-40], r"line \d+: Expected 51 numbers, got \d+"),
        (BVH_TEXT[:-3] + "x\n", "x' is not a number"),
        (BVH_TEXT.replace("0.04\n", "0\n"), "Frame Time must be"),
        (BVH_TEXT.partition("0.04\n0")[0] + "0.04\n", "no frames"),
        (BVH_TEXT.replace("Zrotation", "Wrotation", 1), "line 5: Invalid channel count or names"),
        ("ROOT a {\n" + "JOINT b {\n" * 100_000, "line 101: .* 100 levels"),
        ("ROOT a {\n" + "JOINT b {}\n" * 100_000, "line 1001: .* 1000 joints"),
        ("ROOT " + "a" * 3_000_000, "line exceeds 1,000,000 characters"),
    ],
    ids=lambda value: value[:12],
)
def test_malformed_file_error_names_cause(parse_bvh, text, pattern):
    with pytest.raises(RecordingError, match=f"take.bvh[:,] .*({pattern})"):
        parse_bvh(text)


@FUZZ_SETTINGS
@given(st.data())
@pytest.mark.filterwarnings("error")
@pytest.mark.slow
def test_corrupt_file_gives_skeletons_or_recording_error(parse_bvh, data):
    tokens = re.split(r"(\s)", BVH_TEXT)
    special_tokens = [*tokens[:40], "", "}", "nan", "inf", "1e999", "1e30", "\0", "\n"]
    replacements = st.sampled_from(special_tokens) | st.text(max_size=4)
    for _ in range(data.draw(st.integers(1, 4))):
        tokens[data.draw(st.integers(0, len(tokens) - 1))] = data.draw(replacements)
    with suppress(RecordingError):
        skeletons = parse_bvh("".join(tokens))
        assert all(s.positions.shape == (len(s.joint_names), 3) for s in skeletons)


def test_real_files_give_upright_adult_skeletons(data_directory):
    for file in (data_directory / "bvh").glob("*/*.bvh"):
        first, second, *_ = read_bvh(file)
        positions = get_joint_positions(first)
        assert 1.2 < positions["head"][2] - positions["left_ankle"][2] < 1.9, file
        assert np.abs(second.positions - first.positions).max() < 0.15, file


def test_real_files_are_taught_and_recognized(data_directory, tmp_path):
    pipeline = Pipeline(tmp_path)
    files = sorted(data_directory.glob("bvh/bandai_namco/dataset-2*.bvh"))
    for file in files[::2]:
        pipeline.teach(file.name.split("_")[1], file)
    expected_actions = [file.name.split("_")[1] for file in files[1::2]]
    assert [pipeline.recognize(file).action for file in files[1::2]] == expected_actions


@pytest.mark.parametrize("up_axis", ["y", "z"])
@pytest.mark.parametrize("pronation_rad", [0, 1])
def test_palm_is_read_from_the_hand_rotation(parse_bvh, up_axis, pronation_rad):
    rotations = np.zeros_like(ROTATIONS)  # A T-pose with the palms down and the forearms ahead.
    rotations[:, [4, 11], 2] = [-np.pi / 2, np.pi / 2]
    rotations[:, [5, 12], 1] = pronation_rad
    points = reorder_joints(parse_bvh(format_bvh(rotations, up_axis=up_axis))[0])
    (left_fingers, left_normal), (_, right_normal) = compute_palm_axes(points)
    leftward = np.cross([0, 0, 1], left_fingers)
    expected = np.outer([1, -1], leftward) * np.sin(pronation_rad) + [0, 0, -np.cos(pronation_rad)]
    np.testing.assert_allclose([left_normal, right_normal], expected, atol=1e-4)


@pytest.mark.parametrize(("curl_deg", "is_closed"), [(0, False), (100, True)])
def test_curled_middle_finger_closes_the_hand(parse_bvh, curl_deg, is_closed):
    rotations = np.zeros_like(ROTATIONS)
    rotations[:, [4, 11], 2] = [-1, 1]
    end_site = "End Site\n{\nOFFSET 0 0 0\n}"
    head, left_hand, rest = format_bvh(rotations, up_axis="z").split(end_site, 2)
    finger = "End Site\n{\nOFFSET 0 5 0\n}"
    for number, length in ((2, 5), (1, 9)):
        header = f"JOINT LeftHandMiddle{number}\n{{\nOFFSET 0 {length} 0\nCHANNELS 1 Xrotation"
        finger = f"{header}\n{finger}\n}}"
    hierarchy, rows = f"{head}{end_site}{left_hand}{finger}{rest}".split("0.04\n", 1)
    values = np.insert(np.loadtxt(rows.splitlines()), [21, 21], -curl_deg, axis=1)
    text = hierarchy + "0.04\n" + "\n".join(" ".join(map(str, row)) for row in values.tolist())
    left, right = compute_finger_extensions(reorder_joints(parse_bvh(text)[0]))
    assert (left < 0.4) if is_closed else (left > 0.6)
    assert np.isnan(right)
