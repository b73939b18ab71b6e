# One person in one frame, or a marker between frames.

builtin_interfaces/Time stamp
float64[] points        # x, y, z for each motorium.body.Joint, NaN if hidden. Empty in a marker.
bool restart            # This person's earlier observations belong to another stream.
ObjectStates objects
bool hip_centred        # There are objects, but the skeleton's position among them is unknown.
string person_id
bool selected true      # This is the one person whom teaching and mirroring follow.
float64[] position      # x, y, z of the chest before tilt correction. Empty if unknown.
bool placed             # The position is in the robot's scene frame, not the sensor's.
uint64 sequence_number  # If not zero, recognition acknowledges it to the player.
