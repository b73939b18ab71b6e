# An offset in metres from the object anchor, in the actor's frame. Unset if anchor is empty.

string anchor
float64 ahead
float64 left
float64 up
