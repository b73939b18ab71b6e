"""Fit a robot from its URDF, and give it actions that were taught with no robot in mind.

Needs no ROS: python own_robot.py [URDF]. It writes the profile and play_motion2 motions to
`own_robot/`. The demonstrator is synthetic.
"""

import sys
from pathlib import Path

import numpy as np

from motorium import Pipeline, resources
from motorium.demo.sandbox import Sandbox
from motorium.fitting import init_profile

urdf = Path(sys.argv[1]) if sys.argv[1:] else resources.share() / "urdf/humanoid.urdf"
profile, motions = Path("own_robot", f"{urdf.stem}.yaml"), Path("own_robot/motions.yaml")

if not profile.exists():  # Keep any manual edits on a second run.
    generated = init_profile(urdf, profile)
    for limb, joints in generated.limbs.items():
        print(f"{limb}: {', '.join(joints)}")
    for note in (*generated.assumed, *generated.cannot):
        print(f"Note: {note}")

with Sandbox() as sandbox:
    pipeline, names = Pipeline(sandbox.memory, robot=profile), ("wave", "cheer")
    for name in names:
        pipeline.teach(name, sandbox.recording(name))

    for name, motion in zip(names, pipeline.export(motions, *names), strict=True):
        joint_name = motion.joint_names[np.ptp(motion.positions, axis=0).argmax()]
        print(f"The {name} takes {motion.duration:.1f} s, and moves {joint_name} most.")
print(f"Wrote {motions}. To go live: motorium up --robot {profile} --body external")
