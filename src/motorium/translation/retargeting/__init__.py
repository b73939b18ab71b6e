"""Retargeting of human limb directions to robot joint positions."""
