"""Adapters for body trackers and object detectors."""
