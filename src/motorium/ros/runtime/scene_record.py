"""The file that carries a scene snapshot over to a respawned process."""

import json
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from motorium.scene.scene_snapshot import FurnitureBox, SceneSnapshot

_LOST_SNAPSHOT = SceneSnapshot(
    rejections={"respawn record": "The record of the furniture was lost in a respawn."}
)


class SceneRecord:
    """Writes each changed snapshot on its own thread, so that a slow disk cannot delay a stop.

    Args:
        path: A file that initially contains "{}". None disables the record.
        report_error: Called on the writer thread with the message for a failed write.

    Attributes:
        snapshot: The last one stored. An unreadable file gives a rejection, which blocks motion.
    """

    def __init__(self, path: Path | None, report_error: Callable[[str], object]) -> None:
        self._path, self._report_error = path, report_error
        self.snapshot = _load_snapshot(path) if path else SceneSnapshot()
        self._writer = ThreadPoolExecutor(max_workers=1)
        self._last_write: Future[None] | None = None

    def store_snapshot(self, snapshot: SceneSnapshot) -> None:
        """Queue a write if `snapshot` has changed. It replaces a write that has not started."""
        if not self._path or snapshot.is_equivalent_to(self.snapshot):
            return
        self.snapshot = snapshot
        if self._last_write:
            self._last_write.cancel()
        self._last_write = self._writer.submit(self._write_snapshot, self._path, snapshot)

    def close(self) -> None:
        """Wait for the queued write."""
        self._writer.shutdown()

    def _write_snapshot(self, path: Path, snapshot: SceneSnapshot) -> None:
        """Replace `path` atomically. On failure, delete it, since its content is outdated."""
        temporary_path = path.with_suffix(".tmp")
        try:
            temporary_path.write_text(json.dumps(vars(snapshot)))
            temporary_path.replace(path)
        except OSError as error:
            with suppress(OSError):
                path.unlink()
            self._report_error(f"Cannot record the furniture in {path}: {error.strerror}.")


def _load_snapshot(path: Path) -> SceneSnapshot:
    try:
        fields = dict(json.loads(path.read_text()))
        furniture = {n: FurnitureBox(*box) for n, box in dict(fields.get("furniture", {})).items()}
        return SceneSnapshot(furniture, dict(fields.get("rejections", {})))
    except (OSError, TypeError, ValueError):
        return _LOST_SNAPSHOT
