"""Offscreen software rendering of robots and objects."""
