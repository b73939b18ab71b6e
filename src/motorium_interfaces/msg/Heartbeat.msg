# Sequencing's liveness signal. The robot brakes if it times out.

uint64 last_revoked_goal  # No goal up to and including this one may run.
bool preempted            # A newer goal replaces that one, so the robot decelerates smoothly.
bool follow_enabled       # No goal is active, and live mirroring is allowed.
bool mirror               # Live mirroring swaps the left and right sides of the body.
bool needs_world_state    # The active goal needs the world state, even without objects.
