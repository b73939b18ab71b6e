"""The studio's client of the `teach` action, with a mock graph."""

import threading
from queue import SimpleQueue
from unittest.mock import Mock

from motorium.studio.teaching_session import TeachingSession


def test_session_becomes_idle_after_an_unexpected_error(monkeypatch):
    thread_errors = SimpleQueue()
    monkeypatch.setattr(threading, "excepthook", thread_errors.put)
    goal = Mock(feedback=Mock(take=0, countdown=0.0), follow=Mock(side_effect=RuntimeError))
    session = TeachingSession(Mock(teach=Mock(return_value=goal)))
    session.start("wave", 1)
    assert thread_errors.get(timeout=60).exc_type is RuntimeError
    assert not session.is_active
