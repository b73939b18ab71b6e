"""Rendering of a confusion matrix."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from motorium.evaluation.cross_validation import EvaluationResult
from motorium.evaluation.plot_style import (
    BACKGROUND_RGB,
    CORRECT_RGB,
    ERROR_RGB,
    GRID_RGB,
    TEXT_RGB,
)
from motorium.utils.atomic_output import stage_output

_MAX_CELL_PX = 40
_MIN_CELL_PX = 6
_MAX_GRID_PX = 2000  # Cells shrink to keep the grid within this size.
_MARGIN_PX = 16
_HEADER_HEIGHT_PX = 96
_MAX_NAME_LENGTH = 30


def write_confusion_plot(evaluation: EvaluationResult, path: Path) -> None:
    """Write a PNG with a row for each true action and a column for each predicted action."""
    actions = evaluation.actions
    cell_px = max(min(_MAX_CELL_PX, _MAX_GRID_PX // len(actions)), _MIN_CELL_PX)
    font = ImageFont.load_default(max(0.38 * cell_px, 6))
    labels = [f"{name[:_MAX_NAME_LENGTH]}  {number}" for number, name in enumerate(actions, 1)]
    title = f"{evaluation.accuracy:.1%} of {evaluation.takes} takes right"
    title += "\nRows: demonstrated. Columns: recognized."
    left, top = _MARGIN_PX + round(max(map(font.getlength, labels))) + 8, _HEADER_HEIGHT_PX
    grid_px = cell_px * len(actions)
    size = max(left + grid_px, 300) + _MARGIN_PX, top + grid_px + _MARGIN_PX
    image = Image.new("RGB", size, BACKGROUND_RGB)
    draw = ImageDraw.Draw(image)
    draw.multiline_text((_MARGIN_PX, _MARGIN_PX), title, TEXT_RGB, ImageFont.load_default(16))

    for row, counts in enumerate(evaluation.matrix):
        y = top + row * cell_px
        draw.text((left - 8, y + cell_px / 2), labels[row], TEXT_RGB, font, "rm")
        draw.text((left + (row + 0.5) * cell_px, top - 6), str(row + 1), TEXT_RGB, font, "ms")
        for column, count in enumerate(counts):
            x = left + column * cell_px
            opacity = (count / sum(counts)) ** 0.7
            color = np.array(CORRECT_RGB if column == row else ERROR_RGB)
            fill = (BACKGROUND_RGB + opacity * (color - BACKGROUND_RGB)).astype(int)
            draw.rectangle((x, y, x + cell_px, y + cell_px), tuple(fill.tolist()), GRID_RGB)
            if count:
                text_color = BACKGROUND_RGB if opacity > 0.6 else TEXT_RGB
                draw.text((x + cell_px / 2, y + cell_px / 2), str(count), text_color, font, "mm")
    with stage_output(path) as staged_path:
        image.save(staged_path, "PNG")
