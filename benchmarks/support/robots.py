"""Makers' URDFs, and the planner's input for a retargeted take."""

from importlib.metadata import distribution
from pathlib import Path

from motorium.messages import JointPath, MotionRequest, MotionSpec, RetargetedAction, Share, Ticket


def find_urdf(name: str) -> Path:
    """Return the path of `name`.urdf in the `example-robot-data` package."""
    package_directory = Path(str(distribution("example-robot-data").locate_file("cmeel.prefix")))
    return next((package_directory / "share/example-robot-data").rglob(f"{name}.urdf"))


def build_motion_spec(cache_key: str, joint_names: tuple[str, ...], path: JointPath) -> MotionSpec:
    """Wrap one retargeted take for the planner. Different takes need different `cache_key`s."""
    action = RetargetedAction(cache_key, joint_names, (path,))
    return MotionSpec(Ticket(0, 0, 0), MotionRequest((Share(""),)), (action,))
