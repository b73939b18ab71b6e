"""The ROS 2 nodes. Each turns messages into values, calls its stage, and publishes."""
