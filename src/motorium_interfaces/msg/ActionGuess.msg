# A provisional classification of the action in progress. Only an ActionEvent is final.

builtin_interfaces/Time stamp  # Of the last frame used.
string action                  # The first candidate if its confidence is at least 0.5, else empty.
float64 confidence             # Of action, 0 to 1.
Candidate[] candidates         # By descending confidence. Actions below 0.01 are omitted.
string person_id               # The tracker's ID of the person. May be empty.
float64[] position             # x, y, z of that person's chest, in metres. Empty if unknown.
