"""Constants that several parts of generation share."""

SAMPLE_PERIOD_S = 0.01  # Points are dense, since Gazebo's controller does not interpolate.
MAX_WINDOW_DURATION_S = 1.8  # The robot is at rest this long after the last message at the latest.
UNKNOWN_OBJECT_NAME = "unknown_object"  # What a hand holds that no grasp step has closed.
