# Frames from the player, which sends the next chunk once sequence_number is acknowledged.

Skeleton[] skeletons
ObjectStates[] objects  # One for each skeleton.
bool end_of_stream
uint64 sequence_number
