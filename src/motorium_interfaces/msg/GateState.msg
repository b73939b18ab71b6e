# The state of the safety gate.

bool enabled
bool robot_present  # Joint states are fresh, and each controller topic has a subscriber.
uint64 epoch        # Incremented by each stop.
