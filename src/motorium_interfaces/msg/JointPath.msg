# One take of an action, retargeted to the robot's joints.

float64[] times      # Seconds from the start.
float64[] positions  # Radians, row-major, with one row for each time.
