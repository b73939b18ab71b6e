"""The `gazebo_scene` node: the simulation's object detector, grippers and base watchdog."""

import math
import time
from typing import Any, NamedTuple
from xml.sax.saxutils import escape

import numpy as np
from scipy.spatial.transform import Rotation

from motorium.messages import Grip, Objects
from motorium.robot.model import Robot
from motorium.robot.profile import HandsConfig
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.ros import topics
from motorium.ros.gazebo import bindings
from motorium.ros.gazebo.bindings import get_gz_message_class
from motorium.ros.gazebo.sdf_generator import get_link_mount
from motorium.ros.runtime.base_node import BaseNode
from motorium.ros.transport.message_conversion import ENCODER, from_message, to_message
from motorium.scene import normalize_object_name
from motorium.simulation.kinematic_world import CMD_VEL_TIMEOUT_S
from motorium.simulation.simulated_detector import DetectorConfig, SimulatedDetector
from motorium.utils.array_math import FloatArray, compute_norm

_ROBOT_MODEL = "robot"
_GROUND_MODEL = "floor"  # Every model but these two is an object.
_PUBLISH_RATE_HZ = 20  # Of the objects and the grips.
_REQUEST_TIMEOUT_MS = 2000  # For a Gazebo service.
_WORLD_TOPIC_SUFFIX = "/dynamic_pose/info"  # Each world has this topic, which reveals its name.
_DETACHABLE_JOINT_XML = (
    "<parent_link>{link}</parent_link><child_model>{model}</child_model>"
    "<child_link>{child_link}</child_link><attach_topic>{topic}/attach</attach_topic>"
    "<detach_topic>{topic}/detach</detach_topic><output_topic>{topic}/state</output_topic>"
)


class _JointPublishers(NamedTuple):
    attach: Any
    detach: Any


class GazeboSceneNode(BaseNode):
    """Publishes simulated detections, and attaches an object to a palm within reach."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._gz_node = bindings.import_gz_bindings()[0].Node()
        self._world_prefix = ""
        robot = Robot.load(self.get_parameter_value("robot"))
        hands = robot.profile.hands or HandsConfig({}, topics.GRASP.name, topics.GRIP.name)
        self._palm_mounts = {
            hand: get_link_mount(robot, link) for hand, link in hands.palms.items()
        }
        self._models: dict[str, Any] = {}
        self._pose_message: Any = None
        self._held_objects = dict.fromkeys(self._palm_mounts, "")
        self._joints: dict[tuple[str, str], _JointPublishers] = {}  # By hand and object.
        self._detector = SimulatedDetector(DetectorConfig.from_parameters(self.get_parameter_value))
        self._objects_publisher = self.create_topic_publisher(topics.OBJECTS)
        self._grip_publisher = self.create_topic_publisher(topics.GRIP.with_name(hands.state))
        self.subscribe(topics.GRASP.with_name(hands.command), self._on_grasp)
        self._last_cmd_vel_time = math.inf
        twist_class = get_gz_message_class("Twist")
        self._cmd_vel_publisher = self._gz_node.advertise(f"/{_ROBOT_MODEL}/cmd_vel", twist_class)
        if base := robot.profile.base:
            self.subscribe(topics.CMD_VEL.with_name(base.cmd_vel), self._on_cmd_vel)
        self.create_timer(1 / _PUBLISH_RATE_HZ, self._on_timer)

    def close(self) -> None:
        self._unsubscribe_from_gazebo()
        super().close()

    def _on_poses(self, message: Any) -> None:
        self._pose_message = message

    def _on_cmd_vel(self, _: Any) -> None:
        self._last_cmd_vel_time = time.monotonic()

    def _on_timer(self) -> None:
        # Gazebo would keep the base at its last commanded velocity indefinitely.
        if time.monotonic() - self._last_cmd_vel_time > CMD_VEL_TIMEOUT_S:
            self._last_cmd_vel_time = math.inf
            self._cmd_vel_publisher.publish(get_gz_message_class("Twist")())
        if not self._models:
            self._discover_models()
        if message := self._pose_message:
            self._publish_objects(message)
            for hand, object_name in self._held_objects.items():
                self._grip_publisher.publish(to_message(Grip(hand, object_name)))

    def _publish_objects(self, pose_message: Any) -> None:
        poses = {pose.id: pose for pose in pose_message.pose}
        names, positions, sizes, rotations = [], [], [], []
        for name, model in self._models.items():
            if name not in (_ROBOT_MODEL, _GROUND_MODEL) and model.id in poses:
                rotation = _decode_rotation(poses[model.id]).as_matrix()
                names.append(name)
                rotations.append(rotation)
                positions.append(_decode_position(poses[model.id]))
                sizes.append(np.abs(rotation) @ _compute_box_size(model))
        if names:
            stamp = bindings.gz_time_to_seconds(pose_message.header.stamp)
            boxes = np.array(positions), np.array(sizes)
            truth = Objects(stamp, tuple(names), *boxes, rotations=np.array(rotations))
            for objects in self._detector.process_objects(truth):
                self._objects_publisher.publish(ENCODER.encode_objects(objects))

    def _discover_models(self) -> None:
        names = [name for name in self._gz_node.topic_list() if name.endswith(_WORLD_TOPIC_SUFFIX)]
        if names:
            self._world_prefix = names[0].removesuffix(_WORLD_TOPIC_SUFFIX)
            if scene := self._call_service("scene/info", get_gz_message_class("Empty")(), "Scene"):
                self._models = {normalize_object_name(model.name): model for model in scene.model}

    def _on_grasp(self, message: Any) -> None:
        grip = from_message(Grip, message)
        trigger = get_gz_message_class("Empty")()
        held_object = self._held_objects.get(grip.hand)
        is_object_free = grip.object not in self._held_objects.values()
        if held_object and not grip.object:
            self._joints[grip.hand, held_object].detach.publish(trigger)
            self._held_objects[grip.hand] = ""
        elif held_object == "" and is_object_free and self._is_within_reach(grip):
            if joint := self._joints.get((grip.hand, grip.object)):
                joint.attach.publish(trigger)
            elif not self._add_joint(grip):
                return
            self._held_objects[grip.hand] = grip.object

    def _is_within_reach(self, grip: Grip) -> bool:
        """Return whether the simulated palm is within GRASP_RADIUS_M of the object."""
        target, robot = self._models.get(grip.object), self._models.get(_ROBOT_MODEL)
        poses = {pose.id: pose for pose in self._pose_message.pose} if self._pose_message else {}
        if not (target and robot and target.id in poses):
            return False
        link_name, palm = self._palm_mounts[grip.hand]
        # From the link's frame to the model's, and then to the world's.
        for entity in (*(link for link in robot.link if link.name == link_name), robot):
            pose = poses[entity.id]
            palm = _decode_position(pose) + _decode_rotation(pose).apply(palm)
        return bool(compute_norm(palm - _decode_position(poses[target.id])) <= GRASP_RADIUS_M)

    def _add_joint(self, grip: Grip) -> bool:
        """Create a detachable joint. Gazebo attaches it on creation, so it cannot exist earlier."""
        model, link_name = self._models[grip.object], self._palm_mounts[grip.hand][0]
        topic = f"/{_ROBOT_MODEL}/{grip.hand}/model_{model.id}"
        names = {"link": link_name, "model": model.name, "child_link": model.link[0].name}
        escaped_names = {key: escape(name) for key, name in names.items()}
        robot_id = self._models[_ROBOT_MODEL].id
        request = get_gz_message_class("EntityPlugin_V")(entity={"id": robot_id})
        request.plugins.add(
            name="gz::sim::systems::DetachableJoint",
            filename="gz-sim-detachable-joint-system",
            innerxml=_DETACHABLE_JOINT_XML.format(topic=topic, **escaped_names),
        )
        if not self._call_service("entity/system/add", request, "Boolean"):
            return False
        self._joints[grip.hand, grip.object] = _JointPublishers(
            self._gz_node.advertise(f"{topic}/attach", get_gz_message_class("Empty")),
            self._gz_node.advertise(f"{topic}/detach", get_gz_message_class("Empty")),
        )
        return True

    def _call_service(self, service: str, request: Any, response_name: str) -> Any:
        """Call a service of the world and return its response, or None on failure.

        The bindings hold the GIL while they wait, so a subscription's callback would block the
        response. The poses are therefore unsubscribed during the call.
        """
        self._unsubscribe_from_gazebo()
        service = f"{self._world_prefix}/{service}"
        types = (type(request), get_gz_message_class(response_name))
        succeeded, response = self._gz_node.request(service, request, *types, _REQUEST_TIMEOUT_MS)
        topic, pose_class = f"{self._world_prefix}/pose/info", get_gz_message_class("Pose_V")
        max_rate_hz = 2 * _PUBLISH_RATE_HZ
        bindings.subscribe_throttled(self._gz_node, pose_class, topic, self._on_poses, max_rate_hz)
        return response if succeeded else None

    def _unsubscribe_from_gazebo(self) -> None:
        bindings.unsubscribe_all(self._gz_node)
        time.sleep(1 / _PUBLISH_RATE_HZ)  # Lets a callback in progress return.


def _decode_position(pose: Any) -> FloatArray:
    return np.array([pose.position.x, pose.position.y, pose.position.z])


def _decode_rotation(pose: Any) -> Rotation:
    quaternion = pose.orientation
    return Rotation.from_quat([quaternion.x, quaternion.y, quaternion.z, quaternion.w])


def _compute_box_size(model: Any) -> FloatArray:
    """Return the bounding box of a model's first visual; zero unless a box, cylinder or sphere."""
    if not (shapes := [visual.geometry for link in model.link for visual in link.visual]):
        return np.zeros(3)
    # Protobuf returns zeros for the geometry types that are not set.
    box, cylinder, sphere = shapes[0].box.size, shapes[0].cylinder, shapes[0].sphere
    diameter = 2 * cylinder.radius
    return np.add([box.x, box.y, box.z], [diameter, diameter, cylinder.length]) + 2 * sphere.radius
