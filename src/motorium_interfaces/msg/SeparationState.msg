# The state of speed and separation monitoring.

float64 speed_scale  # The factor on the planned speed: 1 is full speed, and at 0 the robot waits.
string person_id     # The person who limits the speed. May be empty.
float64 distance     # From the robot to that person, in metres. Infinite if there is none.
