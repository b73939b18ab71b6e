"""Teach a wave, find it in another person's stream, and plan it for the humanoid. Needs no ROS.

The people are synthetic, so that this runs without a tracker.
"""

from motorium import Pipeline
from motorium.demo.sandbox import Sandbox

with Sandbox() as sandbox:
    pipeline = Pipeline(sandbox.memory)
    pipeline.teach("wave", sandbox.recording("wave"))
    [verdict] = pipeline.verdicts("wave")
    print(f"The take is {verdict}.")

    for event in pipeline.spot(sandbox.recording("bow", "wave", "kick")):
        print(f"Saw {event}")

    trajectory = pipeline.perform("wave")
    elbow = trajectory.positions[:, trajectory.joint_names.index("right_elbow")]
    print(f"The robot waves for {trajectory.duration:.1f} s, bending by {elbow.max():.1f} rad.")

    twice = pipeline.perform("wave", speed=0.5, repeat=2, mirror=True)
    print(f"Twice, slowly and with the other arm, it takes {twice.duration:.1f} s.")
