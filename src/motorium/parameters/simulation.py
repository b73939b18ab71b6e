"""The prefix that keeps a simulated body's commands off the topics of any hardware."""

SIMULATION_TOPIC_PREFIX = "simulated/"
