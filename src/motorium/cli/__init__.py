"""The `motorium` command."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence

from motorium.cli.input_options import format_flag
from motorium.cli.output import use_console_output
from motorium.cli.parser import EXIT_USAGE_ERROR, parse_arguments
from motorium.errors import InvalidArgumentError, MotionError, MotoriumError

_EXIT_SIGNAL_BASE = 128  # A shell reports this plus the signal number.
# Library parameters that the commands receive from a flag of the same name.
_FLAG_PARAMETERS = {
    "axes",
    "fps",
    "layout",
    "port",
    "seconds",
    "sensor_pose",
    "speed",
    "studio_port",
    "unit",
    "zone",
    "expect",
    "tolerance",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status. A user error prints one line and returns 2."""
    # The matrices are small, and idle BLAS threads spin on cores that the other nodes need.
    os.environ.setdefault("OMP_NUM_THREADS", "1")
    atexit.register(gc.freeze)  # The final collection would traverse every imported module.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    options = parse_arguments(sys.argv[1:] if argv is None else argv)
    try:
        with use_console_output():
            options.run(options)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return _EXIT_SIGNAL_BASE + signal.SIGINT
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _EXIT_SIGNAL_BASE + signal.SIGPIPE
    except (MotoriumError, OSError) as error:
        print(f"motorium: {_format_error(error)}", file=sys.stderr)
        return EXIT_USAGE_ERROR
    return 0


def _format_error(error: MotoriumError | OSError) -> str:
    """Return the message of `error`, with the name of the flag that corrects it, if any."""
    if isinstance(error, InvalidArgumentError) and error.parameter in _FLAG_PARAMETERS:
        flag = format_flag(error.parameter)
        return str(InvalidArgumentError(flag, error.value, error.requirement))
    if isinstance(error, MotionError):
        from motorium.application.offline_simulator import MissingSceneError  # Slow to import.

        if isinstance(error, MissingSceneError):
            return f"{error} Pass one with --objects."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
    return str(error)
