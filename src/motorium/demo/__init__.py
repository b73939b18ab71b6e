"""The demo: synthetic people, the real graph, and an animation of both."""
