from hypothesis import given
from hypothesis import strategies as st

from motorium.serialization.timestamps import to_time_fields


@given(st.floats(0, 2e9))
def test_time_fields_are_valid_and_accurate_to_one_nanosecond(seconds):
    fields = to_time_fields(seconds)
    assert 0 <= fields["nanosec"] < 10**9
    assert abs(fields["sec"] - seconds + fields["nanosec"] / 1e9) < 1e-9
