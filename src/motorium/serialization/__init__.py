"""Conversion between values and ROS message structures, without importing ROS."""
