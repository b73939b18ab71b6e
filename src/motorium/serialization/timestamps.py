"""Conversion between seconds and the fields of ROS Time and Duration messages."""

from typing import Any

NANOSECONDS_PER_SECOND = 1_000_000_000


def to_seconds(stamp: Any) -> float:
    """Convert a Time or Duration message to seconds, rounded to the nearest float."""
    return (stamp.sec * NANOSECONDS_PER_SECOND + stamp.nanosec) / NANOSECONDS_PER_SECOND


def to_time_fields(seconds: float) -> dict[str, int]:
    """Convert `seconds` to the keyword arguments of a Time or Duration message."""
    whole_seconds, fraction = divmod(seconds, 1)
    carry, nanosec = divmod(round(fraction * NANOSECONDS_PER_SECOND), NANOSECONDS_PER_SECOND)
    return {"sec": int(whole_seconds) + carry, "nanosec": nanosec}
