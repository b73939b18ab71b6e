"""Detection of renamed entries, for a reader that holds names across revisions."""

from motorium.memory.snapshot import Memory


def find_renames(before: Memory, after: Memory) -> dict[str, str]:
    """Return the new name, by old name, of each entry whose content has moved to a new name."""
    old_contents = {**before.takes_by_name, **before.definitions}
    new_contents = {**after.takes_by_name, **after.definitions}
    added_names = {
        content: name for name, content in new_contents.items() if name not in old_contents
    }
    return {
        name: added_names[content]
        for name, content in old_contents.items()
        if name not in new_contents and content in added_names
    }
