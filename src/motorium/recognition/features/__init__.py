"""Feature extraction from skeleton motion."""
