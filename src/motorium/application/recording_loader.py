"""Loading of recordings through the ingestion stage."""

import logging
from bisect import bisect
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby, islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from motorium.body import Motion
from motorium.errors import RecordingError, add_path_to_errors
from motorium.formats.joint_recording import read_joint_recording
from motorium.formats.objects import read_initial_objects
from motorium.formats.recording_reader import read_frames, read_skeletons
from motorium.ingestion import PersonSelector, SensorPose, StreamStatistics, Zone
from motorium.ingestion.stage import FILE_CONFIG, IngestionStage
from motorium.memory import Memory, NewTake
from motorium.messages import NO_OBJECTS, Objects, Observation
from motorium.parameters.node_specs import load_node_specs
from motorium.recognition.streaming.frame_buffer import frames_to_motion
from motorium.recognition.training import take_extraction
from motorium.scene import ProximityCondition
from motorium.trackers.input_config import InputConfig
from motorium.utils.progress import track_progress
from motorium.utils.take_label import TakeLabel

if TYPE_CHECKING:
    from motorium.robot.model import Robot


@dataclass(frozen=True)
class RecordingLoader(InputConfig):
    """Reads recordings of any format. Each method raises a RecordingError with the file's path.

    Attributes:
        mirrored: Whether the tracker's image is mirrored.
        sensor_pose: "x y z roll pitch yaw" of the sensor in the scene, in meters and radians.
        person: The tracker's ID of the only person who counts.
        zone: "x1 y1 x2 y2": opposite corners of the area in which people count, in meters.
    """

    mirrored: bool = False
    sensor_pose: str = ""
    person: str = ""
    zone: str = ""

    @property
    def input_config(self) -> InputConfig:
        """The reader's options. A sensor pose overrides TF, which also cannot describe a mirror."""
        return replace(self, scene_frame="") if self.sensor_pose or self.mirrored else self

    def for_label(self, label: TakeLabel) -> "RecordingLoader":
        """Return the loader of a label's recording, with the label's objects CSV if it has one."""
        return replace(self, objects=label.objects) if label.objects else self

    def create_person_selector(self, person_timeout: float | None = None) -> PersonSelector:
        """Create a selector with these options. The default timeout is the ingestion node's."""
        default = load_node_specs()["pose_ingestion"].parameters["person_timeout"].default
        timeout_s = person_timeout or float(default)
        pose, zone = SensorPose.parse(self.sensor_pose), Zone.parse(self.zone)
        return PersonSelector(timeout_s, self.mirrored, pose, self.person, zone, self.scene_frame)

    def iter_observations(
        self, file: Path, reject_hip_centred: bool = False, everyone: bool = False
    ) -> Iterator[Observation]:
        """Yield the observations of the selected person, or of `everyone`, from a whole recording.

        Set `reject_hip_centred` if the skeleton must be in the same frame as the objects.
        """
        stage = IngestionStage(self.create_person_selector(), FILE_CONFIG)
        with add_path_to_errors(file):
            frames = read_frames(file, self.input_config, FILE_CONFIG.object_timeout_s)
            for skeleton, objects in frames:
                observation = stage.process_frame(skeleton, objects)
                if observation and (everyone or observation.selected):
                    if reject_hip_centred and observation.hip_centred:
                        take_extraction.check_scene_frame([observation])
                    yield observation
            for warning in stage.finish(allow_empty_zone=everyone):
                logging.getLogger("motorium").warning("%s: %s", file, warning)

    def iter_stream(self, file: Path, memory: Memory) -> Iterator[Observation]:
        """Yield everyone's observations, in which the actions of `memory` are to be spotted."""
        return self.iter_observations(file, bool(memory.object_action_names), everyone=True)

    def compute_statistics(self, file: Path) -> StreamStatistics:
        """Compute the statistics of a recording of any length."""
        with add_path_to_errors(file):
            skeletons = read_skeletons(file, self.input_config)
            return StreamStatistics.from_skeletons(skeletons, self.create_person_selector())

    def load_initial_objects(self) -> Objects:
        """Return each object at the position of its first detection."""
        objects = read_initial_objects(Path(self.objects)) if self.objects else NO_OBJECTS
        return self.create_person_selector().transform_objects(objects)

    def load_recorded_objects(self, file: Path) -> Objects:
        """Return each object of a recording or of its objects CSV, as it was first detected."""
        objects = NO_OBJECTS
        with add_path_to_errors(file):
            for _, detected in read_frames(file, self.input_config):
                if not set(detected.names) <= set(objects.names):
                    objects = objects.merge(detected).merge(objects)
        return self.create_person_selector().transform_objects(objects)

    def load_observations(
        self, file: Path, max_duration_s: float = take_extraction.MAX_RECORDING_DURATION_S
    ) -> list[Observation]:
        """Return all observations of a recording of one action or one step sequence."""
        return self._load_clips(file, [TakeLabel(file, "")], max_duration_s)[0]

    def load_motion(self, file: Path) -> Motion:
        """Return the motion of a recording of one action, without the objects."""
        with add_path_to_errors(file):
            return take_extraction.validate_clip(frames_to_motion(self.load_observations(file)))

    def load_takes(
        self,
        labels: Iterable[TakeLabel],
        counter_examples: bool = False,
        conditions: Sequence[ProximityCondition] = (),
        get_robot: "Callable[[], Robot] | None" = None,
    ) -> list[NewTake]:
        """Extract one take for each label. With `get_robot`, a file may hold its joints."""
        takes = []
        labels = track_progress(labels, "Reading")
        for (file, objects), group in groupby(labels, lambda label: (label.file, label.objects)):
            file_labels = list(group)
            loader = self.for_label(file_labels[0])
            try:
                clips = loader._load_clips(file, file_labels)
            except RecordingError:  # Only a file that is no skeleton is opened again.
                if objects or not get_robot:
                    raise
                if not (joint_takes := self._load_joint_takes(file, file_labels, get_robot)):
                    raise
                takes += joint_takes
                continue
            with add_path_to_errors(file):
                for label, frames in zip(file_labels, clips, strict=True):
                    take = take_extraction.extract_take(label, frames, conditions, counter_examples)
                    takes.append(take)
        return takes

    def _load_joint_takes(
        self, file: Path, labels: list[TakeLabel], get_robot: "Callable[[], Robot]"
    ) -> list[NewTake]:
        """Return a take for each label, or none if `file` holds a person's skeleton."""
        recording = read_joint_recording(file, self, lambda: list(get_robot().urdf.joints))
        if recording is None:
            return []
        from motorium.translation.joint_space import extract_joint_take  # Slow to import.

        with add_path_to_errors(file):
            return [extract_joint_take(label, recording, get_robot()) for label in labels]

    def _load_clips(
        self,
        file: Path,
        labels: list[TakeLabel],
        max_duration_s: float = take_extraction.MAX_RECORDING_DURATION_S,
    ) -> list[list[Observation]]:
        """Return the frames of each label with padding, from one pass over the file."""
        clips: list[list[Observation]] = [[] for _ in labels]
        starts = np.array([label.start - take_extraction.CONTEXT_S for label in labels])
        ends = np.array([label.end + take_extraction.CONTEXT_S for label in labels])
        # The set of labels that contain a stamp changes only at these boundaries.
        boundaries = sorted({*starts.tolist(), *np.nextafter(ends, np.inf).tolist()})
        active_interval, active_indices, first_stamp = -1, [], None
        observations = self.iter_observations(file)
        for observation in observations:
            stamp = observation.stamp
            first_stamp = stamp if first_stamp is None else first_stamp
            if (interval := bisect(boundaries, stamp)) != active_interval:
                active_interval = interval
                active_indices = np.flatnonzero((starts <= stamp) & (stamp <= ends)).tolist()
            for index in active_indices:
                label, clip = labels[index], clips[index]
                if clip and (observation.restart or stamp <= clip[-1].stamp):
                    if clip[-1].stamp < stamp <= label.start:  # The person changes before the take.
                        clip.clear()
                    elif label.end <= clip[-1].stamp < stamp:  # Or after it.
                        ends[index], active_interval = clip[-1].stamp, -1
                        continue
                    else:  # Validation, if it fails on the next frames, gives a better reason.
                        deque(islice(observations, FILE_CONFIG.validation_frame_count), maxlen=0)
                        message = f"Time goes back, or the person changes, at {stamp} s."
                        raise RecordingError(message, file)
                if clip and stamp - clip[0].stamp > max_duration_s:
                    message = f"A clip exceeds {max_duration_s:g} s; check that time is in seconds."
                    raise RecordingError(message, file)
                clip.append(observation)
        if [] in clips:
            label = labels[clips.index([])]
            message = f"There is no frame from {label.start:.2f} to {label.end:.2f} s; the file's"
            message += f" clock runs from {first_stamp:.2f} to {stamp:.2f} s."
            raise RecordingError(message, file)
        return clips
