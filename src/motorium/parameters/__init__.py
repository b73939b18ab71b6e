"""Node parameter specifications and the timing contract between the stages."""
