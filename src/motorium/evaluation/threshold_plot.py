"""Rendering of precision, recall and false triggers against the confidence threshold."""

from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from motorium.evaluation.open_set import OperatingPoint
from motorium.evaluation.plot_style import (
    BACKGROUND_RGB,
    CORRECT_RGB,
    ERROR_RGB,
    GRID_RGB,
    TEXT_RGB,
)
from motorium.utils.atomic_output import stage_output

_IMAGE_SIZE_PX = (720, 520)
_LEFT_PX, _TOP_PX, _RIGHT_PX, _BOTTOM_PX = 70, 90, 690, 450  # The bounds of the axes.
_LEGEND_SPACING_PX = 130
_SERIES = {
    "precision": ("Precision", TEXT_RGB),
    "recall": ("Recall", CORRECT_RGB),
    "false_trigger_rate": ("False triggers", ERROR_RGB),
}


def write_threshold_plot(curve: Sequence[OperatingPoint], path: Path) -> None:
    """Write a PNG with a line for each metric of `curve`, which has at least two points."""
    image = Image.new("RGB", _IMAGE_SIZE_PX, BACKGROUND_RGB)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(15)
    draw.text((_LEFT_PX, 18), "Events with half of the actions untaught", TEXT_RGB, font)
    caption_position = (_LEFT_PX + _RIGHT_PX) / 2, _BOTTOM_PX + 38
    draw.text(caption_position, "Confidence threshold (min_confidence)", TEXT_RGB, font, "mt")

    def to_pixels(threshold: float, value: float) -> tuple[float, float]:
        fraction = (threshold - curve[0].threshold) / (curve[-1].threshold - curve[0].threshold)
        x = _LEFT_PX + fraction * (_RIGHT_PX - _LEFT_PX)
        return x, _BOTTOM_PX + value * (_TOP_PX - _BOTTOM_PX)

    for percentage in range(0, 101, 10):
        _, y = to_pixels(0, percentage / 100)
        draw.line((_LEFT_PX, y, _RIGHT_PX, y), GRID_RGB)
        draw.text((_LEFT_PX - 10, y), f"{percentage}%", TEXT_RGB, font, "rm")
    for point in curve:
        x, _ = to_pixels(point.threshold, 0)
        draw.line((x, _TOP_PX, x, _BOTTOM_PX), GRID_RGB)
        draw.text((x, _BOTTOM_PX + 12), f"{point.threshold:.2f}", TEXT_RGB, font, "mt")

    for index, (field, (label, color)) in enumerate(_SERIES.items()):
        values = {point.threshold: getattr(point, field) for point in curve}
        pixels = [to_pixels(key, value) for key, value in values.items() if value is not None]
        draw.line(pixels, color, 2)
        for x, y in pixels:
            draw.ellipse((x - 3, y - 3, x + 3, y + 3), color)
        legend_x = _LEFT_PX + index * _LEGEND_SPACING_PX
        draw.line((legend_x, 60, legend_x + 24, 60), color, 3)
        draw.text((legend_x + 30, 60), label, TEXT_RGB, font, "lm")
    with stage_output(path) as staged_path:
        image.save(staged_path, "PNG")
