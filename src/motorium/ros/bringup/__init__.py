"""The process graph, and its supervisor and launch back ends."""
