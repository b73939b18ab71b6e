"""ROS-free use cases shared by the library, the command line, the nodes and the studio."""
