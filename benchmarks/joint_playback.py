"""Playback of takes in joint space: python -m benchmarks.joint_playback

Real takes are performed on the humanoid, written as joint CSVs, taught, and performed again.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.protocol import select_labels
from benchmarks.support.options import create_parser
from benchmarks.support.tables import print_table
from motorium import Pipeline
from motorium.formats.trajectory_export import write_performance
from tests.helpers.oracles import compute_playback_error

_TAKE_COUNT = 20
_SPEEDS = (0.5, 1.0)  # At 1, the recorded motion is at the robot's limits.


def measure_errors(directory: Path, speed: float, take_count: int) -> list[float]:
    """Return the RMS playback error of each take, in rad."""
    errors = []
    for index, label in enumerate(select_labels(take_count)):
        pipeline, path = Pipeline(directory / str(index)), directory / "take.csv"
        pipeline.teach_from_labels([label])
        write_performance(path, expected := pipeline.perform(label.action, speed))
        pipeline.teach("copy", path)
        errors.append(compute_playback_error(expected, pipeline.perform("copy")))
    return errors


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--takes", type=int, default=_TAKE_COUNT)
    options = parser.parse_args()
    take_count, rows = 1 if options.quick else options.takes, []
    for speed in _SPEEDS:
        with TemporaryDirectory() as directory:
            errors = 1e3 * np.array(measure_errors(Path(directory), speed, take_count))
        rows.append([speed, len(errors), f"{np.median(errors):.1f}", f"{errors.max():.1f}"])
    header = ["Recorded at speed", "Takes", "Median (mrad)", "Maximum (mrad)"]
    print_table("RMS error of a joint-space take, played back", header, rows)


if __name__ == "__main__":
    main()
