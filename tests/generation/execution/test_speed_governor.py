"""Speed and separation monitoring, through the generation stage."""

from dataclasses import replace

import numpy as np
import pytest

from motorium.body import Joint
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.safety.people_buffer import MAX_EXTRAPOLATION_S, PeopleBuffer
from motorium.messages import (
    BaseVelocity,
    Grip,
    Heartbeat,
    JointTarget,
    MotionStatus,
    Objects,
    People,
    SeparationState,
)
from tests.generation.harness import (
    FRAME_PERIOD_S,
    SeparationHarness,
    build_motion_spec,
    build_retargeted_action,
)
from tests.helpers.oracles import compute_link_origins
from tests.helpers.people import build_people

KICK = build_retargeted_action(
    ["left_hip_pitch"], 0.6 * (1 - np.cos(np.linspace(0, 2 * np.pi, 60))), duration_s=1.2
)
NOBODY = People(0.0, (), np.empty((0, len(Joint), 3)))
TRACKER_FAILURE = replace(NOBODY, unplaced_reason="TF has no transform.")


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.fixture
def harness(robot, planner):
    return SeparationHarness(robot, planner)


def start_kick(harness, people):
    harness.send_message(people)
    harness.send_command(KICK)


def test_distant_person_changes_nothing(robot, planner, harness):
    start_kick(harness, build_people(2.5))
    harness.run_with_people(2, build_people(2.5))
    (trajectory,) = harness.trajectories
    expected = planner.plan_trajectory(build_motion_spec(KICK), robot.home).drop_elapsed_points()
    np.testing.assert_array_equal(trajectory.positions, expected.positions)
    assert harness.error_codes == ["OK"]
    assert {state.speed_scale for state in harness.get_outputs(SeparationState)} == {1}


def test_pose_ages_for_the_join_delay_beyond_its_extrapolation_limit():
    buffer = PeopleBuffer(timeout_s=3.0)
    buffer.update_people(build_people(1.0), 0.0)
    [person] = buffer.get_people(2.0)
    assert person.get_age_s(0.3, join_delay_s=0.2) == 0.3
    assert person.get_age_s(2.0, join_delay_s=0.2) == MAX_EXTRAPOLATION_S + 0.2


def test_kick_waits_for_a_person_and_resumes_when_they_leave(harness):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(2, build_people(0.55))
    assert not harness.get_positions().any()
    assert "'visitor'" in harness.get_outputs(MotionStatus)[-1].message
    assert "'visitor'" in harness.stage.get_diagnostics(harness.now)[0]
    state = harness.get_outputs(SeparationState)[-1]
    assert (state.speed_scale, state.person_id) == (0, "visitor")

    harness.run_with_people(2, build_people(3.0))
    assert harness.error_codes == ["OK"]
    assert harness.get_positions().max() == pytest.approx(1.2, abs=0.05)
    assert harness.progress == sorted(harness.progress)
    assert not harness.stage.get_diagnostics(harness.now)


def test_kick_slows_and_stops_short_of_a_person(robot, harness):
    start_kick(harness, build_people(1.3))
    harness.run_with_people(2, build_people(1.3))
    ankle_x = compute_link_origins(robot.joint_names, harness.get_positions())["left_ankle"][:, 0]
    assert 0.1 < ankle_x.max() < 0.6
    assert not harness.joint_states[-1].velocities.any()
    assert any(0 < state.speed_scale < 1 for state in harness.get_outputs(SeparationState))


def test_wait_ends_with_blocked_after_the_timeout(harness):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(9.8, build_people(0.55))
    assert not harness.statuses
    harness.run_with_people(0.6, build_people(0.55))
    assert harness.error_codes == ["BLOCKED"]
    assert "'visitor'" in harness.statuses[0].message
    assert harness.get_outputs(SeparationState)[-1] == SeparationState()


@pytest.mark.parametrize("report", [NOBODY, build_people(np.nan)])
def test_lost_person_is_kept_until_the_timeout(harness, report):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(2.9, report)
    assert not harness.get_positions().any()
    harness.run_with_people(2, report)
    assert harness.error_codes == ["OK"]


@pytest.mark.parametrize("report", [None, TRACKER_FAILURE])
def test_close_person_is_kept_while_the_tracker_fails(harness, report):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(10.4, report)
    assert harness.error_codes == ["BLOCKED"]
    assert "clear_obstacles" in harness.statuses[0].message
    assert "clear_obstacles" in harness.stage.get_diagnostics(harness.now)[0]

    harness.send_command(KICK, goal=2)
    harness.run_with_people(2.9, NOBODY)  # The timeout starts when the tracker has recovered.
    assert not harness.get_positions().any()
    harness.run_with_people(2, None)
    assert harness.error_codes == ["BLOCKED", "OK"]
    assert not harness.stage.get_diagnostics(harness.now)


def test_clear_obstacles_removes_a_close_person_only_after_the_timeout(harness):
    harness.send_message(build_people(0.55))
    harness.stage.clear_obstacles(harness.now)
    harness.run_with_people(3.2, None)
    harness.send_command(KICK)
    harness.run_with_people(0.5, None)
    assert not harness.get_positions().any()
    harness.stage.clear_obstacles(harness.now)
    harness.run_with_people(2, None)
    assert harness.error_codes == ["OK"]


def test_distant_person_expires_while_the_tracker_is_silent(harness):
    harness.send_message(build_people(2.2))
    harness.run_with_people(3.2, None)
    harness.send_command(KICK)
    harness.run_with_people(2, None)
    assert (harness.error_codes, len(harness.trajectories)) == (["OK"], 1)
    assert not harness.stage.get_diagnostics(harness.now)


@pytest.mark.slow
def test_base_does_not_reach_a_person_ahead_after_the_tracker_fails(harness):
    harness.run_with_people(0.1, build_people(2.3))
    harness.send_message(replace(build_motion_spec(), route=np.array([[3.0, 0, 0]])))
    harness.run_with_people(1, build_people(2.3))
    harness.run_with_people(20, None)
    assert harness.error_codes == ["BLOCKED"]
    assert harness.base_x < 1.5
    assert "'visitor'" in harness.stage.get_diagnostics(harness.now)[0]


def test_person_with_a_new_id_replaces_the_lost_one(harness):
    start_kick(harness, build_people(0.55))
    harness.send_message(build_people(0.6, person_id="new"))
    harness.run_with_people(2, build_people(3.0, person_id="new"))
    assert harness.error_codes == ["OK"]


def test_hidden_limbs_are_bounded_by_their_reach(harness):
    people = build_people(1.3)
    people.points[0, Joint.LEFT_KNEE :] = np.nan
    start_kick(harness, people)
    harness.run_with_people(0.5, people)
    assert not harness.get_positions().any()


def test_people_are_placed_relative_to_the_base(harness):
    harness.base_x = 5.0
    harness.run_with_people(0.1, build_people(5.55))
    harness.send_command(KICK)
    harness.run_with_people(0.5, build_people(5.55))
    assert not harness.get_positions().any()


def test_person_at_a_link_at_rest_blocks_the_motion(harness):
    start_kick(harness, build_people(-1.4))  # Behind the stand, and far from the leg.
    harness.run_with_people(0.5, build_people(-1.4))
    assert not harness.get_positions().any()


@pytest.mark.parametrize(("length_m", "is_waiting"), [(0.1, False), (0.8, True)])
def test_held_object_counts_as_part_of_the_robot(robot, harness, length_m, is_waiting):
    palm = robot.compute_link_positions(robot.home, ["left_palm"])
    harness.send_message(Objects(0, ("rod",), palm, np.array([[length_m, 0.02, 0.02]])))
    harness.send_message(Grip("left", "rod"))
    harness.send_command(build_retargeted_action(["neck_yaw"], [0, 0.5, 0]))
    harness.run_with_people(0.3, build_people(0, 1.32), held_object="rod")
    assert not harness.statuses
    assert bool(harness.stage.get_diagnostics(harness.now)) == is_waiting


def test_stop_ends_a_wait(harness):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(0.5, build_people(0.55))
    harness.stop()
    harness.run_with_people(1, build_people(3.0))
    assert harness.error_codes == ["STOPPED"]
    assert not harness.get_positions().any()


def test_obstacle_on_the_unsent_part_of_the_path_ends_a_wait(harness):
    start_kick(harness, build_people(0.55))
    harness.run_with_people(0.5, build_people(0.55))
    chair = Objects(0, ("chair",), np.array([[0.7, 0.1, 0.45]]), np.array([[0.5, 0.5, 0.9]]))
    harness.run_with_people(1, build_people(0.55), chair)
    assert harness.error_codes == ["REFUSED"]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_random_approaches_and_preemption_keep_the_limits(harness, seed):
    """The harness checks each window's join, limits and collisions."""
    generator = np.random.default_rng(seed)
    harness.send_command(KICK, repeat=3, speed=2.0)
    for index in range(16):
        if index == 8:
            harness.send_command(KICK, goal=2, repeat=2, speed=2.0)
        duration_s, x = generator.uniform((0.04, 0.9), (0.3, 2.2))
        harness.run_with_people(duration_s, build_people(x))
    harness.run_with_people(3, build_people(4.0))
    assert harness.error_codes == ["PREEMPTED", "OK"]


def test_live_mirroring_brakes_holds_and_resumes(robot, harness):
    harness.heartbeat = Heartbeat(0, follow_enabled=True)
    target = JointTarget(("left_elbow",), np.array([2.0]))
    elbow = robot.joint_names.index("left_elbow")
    harness.run_with_people(0.4, build_people(3.0), target)
    harness.run_with_people(0.2, build_people(0.6), target)
    held = harness.get_positions()[-1, elbow]
    harness.run_with_people(1, build_people(0.6), target)
    assert 0 < held == harness.get_positions()[-1, elbow] < 1
    assert "'visitor'" in harness.stage.get_diagnostics(harness.now)[0]
    harness.run_with_people(2, build_people(3.0), target)
    assert harness.get_positions()[-1, elbow] == pytest.approx(2.0, abs=0.05)


@pytest.mark.slow
@pytest.mark.parametrize(("wait_s", "error_code"), [(1, "OK"), (11, "BLOCKED")])
def test_base_stops_short_of_a_person(robot, harness, wait_s, error_code):
    harness.run_with_people(0.1, build_people(1.5))
    harness.send_message(replace(build_motion_spec(), route=np.array([[2.0, 0, 0]])))
    while not (harness.statuses or harness.stage.get_diagnostics(harness.now)):
        harness.run_with_people(0.2, build_people(1.5))
    harness.run_with_people(wait_s, build_people(1.5))
    assert 0.2 < harness.base_x < 0.8
    assert harness.base_speeds[-1] == 0
    harness.run_with_people(8, build_people(1.5, 5.0))
    assert harness.error_codes == [error_code]
    max_change = robot.profile.base.acceleration * FRAME_PERIOD_S
    assert np.abs(np.diff(harness.base_speeds)).max() <= max_change + 1e-9


def test_route_ends_if_the_odometry_repeats_one_stamp(harness):
    harness.run_with_people(0.1, NOBODY)
    harness.send_message(replace(build_motion_spec(), route=np.array([[2.0, 0, 0]])))
    harness.run_with_people(0.5, NOBODY)
    frozen_odometry = harness.stage.scene_monitor.odometry
    for _ in range(10):
        harness.send_message(frozen_odometry)
        harness.run(0.1)
    assert harness.error_codes == ["TRACKING_ERROR"]
    assert not harness.get_outputs(BaseVelocity)[-1].twist.any()
