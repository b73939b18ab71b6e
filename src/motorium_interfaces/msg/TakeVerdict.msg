# The quality report on one take.

bool kept       # The take is stored in the memory, with or without flaws.
uint32 number   # If kept, its 1-based number among the takes or showings of that name.
string message  # A summary for the user.
string[] flaws  # Any of tracking_lost, too_little_motion, unlike_the_others, confusable.
