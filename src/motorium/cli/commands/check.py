"""The command that diagnoses a tracker's output."""

from __future__ import annotations

import math
from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from motorium.cli.command_registry import CommandRegistry
from motorium.cli.commands.bringup import check_ros_available
from motorium.cli.input_options import RECORDING_HELP, TRACKER_OPTIONS, get_input_kwargs
from motorium.cli.output import format_count, print_result
from motorium.errors import MotoriumError

if TYPE_CHECKING:
    from motorium.application.recording_loader import RecordingLoader
    from motorium.ingestion import StreamStatistics

_UNIT_NAMES = {"m": "meters", "cm": "centimeters", "mm": "millimeters", "": "unknown"}
_TILT_TOLERANCE_DEG = 10.0  # Posture alone can explain this much.
_ANKLE_HEIGHT_M = 0.08  # Above the floor.
_MAX_LISTED_PERSON_COUNT = 5  # Keeps the row short.


def register_commands(commands: CommandRegistry) -> None:
    """Register `check`."""
    parser = commands.add_command("check", run_check, *TRACKER_OPTIONS, "--sensor-pose", "--json")
    source_help = f"{RECORDING_HELP}; or a live topic, such as /skeleton"
    parser.add_argument("files", metavar="FILE", nargs="*", help=source_help)
    duration_help = "how long to sample a topic (default: %(default)s)"
    parser.add_argument("--seconds", type=float, default=5.0, help=duration_help)


def run_check(options: Namespace) -> None:
    """Diagnose a recording or a live topic, and suggest options. Raise your right hand in it.

    Examples:
        motorium check /body_tracking_data
        motorium check wave.csv --fps 25
    """
    from motorium.application.recording_loader import RecordingLoader

    loader = RecordingLoader(**get_input_kwargs(options))
    for source in options.files or [""]:
        if source and (Path(source).exists() or Path(source).suffix):
            message_type, statistics = "", loader.compute_statistics(Path(source))
        else:
            source, message_type, statistics = _inspect_live_topic(source, loader, options)
        title = f"{source} ({message_type})" if message_type else source
        lines = [f"  {label:9}{text}" for label, text in _build_rows(statistics, options)]
        print_result(options, _serialize_statistics(source, statistics), "\n".join([title, *lines]))


def _inspect_live_topic(
    source: str, loader: RecordingLoader, options: Namespace
) -> tuple[str, str, StreamStatistics]:
    """Return the topic's name, its message type and its statistics."""
    try:
        check_ros_available()
        from motorium.ros.client.topic_inspector import inspect_topic

        topic = source or options.topic
        return inspect_topic(topic, loader, options.seconds, options.ros_arguments)
    except MotoriumError as error:
        if not source or (source.startswith("/") and find_spec("rclpy")):
            raise
        raise MotoriumError(f"{source} is not a file, so it was read as a topic. {error}") from None


def _serialize_statistics(source: str, statistics: StreamStatistics) -> dict[str, object]:
    estimate = statistics.convention_estimate
    return {
        "file": source,
        "frames": statistics.frames,
        "duration": statistics.duration,
        "rate": statistics.rate,
        "gaps": statistics.gaps,
        "rewinds": statistics.rewinds,
        "people": statistics.people,
        "followed": statistics.followed,
        "changes": statistics.changes,
        "layout": estimate.input_convention.layout or None,
        "joints": statistics.joint_coverage,
        "unit": estimate.unit or None,
        "up": estimate.up_axis or None,
        "frame": estimate.input_convention.frame or None,
        "tilt": None if math.isnan(estimate.tilt_deg) else estimate.tilt_deg,
        "hip_centred": estimate.hip_centred,
        "swapped": estimate.sides_swapped,
        "raised": statistics.raised_hand or None,
        "problems": [problem.message for problem in statistics.problems],
    }


def _build_rows(statistics: StreamStatistics, options: Namespace) -> list[tuple[str, str]]:
    from motorium.ingestion.stream_problem import Severity

    estimate, gaps = statistics.convention_estimate, statistics.gaps
    convention = estimate.input_convention
    rate = f"{statistics.rate:.1f} Hz; {statistics.frames} frames in {statistics.duration:.1f} s"
    if statistics.rewinds:
        rate += f"; time goes back {format_count(statistics.rewinds, 'time')}"
    layout = f"{convention.layout or 'named joints'}; {len(statistics.joint_coverage)} joints used"
    if statistics.missing_joints:
        layout += f"; never seen: {', '.join(statistics.missing_joints)}"
    units = f"{_UNIT_NAMES[estimate.unit]}, by the body's size"
    if estimate.hip_centred:
        units += "; hip-centred, so it cannot be used with objects"
    axes = f"TF's frame {convention.frame}" if convention.frame else f"the axes '{convention.axes}'"
    up_source = "arms alone" if estimate.up_source == "arms" else "body"
    problem_rows = [("Problem", problem.message) for problem in statistics.problems]
    if any(problem.severity is Severity.FATAL for problem in statistics.problems):
        return [("Rate", rate), ("Layout", layout), *problem_rows]  # Any estimate would mislead.
    return [
        ("Rate", rate),
        ("Layout", layout),
        ("Units", units),
        ("Up axis", f"{estimate.up_axis or 'unknown'}, by the {up_source}; read by {axes}"),
        ("Tilt", _describe_tilt(statistics, bool(options.sensor_pose))),
        ("Gaps", f"{len(gaps)}, the longest {gaps[0]:.2f} s" if gaps else "none"),
        ("People", _describe_people(statistics)),
        ("Sides", _describe_sides(statistics, options.mirrored)),
        *problem_rows,
    ]


def _describe_tilt(statistics: StreamStatistics, has_sensor_pose: bool) -> str:
    estimate = statistics.convention_estimate
    tilt_deg = estimate.tilt_deg
    if math.isnan(tilt_deg):
        return "unknown without the hips"
    if tilt_deg < _TILT_TOLERANCE_DEG:
        return f"the camera looks level ({format_count(round(tilt_deg), 'degree')})"
    roll, pitch = estimate.roll_pitch_rad
    direction = "rolled" if abs(roll) > abs(pitch) else "down" if pitch > 0 else "up"
    text = f"the camera looks tilted {tilt_deg:.0f} degrees {direction}"
    text += ", if the person stands upright"
    if has_sensor_pose or statistics.problems:
        return text
    if estimate.input_convention.frame:
        return f"{text}; give TF the camera's true pose, or check again with --scene-frame ''"
    # A height offset would make a hip-centered skeleton appear to be in the scene frame.
    has_height = math.isfinite(estimate.sensor_height_m) and not estimate.hip_centred
    height_m = estimate.sensor_height_m + _ANKLE_HEIGHT_M if has_height else 0
    return f"{text}; give --sensor-pose '0 0 {height_m:.2f} {roll:.2f} {pitch:.2f} 0'"


def _describe_people(statistics: StreamStatistics) -> str:
    if len(statistics.people) == 1:
        return "1"
    people = [f"{person_id!r} in {count} frames" for person_id, count in statistics.people.items()]
    text = f"{len(people)}: {', '.join(people[:_MAX_LISTED_PERSON_COUNT])}"
    text += f"; following {statistics.followed!r}"
    if statistics.changes:
        text += f" at first, and changing {format_count(statistics.changes, 'time')}"
    return f"{text}; --person chooses"


def _describe_sides(statistics: StreamStatistics, mirrored: bool) -> str:
    sides_swapped, hand = statistics.convention_estimate.sides_swapped, statistics.raised_hand
    if sides_swapped:
        return "left and right look swapped."
    prefix = "" if sides_swapped is None else "left and right fit the body. "
    if not hand:
        return f"{prefix}To tell a mirror image, hold only your right hand above your head."
    correction = "leave out --mirrored" if mirrored else "give --mirrored"
    advice = "left and right are correct" if hand == "right" else correction
    return f"{prefix}The {hand} hand is up. If you raised your right, {advice}."
