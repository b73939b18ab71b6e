# The actions to perform and their options. See the goal of the Perform action.

Share[] blend  # One or more actions, whose weights sum to 1.
float64 speed
uint32 repeat
bool mirror
string object
bool keep_tempo
float64 amplitude 1.0
