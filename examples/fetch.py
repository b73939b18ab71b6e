"""Demonstrate fetching a cup, and have the robot fetch the teapot. Needs ROS.

The demonstrator and the kitchen are synthetic. A real robot gets its objects on topic `objects`.
"""

from itertools import groupby
from operator import attrgetter

from motorium import Client, Pipeline
from motorium.demo.kitchen import KITCHEN, record_steps
from motorium.demo.sandbox import Sandbox
from motorium.formats.objects import format_objects

with Sandbox() as sandbox:
    pipeline, takes = Pipeline(sandbox.memory), record_steps(sandbox.folder)
    steps = ["reach", "lift", "place"]
    for name in steps:  # Each take is a bag of skeletons and objects.
        memory = pipeline.teach(name, takes[name])
        print(f"Learned {name}: {memory.interactions(name)[0]}.")
    pipeline.compose("fetch", steps)

    scene = sandbox.folder / "kitchen.csv"
    scene.write_text(format_objects([KITCHEN]))
    sandbox.up("--objects", scene)

    with Client() as robot:
        robot.wait_until_ready()
        robot.wait_for_objects()
        goal = robot.perform("fetch", speed=2, object="teapot", wait=False)
        for step, _ in groupby(goal.follow(), attrgetter("step")):
            print(f"{goal.progress:4.0%}  {step}")
        positions = robot.wait_for_objects().places
        print(
            "The teapot is", (positions["teapot"] - positions["tray"]).round(2), "m from the tray."
        )
