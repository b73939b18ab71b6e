"""Execution and monitoring of trajectories, base routes and gripper commands."""
