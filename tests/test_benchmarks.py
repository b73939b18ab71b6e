"""The runner of the benchmarks, and their table format."""

import os
import subprocess
import sys
from importlib.util import find_spec

import pytest

from benchmarks.catalog import BENCHMARKS
from benchmarks.support.tables import print_table
from tests.helpers.oracles import REPOSITORY_ROOT


def run_benchmarks(*arguments, **environment):
    command = [sys.executable, "-m", "benchmarks", *arguments]
    return subprocess.run(
        command, cwd=REPOSITORY_ROOT, env=os.environ | environment, capture_output=True, text=True
    )


def test_every_benchmark_has_a_module():
    assert [item.name for item in BENCHMARKS if not find_spec(f"benchmarks.{item.name}")] == []


@pytest.mark.slow
def test_missing_data_is_reported_as_a_skip(tmp_path):
    process = run_benchmarks("spotting", MOTORIUM_DATA=str(tmp_path))
    assert process.returncode == 0
    assert "| spotting | skipped | needs `actions/` in MOTORIUM_DATA |" in process.stdout


@pytest.mark.slow
def test_failed_benchmark_does_not_stop_the_others(tmp_path):
    (tmp_path / "actions").mkdir()
    output_option = f"--output-directory={tmp_path}"
    process = run_benchmarks("spotting", "speedup", output_option, MOTORIUM_DATA=str(tmp_path))
    assert process.returncode == 1
    assert "| spotting | failed |" in process.stdout
    assert "| speedup commands | skipped |" in process.stdout
    assert (tmp_path / "spotting.md").read_text().startswith("Commit ")
    assert "Traceback" in (tmp_path / "spotting.log").read_text()


def test_table_cells_cannot_break_a_row(capsys):
    print_table("Title", ["A", "B"], [(1, "two\nlines | piped")])
    expected = "### Title\n\n| A | B |\n|---|---|\n| 1 | two lines \\| piped |\n\n"
    assert capsys.readouterr().out == expected
