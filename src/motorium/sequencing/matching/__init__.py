"""Recognition of routines and tasks in a stream of action events."""
