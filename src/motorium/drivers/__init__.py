"""Streaming of trajectories to drivers that take no JointTrajectory. It needs no ROS."""
