# Named objects at one time, in the skeleton's frame. Several publishers may share a topic.

std_msgs/Header header
string[] names
geometry_msgs/Point[] positions          # The centre of each object, in metres.
geometry_msgs/Vector3[] sizes            # Optional, along the header frame's axes. An object with a size is an obstacle.
geometry_msgs/Quaternion[] orientations  # Optional. A quaternion of four zeros is unknown.
