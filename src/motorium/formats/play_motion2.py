"""Export of motions as a parameter file for PAL Robotics' play_motion2."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from motorium.errors import MotionError
from motorium.robot.trajectory import Trajectory
from motorium.utils.atomic_output import write_outputs

_SIGNATURE = "# Exported by Motorium, which replaces this file when it is exported again.\n"
_PREAMBLE = "/**:\n  ros__parameters:\n    motions:\n"  # The wildcard matches any namespace.


def to_motion_key(name: str) -> str:
    """Convert `name` to a parameter key: a dot would split it, and ROS reserves other symbols."""
    return re.sub(r"\W+", "_", name).strip("_") or "motion"


def write_motions(path: Path, motions: Mapping[str, Trajectory]) -> None:
    """Write a motions file, with one row of joint positions per point. The robot rests at each.

    All commanded joints are listed, since the motion was validated with the idle ones at home.

    Raises:
        MotionError: Two names map to the same key, or `path` was not written by Motorium, such as
            the robot's own motions file.
    """
    if path.is_file():
        with path.open(errors="replace") as file:
            if file.read(len(_SIGNATURE)) not in ("", _SIGNATURE):
                raise MotionError(f"{path} was not exported by Motorium; choose another path.")
    names_by_key: dict[str, str] = {}
    text = _SIGNATURE + _PREAMBLE
    for name, motion in motions.items():
        key = to_motion_key(name)
        if (first_name := names_by_key.setdefault(key, name)) != name:
            raise MotionError(f"{first_name!r} and {name!r} would both be {key!r}; rename one.")
        # Fixed-point notation, since ROS rejects a list that mixes integers and floats.
        rows = (", ".join(f"{angle:.6f}" for angle in row) for row in motion.positions.tolist())
        positions = ",\n          ".join(rows)
        text += (
            f"      {_quote_string(key)}:\n"
            f"        meta:\n"
            f"          name: {_quote_string(name)}\n"
            f'          usage: "taught"\n'
            f'          description: "Taught by demonstration, and exported from Motorium."\n'
            f"        joints: [{', '.join(map(_quote_string, motion.joint_names))}]\n"
            f"        times_from_start: [{', '.join(f'{time:.6f}' for time in motion.times)}]\n"
            f"        positions: [\n          {positions}]\n"
        )
    write_outputs({path: text.encode()})


def _quote_string(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
