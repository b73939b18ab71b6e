"""Readers and writers of file formats: CSV, BVH, rosbag2 and play_motion2."""
