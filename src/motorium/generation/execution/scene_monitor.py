"""The latest state of the objects, the base and the hands."""

import math

import numpy as np

from motorium import scene
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.messages import Grip, MotionSpec, Objects, Odometry, WorldState
from motorium.robot.held_geometry import create_held_obstacle
from motorium.robot.model import Robot
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene import obstacle_selection
from motorium.scene.planar_transforms import rotate_about_z, transform_base_to_scene
from motorium.scene.planning_scene import PlanningScene
from motorium.scene.scene_snapshot import SceneSnapshot
from motorium.utils.array_math import FloatArray, compute_norm

SENSOR_TIMEOUT_S = 0.5  # Since the receipt of odometry or of a grip state.

_RELEASE_DISTANCE_M = 0.2  # From a palm to an object's center. A nearer hand may still touch it.
_OCCLUSION_RADIUS_M = 0.3  # From a palm. The hand and the forearm may hide a nearer object.
_OBSTACLE_TOLERANCE_M = 0.01  # A smaller displacement is measurement noise.
_ARM_SAMPLE_COUNT = 200  # Random poses, enough for one to have an arm fully extended.
_BASE_REST_SPEED = 0.02  # m/s and rad/s. A slower base is at rest.


class SceneMonitor:
    """Stores the latest scene inputs. `now` is the time of receipt in seconds.

    Attributes:
        odometry: At the origin until a message is received.
        obstacles: Those of the current motion, including the held objects. The identical tuple
            until one moves, so `is` detects a change.
        has_received_objects: Whether any object was ever reported.
        held_objects: The name of the object in each of `HAND_SIDES`, or "".
    """

    def __init__(self, robot: Robot, joint_monitor: JointStateMonitor) -> None:
        self._robot, self._joints = robot, joint_monitor
        self._objects = PlanningScene(self._is_occluded)
        self._touched_names: set[str] = set()
        self._support_names: set[str] = set()
        self._held_obstacles: dict[int, scene.Obstacle] = {}  # By hand index.
        self._held_poses: dict[int, tuple[FloatArray, FloatArray]] = {}  # In the palm's frame.
        self.odometry = Odometry(0.0, np.zeros(3), np.zeros(3))
        self.obstacles: tuple[scene.Obstacle, ...] = ()
        self.held_objects, self.has_received_objects = ["", ""], False
        self._held_up_axes = np.zeros((2, 3))
        self._last_odometry_time = -math.inf
        self._last_grip_times: dict[str, float] = {}  # By hand.

        self.profile = profile = robot.profile
        links = {f"{hand}_hand": link for hand, link in profile.palms.items()}
        body_names = scene.KEY_POINT_NAMES[2:]  # The shoulders and the head.
        landmarks = {joint.name.lower(): link for joint, link in profile.landmarks.items()}
        links |= {name: link for name, link in landmarks.items() if name in body_names}
        self._links = {scene.KEY_POINT_NAMES.index(name): link for name, link in links.items()}
        shape = (_ARM_SAMPLE_COUNT if profile.hands else 0, len(robot.home))
        poses = np.random.default_rng(0).uniform(robot.lower, robot.upper, shape)
        key_points = map(self._compute_key_points, poses)
        palm_to_shoulder = [compute_norm(points[:2] - points[2:4]) for points in key_points]
        self._arm_length = float(np.nan_to_num(palm_to_shoulder).max(initial=0))

    def on_objects(self, objects: Objects, now: float) -> None:
        """Store detections, which are in the scene frame."""
        self._objects.update_objects(objects, now, self.held_objects)
        self.has_received_objects |= bool(objects.names)
        self.update_obstacles(now)

    def clear_objects(self, now: float) -> None:
        """Remove every object and rejection. A held object stays attached to its hand."""
        self._objects = PlanningScene(self._is_occluded)
        self.update_obstacles(now)

    def create_snapshot(self) -> SceneSnapshot:
        """Return the part of the scene that must survive a respawn."""
        return self._objects.create_snapshot()

    def restore_snapshot(self, snapshot: SceneSnapshot, now: float) -> None:
        """Add the furniture and the rejections of `snapshot`."""
        self._objects.restore_snapshot(snapshot, now)
        self.has_received_objects |= bool(snapshot.furniture)
        self.update_obstacles(now)

    def allow_contacts(self, command: MotionSpec | None, now: float) -> None:
        """Set the intended contacts of the motion that starts now, which is None for mirroring.

        Besides those of `command`, they are the objects between a hand's fingers, and those on
        which a held object rests.
        """
        objects = self._objects.advance_to(now)
        palms = self._compute_palm_positions()
        near = obstacle_selection.find_objects_near(objects, palms, _RELEASE_DISTANCE_M)
        grasped = obstacle_selection.find_objects_near(objects, palms, GRASP_RADIUS_M)
        self._touched_names = (self._touched_names & near) | grasped
        self._support_names = set()
        for hand, held in self._held_obstacles.items():
            assert held.attachment
            center = palms[hand] + self._compute_palm_rotation(hand) @ held.attachment.center
            self._support_names |= obstacle_selection.find_supports(objects, center, held.size)
        if command:
            self._touched_names.add(command.handled_object)
            self._support_names.update(command.support_objects)
        self.update_obstacles(now)

    def update_obstacles(self, now: float) -> None:
        """Evict the expired objects, and replace `obstacles` if they have changed."""
        objects = self._objects.advance_to(now)
        for hand, name in enumerate(self.held_objects):
            if hand not in self._held_obstacles and name in objects.names:
                self._attach_object(hand, objects, objects.names.index(name))
        obstacles = obstacle_selection.select_obstacles(
            objects, list(self._held_obstacles.values()), self._touched_names, self._support_names
        )
        if _have_changed(obstacles, self.obstacles):
            self.obstacles = obstacles

    def find_error(self) -> str:
        """Return why the obstacles are incomplete, which forbids any motion, or ""."""
        return self._objects.find_error()

    def on_odometry(self, odometry: Odometry, now: float) -> None:
        """Store `odometry` if it is finite. A repeated stamp is not fresh: its driver is frozen."""
        if np.isfinite(odometry.pose).all() and np.isfinite(odometry.velocity).all():
            if not odometry.stamp or odometry.stamp != self.odometry.stamp:
                self._last_odometry_time = now
            self.odometry = odometry

    def on_grip(self, grip: Grip, now: float) -> None:
        """Store a hand's state, and attach or detach its object."""
        hand = scene.HAND_SIDES.index(grip.hand) if grip.hand in scene.HAND_SIDES else -1
        if hand not in self._links:
            return
        self._last_grip_times[grip.hand] = now
        name = scene.normalize_object_name(grip.object)
        if name == self.held_objects[hand]:
            return
        if name:
            self._held_up_axes[hand] = self._compute_palm_rotation(hand)[2]
        if hand in self._held_poses:  # The hand may still occlude the released object.
            self._objects.add_released_object(self._locate_held_object(hand, now), now)
            del self._held_poses[hand]
        if released := self._held_obstacles.pop(hand, None):
            self._touched_names.add(released.name)
        self.held_objects[hand] = name
        self.update_obstacles(now)

    def has_fresh_odometry(self, now: float) -> bool:
        """Return whether odometry was received within SENSOR_TIMEOUT_S."""
        return self._is_fresh(self._last_odometry_time, now)

    def has_fresh_grip(self, now: float, hand: str | None = None) -> bool:
        """Return whether the state of `hand`, or of any, was received within SENSOR_TIMEOUT_S."""
        return any(
            hand in (None, side) and self._is_fresh(time, now)
            for side, time in self._last_grip_times.items()
        )

    def is_base_moving(self, now: float) -> bool:
        """Return whether fresh odometry shows that the base is moving."""
        speed = np.abs(self.odometry.velocity).max()
        return self.has_fresh_odometry(now) and bool(speed > _BASE_REST_SPEED)

    def get_world_state(self, now: float) -> WorldState | None:
        """Return the world state, or None if a joint state is stale."""
        if self._joints.get_stale_joints(now):
            return None
        joint_positions, base_pose = self._joints.positions.copy(), self.odometry.pose
        key_points = transform_base_to_scene(self._compute_key_points(joint_positions), base_pose)
        objects = self._objects.get_objects(now)
        for hand, name in enumerate(self.held_objects):
            if name:
                objects = objects.merge(self._locate_held_object(hand, now))
        return WorldState(
            objects,
            joint_positions,
            base_pose,
            key_points,
            self._arm_length,
            tuple(self.held_objects),
            self._held_up_axes.copy(),
            self._get_unavailable_reason(now),
        )

    def _attach_object(self, hand: int, objects: Objects, index: int) -> None:
        """Attach the object at `index` to the palm, in its current relative pose."""
        name, size = objects.names[index], objects.sizes[index]
        to_palm = self._compute_palm_rotation(hand).T
        offset = to_palm @ (objects.positions[index] - self._compute_palm_positions()[hand])
        offset, _ = self._held_poses.setdefault(
            hand, (offset, to_palm @ objects.get_rotation(name))
        )
        if size.any():
            self._held_obstacles[hand] = create_held_obstacle(
                name, size, self._links[hand], offset, self._held_up_axes[hand]
            )

    def _locate_held_object(self, hand: int, now: float) -> Objects:
        """Locate a held object by the joints, since its detections are noisy, late or missing."""
        offset, rotation = self._held_poses.get(hand, (np.zeros(3), np.full((3, 3), np.nan)))
        to_scene, held = self._compute_palm_rotation(hand), self._held_obstacles.get(hand)
        position = self._compute_palm_positions()[hand] + to_scene @ offset
        size = held.size if held else np.zeros(3)
        names = (self.held_objects[hand],)
        return Objects(
            now, names, position[None], size[None], rotations=(to_scene @ rotation)[None]
        )

    def _is_occluded(self, position: FloatArray) -> bool:
        distances = compute_norm(self._compute_palm_positions() - position)
        return bool((distances <= _OCCLUSION_RADIUS_M).any())

    def _compute_palm_positions(self) -> FloatArray:
        """Return both palms in the scene frame, shape (2, 3), NaN where the profile has none."""
        palms = self._compute_key_points(self._joints.positions)[: len(scene.HAND_SIDES)]
        return transform_base_to_scene(palms, self.odometry.pose)

    def _compute_palm_rotation(self, hand: int) -> FloatArray:
        """Return the rotation from the palm's frame to the scene frame."""
        rotation = self._robot.compute_link_rotation(self._joints.positions, self._links[hand])
        return rotate_about_z(rotation.T, self.odometry.pose[2]).T

    def _is_fresh(self, receive_time: float, now: float) -> bool:
        timeout_s = self._joints.stall_detector.extend_timeout(SENSOR_TIMEOUT_S, now)
        return now - receive_time <= timeout_s

    def _get_unavailable_reason(self, now: float) -> str:
        hands, base = self._robot.profile.hands, self._robot.profile.base
        if not hands:
            return "The robot's profile names no hands, so it cannot manipulate objects."
        if not self.has_fresh_grip(now):
            if hands.grippers:
                return "A gripper's controller is not ready; the diagnostics name it."
            return f"No grip state on the topic {hands.state!r} within {SENSOR_TIMEOUT_S:g} s."
        if base and not self.has_fresh_odometry(now):
            return f"No odometry on the topic {base.odometry!r} within {SENSOR_TIMEOUT_S:g} s."
        return self.find_error()

    def _compute_key_points(self, joint_positions: FloatArray) -> FloatArray:
        """Return the key points in the base frame, NaN where the profile has no link."""
        points = np.full((len(scene.KEY_POINT_NAMES), 3), np.nan)
        positions = self._robot.compute_link_positions(joint_positions, list(self._links.values()))
        points[list(self._links)] = positions.reshape(-1, 3)
        return points


def _have_changed(new: tuple[scene.Obstacle, ...], old: tuple[scene.Obstacle, ...]) -> bool:
    """Return whether the obstacles differ by more than measurement noise."""
    new_roles, old_roles = ([(o.name, o.is_support, o.attachment) for o in s] for s in (new, old))
    if new_roles != old_roles:
        return True
    displacements = np.abs(_stack_corners(new) - _stack_corners(old))
    return bool(displacements.max(initial=0) > _OBSTACLE_TOLERANCE_M)


def _stack_corners(obstacles: tuple[scene.Obstacle, ...]) -> FloatArray:
    return np.array([obstacle.min_corner + obstacle.max_corner for obstacle in obstacles])
