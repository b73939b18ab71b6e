"""A real-time skeleton tracker that publishes a synthetic person.

Run as a program, it reads one action name per input line, plays that action, and then prints
a line.
"""

import math
import sys
import threading
import time
from collections import deque
from dataclasses import replace
from itertools import cycle

import rclpy

from motorium.ros import topics
from motorium.ros.runtime.polling import wait_until
from motorium.ros.transport.message_conversion import ENCODER
from tests.helpers.recordings import generate_skeletons

FRAME_RATE_HZ = 30  # That of the synthetic recordings.
PERSON_SEED = 9  # A person who is not in the `action_memory` fixture.


class SyntheticTracker:
    """Context manager that publishes reliably from a thread. Between actions the person is idle.

    Attributes:
        pending_frames: The frames of the queued actions that have not been published yet.
        is_publishing: False simulates a tracker that has lost the person.
    """

    def __init__(self, node):
        self.publisher = node.create_publisher(
            topics.SKELETON.message_type, topics.SKELETON.name, 1000
        )
        self.pending_frames = deque()
        self.is_publishing = True
        self._idle_frames = cycle(generate_skeletons(PERSON_SEED))
        self._stop_event = threading.Event()
        self._thread = threading.Thread(target=self._publish_frames)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._stop_event.set()
        self._thread.join()

    def queue_actions(self, *actions, pause=0.4):
        self.pending_frames += generate_skeletons(PERSON_SEED, *actions, pause=pause)

    def _publish_frames(self):
        # Waiting for the next multiple of the period keeps the rate free of drift.
        while not self._stop_event.wait(-time.time() % (1 / FRAME_RATE_HZ)):
            if self.is_publishing:
                pending = self.pending_frames
                frame = pending.popleft() if pending else next(self._idle_frames)
                self.publisher.publish(ENCODER.encode_skeleton(replace(frame, stamp=time.time())))


def main():
    rclpy.init()
    with SyntheticTracker(rclpy.create_node("tracker")) as tracker:
        for line in sys.stdin:
            tracker.queue_actions(line.strip())
            wait_until(lambda: not tracker.pending_frames, "the action to end", math.inf)
            print("done", flush=True)


if __name__ == "__main__":
    main()
