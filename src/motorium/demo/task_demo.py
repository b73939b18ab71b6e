"""The task demo: the robot learns to set out and pour tea, which involves several objects."""

from pathlib import Path

from motorium.demo.graph_runner import reset_output_directory, run_demo_graph
from motorium.demo.kitchen import TEA_OFFSETS_M, teach_pouring, teach_tea_task
from motorium.formats.objects import format_objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.simulation.kitchen_layout import fit_kitchen
from motorium.utils.array_math import compute_norm

_TASK_TIMEOUT_S = 300.0  # Allows for a Gazebo that runs slower than real time.


def run_task_demo(output_directory: Path, gazebo: bool, gui: bool, profile: str = "") -> None:
    """Teach the tea task, and execute it through a live graph with a noisy detector.

    Args:
        profile: The absolute path of the robot's profile. Empty for the built-in humanoid.

    Raises:
        MotoriumError: The demo's subdirectory has other content, or the task failed.
    """
    kitchen = fit_kitchen(Robot.load(profile))
    directory = output_directory / "tea"
    reset_output_directory(directory)
    curriculum = "five actions, the routines fetch and serve, and the tasks tea and pour_tea"
    print(f"Synthetic people show {curriculum}, once each.", flush=True)
    pipeline = Pipeline(directory / "memory")
    teach_tea_task(pipeline, directory)
    teach_pouring(pipeline, directory)
    objects_file = directory / "kitchen.csv"
    objects_file.write_text(format_objects([kitchen]), encoding="utf-8")

    parameters = {"objects": str(objects_file), "robot": profile}
    with run_demo_graph(directory, parameters, gazebo, gui, "kitchen") as graph:
        graph.client.wait_for_objects()
        goal = graph.client.perform("pour_tea", wait=False)
        printed_steps = {""}

        def poll_goal() -> bool:
            if (step := goal.step) not in printed_steps:
                printed_steps.add(step)
                print(f"  {step}", flush=True)
            return goal.done

        graph.wait_until(poll_goal, "the robot to finish", _TASK_TIMEOUT_S)
        goal.wait()
        positions = graph.client.wait_for_objects().places
    for name, offset in TEA_OFFSETS_M.items():
        error_m = compute_norm(positions[name] - positions["tray"] - offset)
        print(f"The {name} is detected {100 * error_m:.1f} cm from its target.")
