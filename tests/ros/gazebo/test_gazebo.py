"""End-to-end tests of the humanoid in Gazebo, on real recordings and in the kitchen."""

import signal

import numpy as np
import pytest

from benchmarks.protocol import ActionDataset
from motorium.demo.kitchen import KITCHEN, TEA_OFFSETS_M
from motorium.formats.recording_reader import read_skeletons
from motorium.memory.take_selection import select_representative_takes
from motorium.messages import ErrorCode
from motorium.pipeline import Pipeline
from motorium.ros import topics
from motorium.ros.bringup import process_specs
from tests.helpers import oracles
from tests.helpers.recordings import write_skeleton_bag
from tests.ros.kitchen import GazeboKitchen

pytestmark = [pytest.mark.gazebo, pytest.mark.slow, pytest.mark.usefixtures("require_gazebo")]

# Gazebo times an unstamped trajectory from its arrival, which depends on the host's load and is
# not reported. It may also precede the observer's receipt. The gate aborts a later motion.
DELIVERY_DELAYS_S = np.arange(-0.25, 0.45, 0.002)  # Up to the longest join delay.


def compute_errors(command, times, measured):
    """Return each joint's RMS error in rad, for positions `measured` at the command's `times`."""
    commanded = [np.interp(times, command.times, positions) for positions in command.positions.T]
    return np.sqrt(((measured - np.transpose(commanded)) ** 2).mean(axis=0))


def test_humanoid_imitates_a_held_out_subject(harness, data_directory, tmp_path):
    precog = ActionDataset("precog")
    training_labels = precog.load_training_splits("3")[0]
    assert all(int(label.subject) % 2 for label in training_labels)
    memory = Pipeline(tmp_path / "memory").teach_from_labels(training_labels)
    test_labels = [
        label for label in precog.test_labels if label.file == precog.test_labels[0].file
    ]
    bag = write_skeleton_bag(tmp_path / "held_out", read_skeletons(test_labels[0].file))

    harness.start_gazebo()
    harness.start_nodes(
        process_specs.get_stage_names(),
        memory=str(tmp_path / "memory"),
        imitate=True,
        queue_timeout=600,
    )
    observer = harness.observer
    observer.wait_for_graph()
    harness.replay(bag, rate=1)
    assert observer.node.count_publishers("/clock") == 1
    harness.wait_until(
        lambda: len(observer.results) == len(observer.events), "every performance", 120
    )

    recognized = [event.action for event in observer.events]
    assert len(test_labels) == 5
    assert oracles.compute_lcs_length([label.action for label in test_labels], recognized) >= 4
    assert len(recognized) <= 6
    assert [(result.action, result.error_code) for result in observer.results] == [
        (action, ErrorCode.OK) for action in recognized
    ]

    observer.drain_joint_states()
    stamps = np.array([state.stamp for state in observer.joint_states])
    joint_positions = np.array([state.positions for state in observer.joint_states])
    for action, (wall_time, command) in zip(recognized, observer.trajectories, strict=True):
        start_time = observer.to_robot_time(wall_time)
        joint_indices = [
            observer.joint_states[0].joint_names.index(name) for name in command.joint_names
        ]
        is_executing = (stamps >= start_time) & (stamps <= start_time + command.duration)
        measured = joint_positions[is_executing][:, joint_indices]
        times = stamps[is_executing] - start_time
        fits = np.array([compute_errors(command, times - d, measured) for d in DELIVERY_DELAYS_S])
        best_index = (fits**2).sum(axis=1).argmin()
        errors, delay_s = fits[best_index], DELIVERY_DELAYS_S[best_index]
        rms = np.sqrt((errors**2).mean())

        side = "left" if action.startswith("left") else "right"
        other_side = {"left": "right", "right": "left"}[side]
        limb = "leg" if "kick" in action else "arm"
        person = oracles.compute_person_landmarks(
            select_representative_takes(memory.get_action_takes(action))[0].motion
        )
        robot = oracles.compute_robot_landmarks(command.joint_names, measured)
        demonstrated = oracles.compute_segment_directions(person, f"{side}_{limb}")
        same_side_error_deg = oracles.compute_aligned_error_deg(
            demonstrated, oracles.compute_segment_directions(robot, f"{side}_{limb}")
        )
        swapped = oracles.compute_segment_directions(robot, f"{other_side}_{limb}") * [1, -1, 1]
        other_side_error_deg = oracles.compute_aligned_error_deg(demonstrated, swapped)
        print(
            f"{action}: {rms:.4f} rad RMS, worst joint {errors.max():.4f},"
            f" delay {1e3 * delay_s:.0f} ms;"
            f" {side} {limb} {same_side_error_deg:.1f} deg, opposite {other_side_error_deg:.1f} deg"
        )
        assert rms <= 0.02
        assert same_side_error_deg <= 10
        assert other_side_error_deg > 2 * same_side_error_deg


def test_humanoid_fetches_a_cup_that_moves_during_the_reach(harness, task_memory):
    kitchen = GazeboKitchen(harness, task_memory)
    result = kitchen.fetch("cup", new_position=[0.8, 0.38, 0.92])
    positions = kitchen.read_ground_truth_positions()
    assert result.error_code == ErrorCode.OK, result.message
    assert np.linalg.norm(positions["cup"] - positions["tray"] - TEA_OFFSETS_M["cup"]) < 0.03
    np.testing.assert_allclose(positions["teapot"], KITCHEN.places["teapot"], atol=0.002)


def test_base_stops_when_generation_is_killed(harness, task_memory):
    kitchen = GazeboKitchen(harness, task_memory)
    odometry = harness.record_messages(topics.ODOMETRY, qos=10)
    harness.perform("fetch", object="cup")
    harness.wait_until(
        lambda: odometry and odometry[-1].twist.twist.linear.y > 0.1, "the base to move"
    )
    harness.processes.stop_process(kitchen.nodes["trajectory_generation"], signal.SIGKILL)
    harness.wait_until(lambda: abs(odometry[-1].twist.twist.linear.y) < 0.01, "the base to stop")
    assert odometry[-1].pose.pose.position.y < 0.5
