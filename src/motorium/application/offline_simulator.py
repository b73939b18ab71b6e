"""Kinematic simulation of the stages and the robot on a simulated clock."""

import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from motorium.application.routing import StageName, get_consumers
from motorium.errors import MotionError
from motorium.formats.trajectory_export import Performance, SceneSnapshot
from motorium.generation.messages import PlanRequest
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.generation.stage import GenerationStage
from motorium.memory import Memory
from motorium.messages import (
    NO_OBJECTS,
    ActionEvent,
    BaseVelocity,
    ErrorCode,
    Grip,
    MotionCommand,
    MotionRequest,
    MotionStatus,
    Objects,
    Observation,
    Ticket,
    WorldState,
)
from motorium.messages.stage import Stage
from motorium.parameters.node_specs import load_node_specs
from motorium.parameters.timeouts import MAX_REPLAY_GAP_S
from motorium.recognition import RecognitionStage
from motorium.robot.trajectory import Trajectory
from motorium.sequencing import GoalArbiter, SequencingStage
from motorium.sequencing.execution.plan_executor import PlanExecutor
from motorium.simulation.kinematic_controller import KinematicController
from motorium.simulation.kinematic_world import KinematicWorld
from motorium.simulation.simulated_detector import (
    IDEAL_DETECTOR,
    NOISY_DETECTOR,
    DetectorConfig,
    SimulatedDetector,
)
from motorium.translation import TranslationStage
from motorium.utils.progress import track_progress

_TIME_STEP_S = 0.02  # Divides one second and the tick period of each stage.
_INITIAL_DETECTION_COUNT = 40  # A detector has run for some seconds before the first goal.
_END_OF_STREAM = Observation(0.0, np.empty((0, 3)), restart=True)


class MissingSceneError(MotionError):
    """The action needs an object, but no initial state was given."""


def simulate_request(
    translation_stage: TranslationStage,
    planner: TrajectoryPlanner,
    memory: Memory,
    request: MotionRequest,
    initial_state: Objects | WorldState | None,
) -> Performance:
    """Return all commands that the robot would receive for `request`.

    If `initial_state` is None, the robot starts at its home pose in an empty scene.

    Raises:
        MotoriumError: The goal would fail.
    """
    if initial_state is None and not PlanExecutor(memory, request).step_names:
        # One plan is the whole result. A simulation would delay it and split up its repeats.
        spec = translation_stage.translate(MotionCommand(Ticket(0, 0, 0), request), memory)
        plan = planner.plan_motion(PlanRequest(spec, planner.robot.home, 1.0, (), np.zeros(3)))
        return Performance(
            **vars(plan.drop_elapsed_points()), commands=plan.grips, tempo=plan.tempo
        )
    scene = initial_state or NO_OBJECTS
    simulator = OfflineSimulator(
        translation_stage, planner, memory, scene, detector_config=IDEAL_DETECTOR
    )
    status = simulator.run_request(request)
    if status.error_code is ErrorCode.NO_OBJECT and initial_state is None:
        raise MissingSceneError(f"{status.message} No scene was given.")
    if status.error_code is not ErrorCode.OK:
        raise MotionError(status.message)
    return replace(simulator.build_performance(), tempo=status.tempo)


class OfflineSimulator:
    """Runs the stages against a kinematic robot, from a world state or from home among objects.

    Attributes:
        now: The simulated time in seconds.
        sent_commands: Every command to the robot, with its time.
        goal_status: The latest status of the current goal.
        on_report: Receives each event, and each status of a goal.
    """

    def __init__(
        self,
        translation_stage: TranslationStage,
        planner: TrajectoryPlanner,
        memory: Memory,
        initial_state: Objects | WorldState,
        recognizer_name: str = "",
        detector_config: DetectorConfig = NOISY_DETECTOR,
    ) -> None:
        self._planner, robot = planner, planner.robot
        self._live_state = initial_state if isinstance(initial_state, WorldState) else None
        if isinstance(initial_state, WorldState):
            self._initial_positions = initial_state.joint_positions
            self.world = KinematicWorld.from_world_state(robot, initial_state)
        else:
            self._initial_positions = robot.home
            self.world = KinematicWorld(robot, initial_state)
        self.controller = KinematicController(robot, initial_positions=self._initial_positions)
        specs = load_node_specs()[StageName.SEQUENCING].parameters
        queue_limits = int(specs["queue_length"].default), float(specs["queue_timeout"].default)
        self.sequencing_stage = SequencingStage(GoalArbiter(1, *queue_limits), recognizer_name)
        self.generation_stage = GenerationStage(robot, enabled=True, velocity_scale=1.0, epoch=0)
        self.sequencing_stage.set_memory(memory)
        translation_stage.set_memory(memory)
        self._stages: dict[StageName, Stage[Any, object]] = {
            StageName.GENERATION: self.generation_stage,  # Ticks first: sequencing needs its state.
            StageName.SEQUENCING: self.sequencing_stage,
            StageName.TRANSLATION: translation_stage,
        }
        self.now, self._step_count = 0.0, 0
        self.sent_commands: list[tuple[float, Trajectory | BaseVelocity | Grip]] = []
        self.goal_status: MotionStatus | None = None
        self.on_report: Callable[[ActionEvent | MotionStatus], None] = lambda _: None
        self._snapshots: list[tuple[float, SceneSnapshot]] = []
        self._detector = SimulatedDetector(detector_config)
        for _ in range(1 if detector_config == IDEAL_DETECTOR else _INITIAL_DETECTION_COUNT):
            self.route(None, [self._detector.sample_detections(self.world.objects)])

    def run_request(self, request: MotionRequest) -> MotionStatus:
        """Submit a goal, simulate until it ends, and return its final status."""
        self.goal_status = None
        self.tick()
        self.route(StageName.SEQUENCING, self.sequencing_stage.submit_goal(request, self.now))
        for _ in track_progress(self._iter_seconds(), "Simulating", "seconds"):
            pass
        assert self.goal_status
        return self.goal_status

    def run_recording(
        self, recognition_stage: RecognitionStage, observations: Iterable[Observation]
    ) -> None:
        """Deliver ingestion's `observations` at their recorded pace, and let all goals end."""
        self._stages[StageName.RECOGNITION] = recognition_stage
        delivery_time, previous_stamp = self.now, math.inf
        for observation in observations:
            gap_s, previous_stamp = observation.stamp - previous_stamp, observation.stamp
            delivery_time += gap_s if 0 < gap_s <= MAX_REPLAY_GAP_S else 0
            while self.now <= delivery_time:
                self.tick()
            self.route(StageName.INGESTION, [observation])
        self.route(StageName.INGESTION, [_END_OF_STREAM])
        while not self.sequencing_stage.arbiter.is_idle:
            self.tick()

    def build_performance(self) -> Performance:
        """Join all sent commands on one time axis. No trajectory may have been preempted."""
        names = self._planner.robot.joint_names
        sent = self.sent_commands
        segments = [replace(c, times=c.times + t) for t, c in sent if isinstance(c, Trajectory)]
        others = tuple((t, c) for t, c in sent if not isinstance(c, Trajectory))
        if not segments:
            segments = [Trajectory.from_pose(names, self._initial_positions).drop_elapsed_points()]
        times = np.concatenate([segment.times for segment in segments])
        positions = np.concatenate([segment.positions for segment in segments])
        velocities = np.concatenate([segment.velocities for segment in segments])
        return Performance(names, times, positions, velocities, others, tuple(self._snapshots))

    def tick(self) -> None:
        """Advance by one time step: deliver the robot's feedback, and tick the stages when due."""
        previous_step, self._step_count = self._step_count, self._step_count + 1
        self.now = self._step_count * _TIME_STEP_S
        joint_state = self.controller.get_joint_state(self.now)
        self.world.advance(joint_state.positions, self.now)
        detections = self._detector.process_objects(self.world.objects)
        self.route(None, [*detections, self.world.odometry, joint_state])
        self.route(None, self.world.grips)  # With any grip that was just commanded.
        for name, stage in self._stages.items():
            if name is StageName.RECOGNITION:  # Its tick only times out a live tracker.
                continue
            period_steps = round(stage.TICK_PERIOD_S / _TIME_STEP_S, 0)  # May be infinite.
            if previous_step % period_steps == 0:
                self.route(name, stage.tick(self.now))

    def route(self, producer: StageName | None, messages: Iterable[object]) -> None:
        """Deliver the outputs of `producer`, which is None for the robot, by the routing table."""
        queue = deque(messages)
        while queue:
            message = queue.popleft()
            if isinstance(message, WorldState) and (live := self._live_state):
                # The people stay where they were, as targets of `look_at` and `point_at`.
                message = replace(
                    message, person_ids=live.person_ids, head_positions=live.head_positions
                )
            if consumers := get_consumers(type(message), producer):
                for consumer in consumers:
                    self.route(consumer, self._stages[consumer].handle(message, self.now))
            elif isinstance(message, PlanRequest):
                result = self._planner.compute_result(message)
                queue += self.generation_stage.handle(result, self.now)
            elif isinstance(message, MotionStatus):
                self.goal_status = message
                self.on_report(message)
            elif isinstance(message, ActionEvent):
                self.on_report(message)
            elif isinstance(message, Trajectory | BaseVelocity | Grip):
                self._send_to_robot(message)

    def _send_to_robot(self, command: Trajectory | BaseVelocity | Grip) -> None:
        if isinstance(command, Trajectory):
            command = command.drop_elapsed_points()
            self.controller.set_trajectory(command, self.now)
        elif isinstance(command, BaseVelocity):
            self.world.set_base_velocity(command, self.now)
        else:
            self.world.set_grip(command)
        self.sent_commands.append((self.now, command))

    def _iter_seconds(self) -> Iterator[None]:
        """Tick and record the scene until the goal ends. Yield after each simulated second."""
        while not (self.goal_status and self.goal_status.done):
            self.tick()
            objects = self.world.copy_objects()
            self._snapshots.append((self.now, SceneSnapshot(self.world.odometry.pose, objects)))
            if self._step_count % round(1 / _TIME_STEP_S) == 0:
                yield
