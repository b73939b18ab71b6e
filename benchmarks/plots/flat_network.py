"""Plot Lemme and Steil's experiments on LASA handwriting."""

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from benchmarks.support import lasa
from benchmarks.support.options import create_output_path, create_parser
from benchmarks.support.tables import print_table
from motorium.generation import GatedLayer, PrimitiveNetwork, SharedLayer

SHAPES = lasa.load_shapes()
SINGLE_PATTERN_NAMES = [name for name in SHAPES if not name.startswith("Multi")][:20]
CYCLE_NAMES = ["Sine", "Sshape", "Angle", "CShape", "JShape", "WShape", "Trapezoid"]
HIDDEN_UNIT_COUNTS = range(40, 201, 20)
SEEDS = range(10)
TRAINING_COUNT = 3  # Of the seven demonstrations of a shape. The others are held out.
WEIGHT_COUNT = 15  # Per dimension.
INSET_SAMPLE_COUNT = 330  # The start of the cycle, where the three rollouts converge.
BLUE = "#2a6fbb"
ORANGE = "#d9731a"
GRAY = "#9a9a9a"


def train_network(
    names: list[str], layer: GatedLayer | SharedLayer, training_count: int = TRAINING_COUNT
) -> PrimitiveNetwork:
    """Train on the named shapes, without time alignment, because errors are pointwise."""
    network = PrimitiveNetwork(2, WEIGHT_COUNT, layer)
    for name in names:
        for times, positions in SHAPES[name][:training_count]:
            network.learn(name, times, positions, align=False)
    return network


def compute_mean_errors(layer: GatedLayer | SharedLayer, seed: int) -> list[float]:
    """Return the training and the held-out error in mm, from each demonstration's own start."""
    names = np.random.default_rng(seed).permutation(SINGLE_PATTERN_NAMES).tolist()
    network = train_network(names, layer)
    errors = np.array(
        [
            [
                lasa.compute_rms_error(positions, network.rollout(name, positions[0]).positions)
                for _, positions in SHAPES[name]
            ]
            for name in SINGLE_PATTERN_NAMES
        ]
    )
    return [errors[:, :TRAINING_COUNT].mean(), errors[:, TRAINING_COUNT:].mean()]


def plot_capacity(axes: Axes, stride: int) -> None:
    """Plot and print the errors for every `stride`-th unit count and seed."""
    unit_counts, seeds = HIDDEN_UNIT_COUNTS[::stride], SEEDS[::stride]
    shared_errors = np.array(
        [
            [compute_mean_errors(SharedLayer(unit_count, seed=seed), seed) for seed in seeds]
            for unit_count in unit_counts
        ]
    )
    gated_errors = compute_mean_errors(GatedLayer(), 0)
    for index, (style, label) in enumerate([("-", "training"), (":", "held-out")]):
        errors = shared_errors[..., index]
        means, deviations = errors.mean(axis=1), errors.std(axis=1)
        axes.errorbar(
            unit_counts,
            means,
            deviations,
            ls=style,
            color=BLUE,
            label=f"shared layer, {label}",
        )
        axes.axhline(gated_errors[index], ls=style, color=ORANGE, label=f"gated layer, {label}")
    layers = [*(f"Shared, {count} units" for count in unit_counts), "Gated"]
    mean_errors = np.vstack([shared_errors.mean(axis=1), gated_errors]).round(2)
    rows = zip(layers, *mean_errors.T, strict=True)
    print_table("Mean error in mm", ["Layer", "Training", "Held-out"], rows)
    axes.set(title="20 shapes, 3 demonstrations each", xlabel="Hidden units", ylabel="Error (mm)")
    axes.set_ylim(0)
    axes.legend(frameon=False)


def plot_start_positions(axes: Axes, network: PrimitiveNetwork) -> None:
    for index, step in enumerate(network.recall("cycle")):
        color = f"C{index}"
        starts = np.array([path[0] - path[-1] for _, path in SHAPES[step.name][:TRAINING_COUNT]])
        axes.scatter(*starts.T, facecolors="none", edgecolors=color)
        axes.scatter(*step.start, marker="x", color=color, label=f"{index + 1} {step.name}")
    axes.set(title="Starts: demonstrated (o) and recalled (x)", xlabel="mm", ylabel="mm")
    axes.legend(frameon=False, fontsize="small")


def plot_cycle(axes: Axes, network: PrimitiveNetwork) -> None:
    starts = np.array([positions[0] for _, positions in SHAPES[CYCLE_NAMES[0]][:TRAINING_COUNT]])
    offsets_mm = np.array([[0, 0], [0, 6], [0, -6]])
    paths = network.rollout("cycle", starts + offsets_mm, samples=4000, cycles=2).positions
    inset = axes.inset_axes((0.58, 0.66, 0.4, 0.32), xticks=[], yticks=[])
    for path, color in zip(paths, (ORANGE, GRAY, BLUE), strict=True):
        axes.plot(*path.T, color=color, lw=1)
        inset.plot(*path[:INSET_SAMPLE_COUNT].T, color=color, lw=1)
    axes.indicate_inset_zoom(inset)
    axes.set(title="Seven primitives, two cycles, from three starts", xlabel="mm", ylabel="mm")


def plot_blending(axes: Axes) -> None:
    for layer, color, label in (
        (SharedLayer(100), BLUE, "shared layer"),
        (GatedLayer(), ORANGE, "gated layer"),
    ):
        network = train_network(["Angle", "JShape"], layer, training_count=1)
        for weight in np.linspace(0, 1, 9):
            path = network.rollout({"Angle": weight, "JShape": 1 - weight}).positions
            axes.plot(*path.T, color=color, lw=1, label=None if weight else label)
    axes.set(title="Blending Angle and JShape", xlabel="mm", ylabel="mm")
    axes.legend(frameon=False)


def main() -> None:
    options = create_parser(__doc__).parse_args()
    figure, panels = pyplot.subplots(2, 2, figsize=(11, 8), layout="constrained")
    plot_capacity(panels[0, 0], stride=100 if options.quick else 1)
    network = train_network(CYCLE_NAMES, SharedLayer())
    network.chain("cycle", CYCLE_NAMES)
    plot_start_positions(panels[0, 1], network)
    plot_cycle(panels[1, 0], network)
    plot_blending(panels[1, 1])
    figure.savefig(create_output_path(options, "flat_network.png"), dpi=90)


if __name__ == "__main__":
    main()
