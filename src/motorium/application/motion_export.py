"""Export of performances as an animation, or to play_motion2, which rests at every point."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from motorium.errors import InvalidArgumentError, MotionError
from motorium.formats.play_motion2 import write_motions
from motorium.formats.trajectory_export import EXPORT_SUFFIXES, Performance
from motorium.generation.planning.key_poses import interpolate_key_poses, select_key_poses
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.memory import normalize_name
from motorium.robot.model import Robot
from motorium.scene.obstacles import extract_obstacles


def check_export_arguments(path: Path, actions: Sequence[str]) -> None:
    """Raise `InvalidArgumentError` for an unknown suffix or no action, before the slow planning."""
    if path.suffix.lower() not in EXPORT_SUFFIXES:
        requirement = "a .yaml for play_motion2 or a .gif for an animation"
        raise InvalidArgumentError("path", path.name, requirement)
    if not actions:
        raise InvalidArgumentError("actions", actions, "at least one name")


def export_performances(
    path: Path, robot: Robot, actions: Sequence[str], performances: list[Performance]
) -> list[Performance]:
    """Write the performance of each of `actions`, and return them as they will be played."""
    if path.suffix.lower() == ".gif":
        from motorium.rendering.gif_writer import write_performance_gif  # Slow to import.

        write_performance_gif(path, robot, performances)
        return performances
    names = list(map(normalize_name, actions))
    played = export_key_poses(path, robot, dict(zip(names, performances, strict=True)))
    return [played[name] for name in names]


def export_key_poses(
    path: Path, robot: Robot, performances: Mapping[str, Performance]
) -> dict[str, Performance]:
    """Write the key poses of each performance, and return the motions that they will be played as.

    Raises:
        MotionError: A motion needs the base or the hands, its key poses are unsafe, or
            `write_motions` refuses.
    """
    validator, key_poses = TrajectoryValidator(robot), {}
    for name, performance in performances.items():
        if performance.commands:
            raise MotionError(f"{name!r} uses the base or hands; play_motion2 moves only joints.")
        base_pose, objects = performance.scene(0.0)
        validator.set_obstacles(extract_obstacles(objects), base_pose)
        key_poses[name] = select_key_poses(performance, robot, validator)
    write_motions(path, key_poses)
    return {
        name: Performance(**vars(interpolate_key_poses(poses)), scenes=performances[name].scenes)
        for name, poses in key_poses.items()
    }
