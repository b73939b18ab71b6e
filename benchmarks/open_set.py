"""False triggers with half of the actions untaught.

Each draw teaches three takes of a seeded half of the actions, and spots the test subjects' files.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from benchmarks.protocol import (
    ALL_DATASETS,
    FLORENCE,
    ActionDataset,
    list_recording_paths,
    load_stream,
    load_takes_by_action,
    spot_events,
)
from benchmarks.support.options import create_parser
from benchmarks.support.tables import Row, print_table
from motorium.body import Motion
from motorium.evaluation.open_set import TakeOutcome, compute_operating_point
from motorium.recognition import ActionSpotter, ColumnRecognizer
from motorium.recognition.training.repetitions import extract_templates
from motorium.recognition.training.take_extraction import TAKE_PADDING_S
from motorium.utils.take_label import TakeLabel

DRAW_COUNT = 3
HIGH_CONFIDENCE = 0.9


@dataclass(frozen=True)
class Draw:
    """A memory of half of the actions of a data set."""

    dataset: ActionDataset
    seed: int

    @cached_property
    def takes(self) -> Mapping[str, list[Motion]]:
        actions = sorted({label.action for label in self.dataset.labels})
        taught = np.random.default_rng(self.seed).permutation(actions)[: len(actions) // 2]
        split = self.dataset.load_training_splits("3")[self.seed]
        return extract_templates(load_takes_by_action(x for x in split if x.action in taught))

    @cached_property
    def outcomes(self) -> dict[TakeLabel, TakeOutcome]:
        """The events in each test label, from spotting whole files."""
        spotter, labels = ActionSpotter(ColumnRecognizer(self.takes)), self.dataset.test_labels
        events = {x: spot_events(spotter, load_stream(x)) for x in list_recording_paths(labels)}
        return {
            label: TakeOutcome.from_events(label, label.action in self.takes, events[label.file])
            for label in labels
        }

    def measure_report(self) -> tuple[int, int, int, int]:
        """Make the first false event on the most confused gesture a counter-example.

        Returns:
            That gesture's triggers by other people before and after; the detections of taught
            takes that are lost; and the number of taught takes.
        """
        triggered = [
            x for x, result in self.outcomes.items() if result.events and not result.is_taught
        ]
        taught = [label for label in self.outcomes if label.action in self.takes]
        if not triggered:
            return 0, 0, 0, len(taught)
        actions = [label.action for label in triggered]
        reported = max(triggered, key=lambda label: actions.count(label.action))
        event = self.outcomes[reported].events[0]
        counter_example = load_stream(reported.file).crop(event.start, event.end)
        spotter = ActionSpotter(ColumnRecognizer(self.takes, [counter_example]))

        def spot_actions(label: TakeLabel) -> list[str]:
            stream = load_stream(label.file)
            excerpt = stream.crop(label.start - TAKE_PADDING_S, label.end + TAKE_PADDING_S)
            outcome = TakeOutcome.from_events(label, True, spot_events(spotter, excerpt))
            return [event.action for event in outcome.events]

        others = [
            x for x in triggered if x.action == reported.action and x.subject != reported.subject
        ]
        detected = [x for x in taught if any(e.action == x.action for e in self.outcomes[x].events)]
        remaining_count = sum(bool(spot_actions(label)) for label in others)
        lost_count = sum(label.action not in spot_actions(label) for label in detected)
        return len(others), remaining_count, lost_count, len(taught)


def iter_open_set_rows(draws: Sequence[Draw]) -> Iterator[Row]:
    points = []
    for dataset in dict.fromkeys(draw.dataset for draw in draws):
        outcomes = [x for draw in draws if draw.dataset is dataset for x in draw.outcomes.values()]
        points.append(point := compute_operating_point(outcomes))
        confident = [
            e.action == x.action
            for x in outcomes
            for e in x.events
            if e.confidence >= HIGH_CONFIDENCE
        ]
        rates = f"{point.recall:.2f}", f"{point.false_trigger_rate:.2f}"
        yield dataset.name, *rates, f"{sum(confident)} of {len(confident)}"
    recall, rate = np.mean([(point.recall, point.false_trigger_rate) for point in points], axis=0)
    yield "Mean", f"{recall:.3f}", f"{rate:.3f}", ""


def main() -> None:
    options = create_parser(__doc__).parse_args()
    datasets, draw_count = ([FLORENCE], 1) if options.quick else (ALL_DATASETS, DRAW_COUNT)
    draws = [Draw(dataset, seed) for dataset in datasets for seed in range(draw_count)]
    print_table(
        f"Half of the actions untaught, over {draw_count} draws",
        [
            "Data set",
            "Recall",
            "False triggers",
            f"Correct at confidence {HIGH_CONFIDENCE} or more",
        ],
        iter_open_set_rows(draws),
    )
    before, after, lost_count, taught_count = np.sum([x.measure_report() for x in draws], axis=0)
    print_table(
        "One report of the most confused gesture",
        ["Triggers by other people before", "After", "Points of recall lost"],
        [(before, after, f"{100 * lost_count / taught_count:.1f}")],
    )


if __name__ == "__main__":
    main()
