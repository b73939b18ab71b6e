"""Grasps, upright carrying, object paths and refusals, judged by the simulation's true poses."""

import re
import shutil
from dataclasses import replace
from unittest.mock import Mock, patch

import numpy as np
import pytest

from benchmarks.manipulation import RecordingSimulator, measure_trial
from motorium.application.offline_simulator import OfflineSimulator
from motorium.application.routing import StageName
from motorium.demo.kitchen import KITCHEN, TEA_OFFSETS_M, KitchenDemonstrator, teach_pouring
from motorium.generation.planning.trajectory_planner import TrajectoryPlanner
from motorium.memory import Plan, PlanStep
from motorium.messages import BaseVelocity, ErrorCode, Grip, Objects
from motorium.pipeline import Pipeline
from motorium.robot.model import Robot
from motorium.sequencing import parse_request
from motorium.simulation.simulated_detector import IDEAL_DETECTOR
from motorium.translation import TranslationStage
from motorium.translation.manipulation import reach_goals
from tests.application.test_offline_simulator import InstrumentedSimulator

pytestmark = pytest.mark.slow

CUP_SIZE_M = (0.08, 0.08, 0.14)
RIM_CORNERS = [(x, y, 1) for x in (-1, 1) for y in (-1, 1)]
WRIST_AXES = {"roll": "0 0 1", "pitch": "0 1 0", "yaw": "1 0 0"}
WRIST_JOINT_XML = """
<joint name="wrist_{name}" type="revolute"><parent link="{parent}"/><child link="{name}"/>
  <origin xyz="0 0 {z}"/><axis xyz="{axis}"/><limit lower="-2" upper="2" effort="9" velocity="5"/>
</joint><link name="{name}">{shape}</link>"""
HAND_XML = """<joint name="grip_mount" type="fixed"><parent link="yaw"/><child link="grip"/>
  <origin xyz="0 0 -0.1" rpy="0 1.5708 0"/></joint><link name="grip"/></robot>"""
HAND_SHAPE_XML = """<collision><origin xyz="0 0 -0.11"/>
  <geometry><sphere radius="0.025"/></geometry></collision>"""


class CirclingDemonstrator(KitchenDemonstrator):
    def circle(self, target, height_m, radius_m):
        """Move the held object in three circles at `height_m` above the center of `target`."""
        center = self._get_position(target) + np.array([0, 0, height_m])
        self._walk_to(center)._add_keyframe(0.6, center + np.array([radius_m, 0, 0.15]))
        for angle in np.linspace(0, 6 * np.pi, 25):
            offset = radius_m * np.array([np.cos(angle), np.sin(angle), 0])
            self._add_keyframe(0.15 if angle else 0.5, center + offset)
        return self._add_keyframe(0.5, center + np.array([0, 0, 0.2]))


def change_kitchen(**boxes):
    """Return the kitchen with the given (center, size) boxes replaced or added."""
    boxes = (
        dict(zip(KITCHEN.names, zip(KITCHEN.positions, KITCHEN.sizes, strict=True), strict=True))
        | boxes
    )
    return Objects(
        0, tuple(boxes), *(np.array(c, float) for c in zip(*boxes.values(), strict=True))
    )


def create_stages(robot):
    return TranslationStage(robot), TrajectoryPlanner(robot)


def perform(stages, memory, objects, *goals, **options):
    """Perform each (name, object) of `goals`, and return the simulator and the last status."""
    simulator = RecordingSimulator(*stages, memory, objects, **options)
    simulator.history = []
    for name, object_name in goals:
        status = simulator.run_request(parse_request(memory, name, object_name=object_name))
    return simulator, status


def compute_max_tilt_deg(simulator, name):
    return np.degrees(np.arccos(min(o.get_rotation(name)[2, 2] for o in simulator.history)))


def compute_rim_clearance(objects):
    """Compute the distance in meters from the corners of the cup's rim to the teapot's box."""
    corners = objects.places["cup"] + np.multiply(CUP_SIZE_M, RIM_CORNERS) / 2
    offsets = (corners - objects.places["teapot"]) @ objects.get_rotation("teapot")
    gaps = np.abs(offsets) - objects.sizes[objects.names.index("teapot")] / 2
    return np.linalg.norm(gaps.clip(min=0), axis=1).min()


def assert_rests_on_tray(simulator, name):
    objects = simulator.world.objects
    bottom = objects.places[name] - objects.sizes[objects.names.index(name)] * [0, 0, 0.5]
    np.testing.assert_allclose(bottom - objects.places["tray"], [-0.04, 0.085, 0.005], atol=0.02)


@pytest.fixture(scope="module")
def stages(robot):
    return create_stages(robot)


@pytest.fixture(scope="module")
def memory(task_memory):
    return Pipeline(task_memory).memory


@pytest.fixture(scope="module")
def pour_memory(task_memory, tmp_path_factory):
    directory = tmp_path_factory.mktemp("pour")
    pipeline = Pipeline(shutil.copytree(task_memory, directory / "memory"))
    teach_pouring(pipeline, directory)
    return pipeline.memory


@pytest.fixture(scope="module")
def wrist_stages(robot, tmp_path_factory):
    """The humanoid on a differential drive, with a wrist and a 9 cm gripper on its right arm."""
    joints = [
        WRIST_JOINT_XML.format(name=name, parent=parent, axis=axis, z=z, shape=shape)
        for (name, axis), parent, z, shape in zip(
            WRIST_AXES.items(),
            ("right_forearm", "roll", "pitch"),
            (-0.295, 0, 0),
            ("", "", HAND_SHAPE_XML),
            strict=True,
        )
    ]
    profile, urdf = robot.profile, tmp_path_factory.mktemp("wrist") / "robot.urdf"
    urdf.write_text(profile.urdf.read_text().replace("</robot>", "".join(joints) + HAND_XML))
    wrist = tuple(f"wrist_{name}" for name in WRIST_AXES)
    profile = replace(
        profile,
        urdf=urdf,
        limbs={
            **profile.limbs,
            "right_arm": replace(profile.limbs["right_arm"], wrist=wrist, palm="grip"),
        },
        hands=replace(profile.hands, palms={"right": "grip"}, opening=0.09),
        base=replace(profile.base, kind="differential"),
    )
    return create_stages(Robot(profile))


@pytest.mark.parametrize(
    ("table_height_m", "size"),
    [(0.85, (0.08, 0.08, 0.3)), (0.85, (0.26, 0.18, 0.03)), (0.6, CUP_SIZE_M)],
    ids=["tall", "book", "low_table"],
)
def test_humanoid_carries_any_shape_upright_and_rests_it(stages, memory, table_height_m, size):
    objects = change_kitchen(cup=((0.85, 0.5, 0.85 + size[2] / 2), size))
    objects.positions[:, 2] += table_height_m - 0.85
    goal = "fetch", "cup"
    simulator, status = perform(stages, memory, objects, goal, detector_config=IDEAL_DETECTOR)
    assert status.error_code is ErrorCode.OK, status.message
    assert compute_max_tilt_deg(simulator, "cup") <= 15
    assert_rests_on_tray(simulator, "cup")


def test_object_in_the_other_hand_stays_upright(stages, memory):
    simulator, status = perform(stages, memory, KITCHEN, ("lift", "teapot"), ("fetch", "cup"))
    assert status.error_code is ErrorCode.OK, status.message
    assert max(compute_max_tilt_deg(simulator, name) for name in ("teapot", "cup")) <= 15


def test_lift_raises_the_object_from_an_awkward_base_pose(stages, memory):
    simulator = OfflineSimulator(*stages, memory, KITCHEN)
    simulator.tick()
    state = simulator.generation_stage.scene_monitor.get_world_state(simulator.now)
    state = replace(state, objects=KITCHEN, base_pose=np.array([0.323, 0.412, 0.445]))
    simulator = OfflineSimulator(*stages, memory, state)
    status = simulator.run_request(parse_request(memory, "lift", object_name="cup"))
    assert status.error_code is ErrorCode.OK, status.message
    assert simulator.world.objects.places["cup"][2] > KITCHEN.places["cup"][2] + 0.1


def test_wrist_grasps_across_narrow_side_and_differential_base_drives(wrist_stages, memory):
    objects = change_kitchen(cup=((0.85, 0.5, 0.875), (0.05, 0.2, 0.05)))
    simulator, status = perform(wrist_stages, memory, objects, ("reach", "cup"))
    state = simulator.generation_stage.scene_monitor.get_world_state(simulator.now)
    rotation = wrist_stages[1].robot.compute_link_rotation(state.joint_positions, "grip")
    fingers, closing = rotation[:, 0], rotation[:, 1]
    assert fingers[2] < -0.8
    assert abs(np.cos(np.arctan2(closing[1], closing[0]) + state.base_pose[2])) > 0.98

    status = simulator.run_request(parse_request(memory, "fetch", object_name="cup"))
    assert status.error_code is ErrorCode.OK, status.message
    assert compute_max_tilt_deg(simulator, "cup") <= 5
    assert_rests_on_tray(simulator, "cup")
    twists = np.array([c.twist for _, c in simulator.sent_commands if isinstance(c, BaseVelocity)])
    assert twists[:, 0].any()
    assert not twists[:, 1].any()


def test_object_wider_than_the_opening_is_refused_before_any_motion(wrist_stages, memory):
    simulator, status = perform(wrist_stages, memory, KITCHEN, ("fetch", "teapot"))
    assert "'teapot' is 0.010 m too wide" in status.message
    assert simulator.sent_commands == []


@pytest.mark.parametrize(
    ("boxes", "pattern", "min_m", "max_m"),
    [  # The shoulder is 1.385 m high and the arm 0.555 m long. Leaning adds at most 0.4 m.
        ({"cup": ((0.9, 0.5, 2.5), CUP_SIZE_M)}, r"by (\S+) m .* too high", 0.56, 0.7),
        (
            {"table": ((2.2, 0, 0.425), (3, 3, 0.85)), "cup": ((2.2, 0, 0.92), CUP_SIZE_M)},
            r"by (\S+) m .* obstacle table keeps the base away",
            0.75,
            1.2,
        ),
        ({"cup": ((850, 0.5, 0.92), CUP_SIZE_M)}, r"is (\S+) m beyond the longest drive", 799, 801),
    ],
    ids=["high", "deep_table", "far"],
)
def test_refusal_gives_reason_and_shortfall(stages, memory, boxes, pattern, min_m, max_m):
    objects, goal = change_kitchen(**boxes), ("fetch", "cup")
    simulator, status = perform(stages, memory, objects, goal, detector_config=IDEAL_DETECTOR)
    assert (status.error_code, simulator.sent_commands) == (ErrorCode.REFUSED, [])
    assert min_m <= float(re.search(pattern, status.message)[1]) <= max_m


def test_spout_stays_over_a_cup_that_is_somewhere_else(stages, pour_memory):
    simulator, status = perform(stages, pour_memory, KITCHEN, ("pour_tea", ""))
    assert status.error_code is ErrorCode.OK, status.message
    assert measure_trial("pour", simulator.history)[0] <= 0.03
    assert_rests_on_tray(simulator, "cup")
    assert min(compute_rim_clearance(objects) for objects in simulator.history) > 0.01


@pytest.mark.parametrize("height_m", [1.4, 2.3])
def test_unreachable_pour_is_refused_before_earlier_steps_move(stages, pour_memory, height_m):
    objects = change_kitchen(vase=((0.9, 0.3, height_m), CUP_SIZE_M))
    steps = PlanStep("fetch", "cup"), PlanStep("serve", "teapot", target="vase")
    memory = replace(pour_memory, plans={**pour_memory.plans, "water": Plan("task", (steps,))})
    check_grasp = Mock(wraps=reach_goals.find_unattainable_goal)
    with patch.object(reach_goals, "find_unattainable_goal", check_grasp):
        simulator, status = perform(stages, memory, objects, ("water", ""))
    assert (status.error_code, simulator.sent_commands) == (ErrorCode.REFUSED, [])
    assert "path at 'vase'" in status.message
    assert check_grasp.call_count < 100  # Not every grasp from every base pose.


def test_goal_after_a_stop_in_mid_pour_first_levels_the_object(stages, pour_memory):
    simulator = InstrumentedSimulator(*stages, pour_memory, KITCHEN)

    def get_tilt_deg():
        return np.degrees(
            np.arccos(simulator.world.objects.get_rotation("teapot")[2, 2].clip(max=1))
        )

    def stop():
        simulator.route(StageName.GENERATION, simulator.generation_stage.stop(simulator.now))

    simulator.call_once_during("pour", stop, lambda: get_tilt_deg() > 45)
    assert "'teapot' may be tilted" in simulator.perform("pour").message
    assert get_tilt_deg() > 45
    simulator.route(StageName.GENERATION, simulator.generation_stage.enable(simulator.now))
    status = simulator.perform("look_at", "cup")
    assert status.error_code is ErrorCode.OK, status.message
    assert get_tilt_deg() <= 15


def test_object_is_put_back_if_its_destination_becomes_occupied(stages, memory):
    simulator = InstrumentedSimulator(*stages, memory, KITCHEN)

    def occupy_destination():
        positions = simulator.world.objects.places
        positions["milk"][:] = positions["tray"] + TEA_OFFSETS_M["cup"]

    simulator.call_once_during("lift", occupy_destination, simulator.is_reaching)
    status = simulator.perform("fetch")
    assert status.error_code is ErrorCode.STEP_FAILED
    assert status.message.endswith("Object 'cup' was put back.")
    assert not any(grip.object for grip in simulator.world.grips)
    np.testing.assert_allclose(
        simulator.world.objects.places["cup"], KITCHEN.places["cup"], atol=0.02
    )


@pytest.mark.parametrize(
    ("tool_size", "target", "height_m"),
    [((0.02, 0.02, 0.2), "bowl", 0.09), ((0.08, 0.06, 0.06), "tray", 0.037)],
    ids=["stir", "wipe"],
)
def test_strokes_follow_a_moved_target(stages, tmp_path, tool_size, target, height_m):
    def build_scene(bowl_xy, tray_xy):
        return change_kitchen(
            cup=((0.8, 0.6, 0.85 + tool_size[2] / 2), tool_size),
            teapot=((1.2, -0.6, 0.92), CUP_SIZE_M),
            bowl=((*bowl_xy, 0.89), (0.2, 0.2, 0.08)),
            tray=((*tray_xy, 0.855), (0.26, 0.3, 0.01)),
        )

    person = CirclingDemonstrator(1, build_scene((0.85, 0.2), (0.9, -0.3)))
    person.approach("cup").reach("cup").lift("cup").circle(target, height_m, 0.05)
    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("use", person.record_bag(tmp_path / "use"))
    objects = build_scene((0.88, -0.3), (0.86, 0.1))
    simulator, status = perform(stages, pipeline.memory, objects, ("use", ""))
    assert status.error_code is ErrorCode.OK, status.message
    assert Grip("right", "cup") in simulator.world.grips
    offsets = np.array([o.places["cup"] - o.places[target] for o in simulator.history])
    is_on_circle = (np.abs(np.hypot(*offsets.T[:2]) - 0.05) < 0.025) & (
        np.abs(offsets[:, 2] - height_m) < 0.02
    )
    assert np.ptp(np.unwrap(np.arctan2(*offsets[is_on_circle].T[1::-1]))) > 4 * np.pi


def test_wiping_is_recognized_with_its_surface_and_told_from_stirring(tmp_path):
    objects = change_kitchen(
        cup=((0.8, 0.6, 0.88), (0.08, 0.06, 0.06)), bowl=((0.85, -0.3, 0.89), (0.2, 0.2, 0.08))
    )

    def record(seed, target, height_m, radius_m):
        person = CirclingDemonstrator(seed, objects).approach("cup").reach("cup")
        start = person.duration_s
        person.lift("cup").circle(target, height_m, radius_m)
        return person.record_bag(tmp_path / str(seed), start)

    pipeline = Pipeline(tmp_path / "memory")
    pipeline.teach("wipe", record(1, "tray", 0.037, 0.08))
    pipeline.teach("stir", record(2, "bowl", 0.09, 0.04))
    events = pipeline.spot(record(3, "tray", 0.037, 0.09))
    assert [(e.action, e.object, e.target) for e in events] == [("wipe", "cup", "tray")]


def test_robot_at_the_table_turns_to_look_behind_itself(stages, memory):
    simulator, status = perform(stages, memory, KITCHEN, ("reach", "cup"), ("look_at", "-2 0 1.6"))
    assert status.error_code is ErrorCode.OK, status.message
    assert np.cos(simulator.world.odometry.pose[2]) < -0.9
