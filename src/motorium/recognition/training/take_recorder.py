"""Recording of a take from the live stream, by timestamp."""

from dataclasses import dataclass

from motorium.errors import InvalidArgumentError, RecordingError
from motorium.messages import Observation
from motorium.recognition.features.joint_layer import MIN_SPAN_S
from motorium.recognition.streaming.frame_buffer import FrameBuffer

_RETENTION_S = 60.0  # The history from which a take can be extracted.
_FRAME_TIMEOUT_S = 10.0  # Measured in receipt time, not in timestamps.


class TakeInterruptedError(RecordingError):
    """One take is lost, but the stream continues."""


def check_take_duration(duration_s: float) -> None:
    """Raise an `InvalidArgumentError` unless a take of `duration_s` can be recorded."""
    if not MIN_SPAN_S <= duration_s <= _RETENTION_S:
        raise InvalidArgumentError("duration", duration_s, f"{MIN_SPAN_S:g} to {_RETENTION_S:g} s")


@dataclass
class _RecordingRequest:
    duration: float
    start: float | None
    last_received_time: float
    is_interrupted: bool = False


class TakeRecorder:
    """Buffers the last minute of the stream, and serves one recording request at a time."""

    def __init__(self) -> None:
        self._history = FrameBuffer(_RETENTION_S)
        self._request: _RecordingRequest | None = None

    @property
    def progress(self) -> float:
        """The fraction of the requested take that has been received."""
        request, times = self._request, self._history.times
        if request is None or request.start is None or not times:
            return 0.0
        return min(max((times[-1] - request.start) / request.duration + 1e-6, 0.0), 1.0)

    def start_take(self, duration_s: float, start_time: float | None, now: float) -> None:
        """Request `duration_s` from the stamp `start_time`, or from the next frame if that is None.

        Raises:
            InvalidArgumentError: The duration is out of range, or the start is outside the buffer.
        """
        check_take_duration(duration_s)
        times = self._history.times
        if start_time is not None and times:
            earliest, latest = times[0] - MIN_SPAN_S, times[-1] + _RETENTION_S
            if not earliest <= start_time <= latest:
                buffered = f"the buffered stream ({times[0]:.2f} to {times[-1]:.2f} s)"
                requirement = f"within {buffered} or up to {_RETENTION_S:g} s after it"
                raise InvalidArgumentError("start", start_time, requirement)
        self._request = _RecordingRequest(duration_s, start_time, now)

    def cancel(self) -> None:
        """Discard the request."""
        self._request = None

    def process_observation(self, observation: Observation, now: float) -> None:
        """Buffer a frame that was received at `now`."""
        times, request = self._history.times, self._request
        if observation.restart or (times and observation.stamp < times[-1]):
            if request and self.progress > 0:
                request.is_interrupted = True
            self._history.clear()
        elif times and observation.stamp == times[-1]:
            return  # A stalled tracker repeats its last frame.
        self._history.append(observation)
        if request:
            request.last_received_time = now
            request.start = observation.stamp if request.start is None else request.start

    def pop_completed_take(self, now: float) -> list[Observation] | None:
        """Return the take once it is complete, else None. A take or an error ends the request.

        Raises:
            TakeInterruptedError: The stream restarted during the take.
            RecordingError: No frame was received for `_FRAME_TIMEOUT_S`.
        """
        request, progress = self._request, self.progress
        if request is None:
            return None
        has_timed_out = now - request.last_received_time >= _FRAME_TIMEOUT_S
        if progress < 1 and not request.is_interrupted and not has_timed_out:
            return None
        self._request = None
        if request.is_interrupted:
            raise TakeInterruptedError(
                "The take was interrupted: the tracked person changed or the timestamp decreased."
            )
        if request.start is None or progress < 1:
            raise RecordingError(
                f"Timed out after {_FRAME_TIMEOUT_S:g} s waiting for a skeleton frame, with"
                f" {progress:.0%} of the take recorded."
            )
        start, end = request.start, request.start + request.duration
        return [frame for frame in self._history.frames if start <= frame.stamp <= end]
