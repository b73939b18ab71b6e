"""The command-line options that every benchmark accepts."""

import argparse
from pathlib import Path


def create_parser(description: str | None) -> argparse.ArgumentParser:
    """Return a parser with the options that `python -m benchmarks` forwards."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "--quick", action="store_true", help="use tiny samples, only to check that the code runs"
    )
    parser.add_argument(
        "--release", type=Path, metavar="DIR", help="a checkout of the release to compare with"
    )
    parser.add_argument(
        "--output-directory",
        type=Path,
        default=Path("out"),
        metavar="DIR",
        help="where tables, logs and images are written (default: %(default)s)",
    )
    return parser


def format_options(options: argparse.Namespace) -> list[str]:
    """Return the arguments from which `create_parser` reproduces its own `options`."""
    return [
        *(["--quick"] if options.quick else []),
        *([f"--release={options.release}"] if options.release else []),
        f"--output-directory={options.output_directory}",
    ]


def create_output_path(options: argparse.Namespace, file_name: str) -> Path:
    """Create the output directory, and return the path of `file_name` in it."""
    options.output_directory.mkdir(parents=True, exist_ok=True)
    return options.output_directory / file_name
