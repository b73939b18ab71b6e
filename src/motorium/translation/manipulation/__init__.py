"""Arm and base planning for actions with objects."""
