"""A GIF animation of a person and the robot side by side."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from motorium.body import BONES, CORE_JOINT_COUNT, Joint
from motorium.body.hands import WRISTS, compute_palm_axes
from motorium.rendering.gif_writer import BACKGROUND_COLOR, SUPERSAMPLING_FACTOR, write_gif
from motorium.rendering.ray_caster import BOX, CYLINDER, SPHERE, OrthographicCamera, Solid
from motorium.rendering.robot_geometry import RobotRenderGeometry
from motorium.robot.model import Robot
from motorium.utils.array_math import FloatArray, compute_norm, normalize

_IMAGE_SIZE_PX = (720, 420)
_PIXELS_PER_METRE = 172
_PELVIS_POSITION_M = np.array([-0.85, -1.55, 0.9])  # Of the person, from the robot's base.
_HAND_HALF_SIZE_M = np.array([0.085, 0.012, 0.042])  # Along the fingers, the normal and the thumb.
_TEXT_COLOR = (40, 46, 58)
_PERSON_COLOR = np.array([0.98, 0.56, 0.2])
_MAT_COLOR = np.array([0.72, 0.76, 0.82])


@dataclass(frozen=True, eq=False)
class AnimationFrame:
    """The person's points from `normalize_pose`, the robot's joint positions, and two captions."""

    person_points: FloatArray
    joint_positions: FloatArray
    captions: tuple[str, str]


def write_animation(path: Path, robot: Robot, frames: Sequence[AnimationFrame]) -> None:
    """Write `frames` as a looping GIF at `gif_writer.FRAME_RATE_HZ`."""
    width, height = _IMAGE_SIZE_PX
    camera = OrthographicCamera(
        _PELVIS_POSITION_M / 2 + [0, 0, 0.55],
        np.array([-0.87, 0.48, -0.16]),
        (width * SUPERSAMPLING_FACTOR, height * SUPERSAMPLING_FACTOR),
        _PIXELS_PER_METRE * SUPERSAMPLING_FACTOR,
    )
    geometry, font = RobotRenderGeometry(robot), ImageFont.load_default(17)

    def render_frame(index: int) -> Image.Image:
        frame = frames[index]
        solids = list(_iter_person_solids(frame.person_points))
        solids += geometry.iter_solids(frame.joint_positions, np.zeros(3))
        image = camera.render(solids, BACKGROUND_COLOR).reduce(SUPERSAMPLING_FACTOR)
        for x, caption in zip((0.285 * width, 0.715 * width), frame.captions, strict=True):
            ImageDraw.Draw(image).text((x, 20), caption, _TEXT_COLOR, font, anchor="mm")
        return image

    write_gif(path, len(frames), render_frame)


def _iter_person_solids(points: FloatArray) -> Iterator[Solid]:
    palm_axes, points = compute_palm_axes(points), points[:CORE_JOINT_COUNT] + _PELVIS_POSITION_M
    for wrist, (fingers, normal) in zip(points[WRISTS], palm_axes, strict=True):
        if np.isfinite(normal).all():
            rotation = np.column_stack([fingers, normal, np.cross(fingers, normal)])
            center = wrist + _HAND_HALF_SIZE_M[0] * fingers
            yield Solid(BOX, _HAND_HALF_SIZE_M, rotation, center, _PERSON_COLOR)
    mat_position = _PELVIS_POSITION_M * [1, 1, 0]
    yield Solid(CYLINDER, np.array([0.45, 0.45, 0.01]), np.eye(3), mat_position, _MAT_COLOR)
    for joint, point in enumerate(points):
        radius = 0.095 if joint == Joint.HEAD else 0.036
        yield Solid(SPHERE, np.full(3, radius), np.eye(3), point, _PERSON_COLOR)
    for parent, child in BONES:
        bone = points[child] - points[parent]
        normal = normalize(np.cross(bone, [0.6, 0.7, 0.1]))
        rotation = np.column_stack([normal, np.cross(normalize(bone), normal), normalize(bone)])
        half_size = np.array([0.022, 0.022, compute_norm(bone) / 2])
        yield Solid(CYLINDER, half_size, rotation, points[parent] + bone / 2, _PERSON_COLOR)
