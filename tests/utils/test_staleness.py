import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from motorium.utils.staleness import LagEstimator, SuspensionDetector

STAMPS = np.arange(0, 60, 0.5)


def compute_stale_mask(stamps, receipt_times):
    estimator = LagEstimator(2.0)
    return np.array(
        [estimator.update_staleness(*pair) for pair in zip(stamps, receipt_times, strict=True)]
    )


@given(st.floats(0.25, 1000), st.floats(-1e9, 1e9))
def test_stream_is_fresh_at_any_rate_and_clock_offset(rate, offset):
    assert not compute_stale_mask([*STAMPS, *STAMPS], offset + np.arange(240) * 0.5 / rate).any()


@given(st.integers(1, 40), st.integers(3, 30))
def test_only_messages_delayed_beyond_max_lag_are_stale(start, delay_s):
    receipt_times = np.where((start < STAMPS) & (start + delay_s > STAMPS), start + delay_s, STAMPS)
    assert (compute_stale_mask(STAMPS, receipt_times) == (receipt_times - STAMPS > 2)).all()


def test_paused_stream_is_fresh_again_after_recovery_duration():
    assert STAMPS[compute_stale_mask(STAMPS, STAMPS + 30 * (STAMPS >= 10))].tolist() == [10, 10.5]


@given(st.floats(0, 100))
def test_only_long_tick_gap_counts_as_suspension_until_drained(gap_s):
    detector, flags = SuspensionDetector(max_tick_gap_s=3.0, drain_duration_s=3.5), []
    for now in (0.0, *(gap_s + STAMPS)):  # A message may arrive before the tick.
        flags.append(detector.is_recently_suspended(now))
        detector.record_tick(now)
    assert (any(flags), flags[0], any(flags[10:])) == (gap_s > 3, False, False)
    assert all(flags[1:7]) == (gap_s > 3)
