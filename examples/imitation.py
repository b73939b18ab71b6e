"""Teach from the live stream, and have the robot imitate the next person to do it. Needs ROS.

With a tracker, leave out the sandbox: run `motorium up`, and keep the Client's part.
"""

from queue import Queue

from motorium import Client
from motorium.demo.sandbox import Sandbox

with Sandbox() as sandbox:
    sandbox.up()

    with Client(timeout=30) as robot:
        stamps, statuses = [], Queue()
        robot.on_observation(lambda frame: stamps.append(frame.stamp))
        robot.on_event(lambda event: print(f"Saw {event}."))
        robot.on_status(statuses.put)
        robot.wait_until_ready()

        # Teach from the frames just received. To record from now on instead, hands-free:
        # robot.teach("bow", duration=4, takes=3, countdown=3)
        sandbox.replay(sandbox.recording("bow"), "--rate", 3).wait()
        print(robot.teach("bow", span=(stamps[0], stamps[-1])).result.message)

        robot.set(imitate=True)
        sandbox.replay(sandbox.recording("wave", "bow"), "--rate", 3)
        status = statuses.get(timeout=60)
        while not status.done:  # Earlier statuses report progress.
            status = statuses.get(timeout=60)
        print(f"The robot's {status.action} ended {status.error_code.name}.")
