"""Animations of a person beside a robot.

Usage: python -m benchmarks.plots.side_by_side ROBOT OUT.gif [BVH...]

ROBOT is a URDF of `example-robot-data`, without its suffix, or a profile. Without BVH files, a
synthetic person claps, salutes and waves. The robot keeps the tempo, so both are in step.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.protocol import load_stream
from benchmarks.support.robots import build_motion_spec, find_urdf
from motorium.body import Motion, normalize_pose
from motorium.body.limb_targets import resample_for_retargeting
from motorium.demo.animation import AnimationFrame, write_animation
from motorium.fitting import init_profile
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.rendering.gif_writer import FRAME_RATE_HZ
from motorium.robot.model import Robot
from motorium.translation import TranslationStage
from tests.helpers.hands import generate_hand_motion

SYNTHETIC_ROLLS_RAD = {"clap": -0.4, "salute": 0.3, "wave": 0.2}


def iter_frames(robot: Robot, clips: dict[str, Motion], person: str) -> Iterator[AnimationFrame]:
    """Yield the frames of each clip, without the robot's approach to its first pose."""
    stage, planner = TranslationStage(robot), TrajectoryPlanner(robot)
    for name, clip in clips.items():
        spec = build_motion_spec(name, *stage.retarget(clip))
        spec = replace(spec, request=replace(spec.request, keep_tempo=True))
        plan, uniform = planner.plan_trajectory(spec, robot.home), resample_for_retargeting(clip)
        print(name, plan.tempo, flush=True)
        poses = normalize_pose(uniform)
        for time in np.arange(0, uniform.duration, 1 / FRAME_RATE_HZ):
            positions = plan.sample(plan.approach_duration + time)[0]
            captions = f"{person}: {name}", "Robot"
            yield AnimationFrame(poses[uniform.times.searchsorted(time)], positions, captions)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("robot")
    parser.add_argument("out", type=Path)
    parser.add_argument("recordings", nargs="*", type=Path)
    arguments = parser.parse_args()
    clips = {path.stem: load_stream(path) for path in arguments.recordings} or {
        name: generate_hand_motion(name, roll)[0] for name, roll in SYNTHETIC_ROLLS_RAD.items()
    }
    with TemporaryDirectory() as directory:
        profile = Path(arguments.robot)
        if not profile.is_file():
            profile = Path(directory, "robot.yaml")
            init_profile(find_urdf(arguments.robot), profile)
        robot = Robot.load(profile)
    person = "Person" if arguments.recordings else "Synthetic person"
    write_animation(arguments.out, robot, list(iter_frames(robot, clips, person)))


if __name__ == "__main__":
    main()
