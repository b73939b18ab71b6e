# The drivers that `trajectory_streamer` writes to. docs/drivers.md describes each key.
# None of these has been run on hardware.

forward_position:  # ros2_control's forward position controllers, as on Reachy 2.
  interface: forward_position

robotis_op3:
  interface: joint_state
  rate: 125  # The control cycle is 8 ms.
  command_topic: /robotis/set_joint_states
  state_topic: /robotis/present_joint_states
  enable_messages: {/robotis/set_control_mode: DirectControlMode}

unitree_g1:  # With 23 or 29 joints. The gains are those of Unitree's xr_teleoperate.
  <<: &arm_sdk {rate: 250, command_topic: /arm_sdk, state_topic: /lowstate}
  interface: unitree_hg
  weight_index: 29
  motors:
    left_hip_pitch_joint: {index: 0}
    left_hip_roll_joint: {index: 1}
    left_hip_yaw_joint: {index: 2}
    left_knee_joint: {index: 3}
    left_ankle_pitch_joint: {index: 4}
    left_ankle_roll_joint: {index: 5}
    right_hip_pitch_joint: {index: 6}
    right_hip_roll_joint: {index: 7}
    right_hip_yaw_joint: {index: 8}
    right_knee_joint: {index: 9}
    right_ankle_pitch_joint: {index: 10}
    right_ankle_roll_joint: {index: 11}
    waist_yaw_joint: {index: 12, kp: 300, kd: 3}
    waist_roll_joint: {index: 13, kp: 300, kd: 3}
    waist_pitch_joint: {index: 14, kp: 300, kd: 3}
    left_shoulder_pitch_joint: {index: 15, kp: 80, kd: 3}
    left_shoulder_roll_joint: {index: 16, kp: 80, kd: 3}
    left_shoulder_yaw_joint: {index: 17, kp: 80, kd: 3}
    left_elbow_joint: {index: 18, kp: 80, kd: 3}
    left_wrist_roll_joint: {index: 19, kp: 40, kd: 1.5}
    left_wrist_pitch_joint: {index: 20, kp: 40, kd: 1.5}
    left_wrist_yaw_joint: {index: 21, kp: 40, kd: 1.5}
    right_shoulder_pitch_joint: {index: 22, kp: 80, kd: 3}
    right_shoulder_roll_joint: {index: 23, kp: 80, kd: 3}
    right_shoulder_yaw_joint: {index: 24, kp: 80, kd: 3}
    right_elbow_joint: {index: 25, kp: 80, kd: 3}
    right_wrist_roll_joint: {index: 26, kp: 40, kd: 1.5}
    right_wrist_pitch_joint: {index: 27, kp: 40, kd: 1.5}
    right_wrist_yaw_joint: {index: 28, kp: 40, kd: 1.5}

unitree_h1_2:  # The gains are those of unitree_sdk2's example.
  <<: *arm_sdk
  interface: unitree_hg
  weight_index: 27
  motors:
    left_hip_yaw_joint: {index: 0}
    left_hip_pitch_joint: {index: 1}
    left_hip_roll_joint: {index: 2}
    left_knee_joint: {index: 3}
    left_ankle_pitch_joint: {index: 4}
    left_ankle_roll_joint: {index: 5}
    right_hip_yaw_joint: {index: 6}
    right_hip_pitch_joint: {index: 7}
    right_hip_roll_joint: {index: 8}
    right_knee_joint: {index: 9}
    right_ankle_pitch_joint: {index: 10}
    right_ankle_roll_joint: {index: 11}
    torso_joint: {index: 12, kp: 200, kd: 2}
    left_shoulder_pitch_joint: {index: 13, kp: 120, kd: 2}
    left_shoulder_roll_joint: {index: 14, kp: 120, kd: 2}
    left_shoulder_yaw_joint: {index: 15, kp: 80, kd: 1.5}
    left_elbow_joint: {index: 16, kp: 50, kd: 1}
    left_wrist_roll_joint: {index: 17, kp: 50, kd: 1}
    left_wrist_pitch_joint: {index: 18, kp: 50, kd: 1}
    left_wrist_yaw_joint: {index: 19, kp: 50, kd: 1}
    right_shoulder_pitch_joint: {index: 20, kp: 120, kd: 2}
    right_shoulder_roll_joint: {index: 21, kp: 120, kd: 2}
    right_shoulder_yaw_joint: {index: 22, kp: 80, kd: 1.5}
    right_elbow_joint: {index: 23, kp: 50, kd: 1}
    right_wrist_roll_joint: {index: 24, kp: 50, kd: 1}
    right_wrist_pitch_joint: {index: 25, kp: 50, kd: 1}
    right_wrist_yaw_joint: {index: 26, kp: 50, kd: 1}

unitree_h1:  # The gains are those of unitree_sdk2's example.
  <<: *arm_sdk
  interface: unitree_go
  weight_index: 9
  motors:
    right_hip_roll_joint: {index: 0}
    right_hip_pitch_joint: {index: 1}
    right_knee_joint: {index: 2}
    left_hip_roll_joint: {index: 3}
    left_hip_pitch_joint: {index: 4}
    left_knee_joint: {index: 5}
    torso_joint: {index: 6, kp: 60, kd: 1.5, mode: 10}
    left_hip_yaw_joint: {index: 7}
    right_hip_yaw_joint: {index: 8}
    left_ankle_joint: {index: 10}
    right_ankle_joint: {index: 11}
    right_shoulder_pitch_joint: {index: 12, kp: 60, kd: 1.5}
    right_shoulder_roll_joint: {index: 13, kp: 60, kd: 1.5}
    right_shoulder_yaw_joint: {index: 14, kp: 60, kd: 1.5}
    right_elbow_joint: {index: 15, kp: 60, kd: 1.5}
    left_shoulder_pitch_joint: {index: 16, kp: 60, kd: 1.5}
    left_shoulder_roll_joint: {index: 17, kp: 60, kd: 1.5}
    left_shoulder_yaw_joint: {index: 18, kp: 60, kd: 1.5}
    left_elbow_joint: {index: 19, kp: 60, kd: 1.5}
