"""Extents of a robot's collision shapes in the frame of its kinematic tree."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pinocchio as pin

from motorium.fitting.kinematic_tree import KinematicTree
from motorium.robot.floor import compute_lowest_height
from motorium.robot.geometry import load_collision_geometry
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray


class LinkShapes:
    """The collision shapes of `robot`, by body of `tree`, in the URDF's root frame at rest."""

    def __init__(self, tree: KinematicTree, robot: Robot) -> None:
        bodies = {link: body for body, links in enumerate(tree.body_links) for link in links}
        self._tree = tree
        self._shapes: list[list[tuple[Any, pin.SE3]]] = [[] for _ in tree.body_links]
        self._geometry = load_collision_geometry(robot)  # Owns the solids.
        for shape in self._geometry.geometryObjects:
            frame = robot.model.frames[shape.parentFrame]
            placement = tree.link_placements[frame.name] * frame.placement.actInv(shape.placement)
            self._shapes[bodies[frame.name]].append((shape.geometry, placement))

    def has_shape(self, body: int) -> bool:
        """Return whether a link of `body` has a collision shape."""
        return bool(self._shapes[body])

    def compute_extent(self, bodies: Iterable[int], direction: FloatArray) -> float:
        """Return the largest coordinate of `bodies` along the unit vector `direction`, in meters.

        A body without a shape extends to its links, and twice as far as its center of mass.
        """
        rotation = pin.Quaternion.FromTwoVectors(direction, -np.eye(3)[2]).matrix()
        to_down = pin.SE3(rotation, np.zeros(3))
        extents = []
        for body in bodies:
            shapes = self._shapes[body]
            extents += [-compute_lowest_height(solid, to_down * pose) for solid, pose in shapes]
            if not shapes:
                points = self._tree.get_link_origins(body)
                if (center := self._tree.compute_center_of_mass([body])) is not None:
                    points.append(2 * center - points[0])
                extents += [float(point @ direction) for point in points]
        return max(extents)

    def compute_center(self, bodies: list[int], axes: FloatArray) -> FloatArray:
        """Return the center of the bounding box of `bodies` along the orthonormal rows `axes`."""
        extents = [[self.compute_extent(bodies, sign * axis) for axis in axes] for sign in (1, -1)]
        return np.subtract(extents[0], extents[1]) / 2 @ axes
