"""Trajectory planning: primitive rollout, collision repair and time parameterization."""
