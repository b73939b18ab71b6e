import numpy as np
import pytest

from motorium.fitting import init_profile
from motorium.rendering.robot_geometry import RobotRenderGeometry
from motorium.robot.model import Robot
from tests.helpers.oracles import REPOSITORY_ROOT

VERTICES = 0.1 * np.eye(3, dtype=int)
FACES = [VERTICES, *(VERTICES * (np.arange(3) != i)[:, None] for i in range(3))]
STL = "".join(
    "facet normal 0 0 0\nouter loop\n"
    + "".join(f"vertex {x} {y} {z}\n" for x, y, z in face)
    + "endloop\nendfacet\n"
    for face in FACES
)


@pytest.mark.parametrize("visual_mesh", ["hat.stl", "missing.stl"])
def test_visual_mesh_or_collision_hull_is_placed_relative_to_the_base(tmp_path, visual_mesh):
    (tmp_path / "hat.stl").write_text(f"solid hat\n{STL}endsolid hat\n")
    hat = "".join(
        f'<{tag}><origin xyz="0 0 0.3"/><geometry><mesh filename="{file}"/></geometry></{tag}>'
        for tag, file in (("visual", visual_mesh), ("collision", "hat.stl"))
    )
    urdf = (REPOSITORY_ROOT / "urdf/humanoid.urdf").read_text()
    (tmp_path / "r.urdf").write_text(urdf.replace('<link name="head">', f'<link name="head">{hat}'))
    init_profile(tmp_path / "r.urdf", tmp_path / "r.yaml")
    robot = Robot.load(tmp_path / "r.yaml")

    solids = RobotRenderGeometry(robot).iter_solids(robot.home, np.array([2.0, 0, 0]))
    [solid] = [solid for solid in solids if solid.mesh]
    head = robot.compute_link_positions(robot.home, ["head"])[0]
    np.testing.assert_allclose(solid.center - head, [2.05, 0.05, 0.35], atol=1e-5)
    # Seen along z at 1 pixel per mm, the tetrahedron is a right triangle with legs of 100 pixels.
    depth, _ = solid.mesh.rasterize(1e3 * np.eye(3), np.full(2, 60.25), (120, 120), np.eye(3)[2])
    assert np.isfinite(depth).sum() == 100 * 99 / 2
    np.testing.assert_allclose(depth[np.isfinite(depth)], -50, atol=1e-3)
