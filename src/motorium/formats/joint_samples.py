"""Assembly of a robot's recorded joint states or trajectories into one motion."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from math import isfinite

import numpy as np

from motorium.errors import RecordingError
from motorium.robot.trajectory import Trajectory
from motorium.utils.array_math import FloatArray

_SAMPLE_PERIOD_S = 0.01  # Linear interpolation then errs by under 1 mrad at 50 rad/s^2.
_MAX_DURATION_S = 120.0  # As for the recording of a person's take.


class JointSamples:
    """Positions by joint. Each message may have other joints, as when each limb has a driver."""

    def __init__(self) -> None:
        self._samples: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self._start_time = np.inf

    def add_state(self, time: float, names: Iterable[str], positions: Iterable[float]) -> None:
        """Add `positions` in rad at `time` in seconds. A non-finite position is skipped.

        Raises:
            RecordingError: `time` decreases, or the recording is too long.
        """
        for name, position in zip(names, positions, strict=False):
            samples = self._samples[name]
            if samples and time < samples[-1][0]:
                raise RecordingError(f"Time goes back from {samples[-1][0]} to {time} s.")
            if isfinite(position) and not (samples and time == samples[-1][0]):
                samples.append((time, position))
        self._extend_span(time)

    def add_trajectory(self, start_time: float, trajectory: Trajectory) -> None:
        """Add the motion that a controller makes of `trajectory`, which replaces earlier ones.

        Raises:
            RecordingError: The trajectory is malformed, or the recording is too long.
        """
        if reason := trajectory.find_rejection_reason(trajectory.joint_names):
            raise RecordingError(f"The trajectory at {start_time} s is invalid: {reason}.")
        self._extend_span(start_time + trajectory.times[0])
        self._extend_span(start_time + trajectory.duration)
        times = _create_sample_times(trajectory.times[0], trajectory.duration)
        positions = trajectory.append_hold(_SAMPLE_PERIOD_S).sample(times)[0]
        times += start_time
        for name, column in zip(trajectory.joint_names, positions.T, strict=True):
            samples = self._samples[name]
            first_replaced = bisect_left(samples, (times[0], -np.inf))
            samples[first_replaced:] = zip(times.tolist(), column.tolist(), strict=True)

    def build_trajectory(self) -> Trajectory:
        """Resample all joints uniformly, on the recording's clock and without velocities.

        Raises:
            RecordingError: No joint has two samples, or the joints' clocks differ.
        """
        from scipy.interpolate import PchipInterpolator  # Slow to import.

        series = {name: np.array(rows).T for name, rows in self._samples.items() if len(rows) > 1}
        if not series:
            raise RecordingError("The recording has fewer than 2 positions of every joint.")
        end_time = max(sample_times[-1] for sample_times, _ in series.values())
        self._extend_span(end_time)
        times = _create_sample_times(self._start_time, end_time)
        columns = [  # Monotone interpolation does not overshoot a joint limit.
            PchipInterpolator(sample_times, positions)(np.clip(times, *sample_times[[0, -1]]))
            for sample_times, positions in series.values()
        ]
        return Trajectory(tuple(series), times, np.transpose(columns), np.empty((len(times), 0)))

    def _extend_span(self, time: float) -> None:
        self._start_time = min(self._start_time, time)
        if not time - self._start_time <= _MAX_DURATION_S:
            raise RecordingError(
                f"A joint recording exceeds {_MAX_DURATION_S:g} s; check that time is in seconds."
            )


def _create_sample_times(start: float, end: float) -> FloatArray:
    return np.linspace(start, end, round((end - start) / _SAMPLE_PERIOD_S) + 1)
