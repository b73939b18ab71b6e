"""The floor: its height in the root frame, and the links that stand on it."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pinocchio as pin

from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal
from motorium.robot.profile import KeepOutBox
from motorium.robot.urdf import ROOT_LINK

FLOOR_NAME = "the floor"  # In place of a link's name in a colliding pair.

_STANDING_DISTANCE_M = 0.02  # Above every planning clearance, so no path lifts a foot to clear it.
_HALF_WIDTH_M = 20.0  # Beyond any robot's reach.
_THICKNESS_M = 10.0  # Deeper than any link reaches, so that a contact's normal points up.
_MIN_WHEEL_COUNT = 2  # A single continuous joint may be a turntable or a scanner.


@dataclass(frozen=True)
class Floor:
    """A horizontal plane at `height` meters, which only `standing_links` may touch."""

    height: float
    standing_links: frozenset[str]

    @property
    def box(self) -> KeepOutBox:
        """The volume below the floor."""
        min_corner = (-_HALF_WIDTH_M, -_HALF_WIDTH_M, self.height - _THICKNESS_M)
        return KeepOutBox(min_corner, (_HALF_WIDTH_M, _HALF_WIDTH_M, self.height))


@lru_cache(maxsize=4)
def find_floor(robot: Robot) -> Floor | None:
    """Return the profile's floor, or else an inferred one. Return None if there is neither.

    Raises:
        ProfileError: The URDF's collision geometry cannot be loaded.
    """
    profile = robot.profile
    if not profile.infers_floor and profile.floor is None:
        return None
    arm_links, link_heights = find_arm_links(robot), _compute_link_heights(robot)
    height = profile.floor
    if height is None:
        height = compute_support_height(robot)
        arm_height = min((link_heights.get(link, np.inf) for link in arm_links), default=np.inf)
        # Arms that hang below a body without wheels show that it is on a stand of unknown height.
        if arm_height < height + _STANDING_DISTANCE_M and not _has_wheels(robot):
            return None
    low_links = {link for link, z in link_heights.items() if z < height + _STANDING_DISTANCE_M}
    return Floor(height, frozenset(low_links - arm_links))


def compute_support_height(robot: Robot) -> float:
    """Return the height in meters of the lowest point at home, not counting the arms.

    The real floor is no higher. Link origins count, and capsules do not, since they are estimates.
    """
    heights = _compute_shape_heights(robot)
    del heights[len(heights) - len(robot.profile.capsules) :]
    links = sorted(robot.urdf.links.keys() - {ROOT_LINK, *robot.profile.landmark_mounts})
    heights += zip(links, robot.compute_link_positions(robot.home, links)[:, 2], strict=True)
    arm_links = find_arm_links(robot)
    return float(min(z for link, z in heights if link not in arm_links))


def find_arm_links(robot: Robot) -> set[str]:
    """Return the links that a joint of an arm moves."""
    limbs = [limb for name, limb in robot.profile.limbs.items() if name.endswith("_arm")]
    indices = robot.get_joint_indices([joint for limb in limbs for joint in limb.joints])
    return {link for link in robot.urdf.links if robot.compute_support_mask(link)[indices].any()}


def _has_wheels(robot: Robot) -> bool:
    """Return whether the URDF has continuous joints on links that no commanded joint moves."""
    joints = [robot.urdf.joints[name] for name in robot.urdf.continuous_joints]
    links = [joint.findall("child")[0].attrib["link"] for joint in joints]
    return sum(not robot.compute_support_mask(link).any() for link in links) >= _MIN_WHEEL_COUNT


def _compute_link_heights(robot: Robot) -> dict[str, float]:
    """Return the height in meters of the lowest point at home of each link that has a shape."""
    return dict(sorted(_compute_shape_heights(robot), key=lambda entry: -entry[1]))


def _compute_shape_heights(robot: Robot) -> list[tuple[str, float]]:
    """Return each collision shape's link, and the height in meters of its lowest point at home."""
    model, geometry = robot.model, load_collision_geometry(robot)
    data, home = geometry.createData(), robot.to_configuration(robot.home)
    pin.updateGeometryPlacements(model, model.createData(), geometry, data, home)
    return [
        (model.frames[shape.parentFrame].name, compute_lowest_height(shape.geometry, placement))
        for shape, placement in zip(geometry.geometryObjects, data.oMg, strict=True)
    ]


def compute_lowest_height(solid: Any, placement: pin.SE3) -> float:
    """Return the minimum z of a coal `solid`, from its distance to a cube far below it."""
    center = placement.translation - [0, 0, 2 * _THICKNESS_M]
    cube, cube_placement = coal.Box(*[2 * _THICKNESS_M] * 3), pin.SE3(np.eye(3), center)
    request, result = coal.DistanceRequest(), coal.DistanceResult()
    distance = coal.distance(solid, placement, cube, cube_placement, request, result)
    return float(center[2] + _THICKNESS_M + distance)
