# The predicted next step of a routine or task. If none is in progress, only kind is set.

string kind         # "routine" or "task"
string name
string step
string object
float64 confidence
string[] seen       # The names of the steps observed since it began.
string[] remaining  # The names of the predicted steps, starting with step.
