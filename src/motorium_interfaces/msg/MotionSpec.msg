# Translation's result for a command. At most one of actions, route and grips is set.

Ticket ticket
MotionRequest request
RetargetedAction[] actions  # One for each component of the request's blend.
float64[] route             # x, y and heading of each base pose to drive through.
Grip[] grips                # One grasp or release command.
bool interim                # An intermediate motion: the command must be sent again.
string handled_object       # The object that the robot may touch.
string[] support_objects    # The objects on which a held object is put down.
