"""The command that serves the studio."""

from argparse import Namespace
from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from motorium.cli import input_options
from motorium.cli.command_registry import CommandRegistry, get_parameter_default
from motorium.cli.commands.bringup import check_ros_available
from motorium.errors import MotoriumError
from motorium.parameters.ports import DEFAULT_STUDIO_PORT, validate_port

if TYPE_CHECKING:
    from motorium.ros.client import Client
    from motorium.studio.session import StudioSession

_GRAPH_TIMEOUT_S = 15.0  # A request fails if the graph does not respond for this long.
_RECORDING_OPTIONS = (*input_options.TRACKER_OPTIONS, *input_options.SCENE_OPTIONS)


def register_commands(commands: CommandRegistry) -> None:
    """Register `studio`."""
    parser = commands.add_command("studio", run_studio, "--recognizer", *_RECORDING_OPTIONS)
    recording_help = f"{input_options.RECORDING_HELP} (default: the live graph)"
    parser.add_argument("recording", metavar="FILE", nargs="?", type=Path, help=recording_help)
    parser.add_argument("--memory", metavar="DIR", help="the memory (default: the graph's)")
    parser.add_argument("--robot", metavar="PROFILE", help="a robot profile (default: the graph's)")
    port_help = "the TCP port, or 0 for any free one (default: %(default)s)"
    parser.add_argument("--port", type=int, default=DEFAULT_STUDIO_PORT, help=port_help)
    fallback_help = "use any free port if that one is unavailable"
    parser.add_argument("--port-fallback", action="store_true", help=fallback_help)


def run_studio(options: Namespace) -> None:
    """Monitor, teach and perform in a browser.

    Examples:
        motorium studio
        motorium studio session.csv --memory my_memory
    """
    if not find_spec("nicegui"):
        raise MotoriumError(
            "The studio needs an optional extra; in a checkout, run `pip install '.[studio]'`."
        )
    validate_port("port", options.port)
    from motorium.studio.server import run_server

    if options.recording:
        run_server(_create_recording_session(options), options.port, options.port_fallback)
        return
    _reject_recording_options(options)
    check_ros_available()
    from motorium.ros.client import Client
    from motorium.studio.pending_session import PendingSession

    with Client(timeout=_GRAPH_TIMEOUT_S, ros_arguments=options.ros_arguments) as client:
        create_session = partial(_create_graph_session, options, client)
        needs_graph = options.memory is None or options.robot is None
        session = PendingSession(create_session, client.stop) if needs_graph else create_session()
        run_server(session, options.port, options.port_fallback)


def _reject_recording_options(options: Namespace) -> None:
    """Raise a `MotoriumError` for an option that has no effect on a live graph."""
    for flag in _RECORDING_OPTIONS:
        value = getattr(options, flag[2:].replace("-", "_"))
        if value is not False and value != input_options.INPUT_OPTION_SPECS[flag].get("default"):
            raise MotoriumError(f"{flag} requires a recording; a live graph reads its own tracker.")


def _create_graph_session(options: Namespace, client: "Client") -> "StudioSession":
    from motorium.studio.graph_source import GraphSource

    session = _create_session(options, client.get)
    session.graph_source = GraphSource(
        client, session.robot, session.store.path, session.view_state
    )
    return session


def _create_recording_session(options: Namespace) -> "StudioSession":
    from motorium.application.recording_loader import RecordingLoader
    from motorium.studio.recording_source import RecordingSource

    session = _create_session(options, partial(get_parameter_default, "cerebellum_translation"))
    loader = RecordingLoader(objects=options.objects, **input_options.get_input_kwargs(options))
    frames = list(loader.iter_observations(options.recording, everyone=True))
    session.objects = frames[0].objects
    session.recording_source = RecordingSource(
        options.recording, options.objects, frames, options.recognizer, session.view_state
    )
    return session


def _create_session(options: Namespace, get_default: Callable[[str], object]) -> "StudioSession":
    """Create a session. `get_default` supplies "memory" or "robot" if the option is absent."""
    from motorium.memory import MemoryStore
    from motorium.pipeline import Pipeline
    from motorium.robot.model import Robot
    from motorium.studio.session import StudioSession

    memory_path = str(get_default("memory") if options.memory is None else options.memory)
    profile_path = str(get_default("robot") if options.robot is None else options.robot)
    input_kwargs = input_options.get_input_kwargs(options)
    pipeline = Pipeline(memory_path, profile_path, options.recognizer, **input_kwargs)
    return StudioSession(pipeline, MemoryStore(memory_path), Robot.load(profile_path))
