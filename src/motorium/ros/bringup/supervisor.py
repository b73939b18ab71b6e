"""The back end that runs and respawns the processes of a graph without `ros2 launch`."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from motorium.errors import MotoriumError
from motorium.ros.bringup import process_specs
from motorium.ros.bringup.gazebo_config import build_gazebo_environment
from motorium.ros.bringup.process_specs import EXIT_USAGE_ERROR, ExitPolicy, ProcessSpec
from motorium.ros.runtime.respawn_record import RECORD_DIRECTORY_VARIABLE, create_record_directory

SHUTDOWN_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)

_POLL_PERIOD_S = 0.25  # Bounds the delay until an exit is detected.
_SHUTDOWN_TIMEOUT_S = 10.0  # From SIGINT to SIGKILL.
# Terminates the child even if the supervisor is killed.
_PARENT_DEATH_PREFIX = ("setpriv", "--pdeathsig", "TERM", "--")


class ProcessExitError(MotoriumError):
    """A process has exited although the graph requires it."""

    def __init__(self, program: str, exit_status: int, log_path: str = "") -> None:
        super().__init__(program, exit_status, log_path)
        self.program, self.exit_status, self.log_path = program, exit_status, log_path

    def __str__(self) -> str:
        advice = f"; see {self.log_path}" if self.log_path else ""
        return f"Process '{self.program}' exited with status {self.exit_status}{advice}."


@dataclass
class _ProcessRecord:
    command: Sequence[str]
    allow_exit: bool
    respawn: bool
    environment: Mapping[str, str] | None
    is_optional: bool = False
    exit_time: float | None = None


class ProcessSupervisor(AbstractContextManager["ProcessSupervisor"]):
    """Context manager that sends its processes SIGINT on exit, and SIGKILL after a timeout.

    Args:
        log_file: Receives the output of the processes. By default they inherit this process's.
        namespace: The robot's ROS namespace, which selects the Gazebo partition.
    """

    def __init__(self, log_file: IO[str] | None = None, namespace: str = "") -> None:
        self._log_file = log_file
        self._namespace = namespace
        self._records: dict[subprocess.Popen[bytes], _ProcessRecord] = {}
        self._respawn_directory = create_record_directory()

    def __exit__(self, *_: object) -> None:
        self._signal_processes(signal.SIGINT)
        deadline = time.monotonic() + _SHUTDOWN_TIMEOUT_S
        for process in self._records:
            with suppress(subprocess.TimeoutExpired):
                process.wait(max(deadline - time.monotonic(), 0))
        self._signal_processes(signal.SIGKILL)
        for process in self._records:
            process.wait()
        self._respawn_directory.cleanup()

    def start_process(
        self,
        command: Sequence[str],
        allow_exit: bool = False,
        respawn: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> subprocess.Popen[bytes]:
        """Start `command` in its own process group.

        Args:
            allow_exit: Exit status 0 is not an error.
            respawn: Restart the process after any exit status but EXIT_USAGE_ERROR.
            environment: Additional variables.
        """
        variables = {
            **os.environ,
            **build_gazebo_environment(self._namespace),
            **(environment or {}),
        }
        variables[RECORD_DIRECTORY_VARIABLE] = self._respawn_directory.name if respawn else ""
        process = subprocess.Popen(
            [*_PARENT_DEATH_PREFIX, *command],
            stdin=subprocess.DEVNULL,
            stdout=self._log_file,
            stderr=self._log_file,
            env=variables,
            start_new_session=True,
        )
        self._records[process] = _ProcessRecord(command, allow_exit, respawn, environment)
        return process

    def start_processes(self, specs: Iterable[ProcessSpec], ros_args: Sequence[str] = ()) -> None:
        """Start a process for each spec."""
        for spec in specs:
            allow_exit = spec.exit_policy in (ExitPolicy.SHUTDOWN_ON_FAILURE, ExitPolicy.IGNORE)
            respawn = spec.exit_policy is ExitPolicy.RESPAWN
            command = spec.build_command(ros_args)
            process = self.start_process(command, allow_exit, respawn, spec.environment)
            self._records[process].is_optional = spec.exit_policy is ExitPolicy.IGNORE

    def stop_process(self, process: subprocess.Popen[bytes], signal_number: int) -> int:
        """Signal the process group of `process`, as a terminal does, and return the exit status."""
        os.killpg(process.pid, signal_number)
        exit_status = process.wait(_SHUTDOWN_TIMEOUT_S)
        del self._records[process]
        return exit_status

    def check_processes(self) -> None:
        """Respawn the processes whose delay has elapsed.

        Raises:
            ProcessExitError: A process has exited, and neither `allow_exit` nor `respawn` applies.
        """
        for process, record in list(self._records.items()):
            exit_status = process.poll()
            if exit_status is None or (exit_status == 0 and record.allow_exit):
                continue
            if record.is_optional:
                del self._records[process]
                message = f"Process {process.pid} exited with status {exit_status}; continuing."
                print(message, file=self._log_file or sys.stderr, flush=True)
                continue
            if exit_status == EXIT_USAGE_ERROR or not record.respawn:
                log_path = self._log_file.name if self._log_file else ""
                raise ProcessExitError(Path(record.command[0]).name, exit_status, log_path)
            if record.exit_time is None:
                record.exit_time = time.monotonic()
                message = f"Process {process.pid} exited with status {exit_status}; respawning."
                print(message, file=self._log_file or sys.stderr, flush=True)
            elif time.monotonic() > record.exit_time + process_specs.RESPAWN_DELAY_S:
                del self._records[process]
                self.start_process(record.command, respawn=True, environment=record.environment)

    def _signal_processes(self, signal_number: int) -> None:
        for process in self._records:
            if process.poll() is None:
                os.killpg(process.pid, signal_number)


def supervise_processes(specs: list[ProcessSpec], namespace: str, ros_args: Sequence[str]) -> None:
    """Run the processes of `specs` until a shutdown signal arrives or a required process exits."""
    shutdown_event = install_shutdown_handlers()
    with ProcessSupervisor(namespace=namespace) as supervisor:
        supervisor.start_processes(specs, ros_args)
        try:
            while not shutdown_event.wait(_POLL_PERIOD_S):
                supervisor.check_processes()
        except ProcessExitError as error:
            if error.exit_status == EXIT_USAGE_ERROR:  # The process has printed its own error.
                sys.exit(EXIT_USAGE_ERROR)
            raise


def install_shutdown_handlers() -> threading.Event:
    """Make SIGINT, SIGTERM and SIGHUP set the returned event instead of ending the process."""
    shutdown_event = threading.Event()
    for signal_number in SHUTDOWN_SIGNALS:
        signal.signal(signal_number, lambda *_: shutdown_event.set())
    return shutdown_event
