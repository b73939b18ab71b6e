"""The flags that configure tracker input, generated from `config/nodes.yaml`."""

from argparse import Namespace
from typing import Any

import motorium
from motorium.parameters.node_specs import ParameterSpec, load_node_specs

RECORDING_HELP = "a skeleton CSV, a ROS 1 or ROS 2 bag, a BVH, TRC or C3D file, or a video"

_PLAYER_SPEC = load_node_specs()["skeleton_player"]
_INPUT_PARAMETERS = _PLAYER_SPEC.input_options | load_node_specs()["pose_ingestion"].input_options


def format_flag(parameter_name: str) -> str:
    """Return the flag of a parameter, such as `--scene-frame` for `scene_frame`."""
    return f"--{parameter_name.replace('_', '-')}"


def get_input_kwargs(options: Namespace) -> dict[str, Any]:
    """Return the command's input options as keywords of `RecordingLoader` and `Pipeline`."""
    return {name: getattr(options, name) for name in _INPUT_PARAMETERS if name in options}


def create_pipeline(options: Namespace) -> "motorium.Pipeline":
    """Create a `Pipeline` from the options that the command has."""
    kwargs = {name: getattr(options, name) for name in ("robot", "recognizer") if name in options}
    return motorium.Pipeline(options.memory, **kwargs, **get_input_kwargs(options))


def _build_argument_kwargs(spec: ParameterSpec) -> dict[str, Any]:
    """Return the keywords of `add_argument` for a parameter."""
    summary = spec.description.partition(". ")[0].removesuffix(".")
    help_text = summary[0].lower() + summary[1:]
    if isinstance(spec.default, bool):
        return {"action": "store_true", "help": help_text}
    if isinstance(spec.default, float):  # Unset is None here, but 0.0 in ROS, which has no None.
        return {"type": float, "help": help_text}
    if spec.default:
        help_text += " (default: %(default)s)"
    return {"default": spec.default, "metavar": spec.metavar, "help": help_text}


INPUT_OPTION_SPECS = {
    **{format_flag(name): _build_argument_kwargs(spec) for name, spec in _INPUT_PARAMETERS.items()},
    "--objects": _build_argument_kwargs(_PLAYER_SPEC.parameters["recorded_objects"]),
}
FORMAT_OPTIONS = tuple(map(format_flag, _PLAYER_SPEC.input_options))
SCENE_OPTIONS = ("--objects", "--sensor-pose")
TRACKER_OPTIONS = tuple(flag for flag in INPUT_OPTION_SPECS if flag not in SCENE_OPTIONS)
