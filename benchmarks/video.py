"""Recognition from monocular video, through MediaPipe."""

import os
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_detail, print_table
from motorium.errors import RecordingError
from motorium.pipeline import Pipeline
from motorium.recognition import RecognitionResult
from motorium.trackers.video import read_video

TRAINING_CLIP_NUMBERS = ("1", "3", "5")


def recognize_video(memory_path: str, video_path: Path) -> RecognitionResult:
    """Recognize a clip. An unusable one is a miss, with the error in place of the best action."""
    try:
        return Pipeline(memory_path).recognize(video_path)
    except RecordingError as error:
        return RecognitionResult(None, str(error), 0.0)


def iter_accuracy_rows(paths: list[Path]) -> Iterator[Row]:
    """Teach the clips with TRAINING_CLIP_NUMBERS, and recognize the others."""
    expected_actions = {}
    with TemporaryDirectory() as memory_path:
        for path in paths:
            action, clip_number = path.stem.split("_")
            if clip_number in TRAINING_CLIP_NUMBERS:
                Pipeline(memory_path).teach(action, path)
            else:
                expected_actions[path] = action
        results = [recognize_video(memory_path, path) for path in expected_actions]
    top1_count = accepted_count = 0
    for (path, action), result in zip(expected_actions.items(), results, strict=True):
        top1_count += result.best == action
        accepted_count += result.action == action
        if result.action != action:
            print_detail(f"{path.name}: {result}")
    yield "Top-1", f"{top1_count} of {len(results)}"
    yield "Accepted and correct", f"{accepted_count} of {len(results)}"


def measure_frame_rate_hz(path: Path) -> float:
    """Return the frames per second of CPU time, including MediaPipe's start-up."""
    start_cpu_s = sum(os.times()[:4])  # User and system time, with that of the child processes.
    frame_count = sum(1 for _ in read_video(path))
    return frame_count / (sum(os.times()[:4]) - start_cpu_s)


def main() -> None:
    options = create_parser(__doc__).parse_args()
    paths = sorted(DATA_DIRECTORY.glob("video/weizmann64/*.avi"))[: 2 if options.quick else None]
    timed_path = paths[0] if options.quick else DATA_DIRECTORY / "video/person15_handwaving.avi"
    rate_row = (
        f"Frames per CPU second on {timed_path.name}",
        f"{measure_frame_rate_hz(timed_path):.0f}",
    )
    print_table("Weizmann's clips", ["Measure", "Result"], [*iter_accuracy_rows(paths), rate_row])


if __name__ == "__main__":
    main()
