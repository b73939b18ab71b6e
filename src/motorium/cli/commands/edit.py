"""The commands that edit the entries of a memory."""

from argparse import Namespace
from typing import TYPE_CHECKING, Any

import motorium
from motorium.cli.command_registry import CommandRegistry
from motorium.cli.output import format_count, print_result
from motorium.errors import MotoriumError

if TYPE_CHECKING:
    from motorium.memory import Memory


def register_commands(commands: CommandRegistry) -> None:
    """Register `correct`, `trim`, `select`, `rename`, `forget`, `restore`, `undo` and `redo`."""
    _register_correct(commands)
    parser = commands.add_command("trim", run_trim, "name", "--memory", "--json")
    parser.add_argument("--take", type=int, metavar="N", help="take number (default: the last)")
    for flag in ("--start", "--end"):
        parser.add_argument(flag, type=float, metavar="S", help="seconds on the take's own clock")
    parser = commands.add_command("select", run_select, "name", "--memory", "--json")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--take", type=int, metavar="N", help="take number, as show numbers it")
    group.add_argument("--auto", action="store_true", help="clear the selection")
    parser = commands.add_command("rename", run_rename, "name", "--memory", "--json")
    parser.add_argument("new_name", metavar="NEW_NAME", help="the name that replaces NAME")
    parser = commands.add_command("forget", run_forget, "--memory", "--json")
    parser.add_argument("name", metavar="NAME", nargs="?", help="as printed by `motorium list`")
    parser.add_argument("--purge", action="store_true", help="erase the recordings permanently")
    parser.add_argument("--take", type=int, metavar="N", help="only this take, as show numbers it")
    parser = commands.add_command("restore", run_restore, "--memory", "--json")
    parser.add_argument("name", metavar="NAME", nargs="?", help="(default: the last forgotten)")
    for name, run in (("undo", run_undo), ("redo", run_redo)):
        parser = commands.add_command(name, run, "--memory", "--json")
        parser.add_argument("--list", action="store_true", help=f"only list the edits to {name}")


def _register_correct(commands: CommandRegistry) -> None:
    parser = commands.add_command("correct", run_correct, "name", "--memory", "--object", "--json")
    group = parser.add_mutually_exclusive_group(required=True)
    group.add_argument("--insert", nargs=2, metavar=("N", "STEP"), help="make STEP the Nth step")
    group.add_argument("--drop", type=int, metavar="N", help="remove the Nth step")
    group.add_argument("--swap", nargs=2, type=int, metavar=("N", "M"), help="exchange two steps")
    group.add_argument(
        "--replace", nargs=2, metavar=("N", "STEP"), help="put STEP in place of the Nth"
    )
    parser.add_argument("--take", type=int, metavar="N", help="demonstration (default: the last)")
    parser.add_argument(
        "--target",
        default="",
        metavar="OBJECT",
        help="what the new step pours into, stirs or wipes",
    )
    parser.add_argument("--at", metavar="OBJECT", help="where the new step puts its object")
    axes, offset_help = ("AHEAD", "LEFT", "UP"), "from that object, in meters"
    parser.add_argument("--offset", nargs=3, type=float, metavar=axes, help=offset_help)


def run_correct(options: Namespace) -> None:
    """Insert, drop, swap or replace a step of a routine or a task.

    Steps are numbered from 1, in the order that `motorium show` prints.

    Examples:
      motorium correct tea --drop 3
      motorium correct tea --swap 1 2
      motorium correct tea --insert 2 fetch --object milk --at tray --offset 0.07 0 0.075
    """
    from motorium.cli.memory_formatting import count_examples, print_entry_details
    from motorium.memory import PlanStep, normalize_name
    from motorium.messages import Place

    if bool(options.at) != bool(options.offset):
        options.exit_with_error("--at and --offset must be given together")
    correction: dict[str, Any] = {"drop": options.drop, "swap": options.swap}
    if new_step := options.insert or options.replace:
        number, step_name = new_step
        if not number.isdecimal():
            options.exit_with_error(f"N must be a step number, got {number!r}")
        placement = Place(options.at or "", *options.offset or ())
        step = PlanStep(step_name, options.object, placement, options.target)
        correction["insert" if options.insert else "replace"] = int(number), step
    elif options.object or options.target or options.at:
        options.exit_with_error("--object, --target and --at need --insert or --replace")
    name = normalize_name(options.name)
    memory = motorium.Pipeline(options.memory).correct(name, options.take, **correction)
    take_number = options.take or count_examples(memory, name)
    take_numbers = {name: range(take_number, take_number + 1)}
    print_entry_details(options, memory, take_numbers, {}, "Corrected the {entry_type} {name}.")


def run_trim(options: Namespace) -> None:
    """Move the start or the end of a take. No frames are deleted.

    Examples:
      motorium trim wave --take 2 --start 1.2 --end 3.5
    """
    from motorium.memory import normalize_name

    if options.start is None and options.end is None:
        raise MotoriumError("trim needs --start, --end or both.")
    pipeline, name = motorium.Pipeline(options.memory), normalize_name(options.name)
    take_count = len(pipeline.memory.takes_by_name.get(name, ()))
    number = take_count if options.take is None else options.take
    take = pipeline.trim(name, number, options.start, options.end).get_take(name, number)
    first_stamp, last_stamp = take.recording.times[[0, -1]]
    print_result(
        options,
        {"name": name, "take": number, "start": take.start, "end": take.end},
        f"Take {number} of {name} now runs from {take.start:.2f} to {take.end:.2f} s,"
        f" of the {first_stamp:.2f} to {last_stamp:.2f} s that are stored.",
    )


def run_select(options: Namespace) -> None:
    """Fix which take of an action the robot performs, or print it.

    Recognition still uses every take.

    Examples:
      motorium select wave --take 2
      motorium select wave --auto
      motorium select wave
    """
    from motorium.memory import normalize_name
    from motorium.memory.take_selection import find_performed_take_number

    pipeline, name = motorium.Pipeline(options.memory), normalize_name(options.name)
    is_edit = options.auto or options.take is not None
    memory = pipeline.select(name, options.take) if is_edit else pipeline.memory
    memory.get_action_takes(name)  # Raises unless it is an action with a valid take.
    number, is_selected = find_performed_take_number(memory, name), name in memory.selected_takes
    print_result(
        options,
        {"name": name, "take": number, "selected": is_selected},
        f"The robot performs take {number} of {name}, which is"
        f" {'selected' if is_selected else 'chosen automatically'}.",
    )


def run_rename(options: Namespace) -> None:
    """Rename an entry and every reference to it.

    If a Git merge has left references to a NAME that no longer exists, they are
    redirected to the existing entry NEW_NAME.

    Examples:
      motorium rename wave "say hello"
    """
    memory = motorium.Pipeline(options.memory).rename(options.name, options.new_name)
    _print_edit(options, memory, options.new_name, "Renamed {options.name} to {name}.")


def run_forget(options: Namespace) -> None:
    """Remove an entry from the memory, or one of its takes.

    --purge also erases its recordings and their cache, even if NAME was forgotten
    earlier; without NAME, those of everything forgotten. It cannot be undone, and
    it clears the undo history.

    Examples:
      motorium forget wave --take 2
      motorium forget "when wave"
      motorium forget wave --take 2 --purge
      motorium forget --purge
    """
    if options.name is None and (options.take is not None or not options.purge):
        options.exit_with_error("the following arguments are required: NAME")
    if options.purge:
        _purge_recordings(options)
        return
    memory = motorium.Pipeline(options.memory).forget(options.name, options.take)
    name, removed = memory.forgotten_names[-1], "{name}"
    if name in memory.entry_types:
        removed = "take {options.take} of {name}, which now has {examples}"
    _print_edit(options, memory, name, f"Forgot {removed}. `motorium undo` undoes that.")


def _purge_recordings(options: Namespace) -> None:
    from motorium.cli.memory_formatting import serialize_entry
    from motorium.memory import normalize_name

    pipeline = motorium.Pipeline(options.memory)
    paths = pipeline.purge(options.name, options.take)
    fields = serialize_entry(pipeline.memory, normalize_name(options.name)) if options.name else {}
    print_result(
        options,
        fields | {"erased": list(map(str, paths))},
        f"Erased {format_count(len(paths), 'recorded file')}, the derived cache and the undo"
        " history. Copies elsewhere, such as in Git commits, remain.",
    )


def run_restore(options: Namespace) -> None:
    """Restore a forgotten entry or take.

    Examples:
      motorium restore
      motorium restore wave
    """
    pipeline = motorium.Pipeline(options.memory)
    name = options.name or next(reversed(pipeline.memory.forgotten_names), "")
    _print_edit(options, pipeline.restore(name), name, "Restored {name}, which now has {examples}.")


def run_undo(options: Namespace) -> None:
    """Undo the last edit. Repeat it to undo earlier ones.

    Examples:
      motorium undo
      motorium undo --list
    """
    pipeline = motorium.Pipeline(options.memory)
    _print_history(options, pipeline.list_edits() if options.list else [pipeline.undo()], "Undone")


def run_redo(options: Namespace) -> None:
    """Redo the last undone edit.

    Examples:
      motorium redo
    """
    pipeline = motorium.Pipeline(options.memory)
    descriptions = pipeline.list_edits(undone=True) if options.list else [pipeline.redo()]
    _print_history(options, descriptions, "Redone")


def _print_history(options: Namespace, descriptions: list[str], label: str) -> None:
    """Print edits: numbered with `--list`, and otherwise after `label`."""
    for number, description in enumerate(descriptions, 1):
        text = f"{number}. {description}" if options.list else f"{label}: {description}."
        print_result(options, {"edit": description}, text)
    if not descriptions and not options.json:
        print("There are no such edits.")


def _print_edit(options: Namespace, memory: "Memory", name: str, template: str) -> None:
    """Print the entry's new state. `template` may use `options`, `name` and `examples`."""
    from motorium.cli.memory_formatting import format_example_count, serialize_entry
    from motorium.memory import normalize_name

    name = normalize_name(name)
    text = template.format(options=options, name=name, examples=format_example_count(memory, name))
    print_result(options, serialize_entry(memory, name), text)
