# One detected action, routine or task. Times are stamps of the skeleton stream.

string kind                        # "action", "routine" or "task"
string action
builtin_interfaces/Time start
builtin_interfaces/Time end
builtin_interfaces/Time announced  # The stamp of the last frame used for the detection.
float64 confidence                 # The estimated probability that the detection is correct.
string object                      # The manipulated object, if any.
Place place                        # Where that object was placed.
string target                      # The object on which it was used, such as the cup poured into.
string person_id                   # The tracker's ID of the person. May be empty.
float64[] position                 # x, y, z of that person's chest, in metres. Empty if unknown.
bool placed                        # The position is in the robot's scene frame, not the sensor's.
