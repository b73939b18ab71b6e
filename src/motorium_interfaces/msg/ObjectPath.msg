# A held object's motion relative to a target. motorium.messages.ObjectPath describes the fields.

string target
float64[] times
float64[] offsets
float64[] up_axes
float64[] held_size
float64[] target_size
float64[] lowered_side
