"""The colors of the evaluation's plots."""

BACKGROUND_RGB = (255, 255, 255)
TEXT_RGB = (33, 37, 41)
GRID_RGB = (225, 228, 232)
CORRECT_RGB = (26, 96, 168)
ERROR_RGB = (204, 76, 2)
