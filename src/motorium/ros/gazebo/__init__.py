"""Gazebo world generation and bridging."""
