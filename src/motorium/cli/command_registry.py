"""Registration of the subcommands, and the arguments that several of them share."""

import argparse
import shutil
import textwrap
from collections.abc import Callable
from typing import Any

from motorium.cli.input_options import INPUT_OPTION_SPECS, RECORDING_HELP
from motorium.parameters import node_specs

INDEX_HELP = "a CSV of file,action[,subject,start,end,objects,object]"

_MIN_HELP_WIDTH_CHARS = 40  # Narrower text would be unreadable.


class CommandRegistry:
    """The subcommands of one argument parser."""

    def __init__(self, parser: argparse.ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(
            required=True, metavar="COMMAND", prog=parser.prog, help=argparse.SUPPRESS
        )
        self._pending_summaries: dict[str, str] = {}
        self._shared_options = _build_shared_options() | INPUT_OPTION_SPECS

    def add_command(
        self, name: str, run: Callable[[argparse.Namespace], None], *options: str
    ) -> argparse.ArgumentParser:
        """Add a subcommand with the shared `options`, and return its parser.

        The docstring of `run` is its help: a summary line, any details, and then "Examples:".
        """
        summary, _, body = (run.__doc__ or "").partition("\n")
        details, heading, examples = textwrap.dedent(body).rstrip().partition("Examples:")
        self._pending_summaries[name] = summary
        parser = self._subparsers.add_parser(
            name,
            description=f"{_wrap_text(summary)}\n{details}".strip(),
            epilog=heading + textwrap.indent(textwrap.dedent(examples), "  "),
            formatter_class=argparse.RawDescriptionHelpFormatter,
        )
        parser.set_defaults(run=run, exit_with_error=parser.error)
        input_group = parser.add_argument_group("skeleton and object input")
        for option in options:
            group = input_group if option in INPUT_OPTION_SPECS else parser
            group.add_argument(option, **self._shared_options[option])
        return parser

    @property
    def names(self) -> list[str]:
        """The names of all subcommands."""
        return list(self._subparsers.choices)

    def pop_help_text(self) -> str:
        """Return a summary line for each subcommand that was added since the previous call."""
        summaries, self._pending_summaries = self._pending_summaries, {}
        return "\n".join(_wrap_text(text, f"  {name:11}") for name, text in summaries.items())


def get_parameter_default(node: str, parameter: str) -> node_specs.ParameterValue:
    """Return the default of a node's parameter."""
    return node_specs.load_node_specs()[node].parameters[parameter].default


def parse_positive_int(text: str) -> int:
    """Parse an integer of at least 1, as an argparse type."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"must be an integer of at least 1, got {text!r}")
    return int(text)


def _wrap_text(text: str, label: str = "") -> str:
    width = max(shutil.get_terminal_size().columns - 2, _MIN_HELP_WIDTH_CHARS)
    return textwrap.fill(text, width, initial_indent=label, subsequent_indent=" " * len(label))


def _build_shared_options() -> dict[str, dict[str, Any]]:
    return {
        "--memory": {
            "metavar": "DIR",
            "default": get_parameter_default("action_recognition", "memory"),
            "help": "directory of the taught actions and plans (default: %(default)s)",
        },
        "--robot": {
            "metavar": "PROFILE",
            "default": "",
            "help": "a robot profile (default: the built-in humanoid)",
        },
        "--object": {"metavar": "NAME", "default": "", "help": "the object of the action"},
        "--recognizer": {
            "metavar": "KIND",
            "default": get_parameter_default("action_recognition", "recognizer"),
            "help": "columns, or published for the paper's (default: %(default)s)",
        },
        "name": {"metavar": "NAME", "help": "as printed by `motorium list`"},
        "--state": {
            "action": "append",
            "default": [],
            "help": "an environment state that the response requires; repeatable",
        },
        "--json": {"action": "store_true", "help": "print one JSON object per line"},
        "files": {"metavar": "FILE", "nargs": "+", "help": RECORDING_HELP},
    }
