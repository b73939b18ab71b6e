"""The commands that plan a robot's motion and write it to a file."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from motorium.cli.command_registry import CommandRegistry, parse_positive_int
from motorium.cli.input_options import SCENE_OPTIONS, create_pipeline
from motorium.cli.output import print_result

if TYPE_CHECKING:
    from motorium.messages import TempoReport

_SHARED_OPTIONS = ("--memory", "--robot", "--object", *SCENE_OPTIONS, "--json")
_NAME_HELP = "an action, routine or task, or a blend: 'wave 0.7, bow 0.3'"


def register_commands(commands: CommandRegistry) -> None:
    """Register `perform` and `export`."""
    parser = commands.add_command("perform", run_perform, *_SHARED_OPTIONS)
    _add_motion_arguments(parser, output_help="a .csv file, or a new bag")
    parser.add_argument("name", metavar="NAME", help=_NAME_HELP)
    storage_help = "the bag's format (default: %(default)s)"
    parser.add_argument("--storage", choices=["mcap", "sqlite3"], default="mcap", help=storage_help)

    parser = commands.add_command("export", run_export, *_SHARED_OPTIONS)
    _add_motion_arguments(parser, output_help="a .yaml for play_motion2, or a .gif")
    parser.add_argument("names", metavar="NAME", nargs="+", help=_NAME_HELP)


def run_perform(options: Namespace) -> None:
    """Write the joint trajectory of an action, a routine or a task.

    Examples:
      motorium perform wave --out joints.csv
      motorium perform "wave 0.7, salute 0.3" --speed 1.5 --mirror --out bag
      motorium perform dance --keep-tempo --amplitude 0.8 --out joints.csv
      motorium perform fetch --object milk --objects kitchen.csv --out bag
    """
    from motorium.formats.trajectory_export import write_performance

    performance = create_pipeline(options).perform(options.name, **_get_perform_kwargs(options))
    files = list(map(str, write_performance(options.out, performance, options.storage)))
    duration_s, joint_names = performance.ends, performance.joint_names
    destination = f"the bag {files[0]}" if options.out.is_dir() else files[0]
    text = f"Wrote {duration_s:.1f} s of motion for {len(joint_names)} joints to {destination}."
    if performance.commands:
        text += f"\nThe base and gripper commands are in {files[-1]}."
    fields = {"files": files, "duration": duration_s, "joints": joint_names}
    _print_performance(options, fields, text, performance.tempo)


def run_export(options: Namespace) -> None:
    """Write actions as play_motion2 motions, or as an animation.

    Examples:
      motorium export wave bow --robot robot.yaml --out motions.yaml
      motorium export wave --out wave.gif
    """
    from motorium.formats.play_motion2 import to_motion_key

    pipeline = create_pipeline(options)
    performances = pipeline.export(options.out, *options.names, **_get_perform_kwargs(options))
    for name, performance in zip(options.names, performances, strict=True):
        fields = {"name": name, "file": str(options.out), "duration": performance.ends}
        text = f"Wrote {performance.ends:.1f} s of {name} to {options.out}"
        if options.out.suffix.lower() != ".gif":
            fields["key"] = to_motion_key(name)
            text += f", as the motion {fields['key']}"
        _print_performance(options, fields, f"{text}.", performance.tempo)


def _print_performance(
    options: Namespace, fields: dict[str, Any], text: str, tempo: "TempoReport"
) -> None:
    """Print a result, with `tempo` if the robot's limits have changed the motion."""
    if tempo.limiting_joint:
        fields, text = fields | {"tempo": asdict(tempo)}, f"{text}\n{tempo}"
    print_result(options, fields, text)


def _add_motion_arguments(parser: ArgumentParser, output_help: str) -> None:
    parser.add_argument("--speed", type=float, default=1.0, help="a factor, within joint limits")
    parser.add_argument("--repeat", type=parse_positive_int, default=1, metavar="N", help="N times")
    parser.add_argument("--mirror", action="store_true", help="swap left and right")
    tempo_help = "shrink a gesture that exceeds the limits, instead of slowing it"
    parser.add_argument("--keep-tempo", action="store_true", help=tempo_help)
    parser.add_argument("--amplitude", type=float, default=1.0, help="a factor on a gesture's size")
    parser.add_argument("--out", type=Path, required=True, help=output_help)


def _get_perform_kwargs(options: Namespace) -> dict[str, Any]:
    keys = ("speed", "repeat", "mirror", "object", "objects", "keep_tempo", "amplitude")
    return {key: getattr(options, key) for key in keys}
