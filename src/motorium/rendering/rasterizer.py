"""Rasterization of triangle meshes with a depth buffer and flat shading."""

import math

import numpy as np

from motorium.utils.array_math import FloatArray, normalize
from motorium.utils.compilation import jit_compile


class TriangleMesh:
    """A triangle mesh, from `vertices` in meters, shape (triangle_count, 3, 3)."""

    def __init__(self, vertices: FloatArray) -> None:
        first, second, third = vertices.swapaxes(0, 1)
        self._vertices = np.ascontiguousarray(vertices, float)
        self._normals = normalize(np.cross(normalize(second - first), normalize(third - first)))

    def rasterize(
        self, axes: FloatArray, origin: FloatArray, shape: tuple[int, int], light: FloatArray
    ) -> tuple[FloatArray, FloatArray]:
        """Return the depth at each pixel, or infinity, and the cosine of the light's incidence.

        Args:
            axes: The scaled rotation from the mesh's frame to the image's x, y and depth.
            origin: The x and y of the mesh's origin, in pixels.
            shape: The image's height and width in pixels.
            light: The unit vector to the light, in the image's frame.
        """
        depth, cosines = np.full(shape, np.inf, np.float32), np.zeros(shape, np.float32)
        triangle_cosines = self._normals @ normalize(light @ axes)
        _draw_triangles(self._vertices, axes, origin, triangle_cosines, depth, cosines)
        return depth, cosines


@jit_compile
def _draw_triangles(
    triangles: FloatArray,
    axes: FloatArray,
    origin: FloatArray,
    triangle_cosines: FloatArray,
    depth: FloatArray,
    cosines: FloatArray,
) -> None:
    """Project `triangles` with `axes`, and scan both their sides into `depth` and `cosines`."""

    def project_vertex(index: int, corner: int) -> tuple[float, float, float]:
        x, y, z = (
            triangles[index, corner, 0],
            triangles[index, corner, 1],
            triangles[index, corner, 2],
        )
        return (
            axes[0, 0] * x + axes[0, 1] * y + axes[0, 2] * z,
            axes[1, 0] * x + axes[1, 1] * y + axes[1, 2] * z,
            axes[2, 0] * x + axes[2, 1] * y + axes[2, 2] * z,
        )

    height, width = depth.shape
    for index in range(len(triangles)):
        a, b, c = project_vertex(index, 0), project_vertex(index, 1), project_vertex(index, 2)
        x0, y0, z0 = a[0] + origin[0], a[1] + origin[1], a[2]
        x1, y1, z1 = b[0] - a[0], b[1] - a[1], b[2] - a[2]  # Relative to the first vertex.
        x2, y2, z2 = c[0] - a[0], c[1] - a[1], c[2] - a[2]
        top, bottom = math.ceil(y0 + min(0, y1, y2)), math.floor(y0 + max(0, y1, y2))
        determinant = x1 * y2 - y1 * x2
        if top > bottom or determinant == 0:
            continue
        cosine = triangle_cosines[index] * (-1 if determinant > 0 else 1)  # Of the visible side.
        x_slope, y_slope = (z1 * y2 - z2 * y1) / determinant, (z2 * x1 - z1 * x2) / determinant
        edges = (0.0, 0.0, x1, y1), (x1, y1, x2, y2), (x2, y2, 0.0, 0.0)
        for row in range(max(top, 0), min(bottom + 1, height)):
            y, left, right = row - y0, math.inf, -math.inf
            for start_x, start_y, end_x, end_y in edges:
                if (y - start_y) * (y - end_y) <= 0 and start_y != end_y:
                    x = x0 + start_x + (y - start_y) * (end_x - start_x) / (end_y - start_y)
                    left, right = min(left, x), max(right, x)
            first, last = math.ceil(min(left, width)), math.floor(max(right, -1))
            for column in range(max(first, 0), min(last + 1, width)):
                z = z0 + x_slope * (column - x0) + y_slope * y
                if z < depth[row, column]:
                    depth[row, column], cosines[row, column] = z, cosine
