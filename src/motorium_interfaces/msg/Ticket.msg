# The ID of one motion command.

uint64 goal     # Increases with each goal, also across restarts.
uint32 step     # The command's index within the goal.
uint64 epoch    # The gate's epoch at issue. A stop increments it, which invalidates the command.
bool tentative  # The command is speculative: it is planned, but not executed.
