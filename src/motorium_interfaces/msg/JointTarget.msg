# The person's current pose, retargeted to the robot's joints for live mirroring.

string[] joint_names
float64[] positions  # Radians.
bool restart         # The first target of another person, or after a gap in tracking.
Grip[] grips         # For each hand that the tracker shows to be open or closed.
