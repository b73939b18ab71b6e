"""Run all benchmarks, or the named ones, and print their results as Markdown.

Each runs in its own process, and writes its tables (.md) and its details (.log) to the output
directory. One whose data, peers or programs are missing is skipped. The exit status is 1 if any
has failed.
"""

import os
import platform
import re
import subprocess
import sys
import time
from argparse import Namespace
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.catalog import BENCHMARKS, Benchmark
from benchmarks.support.options import create_output_path, create_parser, format_options
from benchmarks.support.tables import print_detail, print_table

REPOSITORY_ROOT = Path(__file__).parents[1]
SINGLE_THREAD_ENVIRONMENT = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
TIMEOUT_S = 1200  # Of one benchmark, so that a hang does not block the others.
# SIGINT lets a benchmark stop the processes that it has started.
TIMEOUT_COMMAND = ("timeout", "--verbose", "--foreground", "--signal=INT", "--kill-after=30")


class Result(NamedTuple):
    """The outcome of one benchmark, its duration or cause, and its Markdown section."""

    outcome: Literal["ran", "skipped", "failed"]
    detail: str
    markdown: str = ""


def describe_environment(options: Namespace) -> str:
    """Return the commit, the Python version and the processor."""
    command = ["git", "-C", str(REPOSITORY_ROOT), "describe", "--always", "--dirty"]
    commit = subprocess.run(command, capture_output=True, text=True).stdout.strip() or "unknown"
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (
        f"Commit {commit}, Python {platform.python_version()}, {os.cpu_count()} cores of"
        f" {model[1] if model else platform.machine()}, load average {os.getloadavg()[0]:.1f}."
        + (" Quick mode: the samples are too small to cite." if options.quick else "")
    )


def run_benchmark(options: Namespace, benchmark: Benchmark) -> Result:
    """Run `benchmark` if its requirements are met, and save its output."""
    if missing := [item.description for item in benchmark.requirements if not item.is_met(options)]:
        return Result("skipped", f"needs {', '.join(missing)}")
    module, *arguments = benchmark.command.split()
    command = [*TIMEOUT_COMMAND, str(options.timeout), sys.executable, "-m", f"benchmarks.{module}"]
    path = create_output_path(options, f"{benchmark.command.replace(' ', '_')}.md")
    log_path, environment = path.with_suffix(".log"), describe_environment(options)
    start_time = time.monotonic()
    with path.open("w") as output, log_path.open("w") as log:
        exit_status = subprocess.call(
            [*command, *arguments, *format_options(options)],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=log,
            env=os.environ | SINGLE_THREAD_ENVIRONMENT,
        )
    detail = f"{time.monotonic() - start_time:.0f} s"
    if exit_status:
        detail += f", exit status {exit_status}, see {log_path}"
    markdown = f"## {benchmark.command} ({detail})\n\n{path.read_text()}"
    path.write_text(f"{environment}\n\n{markdown}")
    print_detail(f"{benchmark.command}: {detail}")
    return Result("failed" if exit_status else "ran", detail, markdown)


def run_benchmarks(options: Namespace, benchmarks: list[Benchmark]) -> dict[str, Result]:
    """Run the exclusive benchmarks serially, after the others. Return the results by command."""
    results: dict[str, Result] = {}
    sorted_benchmarks = sorted(benchmarks, key=lambda item: -item.estimated_duration_s)
    for is_exclusive, job_count in ((False, options.jobs), (True, 1)):
        group = [item for item in sorted_benchmarks if item.is_exclusive == is_exclusive]
        with ThreadPoolExecutor(job_count) as executor:
            group_results = executor.map(partial(run_benchmark, options), group)
            results.update(zip((item.command for item in group), group_results, strict=True))
    return {item.command: results[item.command] for item in benchmarks}


def main() -> int:
    names = list(dict.fromkeys(benchmark.name for benchmark in BENCHMARKS))
    parser = create_parser(__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(names))
    parser.add_argument(
        "--jobs",
        type=int,
        default=os.cpu_count(),
        help="benchmarks at a time; those that measure wall time run alone (default: %(default)s)",
    )
    parser.add_argument(
        "--timeout", type=int, default=TIMEOUT_S, help="seconds for each (default: %(default)s)"
    )
    options = parser.parse_args()
    if unknown_names := [name for name in options.names if name not in names]:
        parser.error(f"unknown benchmark {unknown_names[0]!r}; choose from {', '.join(names)}")
    if options.jobs < 1:
        parser.error(f"--jobs must be at least 1, got {options.jobs}")
    print(describe_environment(options), end="\n\n", flush=True)
    selected = [item for item in BENCHMARKS if item.name in (options.names or names)]
    results = run_benchmarks(options, selected)
    print(*(result.markdown for result in results.values()), sep="", end="")
    rows = ((command, result.outcome, result.detail) for command, result in results.items())
    print_table("Summary", ["Benchmark", "Outcome", "Detail"], rows)
    return int(any(result.outcome == "failed" for result in results.values()))


if __name__ == "__main__":
    sys.exit(main())
