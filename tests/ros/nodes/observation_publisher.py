"""Input for a recognition node that runs without the ingestion node."""

from dataclasses import replace
from itertools import count

from motorium.ros import topics
from motorium.ros.transport.message_conversion import to_message

FRAME_PERIOD_S = 0.03  # Between the last frame of one batch and the first of the next.


class ObservationPublisher:
    """Publishes batches of observations as one stream, and waits until they are processed."""

    def __init__(self, harness):
        topic = topics.OBSERVATION
        self.publisher = harness.observer.node.create_publisher(
            topic.message_type, topic.name, topic.qos
        )
        self._harness = harness
        self._acknowledgements = harness.record_messages(topics.REPLAY_ACK)
        self._sequence_numbers = count(1)
        self._time_offset_s = 0.0

    def publish_frames(self, frames):
        self.wait_for_acknowledgement()
        for frame in frames:
            stamp = self._time_offset_s + frame.stamp
            self.publisher.publish(to_message(replace(frame, stamp=stamp)))
        self._time_offset_s += frames[-1].stamp + FRAME_PERIOD_S
        self.wait_for_acknowledgement()

    def wait_for_acknowledgement(self):
        """Republish an empty, numbered observation until the node acknowledges it."""
        marker = topics.OBSERVATION.message_type(sequence_number=next(self._sequence_numbers))

        def publish_marker():
            self.publisher.publish(marker)
            return any(message.data == marker.sequence_number for message in self._acknowledgements)

        self._harness.wait_until(publish_marker, "an acknowledgement")
