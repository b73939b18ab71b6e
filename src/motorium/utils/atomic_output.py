"""Atomic replacement of output files: a failed or killed write leaves the previous content."""

import errno
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_STAGING_PREFIX = ".motorium-"  # Hidden, since a killed process leaves its staging directory.


def write_outputs(contents: Mapping[Path, bytes]) -> None:
    """Write files by path. None is replaced until all are on disk, and then they are in order."""
    with ExitStack() as stack:
        for path, content in reversed(list(contents.items())):  # The stack unwinds in reverse.
            staged_path = stack.enter_context(stage_output(path))
            staged_path.write_bytes(content)
            _sync_files(staged_path)


@contextmanager
def stage_output(path: Path) -> Iterator[Path]:
    """Yield a temporary path that is renamed to `path` if the block succeeds.

    The block creates a file there, or a directory if `path` does not exist. Parent directories
    are created, a symbolic link is followed, and a replaced file keeps its permissions and, if
    allowed, its owner. If `path` cannot be replaced, as a device or a pipe, it is yielded itself.

    Raises:
        OSError: The write failed. `filename` is `path`, never the temporary one.
    """
    target = Path(os.path.realpath(path)) if path.is_symlink() else path
    if path.exists() and (
        not path.is_file() or _is_descriptor_link(path) or not os.access(target.parent, os.W_OK)
    ):
        yield path
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        if target.exists() and not os.access(target, os.W_OK):  # A rename would ignore that.
            raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
        with TemporaryDirectory(prefix=_STAGING_PREFIX, dir=target.parent) as directory:
            staged_path = target.parent / Path(directory).name / target.name
            yield staged_path
            _sync_files(staged_path)
            _replace_file(staged_path, target)
    except OSError as error:
        if error.errno and (not error.filename or _STAGING_PREFIX in str(error.filename)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise


def _is_descriptor_link(path: Path) -> bool:
    """Return whether `path` resolves through an open file descriptor, as /dev/stdout does."""
    if not path.is_symlink():
        return False
    directory = path.parent.resolve()
    return directory.is_relative_to("/proc") or _is_descriptor_link(directory / path.readlink())


def _replace_file(staged_path: Path, target: Path) -> None:
    if target.exists():
        status = target.stat()
        for owner_id, group_id in ((-1, status.st_gid), (status.st_uid, -1)):
            with suppress(OSError):  # A group member may set the group, and only root the owner.
                os.chown(staged_path, owner_id, group_id)
        shutil.copymode(target, staged_path)
    try:
        staged_path.replace(target)
    except OSError as error:
        if error.errno != errno.EBUSY:
            raise
        shutil.copyfile(staged_path, target)  # A bind mount, such as a container's volume.


def _sync_files(path: Path) -> None:
    """Flush a file, or each file of a directory. Some file systems report a full disk only then."""
    for file_path in filter(Path.is_file, (path, *path.rglob("*"))):
        with file_path.open("rb") as file:
            os.fsync(file.fileno())
