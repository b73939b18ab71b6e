"""Checks of a running robot's joint states: coverage, rate, clock and pose."""

from collections.abc import Iterator

import numpy as np

from motorium.application.robot_check.records import Finding, GraphSnapshot, Level, list_topics
from motorium.errors import MotionError
from motorium.generation.execution.joint_state_monitor import JointStateMonitor
from motorium.generation.safety.trajectory_validator import TrajectoryValidator
from motorium.robot.model import Robot
from motorium.robot.urdf import UrdfDocument

_MIN_RATE_HZ = 20.0  # At 4 rad/s, a joint crosses the default path tolerance between two states.
_MAX_CLOCK_RATE_ERROR = 0.1  # Above the jitter of a few seconds of stamps.
_MAX_CLOCK_OFFSET_S = 0.25  # Above the latency of a local network.
_MAX_UNCOMMANDED_ERROR = 0.1  # In rad or m, between a joint and its position in the model.


def iter_joint_state_findings(robot: Robot, snapshot: GraphSnapshot) -> Iterator[Finding]:
    """Yield the findings on the joint states, ending early if they are incomplete."""
    if not snapshot.joint_states:
        others = list_topics(snapshot.published_types, "sensor_msgs/msg/JointState")
        message = (
            "No message on joint_states. Start the robot's driver, and check ROS_DOMAIN_ID and the"
            f" namespace. JointState topics: {others}."
        )
        yield Finding(Level.ERROR, "joints", message)
        return
    positions = {
        name: position
        for _, state in snapshot.joint_states
        for name, position in zip(state.joint_names, state.positions.tolist(), strict=False)
        if np.isfinite(position)
    }
    grippers = robot.profile.grippers.values()
    required = [*robot.joint_names, *(joint for gripper in grippers for joint in gripper.open)]
    if missing := [name for name in required if name not in positions]:
        others = ", ".join(name for name in positions if name not in required) or "none"
        message = (
            f"No position of {', '.join(missing)}. Run `motorium robot init` on the URDF of the"
            f" running robot. Other reported joints: {others}."
        )
        yield Finding(Level.ERROR, "joints", message)
        return
    sources = ", ".join(snapshot.joint_state_sources)
    if len(snapshot.joint_state_sources) > 1:
        message = f"States come from {sources}. The gate blocks motion if two report one joint."
        yield Finding(Level.WARNING, "joints", message)
    else:
        yield Finding(Level.OK, "joints", f"All {len(required)} are reported by {sources}.")
    yield _check_rate(robot, snapshot)
    yield _check_clock(robot, snapshot)
    yield from _iter_pose_findings(robot, positions)


def _check_rate(robot: Robot, snapshot: GraphSnapshot) -> Finding:
    """Check the joint whose states have the longest gap."""
    timeout_s, end_time = robot.profile.tolerances.joint_state_timeout, snapshot.joint_states[-1][0]
    start_time = end_time - snapshot.duration_s
    gaps_s, rates_hz = {}, []
    for name in robot.joint_names:
        times = [time for time, state in snapshot.joint_states if name in state.joint_names]
        gaps_s[name] = np.diff([min(start_time, times[0]), *times, end_time]).max()
        rates_hz.append(len(times) / snapshot.duration_s)
    joint, rate_hz = max(gaps_s, key=gaps_s.__getitem__), min(rates_hz)
    if gaps_s[joint] > timeout_s:
        message = (
            f"No state of {joint} for {gaps_s[joint]:.2f} s > {timeout_s:g} s. Publish more often,"
            " or raise 'tolerances.joint_state_timeout'."
        )
        return Finding(Level.ERROR, "rate", message)
    if rate_hz < _MIN_RATE_HZ:
        message = (
            f"{rate_hz:.0f} Hz < {_MIN_RATE_HZ:g} Hz detects a fault late. Publish more often."
        )
        return Finding(Level.WARNING, "rate", message)
    return Finding(Level.OK, "rate", f"{rate_hz:.0f} Hz; longest gap {gaps_s[joint]:.2f} s.")


def _check_clock(robot: Robot, snapshot: GraphSnapshot) -> Finding:
    states = [
        (t, s.stamp) for t, s in snapshot.joint_states if robot.joint_names[0] in s.joint_names
    ]
    (first_time, first_stamp), (last_time, last_stamp) = states[0], states[-1]
    if not last_stamp:
        message = "The states have no stamp, so a frozen driver goes unnoticed. Stamp them."
        return Finding(Level.WARNING, "clock", message)
    if last_stamp <= first_stamp:
        message = "The stamps do not advance. Restart the driver, or check its use_sim_time."
        return Finding(Level.ERROR, "clock", message)
    monitor = JointStateMonitor(robot)
    for time, state in snapshot.joint_states:
        monitor.update(state, time)
    end_time = snapshot.joint_states[-1][0]
    if not monitor.get_stale_joints(end_time) and (error := monitor.find_error(end_time)):
        return Finding(Level.ERROR, "clock", f"{error} Synchronize the clocks, as with chrony.")
    rate = (last_stamp - first_stamp) / max(last_time - first_time, 1e-9)
    if abs(rate - 1) > _MAX_CLOCK_RATE_ERROR:
        message = f"The stamps advance at {rate:.2f} times real time, which only a simulator may."
        return Finding(Level.WARNING, "clock", message)
    offset_s = max(stamp - time for time, stamp in states)
    if abs(offset_s) > _MAX_CLOCK_OFFSET_S:
        return Finding(
            Level.OK, "clock", f"{offset_s:+.2f} s from this host's, which is allowed for."
        )
    return Finding(Level.OK, "clock", "The stamps agree with this host's clock.")


def _iter_pose_findings(robot: Robot, positions: dict[str, float]) -> Iterator[Finding]:
    """Apply the gate's check of a start state, and compare the uncommanded joints with home."""
    measured = np.array([positions[name] for name in robot.joint_names])
    active_joints = robot.get_joint_indices(robot.profile.retargeted_joints)
    try:
        TrajectoryValidator(robot).check_start_state(measured, active_joints)
        yield Finding(Level.OK, "pose", "Within the position limits, and free of collisions.")
    except MotionError as error:
        advice = "Move the robot with its own tools, or correct the profile."
        yield Finding(Level.ERROR, "pose", f"{error} {advice}")
    urdf, profile = UrdfDocument.read(robot.profile.urdf), robot.profile
    ignored = {*robot.joint_names, *urdf.continuous_joints, *urdf.mimic_sources}
    ignored |= {joint for gripper in profile.grippers.values() for joint in gripper.open}
    displaced = [
        f"{name}: {position:.2f}"
        for name, position in positions.items()
        if name in urdf.moving_joints - ignored
        and abs(position - profile.get_home_position(name, urdf.get_position_limits(name)))
        > _MAX_UNCOMMANDED_ERROR
    ]
    if displaced:
        message = (
            "Uncommanded joints are not where collision checks assume. Under 'home', set"
            f" {', '.join(displaced)}."
        )
        yield Finding(Level.WARNING, "pose", message)
