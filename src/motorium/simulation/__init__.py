"""Kinematic simulation of a robot, its controller and its scene."""
