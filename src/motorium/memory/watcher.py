"""Tracking of a memory store's latest readable revision."""

from collections.abc import Callable
from contextlib import suppress

from motorium.errors import MotoriumError
from motorium.memory.snapshot import Memory
from motorium.memory.store import MemoryStore


class MemoryWatcher:
    """Follows a store that other processes write to, and survives an unreadable revision.

    Attributes:
        memory: The last revision that was loaded. Empty before the first load.
        load_error: Why the last load failed, or None if it succeeded.
    """

    def __init__(self, store: MemoryStore) -> None:
        self.store = store
        self.memory = Memory()
        self.load_error: MotoriumError | None = None
        self._change_token = store.get_change_token()

    def poll_change(self) -> bool:
        """Return whether the store was written since the last call, without reading it."""
        previous_token, self._change_token = self._change_token, self.store.get_change_token()
        return self._change_token != previous_token

    def poll_memory(self) -> Memory:
        """Return the latest readable revision, which is the same object until it changes."""
        with suppress(MotoriumError):
            self.load_memory(lambda memory: memory)
        return self.memory

    def load_memory[Result](self, consumer: Callable[[Memory], Result]) -> Result:
        """Pass the latest revision to `consumer`, and return the result.

        Raises:
            MotoriumError: The read or `consumer` failed. The error is also kept in `load_error`.
        """
        try:
            memory = self.store.read()
            result = consumer(memory)
        except MotoriumError as error:
            self.load_error = error
            raise
        self.memory, self.load_error = memory, None
        return result

    def get_diagnostics(self) -> list[str]:
        """Return a message if the last load failed."""
        return [f"Keeping the last readable memory: {self.load_error}"] if self.load_error else []
