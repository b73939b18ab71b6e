"""Classifiers of one motion window, and their confidence calibration."""
