"""Plot the action memory paper's experiments on its recognizer, from one draw of three takes."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.protocol import DATASET_NAMES, scale_motion_speed
from benchmarks.robustness import RecognizerFactory, compute_perturbed_accuracies
from benchmarks.support.options import create_output_path, create_parser
from motorium.recognition import ColumnRecognizer, PublishedRecognizer

MATCH_THRESHOLDS = (0.02, 0.05, 0.09, 0.15, 0.25, 0.4)
SPEED_FACTORS = (0.5, 0.7, 1.0, 1.4, 2.0)
FRAME_STEPS = (1, 2, 4, 6, 9, 12)
SPLIT_COUNT = 1


def compute_accuracies(factory: RecognizerFactory, speed_factor: float = 1.0) -> list[float]:
    """Return the accuracy in % on each data set. `speed_factor` applies to the test clips only."""
    perturbation = partial(scale_motion_speed, speed_factor=speed_factor)
    return compute_perturbed_accuracies(perturbation, SPLIT_COUNT, factory)


def plot_threshold_sweep(axes: Axes, stride: int) -> None:
    accuracies = [
        compute_accuracies(partial(PublishedRecognizer, match_threshold=threshold))
        for threshold in MATCH_THRESHOLDS[::stride]
    ]
    axes.plot(MATCH_THRESHOLDS[::stride], accuracies, "o-", label=DATASET_NAMES)
    axes.set(xlabel="Pose match threshold", ylabel="Accuracy in %", ylim=(0, 100))
    axes.set_title("Published, on each set")


def plot_speed_sweep(axes: Axes, stride: int) -> None:
    factories: dict[str, RecognizerFactory] = {
        "published, every 6th frame": PublishedRecognizer,
        "published, step by speed": partial(PublishedRecognizer, frame_step=None),
        "columns": ColumnRecognizer,
    }
    for label, factory in factories.items():
        means = [np.mean(compute_accuracies(factory, factor)) for factor in SPEED_FACTORS[::stride]]
        axes.plot(SPEED_FACTORS[::stride], means, "o-", label=label)
    axes.set(xlabel="Speed relative to the takes", title="Mean of the sets")


def plot_frame_step_sweep(axes: Axes, stride: int) -> None:
    for speed_factor in SPEED_FACTORS[:: 2 * stride]:
        means = [
            np.mean(compute_accuracies(partial(PublishedRecognizer, frame_step=step), speed_factor))
            for step in FRAME_STEPS[::stride]
        ]
        axes.plot(FRAME_STEPS[::stride], means, "o-", label=f"speed {speed_factor:g}")
    axes.set(xlabel="Frame step", title="Published, mean of the sets")


def main() -> None:
    options = create_parser(__doc__).parse_args()
    stride = 100 if options.quick else 1  # Through each sweep.
    figure = Figure((12, 3.8), dpi=90, layout="constrained")
    threshold_axes, speed_axes, frame_step_axes = figure.subplots(1, 3, sharey=True)
    plot_threshold_sweep(threshold_axes, stride)
    plot_speed_sweep(speed_axes, stride)
    plot_frame_step_sweep(frame_step_axes, stride)
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend()
    figure.savefig(create_output_path(options, "published.png"))


if __name__ == "__main__":
    main()
