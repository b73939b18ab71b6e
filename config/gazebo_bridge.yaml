# The topics that cross between Gazebo and ROS, in ros_gz_bridge's format.
- ros_topic_name: joint_trajectory
  gz_topic_name: /robot/joint_trajectory
  ros_type_name: trajectory_msgs/msg/JointTrajectory
  gz_type_name: gz.msgs.JointTrajectory
  direction: ROS_TO_GZ
- ros_topic_name: joint_states
  gz_topic_name: /robot/joint_states
  ros_type_name: sensor_msgs/msg/JointState
  gz_type_name: gz.msgs.Model
  direction: GZ_TO_ROS
- ros_topic_name: clock
  gz_topic_name: /clock
  ros_type_name: rosgraph_msgs/msg/Clock
  gz_type_name: gz.msgs.Clock
  direction: GZ_TO_ROS
- ros_topic_name: cmd_vel
  gz_topic_name: /robot/cmd_vel
  ros_type_name: geometry_msgs/msg/Twist
  gz_type_name: gz.msgs.Twist
  direction: ROS_TO_GZ
- ros_topic_name: odom
  gz_topic_name: /robot/odom
  ros_type_name: nav_msgs/msg/Odometry
  gz_type_name: gz.msgs.Odometry
  direction: GZ_TO_ROS
