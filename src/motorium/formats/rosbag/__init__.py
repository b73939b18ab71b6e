"""Reading of ROS 1 bags, and reading and writing of rosbag2 recordings, without ROS."""
