"""Movement primitives, against movement-primitives and ProDMP."""

import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from benchmarks.support import lasa
from benchmarks.support.options import create_parser
from benchmarks.support.primitive_peers import DmpAdapter, MotoriumAdapter, ProDmpAdapter
from benchmarks.support.tables import Row, print_table
from motorium.utils.array_math import FloatArray

ADAPTER_CLASSES = (MotoriumAdapter, DmpAdapter, ProDmpAdapter)
JOINT_COUNT = 20
WEIGHT_COUNT = 20  # Per joint.
DURATION_S = 2.0
BATCH_SIZE = 100
SAMPLE_COUNT = 200  # Of a demonstration and of a rollout.
CALL_COUNT = 25  # Each timing is the median of this many calls.
SAMPLE_COUNT_SPREAD = 63  # Gives 125 distinct sample counts: CALL_COUNT for five operations.
LASA_WEIGHT_COUNT = 10  # Per dimension.
LASA_DEMONSTRATION_COUNT = 2  # Of each shape's seven.
GOAL_NOISE_MM = 5.0
RNG = np.random.default_rng(0)


def generate_demonstration(sample_count: int) -> tuple[FloatArray, FloatArray]:
    """Return times and positions of a motion with a random frequency and phase for each joint."""
    times = np.linspace(0, DURATION_S, sample_count)
    progress = (1 - np.cos(np.pi * times / DURATION_S))[:, None]
    frequencies, phases = RNG.uniform(1, 5, JOINT_COUNT), RNG.uniform(0, 6, JOINT_COUNT)
    return times, np.sin(progress * frequencies + phases)


def measure_median_us(function: Callable[..., object], argument_tuples: list[tuple]) -> float:
    """Call `function` once with each tuple of arguments, and return the median duration."""
    durations_s = []
    for arguments in argument_tuples:
        start_time = time.perf_counter()
        function(*arguments)
        durations_s.append(time.perf_counter() - start_time)
    return 1e6 * float(np.median(durations_s))


def measure_operations(
    adapter: Any, sample_count: int, unused_counts: Iterator[int]
) -> dict[str, float]:
    """Return the duration in µs of each operation that `adapter` supports.

    To defeat caches, every goal is new, and `unused_counts` yields sample counts that are new too.
    """

    def generate_demonstrations() -> list[tuple]:
        return [generate_demonstration(next(unused_counts)) for _ in range(CALL_COUNT)]

    def generate_goals(*batch_shape: int) -> FloatArray:
        return RNG.normal(size=(CALL_COUNT, *batch_shape, JOINT_COUNT))

    def fit_and_roll_out(times: FloatArray, positions: FloatArray) -> None:
        adapter.fit(times, positions)
        adapter.compute_rollout(-positions[-1], len(times))

    durations_us = {
        "Fit": measure_median_us(adapter.fit, generate_demonstrations()),
        "Fit and first rollout": measure_median_us(fit_and_roll_out, generate_demonstrations()),
        "Rollout": measure_median_us(
            adapter.compute_rollout, [(goal, next(unused_counts)) for goal in generate_goals()]
        ),
        "Rollout, repeated length": measure_median_us(
            adapter.compute_rollout, [(goal, sample_count) for goal in generate_goals()]
        ),
    }
    if hasattr(adapter, "replan"):
        arguments = [
            (RNG.uniform(0.1, 0.9) * DURATION_S, position, velocity, goal, next(unused_counts))
            for position, velocity, goal in generate_goals(3)
        ]
        durations_us["Re-plan"] = measure_median_us(adapter.replan, arguments)
        durations_us[f"{BATCH_SIZE} rollouts"] = measure_median_us(
            adapter.compute_batch_rollout,
            [(goals, next(unused_counts)) for goals in generate_goals(BATCH_SIZE)],
        )
    if hasattr(adapter, "run_steps"):
        total_us = measure_median_us(
            adapter.run_steps, [(goal, sample_count) for goal in generate_goals()]
        )
        durations_us["One step"] = total_us / sample_count
    return durations_us


def iter_speed_rows(sample_counts: list[int]) -> Iterator[Row]:
    offsets = np.arange(-SAMPLE_COUNT_SPREAD, SAMPLE_COUNT_SPREAD)
    for sample_count in sample_counts:
        # Shuffled, so that no operation gets the smaller counts.
        counts = (sample_count + RNG.permutation(offsets[offsets != 0])).tolist()
        motorium_durations, *peer_durations = (
            measure_operations(
                adapter_class(JOINT_COUNT, WEIGHT_COUNT, DURATION_S), sample_count, iter(counts)
            )
            for adapter_class in ADAPTER_CLASSES
        )
        for operation, motorium_us in motorium_durations.items():
            peers_us = [durations.get(operation, np.nan) for durations in peer_durations]
            cells = ("" if np.isnan(us) else f"{us:.1f}" for us in (motorium_us, *peers_us))
            speedup = np.nanmin(peers_us) / motorium_us
            yield operation, sample_count, *cells, f"{speedup:.1f}"


def iter_accuracy_rows(demonstrations: list[lasa.Demonstration]) -> Iterator[Row]:
    for adapter_class in ADAPTER_CLASSES:
        rms_errors, goal_errors = [], []
        for times, positions in demonstrations:
            adapter = adapter_class(2, LASA_WEIGHT_COUNT, times[-1])
            adapter.fit(times, positions)
            reproduced = adapter.compute_rollout(None, len(times))
            rms_errors.append(lasa.compute_rms_error(positions[: len(reproduced)], reproduced))
            moved_goal = positions[-1] + RNG.normal(0, GOAL_NOISE_MM, 2)
            moved_rollout = adapter.compute_rollout(moved_goal, len(times))
            residuals = [reproduced[-1] - positions[-1], moved_rollout[-1] - moved_goal]
            goal_errors.append(np.linalg.norm(residuals, axis=1))
        errors = np.mean(rms_errors), *np.mean(goal_errors, axis=0)
        yield adapter_class.NAME, *(f"{error:.3g}" for error in errors)


def main() -> None:
    parser = create_parser(__doc__)
    parser.add_argument("--samples", type=int, nargs="+", default=[SAMPLE_COUNT])
    parser.add_argument("--demonstrations", type=int, default=LASA_DEMONSTRATION_COUNT)
    options = parser.parse_args()
    names = [adapter_class.NAME for adapter_class in ADAPTER_CLASSES]
    print_table(
        f"Median time of {CALL_COUNT} calls, in µs",
        ["Operation", "Samples", *names, "Speedup over the faster peer"],
        iter_speed_rows(options.samples),
    )
    # Motorium's constants were tuned on the shapes of even index.
    shapes = list(lasa.load_shapes().values())[1 : 2 if options.quick else None : 2]
    demonstrations = [item for shape in shapes for item in shape[: options.demonstrations]]
    print_table(
        f"Mean error on {len(demonstrations)} demonstrations of held-out LASA shapes, in mm",
        ["Library", "Along the path, RMS", "At the goal", "At a moved goal"],
        iter_accuracy_rows(demonstrations),
    )


if __name__ == "__main__":
    main()
