"""Transactional access to a memory directory."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from motorium.errors import StorageError
from motorium.formats.objects import format_objects
from motorium.memory import atomic_write, edit_validation, manifest, purge
from motorium.memory.history import MAX_RECORD_COUNT, Direction, EditHistory, HistoryRecord
from motorium.memory.manifest import ManifestDocument, convert_schema_errors
from motorium.memory.manifest_editor import ManifestEditor
from motorium.memory.names import parse_name
from motorium.memory.plan_correction import StepCorrection
from motorium.memory.plans import Definitions, Plan
from motorium.memory.snapshot import Memory
from motorium.memory.takes import NewTake, format_take_csv
from motorium.utils.progress import track_progress
from motorium.utils.yaml_io import format_yaml


class _Revision(NamedTuple):
    """The `content` of a manifest, and the `memory` that it describes."""

    content: bytes
    memory: Memory


class MemoryStore:
    """A directory with `manifest.yaml` and `takes/`, which any number of processes may share.

    Each edit is atomic, returns the new revision, and is recorded so that it can be undone. It
    raises `UnknownActionError` for an unknown name, and `StorageError` for any other failure.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path).expanduser()
        self._manifest_path = self.path / "manifest.yaml"
        self._history = EditHistory(self.path)
        # The change token, the last valid memory, and the error if the manifest was invalid.
        # One tuple, so that other threads never read a partial update.
        self._cached: tuple[object, Memory, str] = (None, Memory(), "")

    def exists(self) -> bool:
        """Return whether the manifest exists, or is inaccessible, which `read` then reports."""
        return self.get_change_token() is not None

    def get_change_token(self) -> object:
        """Return a value that changes with every write, at the cost of one `stat` call."""
        try:
            stat = self._manifest_path.stat()
        except FileNotFoundError:
            return None
        except OSError as error:
            return error.errno
        return stat.st_ino, stat.st_mtime_ns, stat.st_size, stat.st_mode

    def read(self) -> Memory:
        """Return the latest revision, empty if there is none. It is one object until it changes.

        Raises:
            StorageError: The manifest is unreadable, damaged or of a newer format.
        """
        cached_token, memory, error_message = self._cached
        if (token := self.get_change_token()) != cached_token:
            with self._convert_os_errors("read"):
                try:
                    memory = self._load_revision()[0].memory
                    error_message = ""
                except StorageError as error:
                    error_message = str(error)
            self._update_cache(token, memory, error_message)
        if error_message:
            raise StorageError(error_message)
        return memory

    def add_takes(self, new_takes: Sequence[NewTake]) -> Memory:
        """Store `new_takes`, creating the directory if necessary."""
        names = dict.fromkeys(parse_name(take.action) for take in new_takes)
        skeleton_csvs = [format_take_csv(take) for take in track_progress(new_takes, "Encoding")]

        def add_entries(editor: ManifestEditor) -> str:
            for name, count in Counter(
                parse_name(t.action) for t in new_takes if t.objects
            ).items():
                editor.forget_failed_takes(name, count)
            for take, skeleton_csv in zip(new_takes, skeleton_csvs, strict=True):
                objects_csv = take.objects and format_objects(take.objects, force_orientation=True)
                editor.add_take(take, skeleton_csv, objects_csv or "")
            take_count = "a take" if len(new_takes) == 1 else f"{len(new_takes)} takes"
            return f"Taught {take_count} of {', '.join(names)}"

        memory = self._commit_edit(add_entries)
        for name in track_progress(names, "Reading back", "actions"):
            memory.get_valid_takes(name)  # Fills the cache, so that the nodes start quickly.
        return memory

    def store_definitions(self, definitions: Definitions, replace: bool = False) -> Memory:
        """Store `definitions`. A plan's step sequences extend the stored ones unless `replace`."""
        # Appended sequences were demonstrated, so their placements need no check.
        authored = definitions if replace else None
        return self._commit_edit(
            lambda editor: editor.store_definitions(definitions, replace), authored
        )

    def correct_steps(
        self, name: str, take_number: int | None, correction: StepCorrection
    ) -> Memory:
        """Correct the step sequence with the 1-based `take_number` of a plan, or else its last."""
        authored = Definitions({name: Plan("task", (correction.new_steps,))})
        return self._commit_edit(
            lambda editor: editor.correct_steps(name, take_number, correction), authored
        )

    def rename_entry(self, name: str, new_name: str) -> Memory:
        """Rename an entry and all references to it, or redirect those to an undefined `name`."""
        return self._commit_edit(lambda editor: editor.rename_entry(name, parse_name(new_name)))

    def trim_take(self, name: str, take_number: int, start: float, end: float) -> Memory:
        """Set the bounds of the take with the 1-based `take_number`. Its file is not modified."""
        return self._commit_edit(lambda editor: editor.trim_take(name, take_number, start, end))

    def select_take(self, name: str, take_number: int | None) -> Memory:
        """Fix the 1-based take of an action that is performed, or with None clear the selection."""
        return self._commit_edit(lambda editor: editor.select_take(name, take_number))

    def forget_entry(self, name: str, take_number: int | None = None) -> Memory:
        """Archive an unreferenced entry, or only its take with the 1-based `take_number`."""
        return self._commit_edit(lambda editor: editor.forget_entry(name, take_number))

    def restore_entry(self, name: str = "") -> Memory:
        """Restore the most recently forgotten entry, or the most recent one called `name`."""
        return self._commit_edit(lambda editor: editor.restore_entry(name))

    def purge_entry(self, name: str | None, take_number: int | None = None) -> list[Path]:
        """Remove what `ManifestEditor.purge_entry` does, irreversibly.

        Erases the whole history, and each recording that this or an earlier edit discarded. If
        that is interrupted, the next purge completes it. A recording that a remaining take shares
        is an error for a `name`, and otherwise a warning.

        Returns:
            The paths of the erased recordings.
        """
        with self._lock_revision() as (current, editor):
            files = {self.path / file for file in editor.purge_entry(name, take_number)}
            revision = self._build_revision(editor.document, current.memory)
            edit_validation.check_interactions(current.memory, revision.memory)
            for message in purge.describe_shared_files(files, revision.memory):
                if name is not None:
                    raise StorageError(message)
                logging.getLogger("motorium").warning("%s", message)
            self._commit_revision(current, revision, {})
            self._history.erase_records()
            return purge.erase_discarded_takes(self.path, revision.content)

    def iter_history(self, direction: Direction) -> Iterator[str]:
        """Yield the description of each edit that `apply_history` can undo or redo, in order."""
        with self._convert_os_errors("read"):
            content = manifest.read_manifest(self._manifest_path)
        return (record.description for record in self._history.iter_records(content, direction))

    def apply_history(self, direction: Direction) -> str:
        """Undo the last edit, or redo the last undone one, and return its description."""
        history = self._history
        with self._lock_revision() as (current, _):
            if not (record := history.read_record(current.content, direction)):
                raise StorageError(
                    f"Nothing is left to {direction}. The history holds the last"
                    f" {MAX_RECORD_COUNT} edits, and restarts after a purge or when another"
                    " program, such as Git, changes the manifest."
                )
            document = manifest.parse_manifest(record.manifest)
            revision = self._build_revision(document, current.memory)
            # The new revision number changes the manifest's hash, so the next record is rekeyed.
            records = {direction.opposite: HistoryRecord(record.description, current.content)}
            if next_record := history.read_record(record.manifest, direction):
                records[direction] = next_record
            self._commit_revision(current, revision, records)
            for obsolete_content in (current.content, record.manifest):
                history.delete_record(obsolete_content, direction)
        return record.description

    def _commit_edit(
        self, apply_edit: Callable[[ManifestEditor], str], authored: Definitions | None = None
    ) -> Memory:
        """Validate and commit an edit, together with the record that undoes it.

        Args:
            apply_edit: Makes the edit and returns its description.
            authored: Definitions whose steps must use their placements and targets.
        """
        with self._lock_revision() as (current, editor):
            record = HistoryRecord(apply_edit(editor), current.content)
            revision = self._build_revision(editor.document, current.memory)
            edit_validation.check_references(current.memory, revision.memory, editor.stored_names)
            # New takes are not on disk yet, and were validated when they were extracted.
            if not editor.pending_files:
                edit_validation.check_interactions(current.memory, revision.memory)
            if authored:
                edit_validation.check_step_arguments(authored, revision.memory)
            files = {self.path / path: data for path, data in editor.pending_files.items()}
            self._commit_revision(current, revision, {Direction.UNDO: record}, files)
            self._history.delete_redo_records()
            self._history.prune_records()
        return revision.memory

    @contextmanager
    def _lock_revision(self) -> Iterator[tuple[_Revision, ManifestEditor]]:
        """Hold the write lock, and yield the current revision with an editor of its manifest."""
        with self._convert_os_errors("write"), atomic_write.lock_directory(self.path):
            revision, document = self._load_revision()
            with convert_schema_errors(f"Cannot change {self.path}"):
                yield revision, ManifestEditor(document, revision.memory)

    def _load_revision(self) -> tuple[_Revision, ManifestDocument]:
        cached_token, memory, error_message = self._cached
        content = manifest.read_manifest(self._manifest_path)
        document = manifest.parse_stored_manifest(content, self._manifest_path)
        if cached_token is None or cached_token != self.get_change_token() or error_message:
            with convert_schema_errors(f"{self._manifest_path} is damaged", StorageError):
                memory = manifest.build_memory(document, self.path, memory)
        return _Revision(content, memory), document

    def _build_revision(self, document: ManifestDocument, previous: Memory) -> _Revision:
        """Serialize `document` and parse it again, so that no write makes a memory unreadable."""
        content = format_yaml(document | {"revision": previous.revision + 1}).encode()
        memory = manifest.build_memory(manifest.parse_manifest(content), self.path, previous)
        return _Revision(content, memory)

    def _commit_revision(
        self,
        current: _Revision,
        revision: _Revision,
        records: Mapping[Direction, HistoryRecord],
        take_files: dict[Path, bytes] | None = None,
    ) -> None:
        """Store `take_files` and `records`, then replace the `current` manifest by `revision`."""
        files = (take_files or {}) | self._history.encode_records(revision.content, records)
        files |= purge.encode_discard_log(self.path, current.content, revision.content)
        atomic_write.commit_files(files, self._manifest_path, revision.content)
        self._update_cache(self.get_change_token(), revision.memory, "")

    def _update_cache(self, token: object, memory: Memory, error_message: str) -> None:
        """Cache `memory`, and log each disabled entry that the cached one did not have."""
        (_, previous, _), self._cached = self._cached, (token, memory, error_message)
        for name, entry in memory.disabled_entries.items():
            if previous.disabled_entries.get(name) != entry:
                logging.getLogger("motorium").warning("%s", memory.describe_disabled_entry(name))

    @contextmanager
    def _convert_os_errors(self, operation: str) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            is_file = isinstance(error, FileExistsError | NotADirectoryError)
            cause = "a path component is a file, not a directory" if is_file else error.strerror
            raise StorageError(f"Cannot {operation} the memory {self.path}: {cause}.") from None
