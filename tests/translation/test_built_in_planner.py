"""Built-in goals, from a request to the trajectory, judged by Pinocchio's forward kinematics."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from motorium import Pipeline
from motorium.application.offline_simulator import OfflineSimulator
from motorium.body import Joint
from motorium.demo.synthetic_person import SyntheticPerson
from motorium.errors import MotoriumError
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.memory import Memory
from motorium.messages import (
    NO_OBJECTS,
    ActionEvent,
    ErrorCode,
    Objects,
    People,
    RecognitionUpdate,
)
from motorium.robot.model import Robot
from motorium.scene.planar_transforms import transform_scene_to_base
from motorium.sequencing import parse_request
from motorium.translation import TranslationStage
from motorium.utils.array_math import normalize

pytestmark = pytest.mark.slow
HEADS = {"1": [2.5, 2.5, 1.6], "2": [3.0, -3.0, 1.6]}


@pytest.fixture(scope="module")
def stages(robot):
    return TranslationStage(robot), TrajectoryPlanner(robot)


@pytest.fixture
def pipeline(tmp_path):
    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("wave", SyntheticPerson(1).record_bag(tmp_path / "wave", ["wave"]))
    return pipeline


def compute_errors_deg(robot, simulator, target):
    """Return the angles between `target` and the gaze, and between it and the nearer forearm."""
    pose = simulator.controller.get_joint_state(simulator.now).positions
    target = transform_scene_to_base(np.array(target), simulator.world.odometry.pose)
    landmarks = robot.profile.landmarks
    points = dict(
        zip(landmarks, robot.compute_link_positions(pose, landmarks.values()), strict=True)
    )
    rays = [(points[Joint.HEAD], robot.compute_link_rotation(pose, landmarks[Joint.HEAD])[:, 0])]
    for side in ("LEFT", "RIGHT"):
        elbow, wrist = points[Joint[f"{side}_ELBOW"]], points[Joint[f"{side}_WRIST"]]
        rays.append((elbow, normalize(wrist - elbow)))
    gaze, *arms = (np.degrees(np.arccos(normalize(target - start) @ ray)) for start, ray in rays)
    return gaze, min(arms)


def run_goal(simulator, name, target=""):
    memory = simulator.sequencing_stage.arbiter.memory
    return simulator.run_request(parse_request(memory, name, object_name=target))


def report_people(simulator):
    points = np.array([np.tile(head, (len(Joint), 1)) for head in HEADS.values()])
    simulator.route(None, [People(0.0, tuple(HEADS), points)])


@settings(max_examples=6)
@given(st.floats(-np.pi, np.pi), st.floats(1.5, 4), st.floats(0.8, 1.8))
def test_robot_points_and_looks_in_any_direction_and_returns_home(
    robot, stages, bearing, distance, height
):
    target = np.round([distance * np.cos(bearing), distance * np.sin(bearing), height], 3)
    simulator, text = OfflineSimulator(*stages, Memory(), NO_OBJECTS), " ".join(map(str, target))
    assert run_goal(simulator, "point_at", text).error_code is ErrorCode.OK
    assert compute_errors_deg(robot, simulator, target)[1] < 15
    assert run_goal(simulator, "look_at", text).error_code is ErrorCode.OK
    assert compute_errors_deg(robot, simulator, target)[0] < 22
    assert run_goal(simulator, "home").error_code is ErrorCode.OK
    final_pose = simulator.controller.get_joint_state(simulator.now).positions
    np.testing.assert_allclose(final_pose, robot.home, atol=0.01)


def test_object_is_aimed_at_precisely(robot, stages):
    objects = Objects(0.0, ("cup",), np.array([[1.2, 0.7, 0.9]]), np.zeros((1, 3)))
    simulator = OfflineSimulator(*stages, Memory(), objects)
    assert run_goal(simulator, "point_at", "Cup").error_code is ErrorCode.OK
    gaze_error, pointing_error = compute_errors_deg(robot, simulator, objects.positions[0])
    assert gaze_error < 5 and pointing_error < 2


@pytest.mark.parametrize(("target", "person_id"), [("", "1"), ("person 2", "2")])
def test_person_is_the_named_one_or_the_nearest(robot, stages, target, person_id):
    simulator = OfflineSimulator(*stages, Memory(), NO_OBJECTS)
    report_people(simulator)
    assert run_goal(simulator, "look_at", target).error_code is ErrorCode.OK
    assert compute_errors_deg(robot, simulator, HEADS[person_id])[0] < 5


def test_response_turns_toward_whoever_gestured(robot, stages, pipeline):
    pipeline.compose("greet", ["look_at", "wave"])
    pipeline.bind("wave", "greet")
    simulator = OfflineSimulator(*stages, pipeline.memory, NO_OBJECTS)
    simulator.tick()
    report_people(simulator)
    reports = []
    simulator.on_report = reports.append
    event = ActionEvent("wave", 0, 1, 1, 0.9, person_id="2")
    simulator.route(None, [RecognitionUpdate(1.0, (event,), end_of_stream=True, person_id="2")])
    while simulator.goal_status is None or simulator.goal_status.step == 0:
        simulator.tick()
        assert not (simulator.goal_status and simulator.goal_status.done)
    assert compute_errors_deg(robot, simulator, HEADS["2"])[0] < 5
    assert not any(isinstance(report, ActionEvent) for report in reports)  # No routine is seen.


@pytest.mark.parametrize(
    ("name", "target", "message"),
    [
        ("look_at", "", "'person' is not tracked in the robot's scene"),
        ("point_at", "cup", "No object 'cup' is detected"),
        ("home", "cup", "has no pose 'cup'"),
        ("home 0.5, wave 0.5", "", "can be blended, got 'home'"),
    ],
)
def test_invalid_goal_is_refused_with_its_reason(pipeline, name, target, message):
    with pytest.raises(MotoriumError, match=message):
        pipeline.perform(name, object=target)


def test_fixed_robot_refuses_a_target_behind_it_with_the_shortfall(robot):
    fixed_robot = Robot(replace(robot.profile, base=None))
    stages = TranslationStage(fixed_robot), TrajectoryPlanner(fixed_robot)
    status = run_goal(OfflineSimulator(*stages, Memory(), NO_OBJECTS), "look_at", "-2, 0, 1.5")
    assert status.error_code is ErrorCode.REFUSED
    assert "misses it by" in status.message


def test_taught_name_shadows_a_built_in_goal_which_cannot_be_a_trigger(pipeline):
    with pytest.raises(MotoriumError, match="'home', which is unknown"):
        pipeline.bind("home", "wave")
    expected = pipeline.perform("wave").positions
    pipeline.rename("wave", "home")
    np.testing.assert_array_equal(pipeline.perform("home").positions, expected)
