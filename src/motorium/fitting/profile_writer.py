"""The entry point of `motorium robot init`: generate a profile and write it, keeping backups."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path

from motorium.errors import ProfileError
from motorium.fitting.profile_builder import GeneratedProfile, build_profile
from motorium.fitting.vendor_config import VendorConfig
from motorium.robot.profile import URDF_SUFFIXES
from motorium.robot.urdf import UrdfDocument
from motorium.utils.atomic_output import write_outputs


def init_profile(
    urdf: str | Path,
    out: str | Path,
    legs: bool = False,
    arguments: Mapping[str, str] | None = None,
    description: str | None = None,
    *,
    srdf: str | Path | None = None,
    joint_limits: str | Path | None = None,
    controllers: str | Path | Sequence[str | Path] = (),
) -> GeneratedProfile:
    """Generate a humanoid's profile and write it to `out`.

    A URDF from xacro or `description` is saved beside the profile, so that the profile does not
    depend on its source. An existing file with different content is kept as `NAME.~1~`.

    Args:
        urdf: The path of a URDF or xacro file, or the name of the source of `description`.
        legs: Retarget the legs too. There is no balance controller.
        arguments: The xacro arguments, for `urdf` and `srdf`.
        description: The URDF's text, if it is not in a file.
        srdf: The path of MoveIt's SRDF or its xacro file.
        joint_limits: The path of MoveIt's `joint_limits.yaml`.
        controllers: The path of each ros2_control or MoveIt controllers file.

    Raises:
        ProfileError: A file is invalid, the robot is no humanoid, or `out` cannot be written.
    """
    try:
        urdf_path, out = Path(urdf).expanduser(), Path(out).expanduser()
    except RuntimeError:
        raise ProfileError(f"Cannot expand the home directory in {urdf} or {out}.") from None
    is_xacro = urdf_path.suffix.lower() == ".xacro"
    if arguments and not (is_xacro or str(srdf).lower().endswith(".xacro")):
        raise ProfileError(f"Arguments {list(arguments)} require a .xacro file, got {urdf_path}.")
    srdf_path, limits_path = (Path(path) if path else None for path in (srdf, joint_limits))
    controllers = [controllers] if isinstance(controllers, str | Path) else controllers
    controller_paths = list(map(Path, controllers))
    inputs = filter(None, (urdf_path, srdf_path, limits_path, *controller_paths))
    if (
        out.is_dir()
        or out.suffix.lower() in URDF_SUFFIXES
        or out.resolve() in map(Path.resolve, inputs)
    ):
        raise ProfileError(f"out must be a separate profile file, such as robot.yaml, got {out}.")
    if description is None:
        document = UrdfDocument.read(urdf_path, arguments)
    else:
        document = UrdfDocument(description, urdf_path)
    vendor = VendorConfig.read(document, srdf_path, limits_path, controller_paths, arguments)

    contents = {}
    if is_xacro or description is not None:
        document.resolve_mesh_paths("visual")
        document.resolve_mesh_paths("collision")
        urdf_path = out.with_suffix(".urdf")
        contents[urdf_path] = str(document).encode()
    profile = build_profile(document, vendor, out, legs, urdf_path)
    contents[out] = profile.text.encode()
    try:
        backup_paths = {
            path: _find_backup_path(path)
            for path, content in contents.items()
            if path.is_file() and path.read_bytes() not in (b"", content)
        }
        backups = {backup_path: path.read_bytes() for path, backup_path in backup_paths.items()}
        write_outputs(backups | contents)
    except OSError as error:
        raise ProfileError(f"Cannot write {out}: {error.strerror}.") from None
    messages = [
        f"The previous {path.name} was renamed to {backup_path.name}."
        for path, backup_path in backup_paths.items()
    ]
    return replace(profile, assumed=(*profile.assumed, *messages))


def _find_backup_path(path: Path) -> Path:
    """Return the first numbered backup path of `path` that does not exist."""
    candidates = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
    return next(candidate for candidate in candidates if not candidate.exists())
