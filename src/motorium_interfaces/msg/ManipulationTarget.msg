# A manipulation primitive with its target position in the scene frame.

uint8 primitive  # One of motorium.messages.ManipulationPrimitive.
string object
float64[] position
WorldState world_state
ObjectPath path  # Empty unless the primitive is FOLLOW_PATH.
