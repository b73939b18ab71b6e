"""Movement primitives on their own: learn two strokes, then move, chain, mix and re-plan them."""

import numpy as np

from motorium.generation import PrimitiveNetwork

times = np.linspace(0, 2, 200)
progress = (1 - np.cos(np.pi * times / 2)) / 2
network = PrimitiveNetwork(dimensions=2, weights=10)
network.learn("arc", times, np.column_stack([progress, np.sin(np.pi * progress)]))
network.learn("back", times, np.column_stack([-progress, 0 * progress]))

rollout = network.rollout("arc", goal=[2, 0], duration=1, samples=100)
print(f"To a new goal in a second, at up to {np.abs(rollout.velocities).max():.1f} a second.")

network.chain("lap", ["arc", "back"])
print("Two laps:", *(step.name for step in network.recall("lap", cycles=2)))

blend = network.rollout({"arc": 0.7, "back": 0.3})
print(f"The mixture rises to {blend.positions[:, 1].max():.1f}.")

movement = network.movement("arc")
for time in np.arange(0, 2, 0.01):  # A control loop, whose goal drifts for the first second.
    movement = movement.replan(time, goal=[1, min(time, 1) / 2])
    state = movement.at(time)
print(f"The loop ended at {state.position.round(2)}.")
