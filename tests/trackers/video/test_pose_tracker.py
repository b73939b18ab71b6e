import io
import sys
from contextlib import closing

import numpy as np
import pytest
from PIL import Image

from motorium.cli import main
from motorium.errors import MotoriumError, RecordingError
from motorium.pipeline import Pipeline
from motorium.trackers.video import ImageFrame, PoseTracker, read_video
from motorium.trackers.video.pose_tracker import VIDEO_PYTHON_ENV_VAR
from tests.trackers.video.video_fixtures import get_video_path, read_rgb_frames


def get_position(skeleton, name):
    return skeleton.positions[skeleton.joint_names.index(name)]


@pytest.mark.slow
@pytest.mark.video
def test_video_gives_upright_skeletons_with_file_timestamps():
    skeletons = list(read_video(get_video_path("wave1_1")))
    assert [s.stamp for s in skeletons] == pytest.approx(np.arange(61) / 25)
    # The man faces the camera, and waves his left arm. His feet are outside the image.
    left_heights = [get_position(skeleton, "left_wrist")[2] for skeleton in skeletons]
    right_heights = [get_position(skeleton, "right_wrist")[2] for skeleton in skeletons]
    assert np.nanmax(left_heights) > 0.6 > 0.2 > np.nanmax(right_heights)
    assert get_position(skeletons[9], "left_hip")[1] < get_position(skeletons[9], "right_hip")[1]
    assert np.isnan(get_position(skeletons[9], "left_ankle")).all()


@pytest.mark.slow
@pytest.mark.video
def test_videos_are_taught_and_recognized(tmp_path):
    pipeline = Pipeline(tmp_path)
    for action in ("bend", "wave2"):
        pipeline.teach(action, get_video_path(f"{action}_1"))
    assert pipeline.recognize(get_video_path("wave2_5")).action == "wave2"


@pytest.mark.slow
@pytest.mark.video
def test_worker_decodes_common_encodings_and_continues_after_invalid_images():
    rgb = read_rgb_frames("wave2_1")[12]
    jpeg = io.BytesIO()
    Image.fromarray(rgb).save(jpeg, "JPEG", quality=95)
    padded_bgr = np.pad(rgb[..., ::-1], [(0, 0), (0, 2), (0, 0)])
    ycbcr = np.asarray(Image.fromarray(rgb).convert("YCbCr"))
    yuyv = np.dstack([ycbcr[..., 0], ycbcr[:, ::2, 1:].reshape(64, 64)])
    with closing(PoseTracker("images")) as tracker:
        tracker.submit_image(ImageFrame(0, bytes(300), "rgb8", 10, 10, 30))
        assert tracker.read_skeleton().joint_names == ()
        for image, pattern in [
            (ImageFrame(0, b"", "compressed"), "neither JPEG nor PNG"),
            (ImageFrame(0, bytes(8), "16UC1", 2, 2, 4), "'16UC1' is none of"),
            (ImageFrame(0, bytes(8), "rgb8", 2, 2, 6), "Invalid rgb8 image: 8 bytes"),
            (ImageFrame(0, bytes(6), "yuyv", 1, 3, 6), "Invalid yuyv image"),
            (
                ImageFrame(0, bytes(90_000), "mono8", 1, 90_000, 90_000),
                "aspect ratio 90000:1 exceeds",
            ),
        ]:
            tracker.submit_image(image)
            with pytest.raises(RecordingError, match=pattern):
                tracker.read_skeleton()
        for image in [
            ImageFrame(1, rgb.tobytes(), "rgb8", 64, 64, 192),
            ImageFrame(2, padded_bgr.tobytes(), "bgr8", 64, 64, 198),
            ImageFrame(3, yuyv.tobytes(), "yuv422_yuy2", 64, 64, 128),
            ImageFrame(4, jpeg.getvalue(), "compressed"),
        ]:
            tracker.submit_image(image)
            skeleton = tracker.read_skeleton()
            assert skeleton.stamp == image.stamp
            span = get_position(skeleton, "right_wrist") - get_position(skeleton, "left_wrist")
            assert span[1] > 0.8


@pytest.mark.slow
@pytest.mark.video
def test_file_played_as_camera_loops():
    with closing(PoseTracker("camera", str(get_video_path("wave2_7")))) as tracker:
        start_time = tracker.read_skeleton().stamp
        skeletons = iter(tracker.read_skeleton, None)
        assert any(skeleton.stamp > start_time + 3 for skeleton in skeletons)


@pytest.mark.slow
@pytest.mark.video
def test_undecodable_file_error_names_path(tmp_path):
    get_video_path("wave1_1")  # Skips the test without MediaPipe.
    (tmp_path / "100%d.mp4").write_text("not a video")
    with pytest.raises(RecordingError, match=r"100%d.mp4: The file cannot be decoded"):
        list(read_video(tmp_path / "100%d.mp4"))


def test_missing_mediapipe_error_explains_installation(tmp_path, monkeypatch, capsys):
    video = tmp_path / "wave.mp4"
    video.touch()
    monkeypatch.delenv(VIDEO_PYTHON_ENV_VAR, raising=False)
    monkeypatch.setitem(sys.modules, "mediapipe", None)
    assert main(["teach", "wave", str(video), "--memory", str(tmp_path / "memory")]) == 2
    assert "make video" in capsys.readouterr().err
    monkeypatch.setenv(VIDEO_PYTHON_ENV_VAR, str(tmp_path / "python"))
    with pytest.raises(MotoriumError, match=f"{VIDEO_PYTHON_ENV_VAR} names"):
        list(read_video(video))
