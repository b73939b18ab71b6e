<?xml version="1.0"?>
<!--
  The built-in humanoid: 20 revolute joints, 1.6 m from sole to crown, its pelvis on a stand.
  x is forward, y left, z up. At zero it stands straight with its arms hanging.
  Axes are mirrored between the sides, so equal angles give a symmetric pose: positive pitch swings
  a limb forward, positive roll lifts it outward, positive yaw turns it outward.
-->
<robot name="humanoid">
  <material name="shell"><color rgba="0.93 0.94 0.96 1"/></material>
  <material name="graphite"><color rgba="0.15 0.17 0.21 1"/></material>
  <material name="accent"><color rgba="0.05 0.62 0.78 1"/></material>
  <material name="steel"><color rgba="0.5 0.53 0.58 1"/></material>

  <!-- Stand -->
  <link name="world"/>
  <joint name="stand_mount" type="fixed"><parent link="world"/><child link="stand"/><origin xyz="0 0 0"/></joint>
  <link name="stand">
    <inertial><origin xyz="-0.36 0 0.12"/><mass value="60"/><inertia ixx="7" iyy="8" izz="5.5" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="-0.3 0 0.01"/><geometry><cylinder radius="0.45" length="0.02"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.62 0 0.495"/><geometry><cylinder radius="0.035" length="0.95"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.62 0 0.97"/><geometry><sphere radius="0.048"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.35 0 0.97" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.54"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="-0.62 0 0.04"/><geometry><cylinder radius="0.07" length="0.04"/></geometry><material name="steel"/></visual>
    <collision><origin xyz="-0.3 0 0.01"/><geometry><cylinder radius="0.45" length="0.02"/></geometry></collision>
    <collision><origin xyz="-0.62 0 0.495"/><geometry><cylinder radius="0.035" length="0.95"/></geometry></collision>
    <collision><origin xyz="-0.35 0 0.97" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.54"/></geometry></collision>
  </link>

  <!-- Trunk and head -->
  <joint name="pelvis_mount" type="fixed"><parent link="stand"/><child link="pelvis"/><origin xyz="0 0 0.94"/></joint>
  <link name="pelvis">
    <inertial><origin xyz="0 0 0.03"/><mass value="5"/><inertia ixx="0.0322" iyy="0.0188" izz="0.0347" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.082" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.05 0.025"/><geometry><sphere radius="0.082"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.05 0.025"/><geometry><sphere radius="0.082"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.085 0 0.03" rpy="0 1.5708 0"/><geometry><cylinder radius="0.045" length="0.03"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 0.025" rpy="1.5708 0 0"/><geometry><cylinder radius="0.082" length="0.25"/></geometry></collision>
  </link>
  <joint name="waist_yaw" type="revolute">
    <parent link="pelvis"/><child link="waist"/><origin xyz="0 0 0.11"/><axis xyz="0 0 1"/>
    <limit lower="-1.0472" upper="1.0472" effort="150" velocity="4"/><dynamics damping="0.1"/>
  </joint>
  <link name="waist">
    <inertial><origin xyz="0 0 0"/><mass value="2"/><inertia ixx="0.0045" iyy="0.0045" izz="0.0045" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.074"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="waist_pitch" type="revolute">
    <parent link="waist"/><child link="torso"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.4363" upper="1.309" effort="250" velocity="4"/><dynamics damping="0.1"/>
  </joint>
  <link name="torso">
    <inertial><origin xyz="0 0 0.23"/><mass value="10"/><inertia ixx="0.1571" iyy="0.1204" izz="0.0848" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.08"/><geometry><cylinder radius="0.066" length="0.16"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0.065"/><geometry><cylinder radius="0.072" length="0.014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.1"/><geometry><cylinder radius="0.076" length="0.014"/></geometry><material name="steel"/></visual>
    <visual><origin xyz="0 0 0.205" rpy="1.5708 0 0"/><geometry><cylinder radius="0.085" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.305" rpy="1.5708 0 0"/><geometry><cylinder radius="0.085" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.255"/><geometry><box size="0.17 0.1 0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.05 0.205"/><geometry><sphere radius="0.085"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.05 0.305"/><geometry><sphere radius="0.085"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.05 0.255"/><geometry><cylinder radius="0.085" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.05 0.205"/><geometry><sphere radius="0.085"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.05 0.305"/><geometry><sphere radius="0.085"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.05 0.255"/><geometry><cylinder radius="0.085" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 0.335" rpy="1.5708 0 0"/><geometry><cylinder radius="0.036" length="0.34"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.085 0 0.28" rpy="0 1.5708 0"/><geometry><cylinder radius="0.034" length="0.008"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.086 0 0.28" rpy="0 1.5708 0"/><geometry><cylinder radius="0.024" length="0.012"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 0.405"/><geometry><cylinder radius="0.03" length="0.06"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 0.07"/><geometry><cylinder radius="0.076" length="0.12"/></geometry></collision>
    <collision><origin xyz="0 0 0.255"/><geometry><box size="0.17 0.1 0.25"/></geometry></collision>
    <collision><origin xyz="0 0.05 0.255"/><geometry><cylinder radius="0.085" length="0.24"/></geometry></collision>
    <collision><origin xyz="0 -0.05 0.255"/><geometry><cylinder radius="0.085" length="0.24"/></geometry></collision>
  </link>
  <joint name="neck_yaw" type="revolute">
    <parent link="torso"/><child link="neck"/><origin xyz="0 0 0.44"/><axis xyz="0 0 1"/>
    <limit lower="-1.309" upper="1.309" effort="20" velocity="5"/><dynamics damping="0.1"/>
  </joint>
  <link name="neck">
    <inertial><origin xyz="0 0 0"/><mass value="0.5"/><inertia ixx="0.0005" iyy="0.0005" izz="0.0005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.036"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="neck_pitch" type="revolute">
    <parent link="neck"/><child link="head"/><origin xyz="0 0 0"/><axis xyz="0 1 0"/>
    <limit lower="-0.6981" upper="0.8727" effort="20" velocity="5"/><dynamics damping="0.1"/>
  </joint>
  <link name="head">
    <inertial><origin xyz="0 0 0.11"/><mass value="2"/><inertia ixx="0.008" iyy="0.008" izz="0.008" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0.11"/><geometry><sphere radius="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.027 0 0.108"/><geometry><sphere radius="0.083"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0.11" rpy="1.5708 0 0"/><geometry><cylinder radius="0.034" length="0.206"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0.11" rpy="1.5708 0 0"/><geometry><cylinder radius="0.022" length="0.214"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.096 0.031 0.12"/><geometry><sphere radius="0.013"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0.096 -0.031 0.12"/><geometry><sphere radius="0.013"/></geometry><material name="accent"/></visual>
    <collision><origin xyz="0 0 0.11"/><geometry><sphere radius="0.108"/></geometry></collision>
  </link>
  <joint name="head_centre_mount" type="fixed"><parent link="head"/><child link="head_centre"/><origin xyz="0 0 0.11"/></joint>
  <link name="head_centre"/>
  <joint name="left_ear_mount" type="fixed"><parent link="head"/><child link="left_ear"/><origin xyz="0 0.1 0.11"/></joint>
  <link name="left_ear"/>
  <joint name="right_ear_mount" type="fixed"><parent link="head"/><child link="right_ear"/><origin xyz="0 -0.1 0.11"/></joint>
  <link name="right_ear"/>

  <!-- Left arm -->
  <joint name="left_shoulder_pitch" type="revolute">
    <parent link="torso"/><child link="left_shoulder"/><origin xyz="0 0.22 0.335"/><axis xyz="0 -1 0"/>
    <limit lower="-1.0472" upper="3.1416" effort="80" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_shoulder">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.003" iyy="0.005" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 -0.053 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.044" length="0.04"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="left_shoulder_roll" type="revolute">
    <parent link="left_shoulder"/><child link="left_shoulder_gimbal"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.7854" upper="2.9671" effort="80" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_shoulder_gimbal">
    <inertial><origin xyz="0 0 0"/><mass value="0.8"/><inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.118"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="left_shoulder_yaw" type="revolute">
    <parent link="left_shoulder_gimbal"/><child link="left_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-1.7453" upper="1.7453" effort="40" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_upper_arm">
    <inertial><origin xyz="0 0 -0.13"/><mass value="1.5"/><inertia ixx="0.01" iyy="0.01" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.135"/><geometry><cylinder radius="0.028" length="0.27"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.14"/><geometry><cylinder radius="0.042" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.042"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.19"/><geometry><sphere radius="0.042"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.175"/><geometry><cylinder radius="0.042" length="0.19"/></geometry></collision>
  </link>
  <joint name="left_elbow" type="revolute">
    <parent link="left_upper_arm"/><child link="left_forearm"/><origin xyz="0 0 -0.27"/><axis xyz="0 -1 0"/>
    <limit lower="-0.0873" upper="2.5307" effort="50" velocity="10"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_forearm">
    <inertial><origin xyz="0 0 -0.14"/><mass value="1.2"/><inertia ixx="0.011" iyy="0.011" izz="0.0012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.036" length="0.07"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.021" length="0.078"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.125"/><geometry><cylinder radius="0.022" length="0.25"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.125"/><geometry><cylinder radius="0.037" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.07"/><geometry><sphere radius="0.037"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.18"/><geometry><sphere radius="0.037"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.228"/><geometry><cylinder radius="0.027" length="0.012"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.272"/><geometry><box size="0.062 0.026 0.06"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.0235 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.008 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.008 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.0235 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.04 -0.006 -0.287"/><geometry><cylinder radius="0.008" length="0.045"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 -0.105"/><geometry><cylinder radius="0.037" length="0.25"/></geometry></collision>
    <collision><origin xyz="0 0 -0.295"/><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <joint name="left_wrist_mount" type="fixed"><parent link="left_forearm"/><child link="left_wrist"/><origin xyz="0 0 -0.24"/></joint>
  <link name="left_wrist"/>
  <joint name="left_palm_mount" type="fixed"><parent link="left_forearm"/><child link="left_palm"/><origin xyz="0 0 -0.285"/></joint>
  <link name="left_palm"/>

  <!-- Right arm -->
  <joint name="right_shoulder_pitch" type="revolute">
    <parent link="torso"/><child link="right_shoulder"/><origin xyz="0 -0.22 0.335"/><axis xyz="0 -1 0"/>
    <limit lower="-1.0472" upper="3.1416" effort="80" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_shoulder">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.003" iyy="0.005" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0.053 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.044" length="0.04"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="right_shoulder_roll" type="revolute">
    <parent link="right_shoulder"/><child link="right_shoulder_gimbal"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.7854" upper="2.9671" effort="80" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_shoulder_gimbal">
    <inertial><origin xyz="0 0 0"/><mass value="0.8"/><inertia ixx="0.003" iyy="0.003" izz="0.003" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="0 1.5708 0"/><geometry><cylinder radius="0.03" length="0.118"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="right_shoulder_yaw" type="revolute">
    <parent link="right_shoulder_gimbal"/><child link="right_upper_arm"/><origin xyz="0 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-1.7453" upper="1.7453" effort="40" velocity="8"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_upper_arm">
    <inertial><origin xyz="0 0 -0.13"/><mass value="1.5"/><inertia ixx="0.01" iyy="0.01" izz="0.002" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.135"/><geometry><cylinder radius="0.028" length="0.27"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.14"/><geometry><cylinder radius="0.042" length="0.1"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.042"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.19"/><geometry><sphere radius="0.042"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.175"/><geometry><cylinder radius="0.042" length="0.19"/></geometry></collision>
  </link>
  <joint name="right_elbow" type="revolute">
    <parent link="right_upper_arm"/><child link="right_forearm"/><origin xyz="0 0 -0.27"/><axis xyz="0 -1 0"/>
    <limit lower="-0.0873" upper="2.5307" effort="50" velocity="10"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_forearm">
    <inertial><origin xyz="0 0 -0.14"/><mass value="1.2"/><inertia ixx="0.011" iyy="0.011" izz="0.0012" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.036" length="0.07"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.021" length="0.078"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.125"/><geometry><cylinder radius="0.022" length="0.25"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.125"/><geometry><cylinder radius="0.037" length="0.11"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.07"/><geometry><sphere radius="0.037"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.18"/><geometry><sphere radius="0.037"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.228"/><geometry><cylinder radius="0.027" length="0.012"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.272"/><geometry><box size="0.062 0.026 0.06"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.0235 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.008 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.008 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.0235 0 -0.322"/><geometry><cylinder radius="0.0072" length="0.046"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.04 0.006 -0.287"/><geometry><cylinder radius="0.008" length="0.045"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 -0.105"/><geometry><cylinder radius="0.037" length="0.25"/></geometry></collision>
    <collision><origin xyz="0 0 -0.295"/><geometry><sphere radius="0.05"/></geometry></collision>
  </link>
  <joint name="right_wrist_mount" type="fixed"><parent link="right_forearm"/><child link="right_wrist"/><origin xyz="0 0 -0.24"/></joint>
  <link name="right_wrist"/>
  <joint name="right_palm_mount" type="fixed"><parent link="right_forearm"/><child link="right_palm"/><origin xyz="0 0 -0.285"/></joint>
  <link name="right_palm"/>

  <!-- Left leg -->
  <joint name="left_hip_pitch" type="revolute">
    <parent link="pelvis"/><child link="left_hip"/><origin xyz="0 0.085 -0.03"/><axis xyz="0 -1 0"/>
    <limit lower="-0.6109" upper="2.1817" effort="250" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_hip">
    <inertial><origin xyz="0 0 0"/><mass value="1.5"/><inertia ixx="0.005" iyy="0.008" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.062"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="left_hip_roll" type="revolute">
    <parent link="left_hip"/><child link="left_hip_gimbal"/><origin xyz="0 0 0"/><axis xyz="1 0 0"/>
    <limit lower="-0.4363" upper="1.2217" effort="250" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_hip_gimbal">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.126"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="left_hip_yaw" type="revolute">
    <parent link="left_hip_gimbal"/><child link="left_thigh"/><origin xyz="0 0 0"/><axis xyz="0 0 1"/>
    <limit lower="-0.7854" upper="1.0472" effort="100" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_thigh">
    <inertial><origin xyz="0 0 -0.18"/><mass value="3.5"/><inertia ixx="0.0451" iyy="0.0451" izz="0.0059" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.038" length="0.39"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><cylinder radius="0.058" length="0.18"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.11"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.29"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.23"/><geometry><cylinder radius="0.058" length="0.32"/></geometry></collision>
  </link>
  <joint name="left_knee" type="revolute">
    <parent link="left_thigh"/><child link="left_shank"/><origin xyz="0 0 -0.39"/><axis xyz="0 1 0"/>
    <limit lower="-0.0873" upper="2.4435" effort="150" velocity="10"/><dynamics damping="0.1"/>
  </joint>
  <link name="left_shank">
    <inertial><origin xyz="0 0 -0.22"/><mass value="2.6"/><inertia ixx="0.048" iyy="0.05" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.047" length="0.094"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.028" length="0.102"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.028" length="0.39"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.19"/><geometry><cylinder radius="0.048" length="0.2"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.048"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.29"/><geometry><sphere radius="0.048"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.38"/><geometry><sphere radius="0.036"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.035 0 -0.422"/><geometry><box size="0.13 0.084 0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.1 0 -0.422"/><geometry><cylinder radius="0.042" length="0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.03 0 -0.422"/><geometry><cylinder radius="0.042" length="0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.035 0 -0.445"/><geometry><box size="0.13 0.088 0.01"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.1 0 -0.445"/><geometry><cylinder radius="0.044" length="0.01"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.03 0 -0.445"/><geometry><cylinder radius="0.044" length="0.01"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 -0.18"/><geometry><cylinder radius="0.048" length="0.42"/></geometry></collision>
    <collision><origin xyz="0.035 0 -0.425"/><geometry><box size="0.218 0.088 0.05"/></geometry></collision>
  </link>
  <joint name="left_ankle_mount" type="fixed"><parent link="left_shank"/><child link="left_ankle"/><origin xyz="0 0 -0.39"/></joint>
  <link name="left_ankle"/>

  <!-- Right leg -->
  <joint name="right_hip_pitch" type="revolute">
    <parent link="pelvis"/><child link="right_hip"/><origin xyz="0 -0.085 -0.03"/><axis xyz="0 -1 0"/>
    <limit lower="-0.6109" upper="2.1817" effort="250" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_hip">
    <inertial><origin xyz="0 0 0"/><mass value="1.5"/><inertia ixx="0.005" iyy="0.008" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0"/><geometry><sphere radius="0.062"/></geometry><material name="graphite"/></visual>
  </link>
  <joint name="right_hip_roll" type="revolute">
    <parent link="right_hip"/><child link="right_hip_gimbal"/><origin xyz="0 0 0"/><axis xyz="-1 0 0"/>
    <limit lower="-0.4363" upper="1.2217" effort="250" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_hip_gimbal">
    <inertial><origin xyz="0 0 0"/><mass value="1.2"/><inertia ixx="0.005" iyy="0.005" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.03" length="0.126"/></geometry><material name="accent"/></visual>
  </link>
  <joint name="right_hip_yaw" type="revolute">
    <parent link="right_hip_gimbal"/><child link="right_thigh"/><origin xyz="0 0 0"/><axis xyz="0 0 -1"/>
    <limit lower="-0.7854" upper="1.0472" effort="100" velocity="7"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_thigh">
    <inertial><origin xyz="0 0 -0.18"/><mass value="3.5"/><inertia ixx="0.0451" iyy="0.0451" izz="0.0059" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.038" length="0.39"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.2"/><geometry><cylinder radius="0.058" length="0.18"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.11"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.29"/><geometry><sphere radius="0.058"/></geometry><material name="shell"/></visual>
    <collision><origin xyz="0 0 -0.23"/><geometry><cylinder radius="0.058" length="0.32"/></geometry></collision>
  </link>
  <joint name="right_knee" type="revolute">
    <parent link="right_thigh"/><child link="right_shank"/><origin xyz="0 0 -0.39"/><axis xyz="0 1 0"/>
    <limit lower="-0.0873" upper="2.4435" effort="150" velocity="10"/><dynamics damping="0.1"/>
  </joint>
  <link name="right_shank">
    <inertial><origin xyz="0 0 -0.22"/><mass value="2.6"/><inertia ixx="0.048" iyy="0.05" izz="0.005" ixy="0" ixz="0" iyz="0"/></inertial>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.047" length="0.094"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 0" rpy="1.5708 0 0"/><geometry><cylinder radius="0.028" length="0.102"/></geometry><material name="accent"/></visual>
    <visual><origin xyz="0 0 -0.195"/><geometry><cylinder radius="0.028" length="0.39"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0 0 -0.19"/><geometry><cylinder radius="0.048" length="0.2"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.09"/><geometry><sphere radius="0.048"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.29"/><geometry><sphere radius="0.048"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0 0 -0.38"/><geometry><sphere radius="0.036"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.035 0 -0.422"/><geometry><box size="0.13 0.084 0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.1 0 -0.422"/><geometry><cylinder radius="0.042" length="0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="-0.03 0 -0.422"/><geometry><cylinder radius="0.042" length="0.036"/></geometry><material name="shell"/></visual>
    <visual><origin xyz="0.035 0 -0.445"/><geometry><box size="0.13 0.088 0.01"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="0.1 0 -0.445"/><geometry><cylinder radius="0.044" length="0.01"/></geometry><material name="graphite"/></visual>
    <visual><origin xyz="-0.03 0 -0.445"/><geometry><cylinder radius="0.044" length="0.01"/></geometry><material name="graphite"/></visual>
    <collision><origin xyz="0 0 -0.18"/><geometry><cylinder radius="0.048" length="0.42"/></geometry></collision>
    <collision><origin xyz="0.035 0 -0.425"/><geometry><box size="0.218 0.088 0.05"/></geometry></collision>
  </link>
  <joint name="right_ankle_mount" type="fixed"><parent link="right_shank"/><child link="right_ankle"/><origin xyz="0 0 -0.39"/></joint>
  <link name="right_ankle"/>

  <!-- For a physical robot, name its hardware plugin in place of the mock. -->
  <ros2_control name="humanoid" type="system">
    <hardware>
      <plugin>mock_components/GenericSystem</plugin>
      <param name="calculate_dynamics">true</param>
    </hardware>
    <joint name="waist_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="waist_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="neck_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="neck_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_shoulder_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_shoulder_roll"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_shoulder_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_elbow"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_shoulder_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_shoulder_roll"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_shoulder_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_elbow"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_hip_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_hip_roll"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_hip_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="left_knee"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_hip_pitch"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_hip_roll"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_hip_yaw"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
    <joint name="right_knee"><command_interface name="position"/><state_interface name="position"/><state_interface name="velocity"/></joint>
  </ros2_control>

  <!--
    Gazebo pairs gains with joints by order. It applies them explicitly once a step (1 ms), so each
    velocity gain must stay below the minimum inertia of its joint, divided by that step.
  -->
  <gazebo>
    <plugin filename="gz-sim-joint-state-publisher-system" name="gz::sim::systems::JointStatePublisher">
      <topic>/robot/joint_states</topic>
    </plugin>
    <plugin filename="gz-sim-joint-trajectory-controller-system" name="gz::sim::systems::JointTrajectoryController">
      <topic>/robot/joint_trajectory</topic>
      <joint_name>waist_yaw</joint_name><position_p_gain>2500</position_p_gain><velocity_p_gain>30</velocity_p_gain>
      <joint_name>waist_pitch</joint_name><position_p_gain>5000</position_p_gain><velocity_p_gain>110</velocity_p_gain>
      <joint_name>neck_yaw</joint_name><position_p_gain>150</position_p_gain><velocity_p_gain>2</velocity_p_gain>
      <joint_name>neck_pitch</joint_name><position_p_gain>250</position_p_gain><velocity_p_gain>4</velocity_p_gain>
      <joint_name>left_shoulder_pitch</joint_name><position_p_gain>900</position_p_gain><velocity_p_gain>9</velocity_p_gain>
      <joint_name>left_shoulder_roll</joint_name><position_p_gain>900</position_p_gain><velocity_p_gain>9</velocity_p_gain>
      <joint_name>left_shoulder_yaw</joint_name><position_p_gain>350</position_p_gain><velocity_p_gain>2.2</velocity_p_gain>
      <joint_name>left_elbow</joint_name><position_p_gain>500</position_p_gain><velocity_p_gain>8</velocity_p_gain>
      <joint_name>right_shoulder_pitch</joint_name><position_p_gain>900</position_p_gain><velocity_p_gain>9</velocity_p_gain>
      <joint_name>right_shoulder_roll</joint_name><position_p_gain>900</position_p_gain><velocity_p_gain>9</velocity_p_gain>
      <joint_name>right_shoulder_yaw</joint_name><position_p_gain>350</position_p_gain><velocity_p_gain>2.2</velocity_p_gain>
      <joint_name>right_elbow</joint_name><position_p_gain>500</position_p_gain><velocity_p_gain>8</velocity_p_gain>
      <joint_name>left_hip_pitch</joint_name><position_p_gain>4500</position_p_gain><velocity_p_gain>70</velocity_p_gain>
      <joint_name>left_hip_roll</joint_name><position_p_gain>4500</position_p_gain><velocity_p_gain>60</velocity_p_gain>
      <joint_name>left_hip_yaw</joint_name><position_p_gain>1000</position_p_gain><velocity_p_gain>7</velocity_p_gain>
      <joint_name>left_knee</joint_name><position_p_gain>2000</position_p_gain><velocity_p_gain>35</velocity_p_gain>
      <joint_name>right_hip_pitch</joint_name><position_p_gain>4500</position_p_gain><velocity_p_gain>70</velocity_p_gain>
      <joint_name>right_hip_roll</joint_name><position_p_gain>4500</position_p_gain><velocity_p_gain>60</velocity_p_gain>
      <joint_name>right_hip_yaw</joint_name><position_p_gain>1000</position_p_gain><velocity_p_gain>7</velocity_p_gain>
      <joint_name>right_knee</joint_name><position_p_gain>2000</position_p_gain><velocity_p_gain>35</velocity_p_gain>
    </plugin>
  </gazebo>
  <!-- The hands have no fingers, so graspable objects (collide_bitmask 2) pass through them. -->
  <gazebo reference="left_forearm"><collision><surface><contact><collide_bitmask>1</collide_bitmask></contact></surface></collision></gazebo>
  <gazebo reference="right_forearm"><collision><surface><contact><collide_bitmask>1</collide_bitmask></contact></surface></collision></gazebo>
</robot>
