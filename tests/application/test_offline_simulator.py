"""Object tasks through sequencing, translation and generation, against the kinematic robot."""

import shutil
from dataclasses import replace

import numpy as np
import pytest

from motorium.application.offline_simulator import OfflineSimulator
from motorium.application.routing import StageName
from motorium.demo.kitchen import KITCHEN, TEA_OFFSETS_M, KitchenDemonstrator
from motorium.errors import MotionError
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.messages import BaseVelocity, ErrorCode, Grip, Objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.robot.trajectory import Trajectory
from motorium.scene.planar_transforms import transform_base_to_scene
from motorium.sequencing import parse_request
from motorium.simulation.simulated_detector import IDEAL_DETECTOR
from motorium.translation import TranslationStage
from tests.helpers.kitchen_layouts import sample_layout
from tests.helpers.oracles import assert_trajectory_safe, compute_link_origins

pytestmark = pytest.mark.slow

CUP_INDEX = KITCHEN.names.index("cup")
LINK_RADII_M = {
    "right_palm": 0.04,
    "left_palm": 0.04,
    "right_forearm": 0.037,
    "left_ankle": 0.05,
    "world": 0.15,
}


class InstrumentedSimulator(OfflineSimulator):
    """Calls `before_tick` before each time step."""

    def before_tick(self):
        pass

    def tick(self):
        self.before_tick()
        super().tick()

    @property
    def step_description(self):
        status = self.goal_status
        return status.message if status and not status.done else ""

    def perform(self, name, object_name="", **options):
        memory = self.sequencing_stage.arbiter.memory
        return self.run_request(parse_request(memory, name, object_name=object_name, **options))

    def get_commands(self, command_type):
        return [command for _, command in self.sent_commands if isinstance(command, command_type)]

    def call_once_during(self, step_name, callback, condition):
        def call_if_due():
            if step_name in self.step_description and condition():
                self.before_tick = lambda: None
                callback()

        self.before_tick = call_if_due

    def is_reaching(self):
        return np.abs(self.controller.get_joint_state(self.now).velocities).max() > 1

    def is_driving(self):
        return np.abs(self.world.odometry.velocity).max() > 0.2

    def compute_placement_error(self, name):
        positions = self.world.objects.places
        return np.linalg.norm(positions[name] - positions["tray"] - TEA_OFFSETS_M[name])

    def record_cup_heights(self):
        heights = []
        self.before_tick = lambda: heights.append(self.world.objects.positions[CUP_INDEX, 2])
        return heights


@pytest.fixture(scope="module")
def stages(robot):
    return TranslationStage(robot), TrajectoryPlanner(robot)


@pytest.fixture
def simulator(stages, task_memory):
    return InstrumentedSimulator(*stages, Pipeline(task_memory).memory, KITCHEN)


@pytest.fixture
def ideal_simulator(stages, task_memory):
    memory = Pipeline(task_memory).memory
    return InstrumentedSimulator(*stages, memory, KITCHEN, detector_config=IDEAL_DETECTOR)


def test_tea_task_succeeds_within_limits_and_reports_steps(simulator, robot):
    steps = []
    simulator.before_tick = lambda: steps.append(simulator.step_description)
    assert simulator.perform("tea").error_code == ErrorCode.OK
    assert max(map(simulator.compute_placement_error, ("cup", "teapot"))) < 0.01
    expected_grips = [Grip("right", "cup"), Grip("right"), Grip("right", "teapot"), Grip("right")]
    assert simulator.get_commands(Grip) == expected_grips
    assert "step 8 of 8 (fetch teapot to tray > place teapot to tray)" in steps
    start_positions = robot.home
    for trajectory in simulator.get_commands(Trajectory):
        assert_trajectory_safe(robot, trajectory, start_positions)
        start_positions = trajectory.positions[-1]
    twists = np.array([command.twist for command in simulator.get_commands(BaseVelocity)])
    base = robot.profile.base
    assert np.hypot(*twists.T[:2]).max() <= base.speed
    assert np.abs(twists[:, 2]).max() <= base.turn_rate
    assert np.abs(np.diff(twists[:, :2], axis=0)).max() <= 0.021 * base.acceleration
    assert not twists[-1].any()


@pytest.mark.parametrize("seed", range(6))
def test_arms_and_base_clear_table_in_random_layout(stages, task_memory, robot, seed):
    objects, _ = sample_layout(np.random.default_rng(seed))
    simulator = InstrumentedSimulator(*stages, Pipeline(task_memory).memory, objects)
    joint_positions, base_poses = [], []

    def record_state():
        joint_positions.append(simulator.controller.get_joint_state(simulator.now).positions)
        base_poses.append(simulator.world.odometry.pose)

    simulator.before_tick = record_state
    assert simulator.perform("fetch", "cup", mirror=bool(seed % 2)).error_code == ErrorCode.OK
    assert simulator.compute_placement_error("cup") < 0.01
    assert simulator.get_commands(Grip)[0].hand == ("right", "left")[seed % 2]

    origins = compute_link_origins(robot.joint_names, np.array(joint_positions))
    for link, radius in LINK_RADII_M.items():
        samples = zip(origins[link], base_poses, strict=True)
        points = np.array([transform_base_to_scene(point, pose) for point, pose in samples])
        clearances = np.abs(points - KITCHEN.positions[0]) - KITCHEN.sizes[0] / 2
        assert np.linalg.norm(clearances.clip(min=0), axis=1).min() > radius, link


def test_satisfied_steps_are_skipped(simulator):
    simulator.world.objects.positions[CUP_INDEX] = KITCHEN.places["tray"] + TEA_OFFSETS_M["cup"]
    assert simulator.perform("fetch").error_code == ErrorCode.OK
    assert simulator.sent_commands == []
    assert simulator.perform("lift", "teapot").error_code == ErrorCode.OK
    assert simulator.perform("tea").error_code == ErrorCode.OK
    assert simulator.get_commands(Grip) == [Grip("right", "teapot"), Grip("right")]


def test_moved_object_is_retargeted_without_stopping(ideal_simulator):
    simulator = ideal_simulator
    move_times = []

    def move_cup():
        simulator.world.objects.positions[CUP_INDEX] += [0, -0.12, 0]
        move_times.append(simulator.now)

    simulator.call_once_during("reach", move_cup, simulator.is_reaching)
    assert simulator.perform("fetch").error_code == ErrorCode.OK
    assert move_times
    assert simulator.compute_placement_error("cup") < 0.01
    trajectories = [entry for entry in simulator.sent_commands if isinstance(entry[1], Trajectory)]
    (start_time, original), (preemption_time, _), (_, replanned) = trajectories[:3]
    assert preemption_time < start_time + original.duration
    assert np.abs(replanned.velocities[0]).max() > 0.5


def test_dropped_object_is_grasped_again(simulator):
    def drop_cup():
        simulator.world.set_grip(Grip("right"))
        simulator.world.objects.positions[CUP_INDEX] = [0.8, 0.3, 0.92]

    simulator.call_once_during("place", drop_cup, simulator.is_reaching)
    assert simulator.perform("fetch").error_code == ErrorCode.OK
    assert simulator.compute_placement_error("cup") < 0.01
    assert simulator.get_commands(Grip).count(Grip("right", "cup")) == 2


def test_repeatedly_failing_step_is_reported_with_cause(simulator):
    simulator.before_tick = lambda: simulator.world.set_grip(Grip("right"))
    status = simulator.perform("tea")
    assert (status.error_code, len(simulator.get_commands(Grip))) == (ErrorCode.STEP_FAILED, 3)
    assert "step 3 of 8 (fetch cup to tray > lift cup)" in status.message
    assert "did not grasp 'cup'" in status.message


@pytest.mark.parametrize("error_code", [ErrorCode.CANCELLED, ErrorCode.STOPPED])
@pytest.mark.parametrize(
    ("step_name", "condition_name"),
    [("approach", "is_driving"), ("reach", "is_reaching"), ("place teapot", "is_driving")],
)
def test_cancel_and_stop_end_all_motion_and_keep_held_object(
    simulator, error_code, step_name, condition_name
):
    def interrupt_goal():
        if error_code is ErrorCode.CANCELLED:
            simulator.route(StageName.SEQUENCING, simulator.sequencing_stage.arbiter.cancel_goal(1))
        else:
            simulator.route(StageName.GENERATION, simulator.generation_stage.stop(simulator.now))

    simulator.world.objects.positions[KITCHEN.names.index("tray"), 1] = 0.25  # Requires a drive.
    simulator.call_once_during(step_name, interrupt_goal, getattr(simulator, condition_name))
    status = simulator.perform("tea")
    command_count = len(simulator.sent_commands)
    for _ in range(100):
        simulator.tick()
    assert status.error_code == error_code
    assert step_name in status.message
    assert len(simulator.sent_commands) == command_count
    assert not simulator.get_commands(BaseVelocity)[-1].twist.any()
    assert not simulator.controller.get_joint_state(simulator.now).velocities.any()
    held_objects = simulator.generation_stage.scene_monitor.held_objects
    assert ("teapot" in held_objects) == ("teapot" in step_name)


def test_new_obstacle_halts_base_which_then_detours(simulator):
    wall = Objects(0, ("wall",), np.array([[0.5, 0, 0.2]]), np.array([[0.02, 5, 0.3]]))
    base_poses = []

    def report_wall():
        base_poses.append(simulator.world.odometry.pose)
        if simulator.is_driving():
            simulator.route(None, [wall])

    simulator.before_tick = report_wall
    simulator.world.objects.positions[CUP_INDEX] = [1.0, 0.5, 0.92]
    assert simulator.perform("lift").error_code == ErrorCode.OK
    assert min(abs(y) for x, y, _ in base_poses if 0.35 < x < 0.65) > 2.5


def test_new_obstacle_halts_arm(simulator):
    box = Objects(0, ("box",), KITCHEN.positions[None, CUP_INDEX], np.array([[0.26, 0.26, 0.2]]))
    simulator.call_once_during("reach", lambda: simulator.route(None, [box]), simulator.is_reaching)
    assert simulator.perform("fetch").error_code == ErrorCode.STEP_FAILED
    assert simulator.get_commands(Trajectory)[1].duration < 0.2
    assert simulator.get_commands(Grip) == []


def test_base_tracking_error_stops_base(simulator):
    simulator.world.set_base_velocity = lambda *_: None
    status = simulator.perform("fetch")
    assert status.error_code == ErrorCode.TRACKING_ERROR
    assert "The base is" in status.message
    assert not simulator.get_commands(BaseVelocity)[-1].twist.any()


def test_missing_or_unreachable_object_is_rejected_before_any_motion(ideal_simulator):
    simulator = ideal_simulator
    status = simulator.perform("fetch", "kettle")
    assert status.error_code == ErrorCode.NO_OBJECT
    assert "No object 'kettle'" in status.message
    assert simulator.perform("fetch", "head").error_code == ErrorCode.NO_OBJECT  # A robot link.
    simulator.world.objects.positions[KITCHEN.names.index("teapot")] = [0.9, 0, 2.5]
    status = simulator.perform("tea")
    assert status.error_code == ErrorCode.REFUSED
    assert "'teapot' is out of reach" in status.message
    assert simulator.sent_commands == []


def test_object_action_without_scene_suggests_providing_one(task_memory):
    with pytest.raises(MotionError, match=r"'cup'.* No scene was given"):
        Pipeline(task_memory).perform("fetch")


@pytest.mark.parametrize("section", ["base", "hands"])
def test_profile_without_base_or_hands_is_rejected_before_any_motion(robot, task_memory, section):
    robot = Robot(replace(robot.profile, **{section: None}))
    stages = TranslationStage(robot), TrajectoryPlanner(robot)
    simulator = InstrumentedSimulator(*stages, Pipeline(task_memory).memory, KITCHEN)
    assert f"names no {section}" in simulator.perform("tea").message
    assert simulator.sent_commands == []


def test_single_take_can_contain_whole_fetch_or_sip(stages, task_memory, tmp_path):
    pipeline = Pipeline(shutil.copytree(task_memory, tmp_path / "memory"))
    (tmp_path / "mouth.yaml").write_text("conditions: {at_mouth: {near: head, within: 0.3}}")
    pipeline.write(tmp_path / "mouth.yaml")
    pipeline.teach("move", KitchenDemonstrator(4).fetch("teapot").record_bag(tmp_path / "move"))
    demonstrator = KitchenDemonstrator(5).approach("cup").reach("cup").lift("cup")
    demonstrator = demonstrator.move_hand([0.22, 0, 1.6]).place("tray", TEA_OFFSETS_M["cup"])
    pipeline.teach("sip", demonstrator.record_bag(tmp_path / "sip"))

    simulator = InstrumentedSimulator(*stages, pipeline.memory, KITCHEN)
    heights = simulator.record_cup_heights()
    assert simulator.perform("move").error_code == ErrorCode.OK
    assert simulator.perform("sip").error_code == ErrorCode.OK
    assert max(map(simulator.compute_placement_error, ("cup", "teapot"))) < 0.015
    assert max(heights) > 1.45


def test_action_that_returns_object_to_its_start_is_not_skipped(stages, tmp_path):
    pipeline = Pipeline(tmp_path / "memory")
    initial_offset = KITCHEN.places["cup"] - KITCHEN.places["tray"]
    demonstrator = KitchenDemonstrator(5).approach("cup").reach("cup").lift("cup")
    demonstrator = demonstrator.move_hand([0.35, -0.19, 1.55]).place("tray", initial_offset)
    pipeline.teach("toast", demonstrator.record_bag(tmp_path / "toast"))
    simulator = InstrumentedSimulator(*stages, pipeline.memory, KITCHEN)
    heights = simulator.record_cup_heights()
    assert simulator.perform("toast").error_code == ErrorCode.OK
    assert max(heights) > 1.4
    cup_position = simulator.world.objects.positions[CUP_INDEX]
    np.testing.assert_allclose(cup_position, KITCHEN.places["cup"], atol=0.02)


def test_hover_and_depart_are_performed(stages, tmp_path):
    pipeline = Pipeline(tmp_path / "memory")
    demonstrator = KitchenDemonstrator(1).approach("cup")
    start_time = demonstrator.duration_s - 0.1
    bag = demonstrator.move_hand([0.3, -0.19, 1.18]).record_bag(tmp_path / "hover", start_time)
    pipeline.teach("hover", bag)
    positions = np.array([[0.85, 0.5, 0.92], [-1, 0.5, 3]])
    room = Objects(0, ("cup", "door"), positions, np.zeros((2, 3)))
    demonstrator = KitchenDemonstrator(1, room).approach("cup").wait()
    start_time = demonstrator.duration_s - 0.3
    pipeline.teach(
        "leave", demonstrator.approach("door").record_bag(tmp_path / "leave", start_time)
    )

    simulator = InstrumentedSimulator(*stages, pipeline.memory, KITCHEN)
    assert simulator.perform("hover", "cup").error_code == ErrorCode.OK
    state = simulator.generation_stage.scene_monitor.get_world_state(simulator.now)
    np.testing.assert_allclose(state.key_points[1] - KITCHEN.places["cup"], [0, 0, 0.26], atol=0.03)
    assert simulator.perform("leave", "cup").error_code == ErrorCode.OK
    distance = np.linalg.norm(simulator.world.odometry.pose - state.base_pose)
    assert distance == pytest.approx(0.8, abs=0.01)


def test_gesture_avoids_provided_obstacles(action_memory, robot):
    def compute_palm_path(**options):
        positions = Pipeline(action_memory).perform("wave", **options).positions
        return compute_link_origins(robot.joint_names, positions)["right_palm"]

    highest_point = max(compute_palm_path(), key=lambda point: point[2])
    box = Objects(0, ("box",), highest_point[None], np.full((1, 3), 0.25))
    assert np.abs(compute_palm_path(objects=box) - highest_point).max(axis=1).min() > 0.125


def test_performance_starts_from_world_state_with_held_object(simulator, task_memory):
    for action in ("approach", "reach", "lift"):
        assert simulator.perform(action, "cup").error_code is ErrorCode.OK
    state = simulator.generation_stage.scene_monitor.get_world_state(simulator.now)
    performance = Pipeline(task_memory).perform("place", objects=state)
    np.testing.assert_allclose(performance.positions[0], state.joint_positions, atol=0.01)
    np.testing.assert_allclose(performance.scene(0)[0], state.base_pose, atol=0.01)
    positions = performance.scene(performance.ends)[1].places
    assert np.linalg.norm(positions["cup"] - positions["tray"] - TEA_OFFSETS_M["cup"]) < 0.03
