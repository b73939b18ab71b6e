"""Synthetic demonstrators, generated from key poses and noise. No real person was recorded."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from scipy.interpolate import PchipInterpolator
from scipy.spatial.transform import Rotation

from motorium.body import Joint
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.messages import Skeleton
from motorium.utils.array_math import FloatArray, normalize, smooth_gaussian

type KeyPose = Mapping[str, tuple[float, ...]]
type ActionKeyframes = Mapping[str, Sequence[tuple[float, KeyPose]]]

# A limb's pose is the direction (forward, outward, up) of each of its two segments. That of the
# trunk or the head is its yaw and pitch in degrees. The arms and the head move with the trunk.
_REST_POSE: KeyPose = {
    "trunk": (0, 0),
    "head": (0, 0),
    "left_arm": (0, 0.14, -1, 0.2, 0.08, -1),
    "right_arm": (0, 0.14, -1, 0.2, 0.08, -1),
    "left_leg": (0, 0.03, -1, -0.03, 0.02, -1),
    "right_leg": (0, 0.03, -1, -0.03, 0.02, -1),
}
_WAVE_OUT: KeyPose = {"right_arm": (0.35, 1, -0.05, 0.15, 0.55, 1)}
_WAVE_IN: KeyPose = {"right_arm": (0.35, 1, 0.05, 0.15, -0.4, 1)}
_BOWED: KeyPose = {"trunk": (0, 48), "head": (0, 22)}
_KNEE_UP: KeyPose = {"left_leg": (1, 0.1, -0.35, -0.2, 0, -1)}
_ARMS_BENT: KeyPose = dict.fromkeys(("left_arm", "right_arm"), (0.6, 0.45, -0.6, 0.9, 0.1, 0.6))
_ARMS_UP: KeyPose = dict.fromkeys(("left_arm", "right_arm"), (0.3, 0.6, 1, 0.15, 0.4, 1))

# Each action lists its key poses, with the seconds that it takes to reach each.
SYNTHETIC_ACTIONS: ActionKeyframes = {
    "wave": [(0.7, _WAVE_OUT), (0.35, _WAVE_IN), (0.35, _WAVE_OUT), (0.35, _WAVE_IN), (0.8, {})],
    "bow": [(0.9, _BOWED), (0.4, _BOWED), (0.9, {})],
    "kick": [
        (0.5, _KNEE_UP),
        (0.25, {"left_leg": (1, 0.1, -0.3, 1, 0.1, -0.42)}),
        (0.3, _KNEE_UP),
        (0.5, {}),
    ],
    "cheer": [(0.5, _ARMS_BENT), (0.5, _ARMS_UP), (0.4, _ARMS_UP), (0.5, _ARMS_BENT), (0.5, {})],
}
_SEGMENT_LENGTHS_M = {"arm": (0.29, 0.26), "leg": (0.42, 0.41)}  # At a body height of 1.72 m.
_DROPOUT_PROBABILITY = 0.005  # That the tracker misses a joint in a frame.
_LIMB_JOINTS = {"arm": ("SHOULDER", "ELBOW", "WRIST"), "leg": ("HIP", "KNEE", "ANKLE")}


class SyntheticPerson:
    """A person whose size, position, heading, speed, amplitude and noise depend on `seed`."""

    def __init__(self, seed: int) -> None:
        self._rng = rng = np.random.default_rng(seed)
        self._person_id = f"synthetic_{seed}"
        self._scale = rng.uniform(0.88, 1.12)
        self._limb_scale = rng.uniform(0.95, 1.05)
        self._position = np.array([rng.uniform(1.5, 3.5), rng.uniform(-1, 1), 0.92 * self._scale])
        self._heading = Rotation.from_euler("z", rng.uniform(130, 230), degrees=True)
        self._time_scale = rng.uniform(0.85, 1.25)
        self._amplitude = rng.uniform(0.88, 1.02)
        self._noise_m = rng.uniform(0.003, 0.008)

    def generate_skeletons(
        self,
        actions: Sequence[str],
        pause: float = 1.0,
        rate: float = 30.0,
        repertoire: ActionKeyframes = SYNTHETIC_ACTIONS,
    ) -> list[Skeleton]:
        """Return frames at `rate` Hz of `actions` in order, with `pause` seconds around each."""
        rng = self._rng
        keyframes: list[tuple[float, KeyPose]] = [(0, {}), (pause, {})]
        for action in actions:
            for duration, pose in repertoire[action]:
                time_scale = self._time_scale * rng.uniform(0.9, 1.1)
                keyframes.append((duration * time_scale, pose))
            keyframes.append((pause, {}))
        key_times = np.cumsum([duration for duration, _ in keyframes])
        times = np.arange(0, key_times[-1], 1 / rate)
        times = (times + rng.uniform(0, 0.3 / rate, len(times))).round(4)

        tracks = {}
        for part, rest in _REST_POSE.items():
            offsets = np.array([pose.get(part, rest) for _, pose in keyframes], float) - rest
            offsets *= self._amplitude * rng.normal(1, 0.06, offsets.shape)
            sway = smooth_gaussian(rng.normal(0, rate**0.5, (len(times), len(rest))), 0.7 * rate)
            sway *= 0.02 if part.endswith(("arm", "leg")) else 1.0
            tracks[part] = rest + PchipInterpolator(key_times, offsets)(times) + sway

        joints = self._compute_joint_positions(tracks)
        points = np.stack([self._heading.apply(self._scale * p) for p in joints.values()], axis=1)
        points = (points + self._position + rng.normal(0, self._noise_m, points.shape)).round(4)
        points[rng.random(points.shape[:2]) < _DROPOUT_PROBABILITY] = np.nan
        names = tuple(joint.name.lower() for joint in joints)
        frames = zip(times.tolist(), points, strict=True)
        return [Skeleton(time, names, frame, self._person_id) for time, frame in frames]

    def record_bag(
        self,
        path: Path,
        actions: Sequence[str],
        pause: float = 1.0,
        repertoire: ActionKeyframes = SYNTHETIC_ACTIONS,
    ) -> Path:
        """Write the frames of `generate_skeletons` to a new bag, and return its path."""
        frames = self.generate_skeletons(actions, pause, repertoire=repertoire)
        write_bag(path, (BagEntry("/skeleton", frame.stamp, frame) for frame in frames))
        return path

    def _compute_joint_positions(self, tracks: Mapping[str, FloatArray]) -> dict[Joint, FloatArray]:
        """Return each joint's positions (frame_count, 3) from the pelvis, by forward kinematics."""
        trunk = Rotation.from_euler("ZY", tracks["trunk"], degrees=True)
        head = trunk * Rotation.from_euler("ZY", tracks["head"], degrees=True)
        pelvis, neck = np.zeros((len(trunk), 3)), trunk.apply([0, 0, 0.5])
        head_centre = neck + head.apply([0, 0, 0.22])
        joints = {Joint.PELVIS: pelvis, Joint.NECK: neck, Joint.HEAD: head_centre}
        for side, sign in (("left", 1), ("right", -1)):
            joints[Joint[f"{side.upper()}_EAR"]] = head_centre + head.apply([0, 0.08 * sign, 0])
            shoulder = neck + trunk.apply([0, 0.19 * sign, 0])
            hip = pelvis + np.array([0, 0.1 * sign, 0])
            for limb, point in (("arm", shoulder), ("leg", hip)):
                root, *children = (Joint[f"{side.upper()}_{name}"] for name in _LIMB_JOINTS[limb])
                directions = normalize(tracks[f"{side}_{limb}"].reshape(-1, 2, 3) * [1, sign, 1])
                joints[root] = point
                for i, joint in enumerate(children):
                    direction = trunk.apply(directions[:, i]) if limb == "arm" else directions[:, i]
                    point = point + _SEGMENT_LENGTHS_M[limb][i] * self._limb_scale * direction
                    joints[joint] = point
        return joints
