"""The imitation demo: the robot repeats the actions of a person who is not in the training set."""

import time
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from motorium.body import Motion, impute_joints, normalize_pose
from motorium.demo.animation import AnimationFrame, write_animation
from motorium.demo.graph_runner import reset_output_directory, run_demo_graph
from motorium.demo.synthetic_person import SYNTHETIC_ACTIONS, SyntheticPerson
from motorium.errors import MotoriumError
from motorium.formats.rosbag.storage import BagEntry, write_bag
from motorium.messages import ActionEvent, ErrorCode, JointState, MotionStatus, Observation
from motorium.pipeline import Pipeline
from motorium.rendering.gif_writer import FRAME_RATE_HZ
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.ros.bringup.process_specs import build_cli_command
from motorium.ros.client import Client
from motorium.utils.array_math import FloatArray, interpolate_linear, smooth_gaussian

_TRAINING_SEEDS = (1, 2, 3)  # One for each synthetic person.
_TEST_SEED = 4
_TEST_ACTIONS = ("wave", "kick", "bow", "cheer")
_PAUSE_S = 2.2  # Between the test actions, so that the robot keeps up.
_IMITATION_TIMEOUT_S = 180.0  # Allows for a Gazebo that runs slower than real time.


class _GraphRecorder:
    """The messages of a graph. The dictionaries are keyed by monotonic receive time."""

    def __init__(self, client: Client) -> None:
        self.events: list[ActionEvent] = []
        self.results: list[MotionStatus] = []
        self.frames: dict[float, Observation] = {}
        self.trajectories: dict[float, Trajectory] = {}
        self.states: dict[float, JointState] = {}
        client.on_event(self.events.append)
        client.on_status(self._on_status)
        client.on_observation(lambda frame: self.frames.setdefault(time.monotonic(), frame))
        client.on_trajectory(lambda sent: self.trajectories.setdefault(time.monotonic(), sent))
        client.on_joint_state(lambda state: self.states.setdefault(time.monotonic(), state))

    def to_robot_times(self, receive_times: Iterable[float]) -> FloatArray:
        """Convert monotonic receive times to the clock of the joint states."""
        stamps = [state.stamp for state in self.states.values()]
        return np.interp(list(receive_times), list(self.states), stamps)

    def _on_status(self, status: MotionStatus) -> None:
        if status.done:
            self.results.append(status)


def run_imitation_demo(output_directory: Path, gazebo: bool, gui: bool) -> None:
    """Teach, replay a new person through a live graph, and write a bag and an animation.

    Raises:
        MotoriumError: The demo's subdirectory has other content, or the graph failed.
    """
    directory = output_directory / ("gazebo" if gazebo else "demo")
    reset_output_directory(directory)
    print(f"All people here are synthetic. Three of them teach {', '.join(SYNTHETIC_ACTIONS)}.")
    pipeline = Pipeline(directory / "memory")
    for seed in _TRAINING_SEEDS:
        person = SyntheticPerson(seed)
        for action in SYNTHETIC_ACTIONS:
            bag = person.record_bag(directory / f"takes/{action}_{seed}", [action])
            pipeline.teach(action, bag)
    bag = SyntheticPerson(_TEST_SEED).record_bag(directory / "visitor", _TEST_ACTIONS, _PAUSE_S)

    print(f"A fourth is replayed through the graph, doing {', '.join(_TEST_ACTIONS)}.", flush=True)
    recorder = _record_imitation(directory, bag, gazebo, gui)
    write_bag(directory / "robot", _build_bag_entries(recorder))
    print(f"The robot's bag: {directory / 'robot'}", flush=True)
    robot = Robot.load()
    write_animation(directory / "imitation.gif", robot, _build_frames(recorder, robot, gazebo))
    print(f"The animation:   {directory / 'imitation.gif'}")


def _record_imitation(directory: Path, bag: Path, gazebo: bool, gui: bool) -> _GraphRecorder:
    with run_demo_graph(directory, {"imitate": True}, gazebo, gui) as graph:
        recorder = _GraphRecorder(graph.client)
        graph.client.on_event(lambda event: print(f"  Recognized {event}", flush=True))
        command = build_cli_command("replay", str(bag))
        player = graph.processes.start_process(command, allow_exit=True)
        graph.wait_until(
            lambda: player.poll() == 0 and len(recorder.results) >= len(recorder.events),
            "the robot to finish",
            _IMITATION_TIMEOUT_S,
        )
    for result in recorder.results:
        if result.error_code is not ErrorCode.OK:
            raise MotoriumError(f"The robot did not complete '{result.action}': {result.message}")
    print(f"The robot performed {', '.join(result.action for result in recorder.results)}.")
    return recorder


def _build_bag_entries(recorder: _GraphRecorder) -> list[BagEntry]:
    entries = [BagEntry("/joint_states", state.stamp, state) for state in recorder.states.values()]
    start_times = recorder.to_robot_times(recorder.trajectories)
    for start_time, trajectory in zip(start_times, recorder.trajectories.values(), strict=True):
        entries.append(BagEntry("/joint_trajectory", start_time, trajectory))
    return sorted(entries, key=lambda entry: entry.time)


def _build_frames(recorder: _GraphRecorder, robot: Robot, gazebo: bool) -> list[AnimationFrame]:
    """Resample the person and the robot at the animation's frame rate, on the robot's clock."""
    states = list(recorder.states.values())
    frame_times = recorder.to_robot_times(recorder.frames)
    times = np.arange(frame_times[0] + _PAUSE_S / 2, states[-1].stamp, 1 / FRAME_RATE_HZ)

    tracked_points = [frame.points for frame in recorder.frames.values()]
    person = impute_joints(Motion.from_frames(frame_times, tracked_points))
    smoothed_points = normalize_pose(Motion(person.times, smooth_gaussian(person.points, 1)))
    points = interpolate_linear(times, person.times, smoothed_points)

    joint_indices = [states[0].joint_names.index(name) for name in robot.joint_names]
    stamps = np.array([state.stamp for state in states])
    measured_positions = np.array([state.positions[joint_indices] for state in states])
    positions = interpolate_linear(times, stamps, measured_positions)

    start_times = recorder.to_robot_times(recorder.trajectories)
    durations = [trajectory.duration for trajectory in recorder.trajectories.values()]
    action_names = [result.action for result in recorder.results]
    motions = list(zip(start_times, durations, action_names, strict=True))

    def format_captions(now: float) -> tuple[str, str]:
        body = "Robot in Gazebo" if gazebo else "Robot"
        actions = [action for start, duration, action in motions if 0 <= now - start <= duration]
        return "Synthetic person, never seen before", ": ".join([body, *actions])

    return list(map(AnimationFrame, points, positions, map(format_captions, times)))
