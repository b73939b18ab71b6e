"""Benchmark output: Markdown tables on stdout, and details of single trials on stderr."""

import sys
from collections.abc import Iterable, Sequence

type Row = Iterable[object]


def print_table(title: str, header: Sequence[str], rows: Iterable[Row]) -> None:
    """Print a Markdown table. Each row is printed as soon as `rows` yields it."""
    print(f"### {title}\n")
    _print_row(header)
    print("|---" * len(header) + "|", flush=True)
    for row in rows:
        _print_row(row)
    print(flush=True)


def print_detail(message: str) -> None:
    """Print progress, or the cause of a failed trial, apart from the tables."""
    print(message, file=sys.stderr, flush=True)


def _print_row(row: Row) -> None:
    cells = (" ".join(str(cell).split()).replace("|", r"\|") for cell in row)
    print(f"| {' | '.join(cells)} |", flush=True)
