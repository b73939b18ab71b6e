import shutil
from pathlib import Path

import pytest

from motorium import Pipeline


@pytest.fixture
def memory_directory(tmp_path):
    """A private copy of the stored memory of format 1, which has every type of entry."""
    return shutil.copytree(Path(__file__).with_name("format_1"), tmp_path / "memory")


@pytest.fixture
def pipeline(memory_directory):
    return Pipeline(memory_directory)
