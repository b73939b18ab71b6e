# Marker labels of TRC and C3D files, in addition to Motorium's own joint names. This is a layout
# file, and a user's layout overrides it joint by joint.

names:
  # Vicon's Plug-in Gait. These lie on the skin, so the hips are in front of the true joints.
  LSHO: left_shoulder
  LELB: left_elbow
  LWRA: left_wrist
  LFIN: left_hand
  LASI: left_hip
  LKNE: left_knee
  LANK: left_ankle
  LTOE: left_foot
  RSHO: right_shoulder
  RELB: right_elbow
  RWRA: right_wrist
  RFIN: right_hand
  RASI: right_hip
  RKNE: right_knee
  RANK: right_ankle
  RTOE: right_foot
  # OpenPose and Halpe, as Pose2Sim and OpenCap write them.
  LBigToe: left_foot
  RBigToe: right_foot
