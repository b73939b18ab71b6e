"""Comparison of a running robot with its profile, for `motorium robot check`."""

from motorium.application.robot_check.base_checks import iter_base_findings, iter_tf_findings
from motorium.application.robot_check.controller_checks import iter_controller_findings
from motorium.application.robot_check.records import Finding, GraphSnapshot, Level
from motorium.application.robot_check.state_checks import iter_joint_state_findings
from motorium.robot.model import Robot

_SIMULATION_FINDING = Finding(
    Level.WARNING,
    "body",
    "This is Motorium's simulation, so controllers, grippers, the base and TF are not checked."
    " To check a robot, use its ROS_DOMAIN_ID and namespace.",
)


def check_robot(robot: Robot, snapshot: GraphSnapshot, scene_frame: str) -> list[Finding]:
    """Return the result of every check. `scene_frame` is empty if TF is not used."""
    state_findings = iter_joint_state_findings(robot, snapshot)
    if snapshot.is_simulated:
        return [*state_findings, _SIMULATION_FINDING]
    return [
        *state_findings,
        *iter_controller_findings(robot.profile, snapshot),
        *iter_base_findings(robot.profile, snapshot),
        *iter_tf_findings(robot, snapshot, scene_frame),
    ]
