"""The robot model from a URDF and a profile: kinematics, limits, collision and trajectories."""
