"""Programs that draw the images in docs/."""
