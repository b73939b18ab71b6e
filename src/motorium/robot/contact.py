"""The linearized distance between two shapes."""

from dataclasses import dataclass

from motorium.utils.array_math import FloatArray, compute_cross


@dataclass(frozen=True, eq=False)
class Contact:
    """A pair of shapes that violates a clearance.

    Attributes:
        distance: Signed distance in meters, negative for penetration.
        gradient: Derivative of `distance` by each joint position in m/rad, shape (joint_count,).
    """

    distance: float
    gradient: FloatArray


def compute_point_gradients(
    twists: FloatArray, points: FloatArray, normals: FloatArray
) -> FloatArray:
    """Return the speeds (..., joint_count) of `points` along `normals`, both (..., 3).

    Args:
        twists: Of each joint at 1 rad/s, shape (joint_count, 6).
    """
    moments = compute_cross(points, normals)
    return normals.dot(twists[:, :3].T) + moments.dot(twists[:, 3:].T)
