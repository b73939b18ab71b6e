"""The generation stage connected to the kinematic controller, on a simulated clock."""

import numpy as np

from motorium.generation.messages import PlanRequest, ServoResult
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.stage import GenerationStage
from motorium.messages import (
    BaseVelocity,
    Grip,
    Heartbeat,
    JointPath,
    MotionRequest,
    MotionSpec,
    MotionStatus,
    Odometry,
    RetargetedAction,
    Share,
    Ticket,
)
from motorium.robot.trajectory import Trajectory
from motorium.simulation.kinematic_controller import KinematicController
from tests.helpers.oracles import assert_trajectory_safe, build_controller_spline

EPOCH = 7
FRAME_PERIOD_S = 0.04


def build_retargeted_action(joint_names, *takes, duration_s=1.0):
    """Build an action from takes, each a list of poses of `joint_names` evenly spaced in time."""
    takes = [np.array(take, float).reshape(-1, len(joint_names)) for take in takes]
    paths = tuple(JointPath(np.linspace(0, duration_s, len(take)), take) for take in takes)
    cache_key = str(hash((*joint_names, duration_s, *(take.tobytes() for take in takes))))
    return RetargetedAction(cache_key, tuple(joint_names), paths)


def build_motion_spec(*actions, shares=(1.0,), goal=1, epoch=EPOCH, **request_options):
    blend = tuple(Share("test", share) for share in shares)
    return MotionSpec(Ticket(goal, 0, epoch), MotionRequest(blend, **request_options), actions)


ELBOW_BEND = build_retargeted_action(
    ["left_elbow"], 1 - np.cos(np.linspace(0, 2 * np.pi, 60)), duration_s=2
)


class GenerationHarness:
    """Checks each trajectory with the oracle, from the state that the previous one leads to.

    Attributes:
        statuses: The final statuses of commands and of live mirroring.
        progress: The progress values that the stage has reported.
    """

    def __init__(
        self, robot, start_positions=None, time_step_s=0.01, planner=None, bounded_windows=False
    ):
        self.robot = robot
        self.time_step_s = time_step_s
        self.planner = planner or TrajectoryPlanner(robot)
        self.stage = GenerationStage(
            robot, enabled=True, velocity_scale=1.0, epoch=EPOCH, bounded_windows=bounded_windows
        )
        self.controller = KinematicController(robot)
        self.now = 100.0
        self.heartbeat = Heartbeat(0)
        self.planning_time_s = 0.05
        self.safety_check_enabled = True
        self.trajectories, self.statuses, self.progress, self.joint_states = [], [], [], []
        self._velocity_scale = 1.0
        self._plan_queue = []
        start = robot.home if start_positions is None else start_positions
        stationary = Trajectory.from_pose(robot.joint_names, start)
        self.controller.set_trajectory(stationary, 0.0)
        self._spline = build_controller_spline(stationary.drop_elapsed_points(), start)
        self._spline_start_time = 0.0
        self.run(0.1)

    @property
    def error_codes(self):
        return [status.error_code.name for status in self.statuses]

    @property
    def gate_state(self):
        return self.stage.get_gate_state(self.now)

    def set_velocity_scale(self, velocity_scale):
        self._velocity_scale = velocity_scale
        self.stage.set_parameters(velocity_scale=velocity_scale)

    def send_message(self, message):
        self.dispatch_outputs(self.stage.handle(message, self.now))

    def send_command(self, *actions, **options):
        self.send_message(build_motion_spec(*(actions or [ELBOW_BEND]), **options))

    def stop(self):
        self.dispatch_outputs(self.stage.stop(self.now))

    def enable(self):
        self.dispatch_outputs(self.stage.enable(self.now))

    def tick(self):
        self.dispatch_outputs(self.stage.tick(self.now))

    def dispatch_outputs(self, outputs):
        for output in outputs:
            match output:
                case Trajectory():
                    self._execute_trajectory(output.drop_elapsed_points())
                case PlanRequest():
                    self._plan_queue.append((self.now + self.planning_time_s, output))
                case MotionStatus(done=True) | ServoResult():
                    self.statuses.append(output)
                case MotionStatus():
                    self.progress.append(output.progress)

    def run(self, duration_s, heartbeat=True, sensor=lambda state: state):
        """Advance the clock. `sensor` maps the true joint state to the reported one, or None."""
        for _ in range(round(duration_s / self.time_step_s)):
            self.now += self.time_step_s
            self.joint_states.append(self.controller.get_joint_state(self.now))
            if state := sensor(self.joint_states[-1]):
                self.send_message(state)
            if heartbeat:
                self.send_message(self.heartbeat)
            else:
                self.tick()
            while self._plan_queue and self._plan_queue[0][0] <= self.now:
                _, request = self._plan_queue.pop(0)
                if self.stage.is_awaiting_plan(request):
                    self.send_message(self.planner.compute_result(request))

    def _execute_trajectory(self, trajectory):
        elapsed_s = min(self.now - self._spline_start_time, self._spline.x[-1])
        state = self._spline(elapsed_s), self._spline(elapsed_s, 1)
        if self.safety_check_enabled:
            assert_trajectory_safe(self.robot, trajectory, *state, self._velocity_scale)
        self._spline = build_controller_spline(trajectory, *state)
        self._spline_start_time = self.now
        self.trajectories.append(trajectory)
        self.controller.set_trajectory(trajectory, self.now)


class SeparationHarness(GenerationHarness):
    """Also records every output, and integrates the base's velocity along x."""

    def __init__(self, robot, planner, **options):
        self.outputs, self.base_x, self.base_speeds = [], 0.0, [0.0]
        super().__init__(robot, time_step_s=FRAME_PERIOD_S / 2, planner=planner, **options)

    def dispatch_outputs(self, outputs):
        self.outputs += outputs
        super().dispatch_outputs(outputs)

    def get_outputs(self, output_type):
        return [output for output in self.outputs if isinstance(output, output_type)]

    def get_positions(self):
        return np.array([state.positions for state in self.joint_states])

    def run_with_people(self, duration_s, people, *messages, held_object="", **run_options):
        for _ in range(round(duration_s / FRAME_PERIOD_S)):
            twists = self.get_outputs(BaseVelocity)
            twist = twists[-1].twist if twists else np.zeros(3)
            self.base_x += twist[0] * FRAME_PERIOD_S
            self.base_speeds.append(twist[0])
            odometry = Odometry(self.now, np.array([self.base_x, 0, 0]), twist)
            for message in (odometry, Grip("left", held_object), people, *messages):
                if message:
                    self.send_message(message)
            self.run(FRAME_PERIOD_S, **run_options)
            self.tick()
