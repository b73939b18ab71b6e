"""Discrete collision checking: self-collision, the floor, keep-out boxes and scene obstacles."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
import pinocchio as pin

from motorium.robot.contact import Contact, compute_point_gradients
from motorium.robot.floor import FLOOR_NAME, find_floor
from motorium.robot.geometry import build_stroke_hulls, load_collision_geometry
from motorium.robot.held_geometry import create_held_shape
from motorium.robot.model import Robot
from motorium.robot.nested_pairs import build_nested_pairs, find_required_pairs
from motorium.robot.pinocchio_compat import coal, compute_contact_normal, create_geometry_object
from motorium.robot.profile import KeepOutBox
from motorium.robot.safety_margins import POSE_CLEARANCE_M
from motorium.robot.swept_broad_phase import SweptBroadPhase
from motorium.scene import Obstacle
from motorium.scene.planar_transforms import compute_yaw_rotation, transform_scene_to_base
from motorium.utils.array_math import FloatArray, IndexArray

_MIN_BROAD_PHASE_PAIR_COUNT = 24  # Measuring fewer pairs is faster than bounding them.
_MIN_BOX_GAP_M = 0.04  # Below it, the bounding boxes underestimate a distance too much.
_MIN_HULL_GAP_M = 0.003  # Likewise the hulls of a nested pair, whose meshes are 100 times slower.
_MAX_ENCLOSED_LINK_LENGTH_M = 0.05  # A shorter link is part of a joint, inside the adjacent links.


class CollisionChecker:
    """Distance queries on all shape pairs, except adjacent links and the allowed contacts.

    Attributes:
        broad_phase: Cheap lower bounds on the pairs' distances, at a pose or along a trajectory.
        lever_arms: Upper bound on the change of each pair's distance with each joint position,
            in m/rad, shape (pair_count, joint_count).
        clearance_scales: The factor on each pair's clearances: below 1 if it is close at home.

    Raises:
        ProfileError: The URDF's collision geometry cannot be loaded.
    """

    def __init__(self, robot: Robot, obstacles: tuple[Obstacle, ...] = ()) -> None:
        self._robot, self._obstacles = robot, obstacles
        self._data, self._home_data = robot.model.createData(), robot.model.createData()
        pin.forwardKinematics(robot.model, self._home_data, robot.to_configuration(robot.home))
        self._geometry = geometry = load_collision_geometry(robot)
        frames, body_shapes = robot.model.frames, list(range(geometry.ngeoms))
        self._stroke_shapes = set(map(geometry.addGeometryObject, build_stroke_hulls(robot)))
        # These lists are indexed by shape: links, strokes, keep-out boxes, obstacles, held objects.
        self._link_names = [frames[shape.parentFrame].name for shape in geometry.geometryObjects]
        self._support_masks = [robot.compute_support_mask(link) for link in self._link_names]
        self._moving_mask = np.isin(robot.joint_names, robot.moving_joints)
        robot_shape_count = geometry.ngeoms
        for name, box in robot.profile.keep_out.items():
            self._add_box(f"the keep-out box {name}", box)
        self._floor = find_floor(robot)
        if self._floor:
            self._add_box(FLOOR_NAME, self._floor.box)
        first_obstacle = geometry.ngeoms
        fixed_obstacles = [obstacle for obstacle in obstacles if not obstacle.attachment]
        self._fixed_obstacles = dict(enumerate(fixed_obstacles, first_obstacle))  # By shape.
        for obstacle in fixed_obstacles:
            self._add_box(f"the obstacle {obstacle.name}", obstacle)
        self._parent_joints = [shape.parentJoint for shape in geometry.geometryObjects]

        self._add_collision_pairs(robot_shape_count, first_obstacle)
        for obstacle in obstacles:
            if obstacle.attachment:
                shape = self._add_held_object(obstacle, obstacle.attachment.link, robot_shape_count)
                self._add_body_pairs(shape, body_shapes)
                body_shapes.append(shape)
        self._pairs = [(pair.first, pair.second) for pair in geometry.collisionPairs]
        self._obstacle_pairs = [
            i for i, (_, b) in enumerate(self._pairs) if b in self._fixed_obstacles
        ]
        self._nested_pairs = build_nested_pairs(robot, self._pairs)
        self._positions = robot.home
        self.clearance_scales: FloatArray = np.ones(len(self._pairs))
        for index, nested_pair in self._nested_pairs.items():
            self.clearance_scales[index] = nested_pair.clearance_scale
        pairs = np.array(self._pairs, np.intp).reshape(-1, 2)
        self.broad_phase = SweptBroadPhase(robot, geometry, pairs)
        self._geometry_data = geometry.createData()
        self._data_by_clearance: dict[float, pin.GeometryData] = {}

        size = geometry.ngeoms, len(robot.joint_names)
        is_relative = np.diff(np.reshape(self._support_masks, size)[pairs], axis=1)[:, 0] != 0
        self.lever_arms: FloatArray = self.broad_phase.lever_arms[pairs].sum(axis=1) * is_relative

    def with_obstacles(
        self, obstacles: tuple[Obstacle, ...], base_pose: FloatArray
    ) -> "CollisionChecker":
        """Return a checker with `obstacles` placed relative to `base_pose` (x, y, yaw).

        Building a checker is slow, so this one is updated in place and returned if only the boxes
        of `obstacles` have changed. Always continue with the result.
        """
        checker = self
        if list(map(_get_role, obstacles)) != list(map(_get_role, self._obstacles)):
            checker = CollisionChecker(self._robot, obstacles)
        elif obstacles != self._obstacles:
            self._resize_obstacles(obstacles)
        checker.place_obstacles(base_pose)
        return checker

    def place_obstacles(self, base_pose: FloatArray) -> None:
        """Place the obstacles relative to `base_pose` (x, y, yaw)."""
        rotation = compute_yaw_rotation(-base_pose[2])
        for index, obstacle in self._fixed_obstacles.items():
            center = np.add(obstacle.min_corner, obstacle.max_corner) / 2
            placement = pin.SE3(rotation, transform_scene_to_base(center, base_pose))
            self._geometry.geometryObjects[index].placement = placement
            self.broad_phase.update_shape(index)

    def find_nearest_obstacle(self, positions: FloatArray) -> tuple[float, tuple[str, str]]:
        """Return the minimum distance in meters from a link to an obstacle, and both names."""
        self.update_placements(positions)
        return min(
            ((self.compute_distance(i), self.get_link_names(i)) for i in self._obstacle_pairs),
            default=(np.inf, ("", "")),
        )

    def find_closest_pair(self, positions: FloatArray) -> tuple[float, tuple[str, str]]:
        """Return the minimum distance in meters of all pairs, relative to their clearance scale."""
        self.update_placements(positions)
        return min(
            (self.compute_distance(i) / self.clearance_scales[i], self.get_link_names(i))
            for i in range(len(self._pairs))
        )

    def find_close_pairs(self, positions: FloatArray, clearance: float) -> list[tuple[str, str]]:
        """Return the link pairs that are closer than `clearance` meters at `positions`."""
        self.update_placements(positions)
        indices = [
            index
            for index in range(len(self._pairs))
            if self.compute_distance(index) < clearance * self.clearance_scales[index]
        ]
        return list(dict.fromkeys(map(self.get_link_names, indices)))

    def find_joints_without_geometry(self, joint_indices: IndexArray) -> list[str]:
        """Return the joints in the subtrees of `joint_indices` whose links cannot be checked."""
        model, joint_ids = self._robot.model, self._robot.joint_ids
        moving_ids = {joint_id for i in joint_indices for joint_id in model.subtrees[joint_ids[i]]}
        names = []
        for joint_id in sorted(moving_ids - set(self._parent_joints)):
            children = [i for i in model.subtrees[joint_id] if model.parents[i] == joint_id]
            if not children or not all(map(self._is_link_enclosed, children)):
                names.append(model.names[joint_id])
        return names

    def update_placements(self, positions: FloatArray) -> None:
        """Place the shapes at the joint `positions`, for `compute_distance`."""
        self._positions = positions
        model, configuration = self._robot.model, self._robot.to_configuration(positions)
        pin.updateGeometryPlacements(
            model, self._data, self._geometry, self._geometry_data, configuration
        )

    def compute_distance(self, pair_index: int) -> float:
        """Return a pair's signed distance in meters, as of the last `update_placements`."""
        distance = pin.computeDistance(self._geometry, self._geometry_data, pair_index).min_distance
        if distance < POSE_CLEARANCE_M and pair_index in self._nested_pairs:
            return self._nested_pairs[pair_index].compute_distance(self._positions)
        return distance

    def bound_distances(
        self, positions: FloatArray, pairs: IndexArray, sufficient_m: FloatArray | None = None
    ) -> FloatArray:
        """Return lower bounds on the distances of `pairs` in meters.

        A bound is exact if it is below both _MIN_HULL_GAP_M and the pair's `sufficient_m`.
        """
        self.update_placements(positions)
        distances: FloatArray = np.zeros(len(pairs))
        if len(pairs) >= _MIN_BROAD_PHASE_PAIR_COUNT:
            distances = self.broad_phase.compute_gaps(self._data, pairs)
        for row in (distances < _MIN_BOX_GAP_M).nonzero()[0].tolist():
            pair = pairs.item(row)
            sufficient = np.inf if sufficient_m is None else sufficient_m.item(row)
            distance = pin.computeDistance(self._geometry, self._geometry_data, pair).min_distance
            if pair in self._nested_pairs and distance < min(_MIN_HULL_GAP_M, sufficient):
                distance = self._nested_pairs[pair].bound_distance(positions, sufficient)
            distances[row] = distance
        return distances

    def get_link_names(self, pair_index: int) -> tuple[str, str]:
        """Return the names of a pair's links, or of its link and its box."""
        first, second = self._pairs[pair_index]
        return self._link_names[first], self._link_names[second]

    def has_contact(
        self, positions: FloatArray, clearance: float, candidates: list[int] | None = None
    ) -> bool:
        """Return whether `compute_contacts` finds any, but stop at the first.

        Args:
            candidates: The indices of all pairs that may be in contact, if they are known.
        """
        return any(
            index not in self._nested_pairs
            or self._nested_pairs[index].compute_contact(positions, clearance)
            for index in self._iter_close_hulls(positions, clearance, candidates)
        )

    def compute_contacts(self, positions: FloatArray, clearance: float) -> list[Contact]:
        """Return the shape pairs that are closer than `clearance` meters at `positions`."""
        data, contacts, twists = self._get_clearance_data(clearance), [], None
        for index in self._iter_close_hulls(positions, clearance):
            if nested_pair := self._nested_pairs.get(index):
                contacts.append(nested_pair.compute_contact(positions, clearance))
                continue
            twists = self._robot.compute_twists(positions) if twists is None else twists
            distance = pin.computeDistance(self._geometry, data, index)
            normal = compute_contact_normal(distance, data.collisionResults[index])
            first, second = self._pairs[index]
            signs = self._support_masks[second] - self._support_masks[first]
            gradient = compute_point_gradients(twists, distance.getNearestPoint1(), normal)
            contacts.append(Contact(distance.min_distance, signs * gradient))
        return list(filter(None, contacts))

    def _iter_close_hulls(
        self, positions: FloatArray, clearance: float, candidates: list[int] | None = None
    ) -> Iterator[int]:
        """Yield the indices of the pairs whose hulls are within their scaled `clearance`."""
        geometry, data = self._geometry, self._get_clearance_data(clearance)
        configuration = self._robot.to_configuration(positions)
        pin.updateGeometryPlacements(self._robot.model, self._data, geometry, data, configuration)
        if candidates is None:
            gaps = self.broad_phase.compute_gaps(self._data, np.s_[:])
            candidates = (gaps <= clearance).nonzero()[0].tolist()
        return (i for i in candidates if pin.computeCollision(geometry, data, i))

    def _add_box(self, name: str, box: KeepOutBox | Obstacle) -> None:
        """Add a box that is fixed in the root frame."""
        lower, upper = np.array(box.min_corner), np.array(box.max_corner)
        shape, placement = coal.Box(*(upper - lower)), pin.SE3(np.eye(3), (lower + upper) / 2)
        self._geometry.addGeometryObject(create_geometry_object(name, shape, placement, joint_id=0))
        self._link_names.append(name)
        self._support_masks.append(np.zeros(len(self._robot.joint_names)))

    def _resize_obstacles(self, obstacles: tuple[Obstacle, ...]) -> None:
        """Replace the obstacles by others with the same roles. Call `place_obstacles` next."""
        self._obstacles = obstacles
        fixed_obstacles = (obstacle for obstacle in obstacles if not obstacle.attachment)
        self._fixed_obstacles = dict(zip(self._fixed_obstacles, fixed_obstacles, strict=True))
        for index, obstacle in self._fixed_obstacles.items():
            self._geometry.geometryObjects[index].geometry.halfSide = obstacle.size / 2

    def _add_held_object(self, held: Obstacle, link: str, first_box: int) -> int:
        """Add a held object, paired with every box, and return the index of its whole shape.

        Its underside may touch what can support it.
        """
        geometry, obstacles = self._geometry, self._fixed_obstacles
        boxes = range(first_box, len(self._parent_joints))
        supports = [i for i in boxes if i not in obstacles or obstacles[i].is_support]
        for omit_underside in (True, False):
            shape = geometry.addGeometryObject(create_held_shape(self._robot, held, omit_underside))
            self._link_names.append(f"the held object {held.name}")
            self._support_masks.append(self._robot.compute_support_mask(link))
            for box in boxes:
                if (box in supports) == omit_underside:
                    geometry.addCollisionPair(pin.CollisionPair(shape, box))
        return int(shape)

    def _add_body_pairs(self, held_shape: int, body_shapes: list[int]) -> None:
        """Pair a held object with the links and other held objects that are clear of it at home."""
        masks = self._support_masks
        for shape in body_shapes:
            is_rigid = (masks[shape] == masks[held_shape])[self._moving_mask].all()
            if is_rigid or self._link_names[shape] == self._link_names[held_shape]:
                continue  # The latter is one object in both hands.
            if self._is_clear_at_home(held_shape, shape):
                self._geometry.addCollisionPair(pin.CollisionPair(held_shape, shape))

    def _is_clear_at_home(self, first: int, second: int) -> bool:
        operands = []
        for shape in (self._geometry.geometryObjects[index] for index in (first, second)):
            operands += [shape.geometry, self._home_data.oMi[shape.parentJoint] * shape.placement]
        distance = coal.distance(*operands, coal.DistanceRequest(), coal.DistanceResult())
        return bool(distance >= POSE_CLEARANCE_M)

    def _add_collision_pairs(self, robot_shape_count: int, first_obstacle: int) -> None:
        parents, profile = self._robot.model.parents, self._robot.profile
        names = self._link_names
        masks = [mask[self._moving_mask].tolist() for mask in self._support_masks]
        required_pairs = find_required_pairs(self._robot)
        for first, second in combinations(range(len(names)), 2):
            if first >= robot_shape_count:
                break  # Only pairs of boxes remain.
            a, b = self._parent_joints[first], self._parent_joints[second]
            is_adjacent = second < robot_shape_count and (parents[a] == b or parents[b] == a)
            is_allowed = {names[first], names[second]} in profile.allowed_contacts
            is_allowed = is_allowed and (first, second) not in required_pairs
            if self._floor and names[second] == FLOOR_NAME:
                is_allowed = names[first] in self._floor.standing_links
            is_rigid = masks[first] == masks[second]
            # The mobile base moves every link relative to the obstacles.
            is_obstacle_pair = first < robot_shape_count and second >= first_obstacle
            is_checked = is_obstacle_pair or not (is_rigid or is_adjacent or is_allowed)
            if is_checked and not self._stroke_shapes.isdisjoint((first, second)):
                # The fingers must be able to enclose an obstacle that they grasp.
                is_checked = not is_obstacle_pair and self._is_clear_at_home(first, second)
            if is_checked:
                self._geometry.addCollisionPair(pin.CollisionPair(first, second))

    def _is_link_enclosed(self, joint_id: int) -> bool:
        """Return whether the link that leads to a joint is short, or lies in another's capsule."""
        model = self._robot.model
        offset = model.jointPlacements[joint_id].translation
        if np.linalg.norm(offset) <= _MAX_ENCLOSED_LINK_LENGTH_M:
            return True
        self.update_placements(self._robot.home)
        midpoint = pin.SE3(np.eye(3), self._data.oMi[model.parents[joint_id]].act(offset / 2))
        probe, request = coal.Sphere(_MAX_ENCLOSED_LINK_LENGTH_M), coal.CollisionRequest()
        shapes = zip(self._geometry.geometryObjects, self._geometry_data.oMg, strict=True)
        return any(
            coal.collide(probe, midpoint, shape.geometry, pose, request, coal.CollisionResult())
            for shape, pose in shapes
            if isinstance(shape.geometry, coal.Capsule)
        )

    def _get_clearance_data(self, clearance: float) -> pin.GeometryData:
        """Return cached geometry data whose collision requests have `clearance` as their margin."""
        if clearance not in self._data_by_clearance:
            self._data_by_clearance[clearance] = data = self._geometry.createData()
            margins = (clearance * self.clearance_scales).tolist()
            for request, margin in zip(data.collisionRequests, margins, strict=True):
                request.security_margin, request.enable_contact = margin, True
        return self._data_by_clearance[clearance]


def _get_role(obstacle: Obstacle) -> object:
    """Return what determines the collision pairs of `obstacle`, and its shape if it is held."""
    return obstacle if obstacle.attachment else (obstacle.name, obstacle.is_support)
