"""Plot the action memory paper's Fig. 9, on synthetic routines with dropped steps."""

import numpy as np
from matplotlib import pyplot

from benchmarks.sequences import match_steps
from benchmarks.support.options import create_output_path, create_parser
from motorium.sequencing.matching.sequence_patterns import PublishedSequencePattern, SequencePattern
from motorium.utils.array_math import FloatArray

SYNTHETIC_ACTION_COUNT = 12
SYNTHETIC_ROUTINE_COUNT = 10
SYNTHETIC_ROUND_COUNT = 20
REFERENCE_DROP_RATE = 0.2  # In the panels that vary the threshold and the length.
COLORS_BY_LENGTH = {4: "#9ecae1", 6: "#4292c6", 9: "#08519c", 12: "#000000"}


def simulate_dropped_steps(
    pattern_class: type[SequencePattern], length: int, drop_rate: float
) -> FloatArray:
    """Classify random routines of `length` steps, of which each is dropped with `drop_rate`.

    Returns:
        Shape (3, trial_count): whether the best match is correct, its score, and whether it is
        accepted.
    """
    rng = np.random.default_rng(0)
    rows = []
    for _ in range(SYNTHETIC_ROUND_COUNT):
        shape = (SYNTHETIC_ROUTINE_COUNT, length)
        routines = rng.integers(0, SYNTHETIC_ACTION_COUNT, shape).tolist()
        for index, steps in enumerate(routines):
            observed = [step for step in steps if rng.random() >= drop_rate]
            matches = [match_steps(pattern_class, routine, observed) for routine in routines]
            best_match = max(matches, key=lambda match: match.score)
            rows.append([best_match is matches[index], best_match.score, best_match.confidence > 0])
    return np.array(rows, float).T


def compute_recall(pattern_class: type[SequencePattern], length: int, drop_rate: float) -> float:
    """Return the percentage of synthetic routines that are accepted and classified correctly."""
    is_correct, _, is_accepted = simulate_dropped_steps(pattern_class, length, drop_rate)
    return 100 * (is_correct * is_accepted).mean()


def main() -> None:
    options = create_parser(__doc__).parse_args()
    stride = 100 if options.quick else 1  # Through each sweep.
    figure, panels = pyplot.subplots(1, 3, figsize=(12, 3.6), layout="constrained", sharey=True)
    rate_axes, threshold_axes, length_axes = panels
    drop_rates = np.linspace(0, 0.5, 6)[::stride]
    thresholds = np.linspace(0.5, 0.98, 13)
    lengths = range(3, 16)[::stride]
    for pattern_class, style, label in (
        (SequencePattern, "-", "Motorium"),
        (PublishedSequencePattern, ":", "as published"),
    ):
        for length, color in list(COLORS_BY_LENGTH.items())[::stride]:
            line_options = {"ls": style, "color": color, "label": f"{length} steps, {label}"}
            recalls = [compute_recall(pattern_class, length, rate) for rate in drop_rates]
            rate_axes.plot(100 * drop_rates, recalls, **line_options)
            is_correct, scores, _ = simulate_dropped_steps(
                pattern_class, length, REFERENCE_DROP_RATE
            )
            recalls = [100 * (is_correct * (scores > threshold)).mean() for threshold in thresholds]
            threshold_axes.plot(thresholds, recalls, **line_options)
        recalls = [compute_recall(pattern_class, length, REFERENCE_DROP_RATE) for length in lengths]
        length_axes.plot(lengths, recalls, ls=style, color="#08519c", label=label)
    rate_axes.set(xlabel="Dropped steps (%)", ylabel="Accepted and correct (%)")
    threshold_axes.set(xlabel=f"Score threshold, with {REFERENCE_DROP_RATE:.0%} dropped")
    length_axes.set(xlabel=f"Steps in a routine, with {REFERENCE_DROP_RATE:.0%} dropped")
    figure.legend(
        *rate_axes.get_legend_handles_labels(), loc="outside right", frameon=False, fontsize="small"
    )
    figure.savefig(create_output_path(options, "dropped_steps.png"), dpi=90)


if __name__ == "__main__":
    main()
