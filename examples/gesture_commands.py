"""Command the robot by gestures: a wave starts a cheer, and a bow stops it. Needs ROS.

With a tracker, leave out the sandbox: run `motorium up`, and keep the Client's part.
"""

from motorium import Client, Pipeline
from motorium.demo.sandbox import Sandbox
from motorium.errors import GoalError

with Sandbox() as sandbox:
    pipeline = Pipeline(sandbox.memory)
    for name in ("wave", "bow", "cheer"):
        pipeline.teach(name, sandbox.recording(name))
    sandbox.up()

    with Client() as robot:
        robot.wait_until_ready()
        sandbox.replay(sandbox.recording("wave", "kick", "bow"), "--rate", 2, "--loop")

        event = robot.wait_for_action("wave", timeout=60)
        print(f"Saw a wave (confidence {event.confidence:.2f}), so the robot cheers.")
        cheering = robot.perform("cheer", repeat=30, wait=False)

        robot.wait_for_action("bow", timeout=60)  # The kick was never taught, and is ignored.
        print(f"Saw a bow, with {cheering.progress:.0%} of the cheering done.")
        robot.stop()
        try:
            cheering.wait()
        except GoalError as error:
            print(f"{error.code}: {error}")
        robot.enable()
