"""The argument parser. A command module imports the library only when its command runs."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from motorium import __version__
from motorium.cli.command_registry import CommandRegistry
from motorium.cli.commands import (
    bringup,
    check,
    edit,
    perform,
    recognize,
    robot,
    studio,
    teach,
    test,
)

EXIT_USAGE_ERROR = 2  # As in `process_specs`, which needs ROS to import.
_MAX_MATCH_LENGTH = 100  # Bounds the cost of fuzzy matching.
_COMMAND_MODULES_BY_HEADING = {
    "Teaching": (teach,),
    "Editing the memory": (edit,),
    "Offline, on files": (recognize, perform, test, check, robot),
    "Live, with ROS 2": (bringup, studio),
}
_EXAMPLES_HELP = """\
Examples:
  motorium teach wave take1.csv take2.csv
  motorium spot visitor.csv
  motorium export wave --out wave.gif
  motorium up --imitate

`motorium COMMAND --help` lists a command's options and examples.
"""


class _OneLineErrorParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(EXIT_USAGE_ERROR, f"{self.prog}: {message}; see {self.prog} --help.\n")


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    """Parse `argv`, or exit with a usage error.

    Returns:
        The options. `run` is the command's function, and `ros_arguments` starts at `--ros-args`.
    """
    parser = _OneLineErrorParser(
        prog="motorium",
        usage="%(prog)s [--help] [--version] COMMAND ...",
        description="Teach a humanoid by demonstration: it recognizes an action and performs it.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = CommandRegistry(parser)
    parser.epilog = ""
    for heading, modules in _COMMAND_MODULES_BY_HEADING.items():
        for module in modules:
            module.register_commands(commands)
        parser.epilog += f"{heading}:\n{commands.pop_help_text()}\n\n"
    parser.epilog += _EXAMPLES_HELP

    if argv and argv[0] not in (*commands.names, "-h", "--help", "--version"):
        parser.error(_describe_unknown_command(argv[0], commands.names))
    ros_index = argv.index("--ros-args") if "--ros-args" in argv else len(argv)
    # argparse cannot parse `teach NAME --memory DIR FILE`, where a list follows an option.
    options, remainder = parser.parse_known_args(argv[:ros_index] or ["--help"])
    if unknown_flags := [argument for argument in remainder if argument.startswith("-")]:
        advice = "" if unknown_flags[0].startswith("--") else " (a name like that goes after --)"
        options.exit_with_error(f"unknown option {unknown_flags[0]}{advice}")
    if remainder and "files" not in options:
        options.exit_with_error(f"unrecognized arguments: {' '.join(remainder)}")
    options.files = [*getattr(options, "files", []), *remainder]
    options.ros_arguments = list(argv[ros_index:])
    return options


def _describe_unknown_command(argument: str, command_names: list[str]) -> str:
    from difflib import get_close_matches  # Slow to import.

    if argument.startswith("-"):
        return f"the command must precede the option {argument}"
    matches = get_close_matches(argument[:_MAX_MATCH_LENGTH], command_names, 1)
    return f"unknown command {argument!r}" + (f" (the nearest is {matches[0]})" if matches else "")
