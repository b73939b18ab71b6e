"""Recording, extraction and quality assessment of takes."""
