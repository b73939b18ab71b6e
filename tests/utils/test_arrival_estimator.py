import numpy as np
import pytest

from motorium.utils.arrival_estimator import ArrivalEstimator

PERIOD_S = 1 / 30


@pytest.mark.parametrize("clock_offset_s", [0.0, -3600.0, 3600.0])
def test_backlog_keeps_its_arrival_times_whatever_the_publishers_clock(clock_offset_s):
    estimator, arrivals = ArrivalEstimator(), np.arange(1100) * PERIOD_S
    take_times = np.append(arrivals[:100], arrivals[-1] + np.arange(1000) * 1e-4)
    estimates = list(map(estimator.estimate_arrival_time, arrivals + clock_offset_s, take_times))
    np.testing.assert_allclose(estimates, arrivals, atol=1e-6)


def test_step_of_the_publishers_clock_is_forgotten():
    estimator, arrivals = ArrivalEstimator(), np.arange(200) * PERIOD_S
    source_times = arrivals - 60 * (arrivals > 3)
    estimates = np.array(list(map(estimator.estimate_arrival_time, source_times, arrivals)))
    np.testing.assert_allclose(estimates[arrivals > 5.2], arrivals[arrivals > 5.2], atol=1e-6)
