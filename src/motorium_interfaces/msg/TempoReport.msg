# What the robot's limits did to the timing of gestures. The approach to the first pose is excluded.

float64 requested_duration  # Seconds, at the requested speed.
float64 added_duration      # Seconds by which the limits slowed the motion.
string limiting_joint       # The joint that forced most of the change. Empty if none did.
float64 amplitude 1.0       # The fraction of that joint's travel that keep_tempo has left.
