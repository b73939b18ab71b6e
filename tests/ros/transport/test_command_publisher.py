"""Commands to stand-ins of ros2_control's controllers, in one process with the publisher."""

import time
from dataclasses import replace

import numpy as np
import pytest
import rclpy
from action_msgs.msg import GoalStatus, GoalStatusArray
from geometry_msgs.msg import TwistStamped
from rclpy.action import ActionClient, ActionServer, GoalResponse
from rclpy.executors import SingleThreadedExecutor
from rclpy.serialization import serialize_message
from rclpy.task import Future

from motorium.generation.messages import TrajectoryWindow
from motorium.messages import BaseVelocity, Grip, JointState
from motorium.robot.model import Robot
from motorium.robot.profile import GripperConfig
from motorium.robot.trajectory import Trajectory
from motorium.ros import topics
from motorium.ros.runtime import polling
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.command_publisher import CommandPublisher
from motorium.ros.transport.goal_status_reader import GoalStatusReader
from motorium.serialization.timestamps import to_seconds
from tests.ros.observer import DEFAULT_TIMEOUT_S

actions = pytest.importorskip("control_msgs.action")
control_messages = pytest.importorskip("control_msgs.msg")

START_TIME = 1000.0


class ControllerGraph:
    """The publisher for the humanoid, and the node of a controller `arms`."""

    def __init__(self):
        self.gate, self.controller = BaseNode("trajectory_generation"), rclpy.create_node("arms")
        self.executor = SingleThreadedExecutor()
        self.executor.add_node(self.gate)
        self.executor.add_node(self.controller)

    def start_publisher(self, robot, **profile_changes):
        controllers = {"arms": robot.joint_names}
        self.robot = Robot(replace(robot.profile, controllers=controllers, **profile_changes))
        self.commands = CommandPublisher(self.gate, self.robot, is_simulated=False)
        self.gate.create_timer(0.1, lambda: self.commands.trajectories.update_from_discovery(True))

    def get_status(self):
        return self.commands.get_status(None, time.monotonic())

    def is_ready(self):
        return not (self.get_status().unsubscribed_topics or self.get_status().fault_message)

    def wait_until(self, condition):
        def spin_once(timeout_s):
            self.executor.spin_once(timeout_sec=timeout_s)

        polling.wait_until(condition, "the condition", DEFAULT_TIMEOUT_S, sleep=spin_once)

    def wait_for_fault(self, text):
        self.wait_until(lambda: text in (self.get_status().fault_message or ""))

    def subscribe(self, topic):
        messages = []
        self.controller.create_subscription(topic.message_type, topic.name, messages.append, 10)
        return messages

    def create_window(self):
        """Return the longest window, with so much curvature that it needs every point."""
        times = np.linspace(0, 1.8, 181)
        positions = np.outer(0.01 * (1 - np.cos(50 * times)), np.ones(20))
        trajectory = Trajectory(self.robot.joint_names, times, positions, 0 * positions)
        return TrajectoryWindow.from_trajectory(trajectory, START_TIME, trajectory)

    def publish_window(self):
        self.commands.trajectories.update_traits(["joint_state_broadcaster"], 0.0)
        self.commands.trajectories.publish_window(self.create_window(), START_TIME)


@pytest.fixture
def graph(isolated_domain):
    rclpy.init(args=[])
    graph = ControllerGraph()
    yield graph
    graph.executor.shutdown()
    graph.gate.destroy_node()
    graph.controller.destroy_node()
    rclpy.shutdown()


def add_grippers(robot, interface, controller):
    gripper = GripperConfig(interface, controller, {"finger": 0.04}, {"finger": 0.0}, 20.0)
    return replace(robot.profile.hands, grippers={"left": gripper})


@pytest.mark.slow
def test_only_an_active_controller_is_ready_and_its_settings_shape_the_windows(graph, robot):
    graph.start_publisher(robot)
    windows = graph.subscribe(topics.get_trajectory_topic("arms"))
    graph.wait_until(lambda: graph.gate.count_subscribers("arms/joint_trajectory"))
    graph.commands.trajectories.update_from_discovery(is_at_rest=True)
    assert graph.get_status().unsubscribed_topics == ("/arms/joint_trajectory",)

    state_type = control_messages.JointTrajectoryControllerState
    states = graph.controller.create_publisher(state_type, "arms/controller_state", 1)
    graph.wait_for_fault("Controller /arms is not active")
    for ignores_stamps in (False, True):
        graph.controller.declare_parameter("allow_trajectory_replacement", ignores_stamps)
        timer = graph.controller.create_timer(0.02, lambda: states.publish(state_type()))
        graph.wait_until(graph.is_ready)
        graph.publish_window()
        graph.wait_until(lambda: len(windows) == 3)
        assert windows[0] == windows[2]
        assert len(serialize_message(windows[0])) < 64_000
        assert to_seconds(windows[0].header.stamp) == (0 if ignores_stamps else START_TIME)
        assert bool(graph.commands.get_warnings(time.monotonic())) == ignores_stamps
        windows.clear()
        timer.cancel()
        graph.wait_for_fault("is not active")
        graph.controller.undeclare_parameter("allow_trajectory_replacement")


@pytest.mark.slow
def test_action_reports_a_rejection_an_abort_and_another_clients_goal(graph, robot):
    graph.start_publisher(robot, controller_interface="action")
    assert graph.get_status().unsubscribed_topics == ("/arms/follow_joint_trajectory",)
    responses = [GoalResponse.ACCEPT, GoalResponse.ACCEPT, GoalResponse.REJECT]
    action_type, name = actions.FollowJointTrajectory, "arms/follow_joint_trajectory"
    foreign_goal_end = Future(executor=graph.executor)

    async def execute_goal(handle):
        if not handle.request.trajectory.points:
            await foreign_goal_end
        handle.abort()
        return action_type.Result(error_code=-4, error_string="Path tolerance violated")

    ActionServer(
        graph.controller, action_type, name, execute_goal, goal_callback=lambda _: responses.pop()
    )
    graph.wait_until(graph.is_ready)
    graph.publish_window()
    graph.wait_for_fault("Controller /arms rejected the trajectory")
    graph.publish_window()
    graph.wait_for_fault("ended the trajectory: Path tolerance violated.")
    other_client = ActionClient(graph.controller, action_type, name)
    graph.wait_until(other_client.server_is_ready)
    other_client.send_goal_async(action_type.Goal())
    graph.wait_for_fault("executes a goal of another client")
    foreign_goal_end.set_result(None)
    graph.wait_until(graph.is_ready)


@pytest.mark.parametrize(
    ("interface", "type_name"),
    [("gripper_command", "GripperCommand"), ("parallel_gripper_command", "ParallelGripperCommand")],
)
def test_gripper_action_holds_an_object_on_which_it_stalls(graph, robot, interface, type_name):
    graph.start_publisher(robot, hands=add_grippers(robot, interface, "gripper"))
    assert graph.commands.get_warnings(0.0) == ["No server of the action /gripper/gripper_cmd."]
    action_type, positions = getattr(actions, type_name), []

    def execute_goal(handle):
        positions.extend(np.atleast_1d(handle.request.command.position))
        handle.succeed() if positions[-1] else handle.abort()  # As without `allow_stalling`.
        return action_type.Result(stalled=not positions[-1], reached_goal=bool(positions[-1]))

    ActionServer(graph.controller, action_type, "gripper/gripper_cmd", execute_goal)
    graph.wait_until(lambda: graph.commands.get_grips(0.0))
    for grip in (Grip("left", "cup"), Grip("left")):
        graph.commands.publish_grip(grip, graph.create_window(), START_TIME, 0.0)
        graph.wait_until(lambda grip=grip: graph.commands.get_grips(0.0) == [grip])
    assert positions == [0.0, 0.04]


@pytest.mark.parametrize(("controller", "joint_count"), [("arms", 21), ("gripper", 1)])
def test_gripper_joint_is_sent_to_its_trajectory_controller(graph, robot, controller, joint_count):
    graph.start_publisher(robot, hands=add_grippers(robot, "joint_trajectory", controller))
    messages = graph.subscribe(topics.get_trajectory_topic(controller))
    graph.controller.create_publisher(topics.JOINT_STATES.message_type, "joint_states", 1)
    graph.commands.on_joint_state(JointState(1, ("finger",), np.array([0.04]), np.zeros(1)), 1)
    graph.wait_until(lambda: graph.commands.get_grips(0.0))
    graph.commands.publish_grip(Grip("left", "cup"), graph.create_window(), START_TIME, 0.0)
    graph.wait_until(lambda: messages)
    assert (len(messages[0].joint_names), messages[0].joint_names[-1]) == (joint_count, "finger")
    assert messages[0].points[-1].positions[-1] == pytest.approx(0)


def test_stamped_base_gets_its_own_clock_and_a_missing_base_is_named(graph, robot):
    graph.start_publisher(robot, base=replace(robot.profile.base, stamped=True))
    assert "No base subscribes to /cmd_vel with type TwistStamped" in graph.get_status().base_error
    messages = graph.subscribe(replace(topics.CMD_VEL, message_type=TwistStamped))
    graph.wait_until(lambda: not graph.get_status().base_error)
    graph.commands.publish_velocity(BaseVelocity(np.array([0.2, 0, 0])), stamp=12.5)
    graph.wait_until(lambda: messages)
    assert (messages[0].twist.linear.x, to_seconds(messages[0].header.stamp)) == (0.2, 12.5)


@pytest.mark.parametrize("goal_count", [0, 1, 2, 9])
def test_active_goals_are_decoded_as_rclpy_serializes_them(goal_count):
    statuses = [GoalStatus(status=(index + 2) % 7) for index in range(goal_count)]
    for index, status in enumerate(statuses):
        status.goal_info.goal_id.uuid = list(range(index, index + 16))
    expected = [bytes(s.goal_info.goal_id.uuid) for s in statuses if s.status in (1, 2)]
    data = serialize_message(GoalStatusArray(status_list=statuses))
    assert GoalStatusReader().read_goal_ids(data) == (expected, [])


def test_goal_that_ends_between_two_messages_is_reported_once():
    statuses = [GoalStatus(status=GoalStatus.STATUS_ABORTED) for _ in range(4)]
    for index, status in enumerate(statuses):
        status.goal_info.goal_id.uuid = [index] * 16
        status.goal_info.stamp.sec, status.goal_info.stamp.nanosec = divmod(index + 1, 2)
    statuses[-1].status = GoalStatus.STATUS_EXECUTING
    first, second = (serialize_message(GoalStatusArray(status_list=statuses[:n])) for n in (2, 4))
    reader = GoalStatusReader()
    assert reader.read_goal_ids(first) == ([], [])
    assert reader.read_goal_ids(second) == ([bytes([3] * 16)], [bytes([2] * 16)])
    assert reader.read_goal_ids(second).transient == []


def test_destroyed_node_releases_its_name(graph):
    graph.executor.remove_node(graph.gate)
    previous = graph.gate  # Still referenced, so that garbage collection cannot release it.
    previous.destroy_node()
    graph.gate = BaseNode("trajectory_generation")
    assert graph.gate.get_name() == "trajectory_generation"
