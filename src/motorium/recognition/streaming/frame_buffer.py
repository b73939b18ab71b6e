"""A sliding buffer of the most recent frames of a stream."""

from collections import deque
from collections.abc import Collection
from itertools import islice

import numpy as np

from motorium.body import Motion
from motorium.messages import Observation

_MIN_FRAME_INTERVAL_S = 0.9 / 240  # 240 Hz with jitter. Bounds the memory use at any input rate.


def frames_to_motion(frames: Collection[Observation]) -> Motion:
    """Convert `frames` to a motion, discarding the objects."""
    return Motion.from_frames([frame.stamp for frame in frames], [frame.points for frame in frames])


class FrameBuffer:
    """The frames of the last `retention_s` seconds."""

    def __init__(self, retention_s: float) -> None:
        self.retention_s = retention_s
        self.times: deque[float] = deque()
        self.frames: deque[Observation] = deque()
        self._last_motion = frames_to_motion([])

    def append(self, observation: Observation) -> None:
        """Append a frame, unless it follows the last within `_MIN_FRAME_INTERVAL_S`."""
        if self.times and observation.stamp - self.times[-1] < _MIN_FRAME_INTERVAL_S:
            return
        self.times.append(observation.stamp)
        self.frames.append(observation)
        self.discard_frames(observation.stamp - self.retention_s)

    def discard_frames(self, stamp: float) -> None:
        """Remove the frames that are not needed to interpolate the motion from `stamp` on."""
        while len(self.times) > 1 and self.times[1] <= stamp:
            self.times.popleft()
            self.frames.popleft()

    def clear(self) -> None:
        """Remove all frames."""
        self.times.clear()
        self.frames.clear()
        self._last_motion = frames_to_motion([])

    def to_motion(self) -> Motion:
        """Return the frames as a motion, which the caller must not modify."""
        # Stacking is slow, so it is limited to the frames that are new since the last call.
        old = self._last_motion.crop(self.times[0] if self.times else np.inf, np.inf)
        new = list(islice(self.frames, len(old), None))
        times = np.concatenate([old.times, [frame.stamp for frame in new]])
        points = np.concatenate([old.points, *(frame.points[None] for frame in new)])
        self._last_motion = Motion(times, points)
        return self._last_motion
