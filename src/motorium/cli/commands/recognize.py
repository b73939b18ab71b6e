"""The commands that run recognition on files, without ROS."""

from argparse import Namespace
from pathlib import Path

from motorium.cli import input_options
from motorium.cli.command_registry import INDEX_HELP, CommandRegistry, parse_positive_int
from motorium.cli.input_options import SCENE_OPTIONS, TRACKER_OPTIONS, create_pipeline
from motorium.cli.output import format_count, print_result
from motorium.utils.progress import track_progress

_TEST_SET_DESCRIPTIONS = {
    "subject": "held-out subjects",
    "file": "held-out files (the index has fewer than two subjects)",
    "take": "held-out takes (the index has one file and fewer than two subjects)",
}


def register_commands(commands: CommandRegistry) -> None:
    """Register `recognize`, `spot` and `evaluate`."""
    shared = (*TRACKER_OPTIONS, "--recognizer", "--json")
    commands.add_command("recognize", run_recognize, "files", "--memory", *shared, *SCENE_OPTIONS)
    commands.add_command("spot", run_spot, "files", "--memory", *shared, *SCENE_OPTIONS)

    parser = commands.add_command("evaluate", run_evaluate, *shared)
    parser.add_argument("index", type=Path, metavar="INDEX", help=INDEX_HELP)
    takes_help = "train on at most N takes per action (default: all)"
    parser.add_argument("--takes", type=parse_positive_int, metavar="N", help=takes_help)
    output_help = "the confusion matrix; NAME_thresholds.png goes beside it (default: %(default)s)"
    parser.add_argument("--out", type=Path, default="confusion.png", help=output_help)


def run_recognize(options: Namespace) -> None:
    """Classify the action in each recording.

    Examples:
      motorium recognize clip.csv
      motorium recognize clips/*.csv --json
    """
    pipeline = create_pipeline(options)
    for file in track_progress(options.files, "Reading", "files"):
        result = pipeline.recognize(file, options.objects)
        action, confidence = result.action, result.confidence
        fields = {"file": file, "action": action, "best": result.best, "confidence": confidence}
        label = action or f"no match, nearest {result.best}"
        print_result(options, fields, f"{file}: {label} (confidence {confidence:.2f})")


def run_spot(options: Namespace) -> None:
    """Detect actions, routines and tasks in recordings of any length.

    Examples:
      motorium spot visitor.csv
      motorium spot kitchen_bag --objects /detections --json
    """
    pipeline = create_pipeline(options)
    for file in track_progress(options.files, "Reading", "files"):
        event = None
        for event in pipeline.spot(file, options.objects):
            fields = {
                "file": file,
                "kind": event.kind,
                "action": event.action,
                "start": event.start,
                "end": event.end,
                "announced": event.announced,
                "confidence": event.confidence,
            }
            optional_fields = {
                "object": event.object,
                "target": event.target,
                "person": event.person_id,
                "position": event.position,
            }
            fields |= {key: value for key, value in optional_fields.items() if value}
            print_result(options, fields, f"{file}: {event}")
        if event is None and not options.json:
            print(f"{file}: no events")


def run_evaluate(options: Namespace) -> None:
    """Cross-validate recognition on your own labelled recordings.

    It tests on held-out subjects, and plots the confusion matrix. With half of the actions
    untaught, it counts false triggers, and plots precision and recall against the threshold.

    Examples:
      motorium evaluate takes.csv
      motorium evaluate takes.csv --takes 1 --out one_shot.png
    """
    from motorium.application.recording_loader import RecordingLoader
    from motorium.evaluation import evaluate, write_confusion_plot, write_threshold_plot
    from motorium.formats.label_index import read_label_index
    from motorium.recognition import get_recognizer_class

    loader = RecordingLoader(**input_options.get_input_kwargs(options))
    recognizer_class = get_recognizer_class(options.recognizer)
    result = evaluate(read_label_index(options.index), options.takes, loader, recognizer_class)
    write_confusion_plot(result, options.out)

    accepted_fraction, events = result.accepted / result.takes, result.events
    fields = {
        "takes": result.takes,
        "held_out": result.held_out,
        "accuracy": result.accuracy,
        "accepted": accepted_fraction,
        "actions": result.actions,
        "confusion": result.matrix,
        "f1": events.f1 if events else None,
        "false_per_minute": events.false_per_minute if events else None,
        "delay": events.delay if events else None,
        "picture": str(options.out),
    }
    rows = {
        "Tested": f"{format_count(result.takes)} of {_TEST_SET_DESCRIPTIONS[result.held_out]}",
        "Accuracy": f"{result.accuracy:.1%}",
        "Accepted and right": f"{accepted_fraction:.1%}",
        "Event F1": f"{events.f1:.2f}" if events else "needs whole files whose takes have bounds",
        "False events": events and f"{events.false_per_minute:.2f} a minute",
        "Median delay": events and events.delay is not None and f"{events.delay:.2f} s",
        "Confusion": options.out,
    }
    if curve := result.threshold_curve:
        plot_path = options.out.with_name(f"{options.out.stem}_thresholds.png")
        write_threshold_plot(curve, plot_path)
        fields |= {
            "recall": curve[0].recall,
            "false_trigger_rate": curve[0].false_trigger_rate,
            "thresholds": [point._asdict() for point in curve],
            "thresholds_picture": str(plot_path),
        }
        rows["Recall"] = f"{curve[0].recall:.1%} of taught takes, with half of the actions taught"
        rows["False triggers"] = f"{curve[0].false_trigger_rate:.1%} of untaught takes"
        rows["Thresholds"] = plot_path
    text = "\n".join(f"{label:20}{value}" for label, value in rows.items() if value)
    print_result(options, fields, text)
