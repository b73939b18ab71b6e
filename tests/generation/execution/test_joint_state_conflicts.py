"""Joint states from several publishers, on a simulated clock."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.generation.execution.publisher_conflict_detector import (
    MessageOrigin,
    PublisherConflictDetector,
)
from motorium.messages import JointState
from tests.generation.harness import GenerationHarness

ELBOW_STATE = JointState(0.0, ("elbow",), np.zeros(1), np.zeros(0))
WRIST_STATE = replace(ELBOW_STATE, joint_names=("wrist",))


def create_split_sensor(harness, clock_offset_s):
    """Return a sensor that reports half of the joints on a second clock."""

    def select_joints(state, part, stamp):
        names, positions = state.joint_names[part], state.positions[part]
        return JointState(stamp, names, positions, state.velocities[part])

    def split_state(state):
        harness.send_message(select_joints(state, slice(10), state.stamp))
        return select_joints(state, slice(10, None), state.stamp + clock_offset_s)

    return split_state


@pytest.mark.parametrize("clock_offset_s", [-3.0, -0.4, 0.4, 3.0])
def test_publishers_on_different_clocks_block_motion(robot, clock_offset_s):
    harness = GenerationHarness(robot, time_step_s=0.05)
    sensor = create_split_sensor(harness, clock_offset_s)
    harness.run(0.2, sensor=sensor)
    harness.send_command()
    harness.run(3.5, sensor=sensor)
    assert (harness.trajectories, harness.error_codes) == ([], ["NO_JOINT_STATES"])
    assert f"different clocks: offset {abs(clock_offset_s):.2f} s" in harness.statuses[0].message


@pytest.mark.parametrize("clock_offset_s", [0.0, 0.1])
def test_braking_is_continuous_with_publishers_of_disjoint_joints(robot, clock_offset_s):
    harness = GenerationHarness(robot)
    sensor = create_split_sensor(harness, clock_offset_s)
    harness.send_command()
    harness.run(0.6, sensor=sensor)
    harness.stop()  # The harness checks the join.
    harness.run(0.5, sensor=sensor)
    assert (len(harness.trajectories), harness.error_codes) == (2, ["STOPPED"])


@pytest.mark.parametrize("clock_offset_s", [-3.0, 0.4])
def test_single_message_on_another_clock_is_ignored(robot, clock_offset_s):
    harness = GenerationHarness(robot)
    harness.send_command()
    harness.run(0.6)
    harness.run(0.01, sensor=lambda state: replace(state, stamp=state.stamp + clock_offset_s))
    harness.stop()
    harness.run(0.5)
    assert (len(harness.trajectories), harness.error_codes) == (2, ["STOPPED"])


@pytest.mark.parametrize("has_publisher_ids", [False, True])
@pytest.mark.parametrize("first_sequence_number", [1, 10_000])
@pytest.mark.parametrize(
    ("foreign_state", "expected"), [(ELBOW_STATE, "elbow"), (WRIST_STATE, None)]
)
def test_slow_publisher_conflicts_only_for_a_shared_joint(
    has_publisher_ids, first_sequence_number, foreign_state, expected
):
    detector = PublisherConflictDetector(["elbow", "wrist"], timeout_s=0.5)
    driver_id, foreign_id = (b"driver", b"stray") if has_publisher_ids else (None, None)
    for index in range(200):
        now = index / 10
        if index % 50 == 1:
            origin = MessageOrigin(foreign_id, first_sequence_number + index // 50, now)
            detector.record_message(foreign_state, origin)
        detector.record_message(ELBOW_STATE, MessageOrigin(driver_id, 100 + index, now))
        assert index <= 50 or detector.find_conflicting_joint(now) == expected
    assert detector.find_conflicting_joint(now + 10) is None


def test_restarted_driver_is_no_conflict():
    detector = PublisherConflictDetector(["elbow"], timeout_s=0.5)
    detector.record_message(ELBOW_STATE, MessageOrigin(b"old", 1000, 0.0))
    detector.record_message(ELBOW_STATE, MessageOrigin(b"new", 1, 0.6))
    assert detector.find_conflicting_joint(0.6) is None
