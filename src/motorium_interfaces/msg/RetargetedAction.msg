# An action in the robot's joint space.

string cache_key      # A hash of the takes, profile and settings. Empty for a path to an object.
string[] joint_names  # Only the joints that the action involves.
JointPath[] takes     # The most typical first.
float64[] grip_times  # Seconds into the first take at which each of the grips is due.
Grip[] grips          # The hands that open or close.
