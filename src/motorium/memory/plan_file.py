"""Reader of the YAML file in which users define routines, tasks, responses and conditions."""

from pathlib import Path

from motorium.errors import StorageError
from motorium.memory.manifest import convert_schema_errors
from motorium.memory.plans import Definitions
from motorium.utils.yaml_io import parse_yaml

_MAX_FILE_BYTES = 1_000_000


def read_plan_file(path: Path) -> Definitions:
    """Read a plan file. Scalars are loaded as text, so that `no` and `007` are valid names.

    Raises:
        StorageError: The file is unreadable or malformed.
    """
    from motorium.memory.plan_schema import parse_definitions  # Pydantic is slow to import.

    try:
        with path.open("rb") as file:
            content = file.read(_MAX_FILE_BYTES + 1)
    except OSError as error:
        raise StorageError(f"Cannot read {path}: {error.strerror}.") from None
    with convert_schema_errors(f"Cannot use {path}", StorageError):
        if len(content) > _MAX_FILE_BYTES:
            raise ValueError(f"the file exceeds the limit of {_MAX_FILE_BYTES:,} bytes")
        return parse_definitions(parse_yaml(content, as_text=True))
