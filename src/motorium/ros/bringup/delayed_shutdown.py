"""Command wrapper that forwards a shutdown signal only after the robot has had time to brake.

Ctrl-C reaches all processes of a launch at once, and would end a controller in mid-motion.
"""

import sys
import time

from motorium.ros.bringup.supervisor import ProcessSupervisor, install_shutdown_handlers

_POLL_PERIOD_S = 0.1  # Bounds the delay until the command's exit is detected.
_SHUTDOWN_DELAY_S = 2.0  # Longer than any deceleration, and shorter than launch's 5 s timeout.


def main(command: list[str]) -> int:
    """Run `command` and return its exit status."""
    shutdown_event = install_shutdown_handlers()
    with ProcessSupervisor() as supervisor:
        process = supervisor.start_process(command)
        while process.poll() is None:
            if shutdown_event.wait(_POLL_PERIOD_S):
                time.sleep(_SHUTDOWN_DELAY_S)
                break
    return process.returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
