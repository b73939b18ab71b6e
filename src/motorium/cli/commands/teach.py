"""The commands that add entries to a memory, and those that list them."""

from argparse import Namespace
from pathlib import Path

import motorium
from motorium.cli import input_options
from motorium.cli.command_registry import INDEX_HELP, CommandRegistry
from motorium.cli.input_options import SCENE_OPTIONS, TRACKER_OPTIONS, create_pipeline
from motorium.cli.output import print_result
from motorium.errors import MotoriumError, UnknownActionError

_HELP_BY_ENTRY_TYPE = {
    "counter-example": "a negative example: motion that must match no action",
    "routine": "a demonstrated sequence of taught actions",
    "task": "a demonstrated sequence of taught routines, with objects",
    "response": "a rule that performs NAME when the action in FILE is detected",
}


def register_commands(commands: CommandRegistry) -> None:
    """Register `teach`, `compose`, `bind`, `write`, `list` and `show`."""
    rule_options = ("--memory", "--object", "--state", "--json")
    parser = commands.add_command(
        "teach",
        run_teach,
        *rule_options,
        "--recognizer",
        "--robot",
        *TRACKER_OPTIONS,
        *SCENE_OPTIONS,
    )
    parser.add_argument("name", metavar="NAME", nargs="?", help="the entry's name")
    parser.add_argument("files", metavar="FILE", nargs="*", help=input_options.RECORDING_HELP)
    parser.add_argument("--index", type=Path, help=INDEX_HELP)
    group = parser.add_mutually_exclusive_group()
    for name, text in _HELP_BY_ENTRY_TYPE.items():
        group.add_argument(f"--{name}", dest="type", action="store_const", const=name, help=text)

    parser = commands.add_command("compose", run_compose, "--memory", "--json")
    parser.add_argument("name", metavar="NAME", help="the routine's name")
    parser.add_argument("steps", metavar="STEP", nargs="+", help="an action or a routine")
    parser.add_argument("--task", action="store_true", help="define a task instead of a routine")

    parser = commands.add_command("bind", run_bind, *rule_options)
    parser.add_argument("gesture", metavar="GESTURE", help="the action that triggers the response")
    parser.add_argument("action", metavar="ACTION", help="the action that the robot performs")
    parser.add_argument("--priority", type=int, default=0, metavar="N", help="a higher N preempts")
    confidence_help = "ignore an event with a lower confidence, from 0 to 1"
    parser.add_argument(
        "--min-confidence", type=float, default=0.0, metavar="P", help=confidence_help
    )
    cooldown_help = "after responding, ignore the gesture for this long"
    parser.add_argument(
        "--cooldown", type=float, default=0.0, metavar="SECONDS", help=cooldown_help
    )

    parser = commands.add_command("write", run_write, "--memory", "--json")
    parser.add_argument("file", type=Path, metavar="FILE.yaml", help="the definitions to store")
    commands.add_command("list", run_list, "--memory", "--json")
    commands.add_command("show", run_show, "name", "--memory", "--json")


def run_teach(options: Namespace) -> None:
    """Learn an action, a routine, a task or a response from recordings.

    Examples:
      motorium teach wave take1.csv take2.csv
      motorium teach --index takes.csv
      motorium teach greet greeting.csv --routine
      motorium teach reach reach.csv --objects cup.csv
      motorium teach stow joint_states_bag --robot robot.yaml
    """
    pipeline = create_pipeline(options)
    name, files = options.name, options.files
    if options.type == "response":
        if name is None or len(files) > 1 or options.index:
            raise MotoriumError("teach --response needs the NAME to perform, and at most one FILE.")
        rule = pipeline.teach_response(
            name, files[0] if files else "", options.state, options.object, options.objects
        )
        _print_entry(options, pipeline, str(rule), "Taught a response.")
    elif options.state or options.object:
        raise MotoriumError("--state and --object require --response.")
    elif files and Path(name).suffix == Path(files[0]).suffix != "" and Path(name).is_file():
        raise MotoriumError(f"{name} is a file; give teach a NAME before its FILEs.")
    else:
        _teach_from_files(options, pipeline)


def _teach_from_files(options: Namespace, pipeline: "motorium.Pipeline") -> None:
    from motorium.cli.memory_formatting import print_entry_details
    from motorium.formats.label_index import read_label_index
    from motorium.utils.take_label import TakeLabel

    entry_type, files = options.type, options.files
    is_plan = entry_type in ("routine", "task")
    if options.index and options.name is None and not is_plan:
        labels = read_label_index(options.index)
    elif files and not options.index:
        labels = [TakeLabel(Path(file), options.name) for file in files]
    else:
        raise MotoriumError("teach needs either a NAME and its FILEs, or --index for actions.")
    if is_plan:
        result = pipeline.add_demonstrations(options.name, entry_type, files, options.objects)
    else:
        result = pipeline.add_takes(labels, entry_type == "counter-example", options.objects)
    memory, heading = result.memory, "Taught {name}, which now has {examples}."
    print_entry_details(options, memory, result.take_numbers, result.quality_reports, heading)
    for note in () if options.json else result.notes:
        print(note)
    if options.objects and not entry_type and not options.json:
        for name in result.take_numbers:
            if not memory.is_object_action(name):
                print(
                    f"{name} has no object interaction, so it is stored as a gesture.",
                    "Check that both files are in meters and in the same frame.",
                )


def run_compose(options: Namespace) -> None:
    """Define a routine from the names of taught actions.

    Examples:
      motorium compose greet wave bow wave
      motorium compose opening greet cheer --task
    """
    pipeline = create_pipeline(options)
    pipeline.compose(options.name, options.steps, "task" if options.task else "routine")
    _print_entry(options, pipeline, options.name, "Composed the {entry_type} {name}.")


def run_bind(options: Namespace) -> None:
    """Make a gesture trigger an action of the robot.

    The rule replaces any response with the same gesture and states.

    Examples:
      motorium bind wave bow
      motorium bind wave bow --min-confidence 0.9 --cooldown 10
      motorium bind point fetch --object cup --state kitchen_open --priority 1
    """
    pipeline = create_pipeline(options)
    rule = pipeline.bind(
        options.gesture,
        options.action,
        options.state,
        options.object,
        options.priority,
        options.min_confidence,
        options.cooldown,
    )
    _print_entry(options, pipeline, str(rule), "Bound a response.")


def run_write(options: Namespace) -> None:
    """Store the routines, tasks and responses of a YAML file.

    Each replaces any entry of the same name. An example file:

      routines:
        greet: [wave, bow]
      tasks:
        tea:
          - {do: fetch, object: cup, at: tray, offset: [0, 0.08, 0.075]}
      responses:
        - {when: wave, states: [visitors], do: greet}

    Examples:
      motorium write plans.yaml
    """
    definitions = create_pipeline(options).write(options.file)
    names = [*definitions.plans, *definitions.responses, *definitions.conditions]
    print_result(options, {"names": names}, f"Stored {', '.join(names)}.")


def run_list(options: Namespace) -> None:
    """List the entries of the memory.

    Examples:
      motorium list
      motorium list --memory my_memory --json
    """
    from motorium.cli.memory_formatting import print_entries

    print_entries(options, create_pipeline(options).memory)


def run_show(options: Namespace) -> None:
    """Show an action's takes and their quality, or a routine's steps.

    Examples:
      motorium show wave
    """
    pipeline = create_pipeline(options)
    _print_entry(options, pipeline, options.name, "{name}: {entry_type}, {examples}")


def _print_entry(
    options: Namespace, pipeline: "motorium.Pipeline", name: str, heading: str
) -> None:
    from motorium.application.teaching import assess_numbered_takes
    from motorium.cli.memory_formatting import count_examples, print_entry_details
    from motorium.memory import normalize_name

    memory, name = pipeline.memory, normalize_name(name)
    if name not in memory.entry_types:
        raise UnknownActionError(name, memory.entry_types)
    numbers = {name: range(1, count_examples(memory, name) + 1)}
    print_entry_details(options, memory, numbers, assess_numbered_takes(memory, numbers), heading)
