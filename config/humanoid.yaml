# Profile of the built-in humanoid. docs/robots.md describes each key.
urdf: ../urdf/humanoid.urdf

# Retargeted joints of each limb, from proximal to distal, and their acceleration limit in rad/s^2.
# Position and velocity limits come from the URDF.
limbs:
  torso:
    joints: [waist_yaw, waist_pitch]
    acceleration: 35
  head:
    joints: [neck_yaw, neck_pitch]
    acceleration: 50
  left_arm:
    joints: [left_shoulder_pitch, left_shoulder_roll, left_shoulder_yaw, left_elbow]
    acceleration: 80
  right_arm:
    joints: [right_shoulder_pitch, right_shoulder_roll, right_shoulder_yaw, right_elbow]
    acceleration: 80
  left_leg:
    joints: [left_hip_pitch, left_hip_roll, left_hip_yaw, left_knee]
    acceleration: 60
  right_leg:
    joints: [right_hip_pitch, right_hip_roll, right_hip_yaw, right_knee]
    acceleration: 60

# For each skeleton joint, the link whose origin corresponds to it.
landmarks:
  pelvis: waist
  neck: neck
  head: head_centre
  left_ear: left_ear
  right_ear: right_ear
  left_shoulder: left_shoulder
  left_elbow: left_forearm
  left_wrist: left_wrist
  right_shoulder: right_shoulder
  right_elbow: right_forearm
  right_wrist: right_wrist
  left_hip: left_hip
  left_knee: left_shank
  left_ankle: left_ankle
  right_hip: right_hip
  right_knee: right_shank
  right_ankle: right_ankle

# Home position of each joint in rad. The default is zero.
home: {}

# Link pairs excluded from collision checking. They meet at a multi-axis joint, whose position
# limits keep them apart.
allowed_contacts:
  - [pelvis, torso]
  - [torso, head]
  - [pelvis, left_thigh]
  - [pelvis, right_thigh]

# Axis-aligned boxes that no limb may enter: opposite corners in metres, in the URDF's root frame.
keep_out:
  stand: {min: [-0.68, -0.06, 0.0], max: [-0.56, 0.06, 1.03]}
  floor: {min: [-2.0, -2.0, -0.5], max: [2.0, 2.0, 0.0]}

# For manipulation: the palm link of each hand, and the gripper driver's command and state topics.
hands:
  palms: {left: left_palm, right: right_palm}
  command: grasp
  state: grip

# The stand is a holonomic base: its topics, its limits in m/s, rad/s and m/s^2, and its circular
# footprint in metres.
base:
  cmd_vel: cmd_vel
  odometry: odom
  speed: 0.5
  turn_rate: 1.0
  acceleration: 0.8
  centre: [-0.3, 0.0]
  radius: 0.48

# Execution tolerances. These are the defaults.
tolerances:
  goal: 0.05  # Maximum position error at the end of a trajectory, in rad.
  path: 0.2  # Maximum position error during a trajectory, in rad.
  goal_time: 1.5  # Seconds after the end of a trajectory within which `goal` must be met.
  joint_state_timeout: 0.5  # Seconds after which the latest joint state is stale; at least 0.2.
