"""Action spotting in an unsegmented stream."""
