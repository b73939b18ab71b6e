"""Execution of slow work in a child process.

A thread is unsuitable: one that calls NumPy in a loop can keep the GIL from a callback for half a
second, which is too long for a stop.
"""

import gc
import multiprocessing
import os
import signal
import subprocess
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

from motorium.errors import MotoriumError
from motorium.ros.bringup.supervisor import SHUTDOWN_SIGNALS
from motorium.utils.progress import use_progress_display

_CALL_TIMEOUT_S = 60.0  # The longest motion is planned in a few seconds.


class _ForkedProcess:
    """A fork that runs `_serve_calls`, with the `kill`, `wait` and `poll` of `subprocess.Popen`."""

    def __init__(self) -> None:
        self.pipe, self._child_pipe = multiprocessing.Pipe()
        context = multiprocessing.get_context("fork")
        self._process = context.Process(target=self._run, daemon=True)
        with self._child_pipe:
            self._process.start()
        self.kill, self.wait = self._process.kill, self._process.join

    def poll(self) -> int | None:
        """Return the exit status, or None while the process runs."""
        return self._process.exitcode

    def _run(self) -> None:
        self.pipe.close()  # Otherwise, the parent's exit would not end the pipe.
        os.setsid()  # Only the node handles Ctrl-C.
        for signal_number in SHUTDOWN_SIGNALS:
            signal.signal(signal_number, signal.SIG_DFL)
        gc.enable()
        with use_progress_display(None):
            _serve_calls(self._child_pipe)


_unassigned_forks: list[_ForkedProcess] = []


def fork_workers(worker_count: int) -> None:
    """Fork the processes of the next `worker_count` workers, which then share the imported modules.

    Call it before ROS starts its threads. Any later worker starts a new interpreter.
    """
    gc.freeze()  # A collection in a fork would copy the pages that it shares.
    _unassigned_forks.extend(_ForkedProcess() for _ in range(worker_count))


class WorkerProcess:
    """A child process that serves the function `factory(*factory_args)` until its parent exits."""

    _process: "_ForkedProcess | subprocess.Popen[bytes]"

    def __init__(self, factory: Callable[..., Callable[..., Any]], *factory_args: object) -> None:
        self._factory_call = (factory, factory_args)
        self._start_process()

    def call(self, *args: object) -> Any:
        """Return the function's result, or the `MotoriumError` that it raised.

        This blocks, so call it off the executor's thread.
        """
        if self._process.poll() is not None:
            self._start_process()
        with suppress(EOFError, OSError):
            self._pipe.send(args)
            if self._pipe.poll(_CALL_TIMEOUT_S):
                return self._pipe.recv()
        self.close()
        self._start_process()
        return MotoriumError(f"Restarted a worker that died or exceeded {_CALL_TIMEOUT_S:g} s.")

    def close(self) -> None:
        """Kill the process. No call may be in progress."""
        self._process.kill()
        self._process.wait()

    def _start_process(self) -> None:
        if _unassigned_forks:
            fork = _unassigned_forks.pop()
            self._process, self._pipe = fork, fork.pipe
        else:
            self._process, self._pipe = _spawn_interpreter()
        self._pipe.send(self._factory_call)


def _spawn_interpreter() -> tuple["subprocess.Popen[bytes]", Connection]:
    pipe, child_pipe = multiprocessing.Pipe()
    with child_pipe:
        process = subprocess.Popen(
            [sys.executable, "-m", __name__, str(child_pipe.fileno())],
            pass_fds=[child_pipe.fileno()],
            env=os.environ | {"PYTHONSAFEPATH": "1"},  # No imports from the working directory.
            start_new_session=True,
        )
    return process, pipe


def _serve_calls(pipe: Connection) -> None:
    with suppress(EOFError, ConnectionError):
        factory, factory_args = pipe.recv()
        function = factory(*factory_args)
        while True:
            args = pipe.recv()
            try:
                result = function(*args)
            except MotoriumError as error:
                result = error
            pipe.send(result)


if __name__ == "__main__":
    _serve_calls(Connection(int(sys.argv[1])))
