"""A synthetic demonstrator who fetches, places and pours. No real person was recorded."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.messages import Objects, Skeleton
from motorium.pipeline import Pipeline
from motorium.scene.planar_transforms import compute_yaw_rotation, transform_base_to_scene
from motorium.simulation.kitchen_layout import KITCHEN
from motorium.utils.array_math import FloatArray, compute_norm, normalize

TEA_OFFSETS_M: Mapping[str, tuple[float, ...]] = {  # Goal positions, from the tray's centre.
    "cup": (-0.04, 0.085, 0.075),
    "teapot": (-0.04, -0.08, 0.075),
}
_DEFAULT_OFFSET_M = (0.07, 0, 0.075)  # For any other object.
# Each keyframe of a pour: its duration in s, the tilt to the left in rad, and the spout's offset
# in m to the left of and above the center of the target's top. It ends as it began.
_POUR_KEYFRAMES = ((0.8, 0.0, -0.07, 0.13), (0.5, 0.4, 0.0, 0.1), (0.8, 1.15, 0.0, 0.06))
_POUR_DURATION_S = 1.2  # At the full tilt.

_FRAME_RATE_HZ = 30.0
_TAKE_OVERLAP_S = 0.15  # A take starts with this much of the previous step.
_UPPER_ARM_LENGTH_M = 0.3
_FOREARM_LENGTH_M = 0.27
_PALM_LENGTH_RATIO = 0.25  # From the wrist to the palm, relative to the forearm.
# Positions in the body frame: forward, left and up from between the feet.
_RIGHT_SHOULDER_M = np.array([0, -0.19, 1.42])
_RESTING_HAND_M = np.array([0.05, -0.24, 0.81])
_CARRYING_HAND_M = np.array([0.25, -0.19, 1.15])
_TORSO_JOINTS_M = {"neck": (0, 0, 1.42), "head": (0, 0, 1.64), "pelvis": (0, 0, 0.92)}
_LEFT_ARM_M = {"shoulder": (0, 0.19, 1.42), "elbow": (0, 0.23, 1.12), "wrist": (0.04, 0.24, 0.86)}
_LEFT_LEG_M = {"hip": (0, 0.1, 0.92), "knee": (0.01, 0.11, 0.5), "ankle": (0, 0.11, 0.09)}


class KitchenDemonstrator:
    """A scripted person who faces along x and works at a table with the right hand.

    Each action method appends keyframes and returns `self`; `generate_frames` interpolates them.

    Args:
        seed: Determines the camera pose, the speed and the noise.
        noise: Standard deviation of the measurement noise in metres.
    """

    def __init__(self, seed: int, objects: Objects = KITCHEN, noise: float = 0.005) -> None:
        self._rng, self._objects, self._noise = np.random.default_rng(seed), objects, noise
        self._camera_pose = self._rng.uniform([1, -1, -np.pi], [3, 1, np.pi])
        self._time_scale = self._rng.uniform(0.85, 1.25)
        self._body_position = np.array([-0.7, 0.0, 0.0])
        self._object_positions = objects.positions.copy()
        self._held_object: str | None = None
        self._tilts_rad = np.zeros(len(objects.names))
        self._keyframes: list[tuple[float, FloatArray, FloatArray]] = []
        self._add_keyframe(0.0, self._body_position + _RESTING_HAND_M).wait(0.6)

    @property
    def duration_s(self) -> float:
        """The time of the last keyframe."""
        return self._keyframes[-1][0]

    def wait(self, duration_s: float = 0.5) -> Self:
        """Hold the current pose."""
        return self._add_keyframe(duration_s, self._hand_position)

    def approach(self, name: str) -> Self:
        """Walk to the object `name`."""
        return self._walk_to(self._get_position(name))

    def reach(self, name: str) -> Self:
        """Move the hand to the object `name` in an arc."""
        target = self._get_position(name).copy()
        self._add_keyframe(0.5, (self._hand_position + target) / 2 + [-0.08, 0, 0.2])
        return self._add_keyframe(0.5, target).wait(0.4)

    def lift(self, name: str) -> Self:
        """Pick up the object `name`, which the hand has reached."""
        self._held_object = name
        return self.move_hand(_CARRYING_HAND_M)

    def move_hand(self, offset: ArrayLike) -> Self:
        """Move the hand to `offset` (3,), in metres in the body frame."""
        return self._add_keyframe(0.8, self._body_position + np.asarray(offset)).wait()

    def place(self, anchor: str, offset: Sequence[float]) -> Self:
        """Put the held object down at `offset` (3,), in metres from the object `anchor`."""
        target = self._get_position(anchor) + offset
        self._walk_to(target)._add_keyframe(0.6, target + np.array([0, 0, 0.12]))
        self._add_keyframe(0.4, target).wait(0.7)
        self._held_object = None
        return self.retract_arm()

    def pour(self, target: str) -> Self:
        """Tilt the held object to the left with its spout over the object `target`, and back."""
        assert self._held_object
        index, sizes = self._objects.names.index(self._held_object), self._objects.sizes
        top = self._get_position(target) + sizes[self._objects.names.index(target)] * [0, 0, 0.5]
        self._walk_to(top - [0, sizes[index, 1], 0])
        hold = (_POUR_DURATION_S, *_POUR_KEYFRAMES[-1][1:])
        for duration_s, tilt_rad, left_m, up_m in (*_POUR_KEYFRAMES, hold, *_POUR_KEYFRAMES[1::-1]):
            self._tilts_rad[index] = tilt_rad
            spout = Rotation.from_rotvec([-tilt_rad, 0, 0]).apply(
                compute_spout_offset(sizes[index])
            )
            self._add_keyframe(duration_s, top + np.array([0, left_m, up_m]) - spout)
        return self.wait(0.3)

    def retract_arm(self) -> Self:
        """Return the arm to its resting pose."""
        self._add_keyframe(0.4, self._hand_position + np.array([-0.18, 0, 0.15]))
        return self._add_keyframe(0.6, self._body_position + _RESTING_HAND_M).wait()

    def fetch(self, name: str) -> Self:
        """Bring the object `name` to its goal position on the tray."""
        offset = TEA_OFFSETS_M.get(name, _DEFAULT_OFFSET_M)
        return self.approach(name).reach(name).lift(name).place("tray", offset)

    def serve(self, name: str, target: str) -> Self:
        """Pour from the object `name` into the object `target`, and put it on the tray."""
        offset = TEA_OFFSETS_M.get(name, _DEFAULT_OFFSET_M)
        return self.approach(name).reach(name).lift(name).pour(target).place("tray", offset)

    def generate_frames(self, start: float = 0.0) -> list[tuple[Skeleton, Objects]]:
        """Return the noisy measurements in the camera frame, from `start` seconds on.

        The objects have orientations if one of them is ever tilted.
        """
        key_times, key_states, key_tilts = zip(*self._keyframes, strict=True)
        times = np.arange(start, self.duration_s, 1 / _FRAME_RATE_HZ).round(4)
        states = PchipInterpolator(key_times, key_states)(times)
        tilts = PchipInterpolator(key_times, key_tilts)(times)
        frames = []
        for time, state, tilts_rad in zip(times.tolist(), states, tilts, strict=True):
            body, hand, *object_positions = state
            joints = _compute_joint_positions(hand - body)
            points = self._measure_points(body + np.array(list(joints.values())))
            positions = self._measure_points(np.array(object_positions))
            objects = Objects(time, self._objects.names, positions, self._objects.sizes)
            if np.any(key_tilts):
                objects = self._orient_objects(objects, tilts_rad)
            frames.append((Skeleton(time, tuple(joints), points, "synthetic"), objects))
        return frames

    def record_bag(self, path: Path, start: float = 0.0) -> Path:
        """Write the frames from `start` seconds on to a new bag, and return its path."""
        entries = []
        for skeleton, objects in self.generate_frames(start):
            entries.append(BagEntry("/objects", objects.stamp, objects))
            entries.append(BagEntry("/skeleton", skeleton.stamp, skeleton))
        write_bag(path, entries)
        return path

    def _get_position(self, name: str) -> FloatArray:
        """Return a writable view of an object's position."""
        return self._object_positions[self._objects.names.index(name)]

    def _walk_to(self, target: FloatArray) -> Self:
        displacement = (target - _RIGHT_SHOULDER_M - [0.3, 0, 0]) * [1, 1, 0] - self._body_position
        self._body_position = self._body_position + displacement
        duration_s = 0.5 + float(compute_norm(displacement))
        return self._add_keyframe(duration_s, self._hand_position + displacement).wait(0.2)

    def _add_keyframe(self, duration_s: float, hand_position: FloatArray) -> Self:
        self._hand_position = hand_position
        if self._held_object:
            self._get_position(self._held_object)[:] = hand_position
        time = self.duration_s + duration_s * self._time_scale if self._keyframes else 0.0
        state = np.vstack([self._body_position, hand_position, self._object_positions])
        self._keyframes.append((time, state, self._tilts_rad.copy()))
        return self

    def _orient_objects(self, objects: Objects, tilts_rad: FloatArray) -> Objects:
        rotations = Rotation.from_rotvec(np.outer(tilts_rad, [-1, 0, 0])).as_matrix()
        sizes = np.einsum("nij,nj->ni", np.abs(rotations), objects.sizes)
        rotations = compute_yaw_rotation(self._camera_pose[2]) @ rotations
        return replace(objects, sizes=sizes, rotations=rotations)

    def _measure_points(self, points: FloatArray) -> FloatArray:
        noise = self._rng.normal(0, self._noise, points.shape)
        return (transform_base_to_scene(points, self._camera_pose) + noise).round(4)


def compute_spout_offset(size: FloatArray) -> FloatArray:
    """Compute the spout of an object of `size` from its center: on its top rim, toward +y."""
    return size * [0, 0.5, 0.5]


def record_steps(directory: Path) -> dict[str, Path]:
    """Write a new bag for each step of fetching the cup: approach, reach, lift and place."""
    person = KitchenDemonstrator(1)
    start, bags = 0.0, {}
    steps = {"approach": person.approach, "reach": person.reach, "lift": person.lift}
    for name, add_step in steps.items():
        bags[name] = add_step("cup").record_bag(directory / name, start)
        start = person.duration_s - _TAKE_OVERLAP_S
    person.place("tray", TEA_OFFSETS_M["cup"])
    return bags | {"place": person.record_bag(directory / "place", start)}


def teach_tea_task(pipeline: Pipeline, directory: Path) -> None:
    """Teach four actions, their routine `fetch` and the task `tea`, from one take each."""
    for name, bag in record_steps(directory).items():
        pipeline.teach(name, bag)
    fetch_bag = KitchenDemonstrator(2).fetch("cup").record_bag(directory / "fetch")
    pipeline.teach_plan("fetch", "routine", fetch_bag)
    tea_bag = KitchenDemonstrator(3).fetch("cup").fetch("teapot").record_bag(directory / "tea")
    pipeline.teach_plan("tea", "task", tea_bag)


def teach_pouring(pipeline: Pipeline, directory: Path) -> None:
    """After `teach_tea_task`, teach the action `pour`, routine `serve` and task `pour_tea`."""
    person = KitchenDemonstrator(4).approach("teapot").reach("teapot").lift("teapot")
    start = person.duration_s - _TAKE_OVERLAP_S
    pipeline.teach("pour", person.pour("cup").record_bag(directory / "pour", start))
    serve_bag = KitchenDemonstrator(5).serve("teapot", "cup").record_bag(directory / "serve")
    pipeline.teach_plan("serve", "routine", serve_bag)
    person = KitchenDemonstrator(6).fetch("cup").serve("teapot", "cup")
    pipeline.teach_plan("pour_tea", "task", person.record_bag(directory / "pour_tea"))


def _compute_joint_positions(palm: FloatArray) -> dict[str, FloatArray]:
    """Return a standing pose with the right palm at `palm`, and that elbow down and outward."""
    joints = {name: np.array(point, float) for name, point in _TORSO_JOINTS_M.items()}
    for side, sign in (("left", 1), ("right", -1)):
        for name, point in (_LEFT_ARM_M | _LEFT_LEG_M).items():
            joints[f"{side}_{name}"] = np.multiply(point, [1, sign, 1])
    # Two-link IK: the elbow is `axial` along the shoulder-palm axis, and `radial` from it.
    upper, lower = _UPPER_ARM_LENGTH_M, _FOREARM_LENGTH_M * (1 + _PALM_LENGTH_RATIO)
    distance = min(float(compute_norm(palm - _RIGHT_SHOULDER_M)), upper + lower - 1e-3)
    axial = (distance**2 + upper**2 - lower**2) / (2 * distance)
    radial = np.sqrt(max(upper**2 - axial**2, 0))
    axis, pole = normalize(palm - _RIGHT_SHOULDER_M), np.array([-1, -0.5, -0.5])
    elbow = _RIGHT_SHOULDER_M + axial * axis + radial * normalize(pole - axis * (pole @ axis))
    wrist = elbow + (palm - elbow) / (1 + _PALM_LENGTH_RATIO)
    return joints | {f"right_{name}": point for name, point in (("elbow", elbow), ("wrist", wrist))}
