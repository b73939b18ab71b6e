"""The generation stage under a seeded random mix of all its inputs.

An illegal state transition raises. The harness checks each trajectory's limits from the state that
the previous one leads to.
"""

from dataclasses import replace

import numpy as np
import pytest

from motorium.body import Joint
from motorium.errors import MotionError
from motorium.generation.messages import ControllerStatus
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import Grip, Heartbeat, JointTarget, MotionStatus, Objects, People
from tests.generation.harness import SeparationHarness, build_motion_spec, build_retargeted_action
from tests.helpers.people import build_people

SESSION_COUNT = 3
EVENT_COUNT = 60
SETTLING_TIMEOUT_S = 60.0
JOINT_NAMES = ("left_hip_pitch", "left_elbow", "neck_yaw")
MAX_POSITIONS_RAD = np.array([1.2, 2.0, 0.8])
NOBODY = People(0.0, (), np.empty((0, len(Joint), 3)))


class RandomSession:
    """Applies random events to a harness. People and joint targets repeat until they change."""

    def __init__(self, harness, seed):
        self.harness, self.rng = harness, np.random.default_rng(seed)
        self.tickets, self.goal, self.step = [], 0, 0
        self.people, self.target = NOBODY, None
        self.event_weights = {
            self.send_gesture: 5,
            self.send_auxiliary_command: 1,
            self.move_person: 6,
            self.start_mirroring: 3,
            self.cancel_goal: 1,
            self.stop_robot: 1,
            self.move_obstacle: 1,
            self.report_conflict: 0.5,
            self.drop_joint_states: 0.5,
            self.drop_heartbeats: 0.3,
        }

    def run(self, duration_s, **options):
        try:
            self.harness.run_with_people(duration_s, self.people, self.target, **options)
        except MotionError as error:  # The documented refusal of a joint target.
            if not self.target or "obstacle chair" not in str(error):
                raise
            self.target = None

    def apply_random_event(self):
        weights = np.array(list(self.event_weights.values()))
        self.rng.choice(list(self.event_weights), p=weights / weights.sum())()
        self.run(self.rng.exponential(0.25))

    def send_command(self, command):
        """Send `command` as the next step of the current goal, or as a new goal."""
        is_next_step = self.goal and self.rng.random() < 0.25
        self.goal, self.step = (self.goal, self.step + 1) if is_next_step else (self.goal + 1, 0)
        epoch = self.harness.gate_state.epoch
        self.tickets.append(replace(command.ticket, goal=self.goal, step=self.step, epoch=epoch))
        self.harness.planning_time_s = self.rng.exponential(0.1)
        self.harness.send_message(replace(command, ticket=self.tickets[-1]))

    def send_gesture(self):
        poses = self.rng.uniform(0, MAX_POSITIONS_RAD, (3, len(JOINT_NAMES)))
        action = build_retargeted_action(JOINT_NAMES, poses, duration_s=self.rng.uniform(0.2, 1))
        self.send_command(build_motion_spec(action, repeat=int(self.rng.choice([1, 1, 2]))))

    def send_auxiliary_command(self):
        route = np.array([[self.harness.base_x + self.rng.uniform(-0.2, 0.2), 0, 0]])
        fields = self.rng.choice([{"route": route}, {"grips": (Grip("left"),)}, {}])
        self.send_command(replace(build_motion_spec(), **fields))

    def move_person(self):
        x = self.harness.base_x + self.rng.uniform(0.5, 3.0)
        self.people = self.rng.choice([build_people(x), NOBODY, None], p=[0.9, 0.05, 0.05])

    def start_mirroring(self):
        self.harness.heartbeat = Heartbeat(self.goal, follow_enabled=True)
        self.target = JointTarget(JOINT_NAMES, self.rng.uniform(0, MAX_POSITIONS_RAD))

    def cancel_goal(self):
        self.harness.heartbeat, self.target = Heartbeat(self.goal), None

    def stop_robot(self):
        self.harness.stop()
        self.run(self.rng.exponential(0.1))
        self.harness.enable()

    def move_obstacle(self):
        positions = np.array([[self.harness.base_x + self.rng.uniform(0.6, 2.0), 0.1, 0.45]])
        self.harness.send_message(Objects(0, ("chair",), positions, np.full((1, 3), 0.5)))

    def report_conflict(self):
        self.harness.send_message(ControllerStatus((), "A second gate runs."))
        self.run(self.rng.exponential(0.3))
        self.harness.send_message(ControllerStatus((), None))

    def drop_joint_states(self):
        self.run(self.rng.uniform(0.1, 0.9), sensor=lambda _: None)

    def drop_heartbeats(self):
        self.run(self.rng.uniform(0.5, 1.3), heartbeat=False)


@pytest.fixture(scope="module")
def planner(robot):
    return TrajectoryPlanner(robot)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SESSION_COUNT))
def test_random_inputs_violate_no_limit_and_end_every_command_once(robot, planner, seed):
    harness = SeparationHarness(robot, planner, bounded_windows=seed != 0)
    session = RandomSession(harness, seed)
    for _ in range(EVENT_COUNT):
        session.apply_random_event()
    session.target, deadline = None, harness.now + SETTLING_TIMEOUT_S
    while harness.stage.is_motion_active() and harness.now < deadline:
        session.run(0.2)

    assert not harness.stage.is_motion_active()
    tickets = [status.ticket for status in harness.statuses if isinstance(status, MotionStatus)]
    assert sorted(tickets, key=session.tickets.index) == session.tickets
    assert "TRACKING_ERROR" not in harness.error_codes
