"""Every topic, with its message type and quality of service (QoS). Names are relative."""

from dataclasses import dataclass, replace
from typing import Any, Self

from diagnostic_msgs.msg import DiagnosticArray
from geometry_msgs.msg import Twist
from motorium_interfaces import msg
from nav_msgs.msg import Odometry
from rclpy.exceptions import InvalidTopicNameException
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.validate_full_topic_name import validate_full_topic_name
from sensor_msgs.msg import JointState
from std_msgs.msg import Bool, String, UInt64
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import MarkerArray

from motorium import messages
from motorium.errors import InvalidArgumentError
from motorium.messages.signals import PendingAction, TeachingState
from motorium.parameters.simulation import SIMULATION_TOPIC_PREFIX
from motorium.robot.profile import RobotProfile
from motorium.utils.input_limits import MAX_RECENT_EVENT_COUNT


@dataclass(frozen=True)
class Topic:
    """The name, type and QoS on which a publisher and its subscribers must agree."""

    name: str
    message_type: Any
    qos: QoSProfile

    def with_name(self, name: str) -> Self:
        """Return a copy with another name, such as one from a robot profile."""
        return replace(self, name=name)

    def with_best_effort_qos(self) -> Self:
        """Return a copy whose subscriber matches both reliable and best-effort publishers."""
        return replace(self, qos=_RECENT)


_RELIABLE = QoSProfile(depth=1000)  # Volatile: a node that restarts must not get old commands.
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscriber matches both reliable and best-effort publishers.
_SENSOR = QoSProfile(depth=1000, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_RECENT = QoSProfile(depth=20, reliability=ReliabilityPolicy.BEST_EFFORT)  # For several publishers.
# joint_trajectory_controller subscribes with the system default, which this is on Fast DDS.
CONTROLLER_QOS = _LATEST
_HISTORY = QoSProfile(depth=MAX_RECENT_EVENT_COUNT, durability=DurabilityPolicy.TRANSIENT_LOCAL)

SKELETON = Topic("skeleton", msg.Skeleton, _SENSOR)
OBSERVATION = Topic("observation", msg.Observation, _RELIABLE)
PEOPLE = Topic("people", msg.People, QoSProfile(depth=1))
PERSON_MARKERS = Topic("person_markers", MarkerArray, QoSProfile(depth=1))
SCENE_MARKERS = Topic("scene_markers", MarkerArray, QoSProfile(depth=1))
REPLAY_CHUNK = Topic("replay/chunk", msg.ReplayChunk, _RELIABLE)
REPLAY_SCENE_FRAME = Topic("replay/scene_frame", String, _LATCHED)
REPLAY_ACK = Topic("replay/ack", UInt64, _RELIABLE)
ACTION_EVENT = Topic("action_event", msg.ActionEvent, _RELIABLE)
EVENT_EXPLANATION = Topic("event_explanation", msg.EventExplanation, _HISTORY)
ACTION_GUESS = Topic("action_guess", msg.ActionGuess, QoSProfile(depth=60))
TEACHING = Topic("teaching", Bool, _LATCHED)
COMMAND = Topic("command", msg.MotionCommand, _RELIABLE)
HEARTBEAT = Topic("heartbeat", msg.Heartbeat, _RELIABLE)
PERFORMANCE = Topic("performance", msg.MotionStatus, _RELIABLE)
READY = Topic("ready", Bool, _LATCHED)
MOTION_SPEC = Topic("motion_spec", msg.MotionSpec, _RELIABLE)
JOINT_TARGET = Topic("joint_target", msg.JointTarget, _LATEST)
MOTION_STATUS = Topic("motion_status", msg.MotionStatus, _RELIABLE)
GATE_STATE = Topic("gate_state", msg.GateState, _LATCHED)
SEPARATION_STATE = Topic("separation_state", msg.SeparationState, _LATCHED)
JOINT_TRAJECTORY = Topic("joint_trajectory", JointTrajectory, QoSProfile(depth=10))
PLANNED_TRAJECTORY = Topic("planned_trajectory", JointTrajectory, QoSProfile(depth=10))
JOINT_STATES = Topic("joint_states", JointState, _RECENT)
OBJECTS = Topic("objects", msg.Objects, QoSProfile(depth=10))
SCENE_OBJECTS = Topic("scene_objects", msg.ObjectStates, QoSProfile(depth=100))
WORLD_STATE = Topic("world_state", msg.WorldState, QoSProfile(depth=1))
RECOGNITION_UPDATE = Topic("recognition_update", msg.RecognitionUpdate, _RELIABLE)
PENDING_ACTION = Topic("pending_action", String, QoSProfile(depth=1))
EXPECTATION = Topic("expectation", msg.Expectation, QoSProfile(depth=10))
ENVIRONMENT = Topic("environment", msg.EnvironmentState, _RELIABLE)
CMD_VEL = Topic("cmd_vel", Twist, QoSProfile(depth=10))
ODOMETRY = Topic("odom", Odometry, _LATEST)
GRASP = Topic("grasp", msg.Grip, QoSProfile(depth=10))
GRIP = Topic("grip", msg.Grip, QoSProfile(depth=10))
DIAGNOSTICS = Topic("diagnostics", DiagnosticArray, QoSProfile(depth=20))

# The topic that carries each message type of `application.routing.CONSUMERS`.
STAGE_TOPICS: dict[type, Topic] = {
    messages.Observation: OBSERVATION,
    messages.Objects: SCENE_OBJECTS,
    messages.People: PEOPLE,
    messages.RecognitionUpdate: RECOGNITION_UPDATE,
    PendingAction: PENDING_ACTION,
    TeachingState: TEACHING,
    messages.EnvironmentState: ENVIRONMENT,
    messages.MotionCommand: COMMAND,
    messages.Heartbeat: HEARTBEAT,
    messages.MotionSpec: MOTION_SPEC,
    messages.JointTarget: JOINT_TARGET,
    messages.MotionStatus: MOTION_STATUS,
    messages.GateState: GATE_STATE,
    messages.WorldState: WORLD_STATE,
    messages.JointState: JOINT_STATES,
    messages.Odometry: ODOMETRY,
    messages.Grip: GRIP,
}


def validate_ros_name(name: str) -> str:
    """Return a topic name or namespace, or raise InvalidArgumentError if ROS would reject it."""
    try:
        validate_full_topic_name(f"/{name.removeprefix('/')}")
    except InvalidTopicNameException:
        raise InvalidArgumentError("name", name, "a ROS name of letters, digits, _ and /") from None
    return name


def get_trajectory_topic(controller: str) -> Topic:
    """Return the trajectory topic of the named controller."""
    return JOINT_TRAJECTORY.with_name(f"{controller}/{JOINT_TRAJECTORY.name}")


def get_controller_topics(profile: RobotProfile) -> list[tuple[Topic, tuple[str, ...]]]:
    """Return the trajectory topic and the joint names of each of the robot's controllers."""
    controller_topics = [
        (get_trajectory_topic(name), joints) for name, joints in profile.controllers.items()
    ]
    return controller_topics or [(JOINT_TRAJECTORY, profile.joint_names)]


def get_command_topic_names(profile: RobotProfile) -> list[str]:
    """Return the topics on which a simulation's limbs, base and hands are commanded."""
    names = [topic.name for topic, _ in get_controller_topics(profile)]
    if profile.base:
        names.append(profile.base.cmd_vel)
    if profile.hands:
        names.append(profile.hands.command)
    return names


def build_simulation_remappings(profile: RobotProfile) -> dict[str, str]:
    """Return remappings that keep a simulation's commands off the topics of any hardware."""
    names = get_command_topic_names(profile)
    return {name: SIMULATION_TOPIC_PREFIX + name.lstrip("/") for name in names}
