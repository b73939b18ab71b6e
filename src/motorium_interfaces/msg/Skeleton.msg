# One tracked person in one frame. With several people, send a message for each.

std_msgs/Header header           # The capture time. Only differences of stamps are used.
string person_id                 # The tracker's ID for this person. May be empty.
string[] joint_names             # E.g. left_wrist. Unknown names are ignored. Empty: no person.
geometry_msgs/Point[] positions  # One for each name: metres, z up, right-handed. NaN if hidden.
