import numpy as np

from motorium.body import Joint
from motorium.messages import Observation
from motorium.recognition.streaming.frame_buffer import FrameBuffer


def test_motion_has_the_buffered_frames_after_any_operations():
    rng, buffer, stamp = np.random.default_rng(0), FrameBuffer(1.0), 0.0
    for _ in range(300):
        if rng.random() < 0.05:
            buffer.clear()
            stamp -= 0.5
        for _ in range(rng.integers(4)):
            stamp += rng.exponential(0.2)
            buffer.append(Observation(stamp, rng.random((len(Joint), 3))))
        buffer.discard_frames(stamp - rng.exponential(2.0))
        motion = buffer.to_motion()
        assert motion.times.tolist() == [frame.stamp for frame in buffer.frames]
        assert motion.points.tolist() == [frame.points.tolist() for frame in buffer.frames]


def test_discarding_retains_the_last_frame_before_the_stamp():
    buffer = FrameBuffer(10.0)
    for stamp in range(4):
        buffer.append(Observation(stamp, np.zeros((len(Joint), 3))))
    buffer.discard_frames(1.5)
    assert list(buffer.times) == [1, 2, 3]
