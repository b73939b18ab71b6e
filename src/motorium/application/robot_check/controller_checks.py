"""Checks of a running robot's controllers and grippers."""

from collections.abc import Iterator, Mapping

from motorium.application.robot_check.records import (
    ControllerStatus,
    Finding,
    GraphSnapshot,
    Level,
    list_topics,
)
from motorium.parameters.command_limits import LIMITER_PARAMETER_NAME, describe_missing_limiter
from motorium.robot.profile import GripperConfig, RobotProfile

CONTROLLER_PARAMETER_NAMES = (
    "joints",
    "allow_partial_joints_goal",
    "allow_trajectory_replacement",
    "interpolate_from_desired_state",
    "open_loop_control",  # Its name before ros2_controllers 4.22.
)

_TRAJECTORY_TYPE_NAME = "trajectory_msgs/msg/JointTrajectory"
_GRIPPER_FEEDBACK_TYPE_NAMES = {
    "gripper_command": "control_msgs/action/GripperCommand_FeedbackMessage",
    "parallel_gripper_command": "control_msgs/action/ParallelGripperCommand_FeedbackMessage",
}


def iter_controller_findings(profile: RobotProfile, snapshot: GraphSnapshot) -> Iterator[Finding]:
    """Yield the findings on each controller, on the grippers and on the controller manager."""
    for name, joints in profile.trajectory_joints.items():
        subject = name or "controller"
        if not (status := snapshot.controllers.get(name)):
            yield Finding(Level.ERROR, subject, _describe_missing_controller(name, snapshot))
            continue
        problems = list(_iter_state_problems(profile, name, status, snapshot))
        problems += _iter_joint_problems(joints, status.parameters)
        if name in profile.controllers or not name:  # A gripper's stroke is never taken over.
            problems += _iter_setting_problems(status.parameters)
        yield from (Finding(level, subject, message) for level, message in problems)
        if not problems:
            state = "is active with the profile's joints" if status.is_active else "is running"
            yield Finding(Level.OK, subject, f"{status.node_name} {state}.")
    for gripper in profile.grippers.values():
        if gripper.interface != "joint_trajectory":
            yield _check_gripper_action(gripper, snapshot)
    hands = profile.hands
    if hands and not hands.grippers and not snapshot.get_published_types(hands.state):
        message = f"No driver publishes {hands.state}. To grasp, start one or add 'hands.grippers'."
        yield Finding(Level.WARNING, "hands", message)
    if not profile.controller_limits_speed:
        yield from _iter_limiter_findings(snapshot)


def _iter_limiter_findings(snapshot: GraphSnapshot) -> Iterator[Finding]:
    has_limiter = snapshot.manager_parameters.get(LIMITER_PARAMETER_NAME)
    remote = next((status for status in snapshot.controllers.values() if status.is_remote), None)
    if remote and not has_limiter:
        yield Finding(Level.ERROR, "controller_manager", describe_missing_limiter(remote.node_name))
    elif has_limiter is False:
        message = (
            f"Set {LIMITER_PARAMETER_NAME}: true, or motions start later, and an overload of this"
            " host can break a speed limit."
        )
        yield Finding(Level.WARNING, "controller_manager", message)


def _describe_missing_controller(name: str, snapshot: GraphSnapshot) -> str:
    if snapshot.get_subscribed_types(f"{name}/commands"):
        return "A forward controller: run `motorium up --body external --driver forward_position`."
    topic = f"{name}/joint_trajectory" if name else "joint_trajectory"
    return (
        f"No controller subscribes to {topic}. Spawn it, or correct 'controllers' in the profile."
        f" Trajectory topics: {list_topics(snapshot.subscribed_types, _TRAJECTORY_TYPE_NAME)}."
    )


def _iter_state_problems(
    profile: RobotProfile, name: str, status: ControllerStatus, snapshot: GraphSnapshot
) -> Iterator[tuple[Level, str]]:
    node = status.node_name
    if status.is_active is False:
        command = f"ros2 control set_controller_state {node.rpartition('/')[2]} active"
        yield Level.ERROR, f"{node} is not active. Run `{command}`."
    elif status.is_active is None and status.parameters:
        yield Level.WARNING, f"Cannot tell whether {node} is active. Install control_msgs."
    elif status.is_active and not status.parameters:
        yield Level.ERROR, f"{node} did not report its parameters. Check the network, and retry."
    action = f"{name}/follow_joint_trajectory"
    has_server = snapshot.get_published_types(f"{action}/_action/status")
    if profile.controller_interface == "action" and not has_server:
        yield Level.ERROR, f"No server of the action {action}. Set 'controller_interface: topic'."


def _iter_joint_problems(
    expected: tuple[str, ...], parameters: Mapping[str, object]
) -> Iterator[tuple[Level, str]]:
    if not isinstance(actual := parameters.get("joints"), list):
        return
    advice = f"Its joints are [{', '.join(actual)}]; list those under 'controllers'."
    if unknown := [joint for joint in expected if joint not in actual]:
        yield Level.ERROR, f"It does not control {', '.join(unknown)}. {advice}"
    elif set(actual) - set(expected) and not parameters.get("allow_partial_joints_goal"):
        yield Level.ERROR, f"It rejects a trajectory that lacks one of its joints. {advice}"


def _iter_setting_problems(parameters: Mapping[str, object]) -> Iterator[tuple[Level, str]]:
    names = [n for n in ("interpolate_from_desired_state", "open_loop_control") if n in parameters]
    if names and not any(parameters[name] for name in names):
        consequence = "each trajectory restarts from the lagging measured state, which jerks"
        yield Level.WARNING, f"Set {names[0]}: true, or {consequence}."
    if parameters.get("allow_trajectory_replacement"):
        yield Level.WARNING, "Set allow_trajectory_replacement: false, or it ignores the stamps."


def _check_gripper_action(gripper: GripperConfig, snapshot: GraphSnapshot) -> Finding:
    action = f"{gripper.controller}/gripper_cmd"
    types = snapshot.get_published_types(f"{action}/_action/feedback")
    interfaces = [key for key, name in _GRIPPER_FEEDBACK_TYPE_NAMES.items() if name in types]
    if gripper.interface in interfaces:
        return Finding(Level.OK, gripper.controller, f"{action} is served.")
    if interfaces:
        message = f"{action} has another type. Set the gripper's 'interface: {interfaces[0]}'."
    else:
        message = f"No server of the action {action}. Activate it, or correct 'hands.grippers'."
    return Finding(Level.ERROR, gripper.controller, message)
