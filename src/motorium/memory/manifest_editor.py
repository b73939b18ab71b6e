"""Edits that produce the next revision of a manifest."""

from itertools import compress
from operator import not_
from typing import Any

from motorium.errors import StorageError, UnknownActionError
from motorium.memory import checksums, plans, takes
from motorium.memory.fields import build_value_error, get_list, get_value, parse_number
from motorium.memory.manifest import ENTRY_SECTIONS, ManifestDocument, parse_entry_name
from motorium.memory.names import build_name_conflict_error, normalize_name
from motorium.memory.plan_correction import StepCorrection
from motorium.memory.snapshot import Memory

MAX_FORGOTTEN_COUNT = 100
_RESPONSE_KEYS = (
    "when",
    "states",
    "do",
    "object",
    "target",
    "at",
    "offset",
    "priority",
    "min_confidence",
    "cooldown",
)

type _Entry = dict[str, Any]


class ManifestEditor:
    """Edits a manifest in place as plain dictionaries, so that unknown keys are preserved.

    The examples of an entry are its takes or, for a plan, its step sequences. The reader checks
    only the names of forgotten entries, so an edit that uses a malformed one raises `ValueError`.
    A method that is a complete edit returns its description for the undo history.

    Args:
        document: The manifest to edit.
        memory: The memory that `document` describes before the edit.

    Attributes:
        pending_files: Contents to store with the manifest, by path relative to the memory.
        stored_names: The entries that the edit defined or restored, which must be usable.
    """

    def __init__(self, document: ManifestDocument, memory: Memory) -> None:
        self.document = document
        self.pending_files: dict[str, bytes] = {}
        self.stored_names: list[str] = []
        self._memory = memory
        self._entries = {
            parse_entry_name(entry): (section, entry)
            for section in ENTRY_SECTIONS
            for entry in document[section]
        }

    def add_take(self, new_take: takes.NewTake, skeleton_csv: str, objects_csv: str) -> None:
        """Add a take, given the CSV text of its recording and of its objects, if any."""
        take: _Entry = {"file": self._add_file(skeleton_csv)}
        take.update(start=float(new_take.start), end=float(new_take.end))
        if new_take.subject:
            take["subject"] = new_take.subject
        if objects_csv:
            take["objects"] = self._add_file(objects_csv)
        if new_take.object_name:
            take["object"] = new_take.object_name
        if new_take.is_among_objects:
            take["among_objects"] = True
        if new_take.joints:
            take["joints"] = list(new_take.joints)
        take["sum"] = checksums.compute_checksum(skeleton_csv, objects_csv)
        section = "counter_examples" if new_take.is_counter_example else "actions"
        self._insert_examples(section, {"name": new_take.action, "takes": [take]})

    def forget_failed_takes(self, name: str, max_count: int) -> None:
        """Archive up to `max_count` takes of `name`, if all that it has are `among_objects`."""
        section, entry = self._entries.get(name, ("", {}))
        stored_takes = _list_takes(entry)
        if 0 < len(stored_takes) <= max_count and all(t.get("among_objects") for t in stored_takes):
            item = {"name": name, "takes": stored_takes}
            self._archive({"section": section, "take": 1, "item": item})
            entry["takes"] = []

    def store_definitions(self, definitions: plans.Definitions, replace: bool) -> str:
        """Store `definitions`. A plan's step sequences extend the stored ones unless `replace`."""
        self.stored_names += [*definitions.plans, *definitions.responses]
        for name, plan in definitions.plans.items():
            if plan.plan_type not in plans.PLAN_SECTIONS:
                raise StorageError(f"kind must be 'routine' or 'task', got {plan.plan_type!r}.")
            section = plans.PLAN_SECTIONS[plan.plan_type]
            if replace and self._memory.entry_types.get(name) == plan.plan_type:
                _, entry = self._entries[name]
                if self._memory.definitions[name] != plan:
                    item = {"name": name, "showings": entry["showings"]}
                    self._archive({"section": section, "take": 1, "item": item})
                entry["showings"] = []
            sequences = [list(map(plans.serialize_step, steps)) for steps in plan.step_sequences]
            self._insert_examples(section, {"name": name, "showings": sequences})
        for name, response in definitions.responses.items():
            entry = self._ensure_entry("responses", name)
            for key in _RESPONSE_KEYS:
                entry.pop(key, None)
            entry |= plans.serialize_response(response)
        for name, condition in definitions.conditions.items():
            entry = self._ensure_entry("conditions", name)
            entry.update(near=condition.anchor, within=condition.max_distance_m)
        names = [*definitions.plans, *definitions.responses, *definitions.conditions]
        is_new = self._memory.entry_types.keys().isdisjoint(names)
        return f"{'Defined' if is_new else 'Changed'} {', '.join(names)}"

    def correct_steps(self, name: str, take_number: int | None, correction: StepCorrection) -> str:
        """Correct one step sequence of a plan, by default the last."""
        _, entry = self._get_entry(name)
        name = parse_entry_name(entry)
        if not isinstance(plan := self._memory.definitions.get(name), plans.Plan):
            raise StorageError(f"{name!r} has no steps: it is neither a routine nor a task.")
        take_number = len(plan.step_sequences) if take_number is None else take_number
        takes.check_take_number(name, take_number, len(plan.step_sequences))
        steps = correction.apply_to(plan.step_sequences[take_number - 1])
        entry["showings"][take_number - 1] = list(map(plans.serialize_step, steps))
        self.stored_names += [name] if correction.new_steps else []
        return f"Corrected demonstration {take_number} of {name}"

    def rename_entry(self, name: str, new_name: str) -> str:
        """Rename an entry and all references to it, including those in forgotten entries.

        If `name` is referenced but undefined, only redirect the references to the entry `new_name`.
        """
        memory, name = self._memory, normalize_name(name)
        if name in memory.missing_names:
            if memory.entry_types.get(new_name) not in ("action", *plans.PLAN_SECTIONS):
                raise UnknownActionError(new_name, memory.performable_names)
        else:
            _, renamed_entry = self._get_entry(name)
            if new_name != name and new_name in self._entries:
                raise self._build_name_conflict_error(new_name)
            renamed_entry["name"] = new_name
        for _, entry in self._entries.values():
            _replace_references(entry, name, new_name)
        for record in self.document["forgotten"]:
            if "take" in record and parse_entry_name(record["item"]) == name:
                record["item"]["name"] = new_name
            _replace_references(record["item"], name, new_name)
        return f"Renamed {name} to {new_name}"

    def trim_take(self, name: str, take_number: int, start: float, end: float) -> str:
        """Set the bounds of a take, in seconds."""
        self._memory.get_take(name, take_number)  # Raises unless that take exists.
        _, entry = self._get_entry(name)
        entry["takes"][take_number - 1].update(start=float(start), end=float(end))
        return f"Trimmed take {take_number} of {parse_entry_name(entry)}"

    def select_take(self, name: str, take_number: int | None) -> str:
        """Mark the take that is performed, or with None let it be chosen automatically."""
        if (name := normalize_name(name)) not in self._memory.actions:
            raise UnknownActionError(name, self._memory.actions)
        _, entry = self._entries[name]
        archived_items = [record["item"] for record in self.document["forgotten"]]
        for item in (entry, *(item for item in archived_items if parse_entry_name(item) == name)):
            for take in _list_takes(item):
                take.pop("selected", None)
        if take_number is None:
            return f"Cleared the selected take of {name}"
        if error := self._memory.get_take_error(self._memory.get_take(name, take_number)):
            raise StorageError(f"Take {take_number} of {name!r} is damaged: {error}")
        entry["takes"][take_number - 1]["selected"] = True
        return f"Selected take {take_number} of {name}"

    def forget_entry(self, name: str, take_number: int | None) -> str:
        """Archive an unreferenced entry, or only the example with the 1-based `take_number`."""
        self._archive(record := self._remove_entry(name, take_number))
        prefix = f"take {take_number} of " if "take" in record else ""
        return f"Forgot {prefix}{normalize_name(name)}"

    def purge_entry(self, name: str | None, take_number: int | None) -> set[str]:
        """Remove what `forget_entry` would, but archive nothing.

        Without `take_number`, all that is archived under `name` is removed too, and `name` need
        not be a current entry. A `name` of None removes the whole archive.

        Returns:
            The skeleton files of the removed takes. No archived take refers to them any more.
        """
        forgotten, removed = self.document["forgotten"], []
        name = name and normalize_name(name)
        if take_number is None:
            matches = [name in (None, other) for other in self._memory.forgotten_names]
            removed = list(compress(forgotten, matches))
            forgotten[:] = compress(forgotten, map(not_, matches))
        if name is not None and (name in self._entries or not removed):
            removed.append(self._remove_entry(name, take_number))
        files = {_get_file(take) for record in removed for take in _list_takes(record["item"])}
        for record in list(forgotten):
            if stored_takes := _list_takes(record["item"]):
                stored_takes[:] = [take for take in stored_takes if _get_file(take) not in files]
                if not stored_takes:
                    forgotten.remove(record)
        return files

    def restore_entry(self, name: str) -> str:
        """Restore the most recently forgotten entry, or the most recent one called `name`.

        Its examples join those of a current entry of that name. A rule replaces the current one.
        """
        names = self._memory.forgotten_names
        indices = [i for i, other in enumerate(names) if normalize_name(name) in ("", other)]
        if not indices:
            subject = f"Nothing named {name!r}" if name else "Nothing"
            raise StorageError(f"{subject} is left to restore.")
        record, name = self.document["forgotten"].pop(indices[-1]), names[indices[-1]]
        section, entry = str(get_value(record, "section")), record["item"]
        if section not in ENTRY_SECTIONS:
            raise build_value_error("section", section, f"one of {', '.join(ENTRY_SECTIONS)}")
        self.stored_names.append(name)
        entries = self.document[section]
        if name not in self._entries:
            index = parse_number("position", record.get("position", len(entries)), int)
            entries[index:index] = [entry]
        elif _get_examples_key(entry) in entry:
            self._insert_examples(section, entry, parse_number("take", record.get("take", 1), int))
        else:
            entries[entries.index(self._ensure_entry(section, name))] = entry
        return f"Restored {name}"

    def _remove_entry(self, name: str, take_number: int | None) -> _Entry:
        """Remove an unreferenced entry or one of its examples, and return the record to archive."""
        section, entry = self._get_entry(name)
        if take_number is not None:
            key = _get_examples_key(entry)
            examples = get_list(entry, key) if key in entry else [entry]
            takes.check_take_number(parse_entry_name(entry), take_number, len(examples))
            if len(examples) > 1:
                item = {"name": entry["name"], key: [examples.pop(take_number - 1)]}
                return {"section": section, "take": take_number, "item": item}
        self._check_unreferenced(parse_entry_name(entry))
        position = self.document[section].index(entry)
        return {
            "section": section,
            "position": position,
            "item": self.document[section].pop(position),
        }

    def _add_file(self, text: str) -> str:
        """Add `text` to `pending_files` and return its relative path."""
        content = text.encode()
        size, max_size = len(content), checksums.MAX_TAKE_FILE_BYTES
        if size > max_size:
            raise StorageError(f"A take file may have at most {max_size:,} bytes, got {size:,}.")
        path = f"{takes.TAKES_DIRECTORY_NAME}/{checksums.compute_file_name(content)}"
        self.pending_files[path] = content
        return path

    def _insert_examples(self, section: str, source: _Entry, take_number: int = 0) -> None:
        """Add the examples of `source` to the entry of that name, at `take_number` or last."""
        name, key = parse_entry_name(source), _get_examples_key(source)
        entry = self._ensure_entry(section, name)
        entry.setdefault(key, [])
        examples, new_examples = get_list(entry, key), get_list(source, key)
        first_takes = [take for take in examples[:1] + new_examples[:1] if isinstance(take, dict)]
        if len({"objects" in take for take in first_takes}) > 1:
            stored, new = ("an", "no") if "objects" in first_takes[0] else ("no", "an")
            raise StorageError(
                f"{name!r} was taught with {stored} object, but this take handles {new} object."
                " Use another name, or forget the stored takes."
            )
        index = take_number - 1 if take_number else len(examples)
        examples[index:index] = new_examples

    def _archive(self, record: _Entry) -> None:
        forgotten = self.document["forgotten"]
        forgotten.append(record)
        del forgotten[:-MAX_FORGOTTEN_COUNT]

    def _check_unreferenced(self, name: str) -> None:
        """Raise `StorageError` if an entry needs `name`. No usable entry needs a disabled one."""
        memory = self._memory
        dependents = [
            other
            for other, definition in memory.definitions.items()
            if name in plans.list_references(definition) and name not in memory.disabled_entries
        ]
        for action in memory.object_action_names if name in memory.conditions else ():
            if any(item.find_last_change(name) for item in memory.interactions(action)):
                dependents.append(action)
        if dependents:
            names = ", ".join(map(repr, dependents))
            pronoun = "those" if len(dependents) > 1 else "that"
            raise StorageError(f"{name!r} is needed by {names}; forget {pronoun} first.")

    def _ensure_entry(self, section: str, name: str) -> _Entry:
        """Return the entry `name` of `section`, creating it if necessary."""
        if name not in self._entries:
            self.document[section].append({"name": name})
            self._entries[name] = (section, self.document[section][-1])
        actual_section, entry = self._entries[name]
        if actual_section != section:
            raise self._build_name_conflict_error(name)
        return entry

    def _get_entry(self, name: str) -> tuple[str, _Entry]:
        if normalize_name(name) not in self._entries:
            raise UnknownActionError(name, self._entries)
        return self._entries[normalize_name(name)]

    def _build_name_conflict_error(self, name: str) -> StorageError:
        section, _ = self._entries[name]
        return build_name_conflict_error(name, ENTRY_SECTIONS[section])


def _get_examples_key(entry: _Entry) -> str:
    return "takes" if "takes" in entry else "showings"


def _list_takes(entry: _Entry) -> list[Any]:
    return get_list(entry, "takes") if "takes" in entry else []


def _get_file(take: Any) -> str:
    return str(get_value(take, "file"))


def _replace_references(entry: _Entry, name: str, new_name: str) -> None:
    """Replace `name` by `new_name` in the steps of a plan or in a response."""
    has_derived_name = "do" in entry and entry["name"] == str(plans.parse_response(entry))
    referrers = [entry]
    for steps in get_list(entry, "showings") if "showings" in entry else ():
        if not isinstance(steps, list):
            raise build_value_error("showings", steps, "a list of lists")
        steps[:] = map(plans.expand_step_shorthand, steps)
        referrers += steps
    for referrer in referrers:
        referrer |= {key: new_name for key in ("do", "when") if str(referrer.get(key, "")) == name}
    if has_derived_name:
        entry["name"] = str(plans.parse_response(entry))
