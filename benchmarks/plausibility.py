"""False and missed findings of the plausibility check.

Every real recording is checked as a file and as a live stream. A sample is checked again after
synthetic changes that keep it valid or make it invalid.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.protocol import DATA_DIRECTORY
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium.body import Joint
from motorium.body.tracking_validation import compute_midpoint
from motorium.errors import RecordingError
from motorium.formats.recording_reader import read_skeletons
from motorium.ingestion import IngestionStage, PersonSelector
from motorium.ingestion.joint_ordering import reorder_joints
from motorium.ingestion.stage import LIVE_CONFIG
from motorium.ingestion.stream_validator import StreamValidator
from motorium.messages import Skeleton
from motorium.trackers.input_config import InputConfig
from motorium.utils.array_math import FloatArray

JOINT_NAMES = tuple(joint.name.lower() for joint in Joint)
LOWER_BODY = [*range(Joint.LEFT_HIP, Joint.RIGHT_ANKLE + 1), Joint.LEFT_FOOT, Joint.RIGHT_FOOT]
CHILD_SCALE = 0.55  # A two-year-old's height. The proportions remain an adult's.
NOISE_M = 0.03
MEDIAPIPE_RATE_HZ = 25
MAX_CHANGED_FRAME_COUNT = 300  # Bounds the run time. The unchanged recording is checked whole.
OUTCOMES = ("recordings", "rejected", "warned", "hidden live")
SAMPLE_STRIDE = 10  # Every tenth recording is changed.

type Change = Callable[[FloatArray], FloatArray]


def hide_lower_body(points: FloatArray) -> FloatArray:
    return np.where(np.isin(np.arange(len(Joint)), LOWER_BODY)[:, None], np.nan, points)


def convert_to_image(points: FloatArray) -> FloatArray:
    """Return what MediaPipe calls image landmarks, in a 4:3 image, after the optical axes."""
    offsets = points - compute_midpoint(points, "HIP")[:, None]
    return offsets * [0.6, 0.3, 0.4] - [0, 0.5, 0.55]


def swap_elbow_and_ankle(points: FloatArray) -> FloatArray:
    order = np.arange(len(Joint))
    order[[Joint.RIGHT_ELBOW, Joint.RIGHT_ANKLE]] = Joint.RIGHT_ANKLE, Joint.RIGHT_ELBOW
    return points[:, order]


CHANGES: dict[str, Change] = {
    "valid: child": lambda points: CHILD_SCALE * points,
    "valid: upper body": hide_lower_body,
    "valid: noise": lambda points: np.random.default_rng(0).normal(points, NOISE_M),
    "invalid: image landmarks": convert_to_image,
    "invalid: elbow and ankle swapped": swap_elbow_and_ankle,
    "invalid: y up": lambda points: points[..., [1, 2, 0]],
}


def find_recordings() -> list[Path]:
    patterns = ("actions/*/*.csv", "objects/*/*.csv", "bvh/*/*.bvh", "mediapipe/*.csv")
    paths = sorted(path for pattern in patterns for path in DATA_DIRECTORY.glob(pattern))
    return [path for path in paths if path.stem != "index" and not path.stem.endswith("_objects")]


def count_outcomes(skeletons: list[Skeleton]) -> Counter[str]:
    """Return whether the file is rejected or has a warning, and whether live frames are hidden."""
    validator, selector = StreamValidator(), PersonSelector(1.0)
    stage = IngestionStage(PersonSelector(1.0), LIVE_CONFIG)
    outcomes, tick_time = Counter(recordings=1), -np.inf
    for skeleton in skeletons:
        observation = selector.process_skeleton(skeleton)
        validator.add_frame(skeleton, observation)
        if skeleton.stamp >= tick_time + stage.TICK_PERIOD_S:
            stage.tick(tick_time := skeleton.stamp)
        for output in stage.handle(skeleton, skeleton.stamp):
            if np.isnan(output.points).all() and not np.isnan(observation.points).all():
                outcomes["hidden live"] = 1
    try:
        validator.validate("")
        outcomes["warned"] = int(bool(validator.find_problems()))
    except RecordingError:
        outcomes["rejected"] = 1
    return outcomes


def load_skeletons(path: Path) -> list[Skeleton]:
    fps = MEDIAPIPE_RATE_HZ if path.parent.name == "mediapipe" else None
    return list(read_skeletons(path, InputConfig(fps=fps)))


def apply_change(skeletons: list[Skeleton], change: Change) -> list[Skeleton]:
    points = change(np.array([reorder_joints(skeleton) for skeleton in skeletons]))
    return [Skeleton(s.stamp, JOINT_NAMES, p) for s, p in zip(skeletons, points, strict=True)]


def summarize_outcomes(name: str, recordings: Iterable[list[Skeleton]]) -> Row:
    counts = sum(map(count_outcomes, recordings), Counter())
    return name, *(counts[outcome] for outcome in OUTCOMES)


def iter_rows(paths: list[Path]) -> Iterator[Row]:
    yield summarize_outcomes("valid: unchanged", map(load_skeletons, paths))
    sample = [load_skeletons(path)[:MAX_CHANGED_FRAME_COUNT] for path in paths[::SAMPLE_STRIDE]]
    for name, change in CHANGES.items():
        yield summarize_outcomes(name, (apply_change(skeletons, change) for skeletons in sample))
    yield summarize_outcomes("invalid: newest first", (skeletons[::-1] for skeletons in sample))


def main() -> None:
    options = create_parser(__doc__).parse_args()
    paths = find_recordings()[: 2 if options.quick else None]
    print_table("Plausibility check", ["Input", *map(str.capitalize, OUTCOMES)], iter_rows(paths))


if __name__ == "__main__":
    main()
