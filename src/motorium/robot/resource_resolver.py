"""Access to the files of a robot description: the URDF or xacro file, and its meshes."""

import os
from collections.abc import Mapping
from pathlib import Path
from xml.parsers import expat

from motorium.errors import ProfileError

_MAX_FILE_BYTES = 16 << 20  # Far above a real URDF.
_MAX_PACKAGE_DEPTH = 3  # Parent directories of a URDF that may be the root of its package.


def read_description_file(file_type: str, path: Path) -> bytes:
    """Read a file of a robot description. `file_type` names it in errors.

    Raises:
        ProfileError: The file cannot be read, or is too large.
    """
    try:
        with path.expanduser().open("rb") as file:
            text = file.read(_MAX_FILE_BYTES + 1)
    except (OSError, RuntimeError, ValueError) as error:  # An unknown `~user` is a RuntimeError.
        reason = getattr(error, "strerror", error)
        raise ProfileError(f"Cannot read {file_type} {path}: {reason}.") from None
    if len(text) > _MAX_FILE_BYTES:
        limit_mb = _MAX_FILE_BYTES >> 20
        raise ProfileError(f"The {file_type} {path} exceeds the size limit of {limit_mb} MB.")
    return text


def read_urdf_text(
    path: Path, arguments: Mapping[str, str] | None = None, file_type: str = "URDF"
) -> bytes:
    """Read a URDF or SRDF file, or expand a xacro file with `arguments`.

    Raises:
        ProfileError: The file cannot be read or expanded.
    """
    text = read_description_file(file_type, path)
    if path.suffix.lower() != ".xacro":
        return text
    import xacro  # Slow to import.

    try:
        return str(
            xacro.process_file(str(path.expanduser()), mappings=dict(arguments or {})).toxml()
        ).encode()
    except (xacro.XacroException, expat.ExpatError, RecursionError) as error:
        raise ProfileError(f"Cannot expand {path}: {' '.join(str(error).split())}.") from None


def find_mesh_file(mesh_uri: str, urdf_path: Path) -> Path | None:
    """Resolve `mesh_uri` in the sourced ROS packages or the URDF's parent directories."""
    parents = list(urdf_path.resolve().parents)
    scheme, _, mesh_path = mesh_uri.rpartition("://")
    if scheme != "package":
        candidates = [parents[0] / mesh_path]
    else:
        prefixes = os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep)
        share_directories = [Path(prefix, "share") for prefix in prefixes if prefix]
        candidates = [directory / mesh_path for directory in (*share_directories, *parents)]
        path_in_package = mesh_path.partition("/")[2]
        candidates += [directory / path_in_package for directory in parents[:_MAX_PACKAGE_DEPTH]]
    return next((path for path in candidates if path.is_file()), None)
