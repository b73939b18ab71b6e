# The measured or commanded object in a hand.

string hand    # "left" or "right"
string object  # Empty for none.
bool closed    # In a command without an object: close the empty hand, as in a gesture.
