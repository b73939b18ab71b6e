"""The `pose_ingestion` node."""

import math
import time
from functools import partial
from typing import Any

from std_msgs.msg import String

from motorium.application.recording_loader import RecordingLoader
from motorium.errors import RecordingError
from motorium.ingestion import PeopleLocator, SensorPose
from motorium.ingestion.stage import LIVE_CONFIG, IngestionStage, ReplayChunk
from motorium.messages import Objects, Observation, People, Skeleton
from motorium.parameters.node_specs import TRACKER_PARAMETER_NAMES
from motorium.parameters.timeouts import FRAME_TIMEOUT_S
from motorium.recognition.training.take_extraction import check_scene_frame
from motorium.ros import topics
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.runtime.respawn_record import INSTANCE_RECORD_NAME, get_record_path
from motorium.ros.runtime.scene_record import SceneRecord
from motorium.ros.transport.message_conversion import from_message, get_message_class, to_message
from motorium.ros.transport.skeleton_markers import build_skeleton_markers
from motorium.ros.transport.skeleton_subscriber import SkeletonSubscriber, find_published_type
from motorium.serialization.ros_codecs import decode_skeleton
from motorium.trackers.detection_decoders import DETECTION_DECODERS

_DISCOVERY_TIMEOUT_S = 10.0  # Until the log reports that no tracker was found.
_UNPROTECTED_WARNING = "The robot does not slow down or stop for people."


class IngestionNode(BaseNode):
    """Converts the skeletons of a tracker, or of the player, to each person's observations.

    It also publishes every person whom the tracker places in the robot's scene.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        options = {key: self.get_parameter_value(key) for key in TRACKER_PARAMETER_NAMES}
        loader = RecordingLoader(**options)
        selector = loader.create_person_selector(self.get_parameter_value("person_timeout"))
        tf_frame = "" if loader.axes else loader.input_config.scene_frame
        locator = PeopleLocator(tf_frame, loader.mirrored, SensorPose.parse(loader.sensor_pose))
        self._stage = IngestionStage(selector, LIVE_CONFIG, locator)
        self._logged_diagnostics: list[str] = []
        self._discovery_deadline = time.monotonic() + _DISCOVERY_TIMEOUT_S
        self._observation_publisher = self.create_topic_publisher(topics.OBSERVATION)
        self._marker_publisher = self.create_topic_publisher(topics.PERSON_MARKERS)
        self._objects_publisher = self.create_topic_publisher(topics.SCENE_OBJECTS)
        self._people_publisher = self.create_topic_publisher(topics.PEOPLE)
        self._tracker = SkeletonSubscriber(self, loader.input_config, self._handle_input)
        self._instance_record = SceneRecord(
            get_record_path(INSTANCE_RECORD_NAME), self.report_warning
        )
        self._tracker.converter.instances.restore_snapshot(self._instance_record.snapshot)
        self._is_subscribed_to_objects = False
        if loader.object_frames:
            self._tracker.subscribe_to_tf("/tf", topics.SKELETON.qos, self._on_transforms)
        self.subscribe(topics.REPLAY_CHUNK, self._on_chunk)
        scene_frame = String(data=loader.input_config.scene_frame)
        self.create_topic_publisher(topics.REPLAY_SCENE_FRAME).publish(scene_frame)
        self.create_timer(IngestionStage.TICK_PERIOD_S, self._tick)

    def get_diagnostics(self) -> list[str]:
        now = time.monotonic()
        diagnostics = self._get_tracker_diagnostics(now) or self._stage.get_person_diagnostics(now)
        diagnostics = [*self._get_separation_diagnostics(), *diagnostics]
        if self.count_publishers("/clock") <= 1:
            return diagnostics
        return [*diagnostics, "/clock has several publishers; play a bag with `motorium replay`."]

    def _get_separation_diagnostics(self) -> list[str]:
        """Return a warning if the body is hardware and people cannot be placed in its scene."""
        if self.get_parameter_value("simulated"):
            return []
        if not self._tracker.is_receiving:
            reason = f"No tracker data arrives on {self._tracker.topic}."
        elif self._tracker.is_discarding_all:
            reason = f"No message on {self._tracker.topic} is usable."
        else:
            reason = self._stage.unplaced_reason
        return [f"{_UNPROTECTED_WARNING} {reason}"] if reason else []

    def _get_tracker_diagnostics(self, now: float) -> list[str]:
        if self._stage.is_replaying(now):
            return self._stage.stream_diagnostics
        if self._stage.is_tracker_frozen(now):
            return [f"The tracker is frozen: {self._tracker.topic} repeats one stamp."]
        return self._tracker.get_diagnostics() or self._stage.stream_diagnostics

    def _tick(self) -> None:
        now = time.monotonic()
        self._stage.set_parameters(person=self.get_parameter_value("person"))
        self._publish_people(self._stage.tick(now))
        self._tracker.poll()
        for objects in self._tracker.converter.convert_static_frames():
            self._handle_input(objects)
        self._instance_record.store_snapshot(self._tracker.converter.instances.create_snapshot())
        if not self._is_subscribed_to_objects:
            self._subscribe_to_objects()
        has_input = self._tracker.is_receiving or self._stage.is_replaying(now)
        # A missing tracker is logged once, and not at all after a replay.
        if has_input or (now > self._discovery_deadline and not self._logged_diagnostics):
            self._log_new_diagnostics(self._get_tracker_diagnostics(now))

    def _log_new_diagnostics(self, diagnostics: list[str]) -> None:
        if new_messages := [text for text in diagnostics if text not in self._logged_diagnostics]:
            self.get_logger().warning(" ".join(new_messages), throttle_duration_sec=FRAME_TIMEOUT_S)
        self._logged_diagnostics = diagnostics

    def _subscribe_to_objects(self) -> None:
        """Subscribe once a publisher shows which type the topic has, since it can have only one."""
        name = topics.OBJECTS.name
        try:
            type_name = find_published_type(self, self.resolve_topic_name(name), DETECTION_DECODERS)
        except RecordingError as error:
            self.report_warning(error)
            return
        if type_name:
            topic = topics.Topic(name, get_message_class(type_name), topics.SKELETON.qos)
            self.subscribe(topic, partial(self._on_objects, type_name))
            self._is_subscribed_to_objects = True

    def _on_objects(self, type_name: str, message: Any) -> None:
        self._handle_input(self._tracker.converter.convert_objects(type_name, message))

    def _on_transforms(self, message: Any) -> None:
        for objects in self._tracker.converter.convert_object_frames(message):
            self._handle_input(objects)

    def _on_chunk(self, message: Any) -> None:
        self._discovery_deadline = math.inf
        objects = map(partial(from_message, Objects), message.objects)
        frames = zip(map(decode_skeleton, message.skeletons), objects, strict=False)
        self._handle_input(ReplayChunk(message.sequence_number, frames, message.end_of_stream))
        marker = topics.OBSERVATION.message_type(sequence_number=message.sequence_number)
        marker.restart = message.end_of_stream
        self._observation_publisher.publish(marker)

    def _handle_input(self, message: Skeleton | Objects | ReplayChunk) -> bool:
        """Publish the outputs for `message`, and return whether the rate limit counts it."""
        outputs = self._stage.handle(message, time.monotonic())
        for output in outputs:
            if isinstance(output, Observation):
                self._publish_observation(output)
            else:
                self._objects_publisher.publish(to_message(output))
        if isinstance(message, Skeleton):
            self.defer_callback(lambda: self._publish_people(self._stage.flush_people()))
        return any(isinstance(output, Objects) or output.selected for output in outputs)

    def _publish_people(self, outputs: list[People]) -> None:
        for people in outputs:
            self._people_publisher.publish(to_message(people))

    def _publish_observation(self, observation: Observation) -> None:
        self._observation_publisher.publish(to_message(observation))
        if observation.selected and self._marker_publisher.get_subscription_count():
            frame = self.get_parameter_value("display_frame")
            self._marker_publisher.publish(build_skeleton_markers(observation, frame))
        try:
            check_scene_frame([observation])
        except RecordingError as error:
            self.report_warning(error)
