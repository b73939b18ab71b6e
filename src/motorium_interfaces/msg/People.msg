# Every tracked person who is placed in the robot's scene.

builtin_interfaces/Time stamp  # The capture time of the newest frame, on the tracker's clock.
string[] person_ids
float64[] points        # x, y, z in the scene frame, for each person and motorium.body.Joint. NaN if hidden.
string unplaced_reason  # Why a tracked person is missing from this message. Empty if none is.
