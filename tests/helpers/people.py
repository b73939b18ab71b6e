"""People who are placed in the robot's scene."""

import numpy as np

from motorium.body import Joint
from motorium.messages import People


def build_people(x, y=0.0, person_id="visitor"):
    """Build a person whose joints are on the vertical line through (x, y)."""
    heights = {"PELVIS": 0.95, "HIP": 0.9, "KNEE": 0.5, "ANKLE": 0.1, "FOOT": 0.05, "HEAD": 1.7}
    points = [(x, y, heights.get(joint.name.split("_")[-1], 1.4)) for joint in Joint]
    return People(0.0, (person_id,), np.array([points]))
