"""The studio's session, without a browser."""

import asyncio

from motorium.memory import MemoryStore
from motorium.pipeline import Pipeline
from motorium.studio.session import StudioSession


def test_session_keeps_the_last_readable_memory_until_it_is_repaired(writable_memory, robot):
    session = StudioSession(Pipeline(writable_memory), MemoryStore(writable_memory), robot)
    manifest = writable_memory / "manifest.yaml"
    valid_content = manifest.read_bytes()
    manifest.write_text("[")
    asyncio.run(session.reload_memory())
    assert "wave" in session.memory.actions
    assert "manifest.yaml" in session.diagnostics[0]

    manifest.write_bytes(valid_content)
    Pipeline(writable_memory).rename("wave", "hello")
    asyncio.run(session.reload_memory())
    assert "hello" in session.memory.actions
    assert session.diagnostics == []
