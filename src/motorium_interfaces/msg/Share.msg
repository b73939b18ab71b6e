# One action of a blend, with its weight. The weights are normalized to sum to 1.

string action
float64 share
