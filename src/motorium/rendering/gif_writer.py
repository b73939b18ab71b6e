"""Export of animations as GIF files."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from motorium.errors import MotionError
from motorium.formats.trajectory_export import Performance
from motorium.rendering.ray_caster import OrthographicCamera, Solid
from motorium.rendering.robot_geometry import RobotRenderGeometry, iter_object_solids
from motorium.robot.model import Robot
from motorium.utils.atomic_output import stage_output
from motorium.utils.progress import track_progress

FRAME_RATE_HZ = 12.5  # A GIF's frame duration must be a multiple of 10 ms.
MAX_ANIMATION_DURATION_S = 120.0  # Every frame stays in memory until the file is written.
SUPERSAMPLING_FACTOR = 2
BACKGROUND_COLOR = np.array([0.86, 0.89, 0.93])

_IMAGE_SIZE_PX = 480  # Of the longer side.
_PALETTE_SIZE = 192
_FINAL_HOLD_S = 0.5  # After each performance.
_VIEW_DIRECTION = np.array([-0.87, 0.42, -0.28])  # From the front, slightly right and above.


def write_gif(path: Path, frame_count: int, render_frame: Callable[[int], Image.Image]) -> None:
    """Write a looping GIF at FRAME_RATE_HZ. `render_frame` maps a frame index to its image."""
    sample_indices = range(0, frame_count, frame_count // 4 + 1)
    samples = np.vstack([np.asarray(render_frame(index)) for index in sample_indices])
    palette = Image.fromarray(samples).quantize(_PALETTE_SIZE)
    first, *others = (
        render_frame(index).quantize(palette=palette, dither=Image.Dither.NONE)
        for index in track_progress(range(frame_count), "Drawing", "frames")
    )
    duration_ms = round(1000 / FRAME_RATE_HZ)
    with stage_output(path) as file:
        first.save(file, "GIF", save_all=True, append_images=others, duration=duration_ms, loop=0)


def write_performance_gif(path: Path, robot: Robot, performances: Sequence[Performance]) -> None:
    """Write a GIF of `performances` in sequence, with a camera that frames the whole motion.

    Raises:
        MotionError: The total duration exceeds MAX_ANIMATION_DURATION_S.
    """
    duration_s = sum(performance.ends for performance in performances)
    if duration_s > MAX_ANIMATION_DURATION_S:
        raise MotionError(
            f"The animation lasts {duration_s:.0f} s; the limit is {MAX_ANIMATION_DURATION_S:g} s."
        )
    geometry = RobotRenderGeometry(robot)
    frames = [
        (performance, time)
        for performance in performances
        for time in np.arange(0, performance.ends + _FINAL_HOLD_S, 1 / FRAME_RATE_HZ)
    ]

    def build_solids(frame_index: int) -> list[Solid]:
        performance, time = frames[frame_index]
        base_pose, objects = performance.scene(time)
        robot_solids = geometry.iter_solids(performance.sample(time)[0], base_pose)
        return [*robot_solids, *iter_object_solids(objects)]

    def render_frame(index: int) -> Image.Image:
        return camera.render(build_solids(index), BACKGROUND_COLOR).reduce(SUPERSAMPLING_FACTOR)

    solids = (solid for index in range(0, len(frames), 2) for solid in build_solids(index))
    size_px = _IMAGE_SIZE_PX * SUPERSAMPLING_FACTOR
    camera = OrthographicCamera.from_solids(solids, _VIEW_DIRECTION, size_px)
    write_gif(path, len(frames), render_frame)
