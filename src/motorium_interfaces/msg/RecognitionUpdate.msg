# The events that recognition has finalized by this stamp, for sequencing.

builtin_interfaces/Time stamp
ActionEvent[] events
bool end_of_stream
string person_id  # Each person has a stream of their own.
