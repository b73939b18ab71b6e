"""Suspension of a ROS process, without the side effect of blocking the other processes."""

import os
import signal
from pathlib import Path

from motorium.ros.runtime.polling import wait_until
from tests.ros.observer import DEFAULT_TIMEOUT_S


def suspend_process(pid):
    """Stop process `pid` while each of its threads is blocked in a system call.

    A running thread may hold the lock of a Fast DDS shared-memory port. Every publisher that sends
    to that port would then block for 2 to 3 s, which is a different fault.
    """

    def try_suspend():
        system_calls = _read_thread_files(pid, "syscall")
        if "running\n" in system_calls:
            return False
        os.kill(pid, signal.SIGSTOP)
        wait_until(lambda: _is_stopped(pid), f"process {pid} to stop", DEFAULT_TIMEOUT_S)
        if _read_thread_files(pid, "syscall") == system_calls:
            return True
        os.kill(pid, signal.SIGCONT)
        return False

    wait_until(try_suspend, f"process {pid} to be idle", DEFAULT_TIMEOUT_S)


def _is_stopped(pid):
    return all("State:\tT" in status for status in _read_thread_files(pid, "status"))


def _read_thread_files(pid, file_name):
    return [path.read_text() for path in sorted(Path(f"/proc/{pid}/task").glob(f"*/{file_name}"))]
