# A snapshot of the robot and the objects. motorium.messages.WorldState describes the fields.

ObjectStates objects
float64[] joint_positions
float64[] base_pose
float64[] key_points
float64 arm_length
string[] held_objects
float64[] held_up_axes
string unavailable_reason
string[] person_ids
float64[] head_positions
