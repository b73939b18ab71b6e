import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from motorium.rendering.rasterizer import TriangleMesh
from motorium.rendering.ray_caster import BOX, SPHERE, OrthographicCamera, Solid

RED = np.array([0.9, 0.1, 0.1])
BLUE = np.array([0.1, 0.1, 0.9])


def test_box_mesh_renders_and_occludes_like_the_box_primitive():
    half_extents = np.array([0.1, 0.2, 0.3])
    vertices = half_extents * (2 * np.indices((2, 2, 2)).reshape(3, -1).T - 1)
    box = (BOX, half_extents, Rotation.from_rotvec([0.3, 0.2, 0.5]).as_matrix(), np.zeros(3), RED)
    sphere = Solid(SPHERE, np.full(3, 0.2), np.eye(3), np.array([-0.6, 0.2, 0]), BLUE)
    camera = OrthographicCamera.from_solids([Solid(*box), sphere], np.array([-1.0, 0, 0]), 300)
    primitive_image, mesh_image = (
        np.array(camera.render([Solid(*box, mesh), sphere], np.ones(3)), int)
        for mesh in (None, TriangleMesh(vertices[ConvexHull(vertices).simplices]))
    )
    is_red = primitive_image[..., 0] > 2 * primitive_image[..., 2]
    assert is_red.mean() > 0.25
    assert not (is_red[[0, -1]].any() or is_red[:, [0, -1]].any())
    assert (np.abs(primitive_image - mesh_image).max(axis=2) > 3).mean() < 0.03
