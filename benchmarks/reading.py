"""CPU time and peak memory of reading long recordings.

The person is synthetic, except in the BVH file, which repeats a real one.
"""

import itertools
import resource
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.protocol import DATA_DIRECTORY, FRAME_RATE_HZ
from benchmarks.support.commands import ResourceUsage
from benchmarks.support.options import create_parser
from benchmarks.support.tables import print_table
from motorium.application.recording_loader import RecordingLoader
from motorium.demo.synthetic_person import SyntheticPerson
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.messages import Skeleton
from tests.helpers import recording_writers as writers

DURATIONS_S = (60, 600)


def generate_skeletons(duration_s: int) -> list[Skeleton]:
    skeletons = itertools.cycle(SyntheticPerson(1).generate_skeletons(["wave", "bow", "kick"]))
    indices = range(round(duration_s * FRAME_RATE_HZ))
    return [replace(next(skeletons), stamp=1 + index / FRAME_RATE_HZ) for index in indices]


def write_mcap(path: Path, skeletons: Sequence[Skeleton], storage: str = "mcap") -> None:
    entries = (BagEntry("/skeleton", skeleton.stamp, skeleton) for skeleton in skeletons)
    write_bag(path, entries, storage)


def write_bvh(path: Path, skeletons: Sequence[Skeleton]) -> None:
    """Repeat the frames of a real BVH file, to the number of `skeletons`."""
    text = (DATA_DIRECTORY / "bvh/cmu/cmu_12_01_walk.bvh").read_text()
    hierarchy, _, motion = text.partition("MOTION")
    rows = motion.strip().splitlines()[3:]
    with path.open("w") as file:
        file.write(f"{hierarchy}MOTION\nFrames: {len(skeletons)}\n")
        file.write(f"Frame Time: {1 / FRAME_RATE_HZ}\n")
        file.writelines(f"{row}\n" for row, _ in zip(itertools.cycle(rows), skeletons))


def write_truncated_mcap(path: Path, skeletons: Sequence[Skeleton]) -> None:
    """Write a bag as a killed recorder leaves it: without metadata, and without its end."""
    write_mcap(path, skeletons)
    (path / "metadata.yaml").unlink()
    storage_path = next(path.glob("*.mcap"))
    with storage_path.open("r+b") as file:
        file.truncate(storage_path.stat().st_size * 999 // 1000)


# The file's name, its writer, and the keys that its layout needs in addition to the joints.
FORMATS: dict[str, tuple[str, Callable[[Path, Sequence[Skeleton]], None], str]] = {
    "CSV": ("take.csv", writers.write_wide_csv, ""),
    "CSV, no header": (
        "take.csv",
        partial(writers.write_wide_csv, has_header=False),
        "columns: {time: 1, x: 2, y: 3, z: 4, stride: 3}",
    ),
    "CSV, row per joint": ("take.csv", writers.write_joint_rows, ""),
    "TRC": ("take.trc", writers.write_trc, ""),
    "C3D": ("take.c3d", writers.write_c3d, ""),
    "BVH": ("take.bvh", write_bvh, ""),
    "MCAP": ("take", write_mcap, ""),
    "MCAP, truncated": ("take", write_truncated_mcap, ""),
    "sqlite3": ("take", partial(write_mcap, storage="sqlite3"), ""),
    "ROS 1 bag": ("take.bag", writers.write_ros1_bag, "unit: m"),
}


def write_recording(directory: Path, name: str, duration_s: int) -> tuple[Path, Path | str]:
    """Return the paths of a new recording, and of its layout if it needs one."""
    file_name, writer, layout_keys = FORMATS[name]
    skeletons = generate_skeletons(duration_s)
    writer(directory / file_name, skeletons)
    layout = directory / "layout.yaml"
    layout.write_text(f"joints: [{', '.join(skeletons[0].joint_names)}]\n{layout_keys}")
    return directory / file_name, layout if layout_keys else ""


def measure_reading(path: Path, layout: Path | str) -> ResourceUsage:
    """Return the CPU time to convert a recording to observations, and the process's peak RSS."""
    start_time = time.process_time()
    deque(RecordingLoader(layout=layout).iter_observations(path), maxlen=0)
    cpu_time_s = time.process_time() - start_time
    return ResourceUsage(cpu_time_s, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024)


def run_in_subprocess[T](function: Callable[..., T], *arguments: object) -> T:
    """Call `function` in a new process, so that each step has its own peak RSS."""
    with ProcessPoolExecutor(1, get_context("spawn")) as executor:
        return executor.submit(function, *arguments).result()


def measure_format(name: str, duration_s: int) -> ResourceUsage:
    with TemporaryDirectory() as directory:
        paths = run_in_subprocess(write_recording, Path(directory), name, duration_s)
        return run_in_subprocess(measure_reading, *paths)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--durations", type=int, nargs="+", default=DURATIONS_S, metavar="SECONDS")
    options = parser.parse_args()
    durations_s = [3] if options.quick else options.durations
    print_table(
        "From a file to observations, in one run each",
        ["Format", *(f"{duration_s} s" for duration_s in durations_s)],
        ((name, *map(partial(measure_format, name), durations_s)) for name in FORMATS),
    )


if __name__ == "__main__":
    main()
