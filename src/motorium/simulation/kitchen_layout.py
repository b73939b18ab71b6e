"""The objects of the simulated kitchen, and their layout for a given robot."""

from dataclasses import replace

import numpy as np

from motorium.messages import Objects
from motorium.robot.floor import find_floor
from motorium.robot.model import Robot

_KITCHEN_BOXES_M = {  # Center and size, as in config/kitchen.sdf.
    "table": ((1, 0, 0.425), (0.6, 1.4, 0.85)),
    "tray": ((0.9, 0, 0.855), (0.26, 0.3, 0.01)),
    "cup": ((0.85, 0.5, 0.92), (0.08, 0.08, 0.14)),
    "teapot": ((0.9, -0.5, 0.92), (0.1, 0.1, 0.14)),
    "milk": ((1.15, -0.3, 0.92), (0.08, 0.08, 0.14)),
}
KITCHEN = Objects(
    0.0,
    tuple(_KITCHEN_BOXES_M),
    np.array([center for center, _ in _KITCHEN_BOXES_M.values()]),
    np.array([size for _, size in _KITCHEN_BOXES_M.values()]),
)

_FIRST_ITEM_INDEX = 2  # The table and the tray come first.
_TABLE_HEIGHT_RATIO = 0.65  # At most, to the height of a shoulder with any lift fully raised.
_MAX_WIDTH_RATIO = 0.85  # Of an item to the hand's opening.
_MIN_GAP_M = 0.3  # From the foremost link of a mobile robot at home to the table.
_TRAY_DISTANCE = 0.8  # Ahead of the shoulder of a robot without a base, in arm lengths.
_NEAR_POSITIONS_M = (  # For that robot: (x, y) of each object from the tray's center.
    (0.16, 0.0),
    (0.0, 0.0),
    (-0.04, 0.26),
    (-0.04, -0.26),
    (0.2, 0.2),
)


def fit_kitchen(robot: Robot) -> Objects:
    """Return the kitchen with the table at a height for `robot`, and items that fit its hands.

    Without a base, the table is right in front of the robot.
    """
    positions, sizes = KITCHEN.positions.copy(), KITCHEN.sizes.copy()
    if not (hands := robot.profile.hands) or not hands.palms:
        return KITCHEN
    side = next(iter(hands.palms))
    joint_names = robot.get_manipulation_joints(side)
    is_lift = [robot.urdf.joints[name].get("type") == "prismatic" for name in robot.joint_names]
    raised = np.where(is_lift & np.isin(robot.joint_names, joint_names), robot.upper, robot.home)
    links = [
        link
        for joint, link in sorted(robot.profile.landmarks.items())
        if joint.name.lower() in (f"{side}_shoulder", f"{side}_elbow")
    ]
    points = robot.compute_link_positions(raised, [*links, hands.palms[side]])
    arm_length_m = np.linalg.norm(np.diff(points, axis=0), axis=1).sum()

    floor_z = get_floor_height(robot)
    sizes[0, 2] = min(sizes[0, 2], _TABLE_HEIGHT_RATIO * (points[0, 2] - floor_z))
    positions[:, 2] += floor_z + sizes[0, 2] - KITCHEN.sizes[0, 2]
    positions[0, 2] = floor_z + sizes[0, 2] / 2
    if hands.opening:
        item_widths = sizes[_FIRST_ITEM_INDEX:, :2]
        item_widths[:] = item_widths.clip(max=_MAX_WIDTH_RATIO * hands.opening)
    if not robot.profile.base:
        tray_x = points[0, 0] + _TRAY_DISTANCE * arm_length_m
        positions[:, :2] = np.add(_NEAR_POSITIONS_M, [tray_x, 0])
    else:
        front_m = robot.compute_link_positions(robot.home, list(robot.urdf.links))[:, 0].max()
        positions[:, 0] += max(0, front_m + _MIN_GAP_M - positions[0, 0] + sizes[0, 0] / 2)
    return replace(KITCHEN, positions=positions, sizes=sizes)


def get_floor_height(robot: Robot) -> float:
    """Return the floor's height in meters in the root frame, or zero if it is unknown."""
    return floor.height if (floor := find_floor(robot)) else 0.0
