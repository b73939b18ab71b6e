"""Generation of a robot profile from a humanoid's URDF, and any files that come with it."""

from motorium.fitting.profile_writer import init_profile

__all__ = ["init_profile"]
