"""Count the repetitions of two exercises, and time them. Needs no ROS and no robot.

The people are synthetic. Live, the same events come from `Client.on_event`.
"""

from collections import defaultdict
from statistics import mean

from motorium import Pipeline
from motorium.demo.sandbox import Sandbox

# An exercise is a list of (seconds, key pose). A key pose gives each limb's two segment directions.
ARMS = ("left_arm", "right_arm")
EXERCISES = {
    "curl": [(0.8, dict.fromkeys(ARMS, (0.1, 0.14, -1, 0.6, 0, 1))), (0.9, {})],
    "side raise": [(1.0, dict.fromkeys(ARMS, (0.1, 1, 0, 0.2, 1, 0))), (1.1, {})],
}

with Sandbox() as sandbox:
    pipeline = Pipeline(sandbox.memory)
    for name in EXERCISES:  # Two coaches show one repetition each.
        pipeline.teach(name, *(sandbox.recording(name, repertoire=EXERCISES) for _ in range(2)))

    workout = sandbox.recording(*["curl"] * 8, *["side raise"] * 5, pause=0.3, repertoire=EXERCISES)
    durations = defaultdict(list)
    for event in pipeline.spot(workout):
        durations[event.action].append(event.end - event.start)
        print(f"{event.announced:5.1f} s  {event.action} {len(durations[event.action])}")

for name, values in durations.items():
    print(f"{len(values)} of {name}, at {mean(values):.1f} s each.")
