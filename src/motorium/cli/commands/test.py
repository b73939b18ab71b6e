"""The command that runs recordings as regression tests, without ROS."""

import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from motorium.cli.command_registry import CommandRegistry
from motorium.cli.input_options import SCENE_OPTIONS, TRACKER_OPTIONS, create_pipeline
from motorium.cli.output import format_count
from motorium.errors import BehaviorMismatchError, MotoriumError, RecordingError

if TYPE_CHECKING:
    from motorium.formats.junit import CaseResult
    from motorium.pipeline import Pipeline

_EXIT_MISMATCH = 1  # As pytest and diff do. Unusable input is a usage error.
_VERIFICATION_OPTIONS = ("expect", "update", "tolerance", "imitate", "mirror", "objects", "scene")


def register_commands(commands: CommandRegistry) -> None:
    """Register `test`."""
    shared = ("files", "--memory", "--robot", "--recognizer", *TRACKER_OPTIONS, *SCENE_OPTIONS)
    parser = commands.add_command("test", run_test, *shared)
    parser.add_argument("--update", action="store_true", help="write the expectations files")
    expect_help = "the expectations file of a single recording (default: FILE.expected.yaml)"
    parser.add_argument("--expect", metavar="PATH", default="", help=expect_help)
    tolerance_help = "the maximum shift of an event's start or end (default: the file's, or 1)"
    parser.add_argument("--tolerance", type=float, metavar="SECONDS", help=tolerance_help)
    parser.add_argument("--junit", type=Path, metavar="PATH", help="write a JUnit XML report")
    parser.add_argument("--imitate", action="store_true", help="perform each recognized action")
    parser.add_argument("--mirror", action="store_true", help="imitate with the other side")
    state_help = "an environment state that is active throughout; repeatable"
    parser.add_argument("--state", action="append", default=[], help=state_help)
    scene_help = "a CSV of the robot's objects (default: the recording's, as first detected)"
    parser.add_argument("--scene", metavar="PATH", default="", help=scene_help)


def run_test(options: Namespace) -> None:
    """Replay recordings through all stages, and compare the events and the robot's goals.

    The exit status is 0 if all match, 1 if one differs, and 2 if one could not run.

    Examples:
      motorium test recordings/* --update
      motorium test recordings/* --junit results.xml
    """
    from motorium.application.replay_verification import EXPECTATIONS_SUFFIX
    from motorium.formats.junit import write_junit_report

    # A shell pattern matches the expectations files too.
    files = [file for file in options.files if not file.endswith(EXPECTATIONS_SUFFIX)]
    if not files:
        options.exit_with_error("FILE must be a recording, not an expectations file")
    if options.expect and len(files) > 1:
        options.exit_with_error(f"--expect applies to one recording, got {len(files)}")
    pipeline = create_pipeline(options)
    cases = []
    try:
        for file in files:
            cases.append(_run_case(pipeline, file, options))
    except (MotoriumError, OSError) as error:  # An earlier run's report must not remain.
        cases += [_create_error_case(file, error) for file in files[len(cases) :]]
        raise
    finally:
        if options.junit:
            write_junit_report(options.junit, cases)
    total = format_count(len(cases), "recording")
    if error_count := sum(bool(case.error) for case in cases):
        raise MotoriumError(f"{error_count} of {total} could not be tested.")
    if failure_count := sum(bool(case.failure) for case in cases):
        print(f"{failure_count} of {total} failed. If the change is intended, add --update.")
        sys.exit(_EXIT_MISMATCH)


def _run_case(pipeline: "Pipeline", file: str, options: Namespace) -> "CaseResult":
    """Test one recording and print the result. An error that concerns all recordings propagates."""
    from motorium.formats.junit import CaseResult

    start_time = time.monotonic()
    kwargs = {name: getattr(options, name) for name in _VERIFICATION_OPTIONS}
    try:
        expected = pipeline.verify_recording(file, states=options.state, **kwargs)
    except BehaviorMismatchError as error:
        print(f"FAILED {error}", flush=True)
        return CaseResult(file, time.monotonic() - start_time, failure=str(error))
    except RecordingError as error:
        print(f"ERROR {error}", flush=True)
        return _create_error_case(file, error)
    goals = "goals not compared"
    if expected.goals is not None:
        goals = format_count(len(expected.goals), "goal")
    label = "UPDATED" if options.update else "PASSED"
    print(f"{label} {file}: {format_count(len(expected.events), 'event')}, {goals}", flush=True)
    return CaseResult(file, time.monotonic() - start_time)


def _create_error_case(file: str, error: Exception) -> "CaseResult":
    from motorium.formats.junit import CaseResult

    return CaseResult(file, 0.0, error=str(error))
