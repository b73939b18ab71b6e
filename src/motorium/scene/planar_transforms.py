"""Transforms between the scene frame and the frame of a base with pose (x, y, heading)."""

import numpy as np

from motorium.utils.array_math import FloatArray


def compute_yaw_rotation(heading: float) -> FloatArray:
    """Compute the (3, 3) matrix of a rotation about z by `heading`, in rad."""
    cos, sin = np.cos(heading), np.sin(heading)
    return np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])


def rotate_about_z(vectors: FloatArray, heading: float) -> FloatArray:
    """Rotate `vectors`, shape (..., 3), about z by `heading`, in rad."""
    return vectors @ compute_yaw_rotation(heading).T


def transform_base_to_scene(points: FloatArray, base_pose: FloatArray) -> FloatArray:
    """Transform `points`, shape (..., 3), from the robot's root frame to the scene frame."""
    return rotate_about_z(points, base_pose[2]) + base_pose * [1, 1, 0]


def transform_scene_to_base(points: FloatArray, base_pose: FloatArray) -> FloatArray:
    """Transform `points`, shape (..., 3), from the scene frame to the robot's root frame."""
    return rotate_about_z(points - base_pose * [1, 1, 0], -base_pose[2])


def wrap_angle(angle: float) -> float:
    """Wrap `angle` to [-pi, pi)."""
    return (angle + np.pi) % (2 * np.pi) - np.pi
