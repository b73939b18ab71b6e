# An action that may be in progress.

string action
float64 confidence  # 0 to 1
