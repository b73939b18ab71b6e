"""Conversion of tracker messages to skeletons and objects, for both live topics and bags."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from motorium.body import is_visible
from motorium.messages import InputConvention, Objects, RejectedObject, Skeleton
from motorium.scene.instance_tracker import Detection, InstanceTracker
from motorium.scene.obstacles import is_furniture
from motorium.trackers.detection_decoders import DETECTION_DECODERS, DetectionMessage
from motorium.trackers.input_config import InputConfig
from motorium.trackers.joint_layout import CANONICAL_AXES, OPTICAL_AXES, get_axes_rotation
from motorium.trackers.object_frames import decode_object_frames, load_object_frames
from motorium.trackers.skeleton_decoders import RawSkeleton, SkeletonDecoder
from motorium.trackers.transform_tree import TransformTree, normalize_frame_id
from motorium.utils.array_math import FloatArray
from motorium.utils.input_limits import MAX_OBJECT_COUNT
from motorium.utils.rotations import stack_rotations

# Rotation, translation, and their source: either the axes or the TF frame, with the other empty.
type _Transform = tuple[FloatArray, FloatArray | float, str, str]


class TrackerMessageConverter:
    """Converts one stream of messages to skeletons and objects in meters, with z up.

    Data in a frame that TF knows is transformed to the scene frame, or else to its tree's root.
    Other data is rotated by the layout's axes, or by REP 103's convention for optical frames.

    Attributes:
        instances: Names the detected objects.

    Raises:
        InvalidArgumentError: The configured layout name, axes or unit is invalid.
        RecordingError: The configured file of the layout or of the object frames is malformed.
    """

    def __init__(self, config: InputConfig) -> None:
        self._tree = TransformTree()
        self._decoder = SkeletonDecoder(config, self._tree)
        self._scene_frame = "" if config.axes else normalize_frame_id(config.scene_frame)
        self._tracker_frame: str | None = None
        self._tracker_axes = config.resolve_layout().axes
        self._unstamped_since: float | None = None
        self.instances = InstanceTracker()
        self._object_frames = load_object_frames(config.object_frames)
        self._static_tags: dict[str, Any] = {}  # The static transform of an object, by its frame.
        self._moving_parents: set[str] = set()  # Those of their parents that have been on /tf.
        self._has_objects_outside_scene_frame = False

    @property
    def needs_tf(self) -> bool:
        """Whether TF is enabled and a skeleton or object was in another frame than the scene."""
        is_outside = self._tracker_frame not in (None, "", self._scene_frame)
        return bool(self._scene_frame) and (is_outside or self._has_objects_outside_scene_frame)

    def add_transforms(self, message: Any) -> None:
        """Store the transforms of a TFMessage, without searching it for ROS4HRI skeletons."""
        for transform in message.transforms:
            self._tree.add_transform(transform)

    def add_static_transforms(self, message: Any) -> None:
        """Store the transforms of /tf_static, and the configured objects among them."""
        self.add_transforms(message)
        transforms = {normalize_frame_id(t.child_frame_id): t for t in message.transforms}
        self._static_tags |= {f: t for f, t in transforms.items() if f in self._object_frames}

    def convert_skeletons(
        self, message_type: str, message: Any, receive_time: float
    ) -> list[Skeleton]:
        """Return the skeletons, nearest first. `receive_time`, in s, replaces a zero stamp.

        Raises:
            RecordingError: The message is malformed, or does not match the layout.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            raw_skeletons = self._decoder.decode(message_type, message)
            if len(raw_skeletons) > 1:
                raw_skeletons.sort(key=lambda raw: (raw.stamp, _compute_sensor_distance(raw)))
            uses_receive_time = self._unstamped_since is not None
            return [
                self._convert_skeleton(raw, receive_time)
                for raw in raw_skeletons
                if raw.stamp or raw.joint_names or uses_receive_time
            ]

    def convert_objects(self, message_type: str, message: Any) -> Objects:
        """Decode a message of a type in `DETECTION_DECODERS`, in the skeletons' output frame.

        An object in an unknown frame is rejected, but keeps its coordinates for recognition.
        """
        with np.errstate(invalid="ignore", over="ignore"):
            return self._convert_detections(DETECTION_DECODERS[message_type](message))

    def convert_object_frames(self, message: Any) -> list[Objects]:
        """Return the configured objects of a TFMessage as one detection, or [] if it has none.

        An object whose static parent is in the message, such as a tag, is detected with it.
        """
        if not self._object_frames:
            return []
        children = {normalize_frame_id(t.child_frame_id): t for t in message.transforms}
        attached = [t for t in self._static_tags.values() if _get_parent(t) in children]
        for parent in map(_get_parent, attached):
            self._moving_parents.add(parent)
            self._tree.add_transform(children[parent])
        with np.errstate(invalid="ignore", over="ignore"):
            decoded = decode_object_frames([*message.transforms, *attached], self._object_frames)
            return [self._convert_detections(decoded)] if decoded.detections else []

    def convert_static_frames(self) -> list[Objects]:
        """Return the other objects of /tf_static, which expire unless this is called regularly.

        One that is not connected to the scene is omitted, unless it is furniture: its parent may be
        a tag that has not been seen yet.
        """
        if not (
            tags := [
                t for t in self._static_tags.values() if _get_parent(t) not in self._moving_parents
            ]
        ):
            return []
        with np.errstate(invalid="ignore", over="ignore"):
            detections = decode_object_frames(tags, self._object_frames).detections
            pairs = zip(detections, self._transform_detections(detections), strict=True)
            detections = [raw for raw, box in pairs if not box.error or is_furniture(box.size)]
            return [self._convert_detections(DetectionMessage(0.0, detections))]

    def _convert_detections(self, decoded: DetectionMessage) -> Objects:
        detections = self._transform_detections(decoded.detections[:MAX_OBJECT_COUNT])
        deleted_names = self.instances.find_names(decoded.is_deleted)
        names = self.instances.assign_names(detections, deleted_names)
        rejections = [
            RejectedObject(name, f"Object {name!r} {detection.error}.")
            for name, detection in zip(names, detections, strict=True)
            if detection.error
        ]
        if (count := len(decoded.detections)) > MAX_OBJECT_COUNT:
            reason = f"A message has {count} objects; the limit is {MAX_OBJECT_COUNT}."
            rejections.append(RejectedObject("", reason))
        return Objects(
            decoded.stamp,
            names,
            np.reshape([detection.position for detection in detections], (-1, 3)),
            np.reshape([detection.size for detection in detections], (-1, 3)),
            np.array([detection.lifetime_s for detection in detections]),
            tuple(sorted(deleted_names.difference(names))),
            tuple(rejections),
            stack_rotations([detection.rotation for detection in detections]),
        )

    def _transform_detections(self, detections: Sequence[Detection]) -> list[Detection]:
        """Transform each detection from its own frame, and set its error if that is unknown."""
        frames = [normalize_frame_id(detection.frame_id) for detection in detections]
        self._has_objects_outside_scene_frame |= bool(set(frames) - {"", self._scene_frame})
        transformed = []
        for detection, own_frame in zip(detections, frames, strict=True):
            frame = own_frame or self._tracker_frame or ""
            axes = self._tracker_axes if self._tracker_frame in (frame, None) else ""
            rotation, translation, *_ = self._resolve_transform(frame, axes)
            error = detection.error or self._find_frame_error(own_frame, frames)
            transformed.append(replace(detection.transform(rotation, translation), error=error))
        return transformed

    def _find_frame_error(self, frame: str, message_frames: Sequence[str]) -> str:
        """Return why `frame` has no known pose in the skeletons' output frame, or ""."""
        if frame in ("", self._tracker_frame):
            return ""
        if not self._scene_frame:
            if other_frames := set(message_frames) - {"", frame}:
                return f"is in the frame {frame!r}, others in {min(other_frames)!r}, and TF is off"
            return ""
        frames = [frame, self._tracker_frame or self._scene_frame]
        (_, root), (_, tracker_root) = self._tree.compute_poses(frames, self._scene_frame)
        if root in (self._scene_frame, tracker_root):
            return ""
        return f"is in the frame {frame!r}, which TF does not connect to {self._scene_frame!r}"

    def _convert_skeleton(self, raw: RawSkeleton, receive_time: float) -> Skeleton:
        layout, positions, stamp = raw.layout, raw.positions, raw.stamp
        if stamp:
            self._unstamped_since = None
        else:
            if self._unstamped_since is None:
                self._unstamped_since = receive_time
            stamp = receive_time - self._unstamped_since
        if not raw.joint_names:
            return Skeleton(stamp, (), positions, raw.person_id)
        tracker_frame = normalize_frame_id(raw.frame_id)
        self._tracker_frame, self._tracker_axes = tracker_frame, layout.axes
        rotation, translation, axes, frame = self._resolve_transform(tracker_frame, layout.axes)
        if frame or axes != CANONICAL_AXES or layout.meters_per_unit != 1:
            positions = np.where(is_visible(positions)[:, None], positions, np.nan)
            positions = positions @ (layout.meters_per_unit * rotation.T) + translation
        convention = InputConvention(layout.name, axes, layout.unit or "m", frame)
        return Skeleton(stamp, raw.joint_names, positions, raw.person_id, convention, translation)

    def _resolve_transform(self, frame: str, axes: str) -> _Transform:
        """Return the transform from `frame` to the output frame, by TF or else by `axes`."""
        if self._scene_frame and frame:
            [(pose, reference_frame)] = self._tree.compute_poses([frame], self._scene_frame)
            if reference_frame != frame or frame == self._scene_frame:
                z_up_pose = get_axes_rotation(_get_default_axes(reference_frame)) @ pose[:3]
                return z_up_pose[:, :3], z_up_pose[:, 3], "", reference_frame
        axes = axes or _get_default_axes(frame)
        return get_axes_rotation(axes), 0.0, axes, ""


def _get_parent(transform: Any) -> str:
    return normalize_frame_id(transform.header.frame_id)


def _get_default_axes(frame: str) -> str:
    return OPTICAL_AXES if "optical" in frame else CANONICAL_AXES


def _compute_sensor_distance(raw: RawSkeleton) -> float:
    visible_positions = raw.positions[is_visible(raw.positions)]
    return math.hypot(*visible_positions.mean(axis=0)) if len(visible_positions) else math.inf
