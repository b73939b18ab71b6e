"""Pose estimation with MediaPipe, on video files, cameras and single images."""

from motorium.trackers.video.pose_tracker import ImageFrame, PoseTracker, read_video

__all__ = ["ImageFrame", "PoseTracker", "read_video"]
