"""Generation of a Gazebo world and a bridge configuration from a robot profile."""

import atexit
import shutil
import xml.etree.ElementTree as ET
from copy import deepcopy
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np
import pinocchio as pin
import yaml

from motorium.messages import Objects
from motorium.resources import get_config_path
from motorium.robot.geometry import load_visual_geometry
from motorium.robot.model import Robot
from motorium.robot.pinocchio_compat import coal, get_parent_joint
from motorium.robot.profile import MobileBaseConfig, RobotProfile
from motorium.robot.urdf import format_floats
from motorium.ros import topics
from motorium.scene import is_furniture
from motorium.simulation.kitchen_layout import KITCHEN, fit_kitchen, get_floor_height
from motorium.simulation.servo_gains import ServoGains, compute_servo_gains
from motorium.utils.array_math import FloatArray

_LIMIT_MARGIN_RAD = 0.05  # From the end of a joint's range to its hard stop.
_HOMING_SPEED_RAD_S = 10.0  # Gazebo starts each joint at zero, from where it moves home.
_HUMANOID_HEIGHT_M = 1.7  # The camera of `world.sdf` is placed for a robot of this height.
_CAMERA_MARGIN = 1.15  # Headroom, as a factor on the height of the highest link origin.
_CHASSIS_HEIGHT_M = 0.02  # Of the disk on which a mobile robot stands.
_CHASSIS_MASS_KG = 200.0  # Keeps any robot from tipping when its arms accelerate.
_MIN_CAMERA_SCALE = 0.1  # Keeps the camera outside a robot that is almost flat.

# SDFormat matches this prefix literally, and ElementTree would otherwise write it as `ns0`.
ET.register_namespace("experimental", "http://sdformat.org/schemas/experimental")


@cache
def create_simulation_files(profile: str, has_kitchen: bool = False) -> tuple[Path, Path]:
    """Return the paths of the world and the bridge configuration, valid until process exit.

    Raises:
        ProfileError: The profile is invalid.
    """
    if not profile:
        world_name = "kitchen.sdf" if has_kitchen else "world.sdf"
        return get_config_path(world_name), get_config_path("gazebo_bridge.yaml")
    robot = Robot.load(profile)
    directory = Path(mkdtemp(prefix="motorium_"))
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    sdf = build_kitchen_sdf(fit_kitchen(robot), robot) if has_kitchen else build_world_sdf(robot)
    ET.ElementTree(sdf).write(directory / "world.sdf", "utf-8")
    (directory / "bridge.yaml").write_text(yaml.safe_dump(build_bridge_config(robot.profile)))
    return directory / "world.sdf", directory / "bridge.yaml"


def build_bridge_config(profile: RobotProfile) -> list[dict[str, str]]:
    """Return the built-in robot's bridge entries, with the topics of the controllers and base."""
    entries = yaml.safe_load(get_config_path("gazebo_bridge.yaml").read_bytes())
    by_topic = {entry["ros_topic_name"]: entry for entry in entries}
    template = by_topic.pop(topics.JOINT_TRAJECTORY.name)
    if base := profile.base:
        by_topic[topics.CMD_VEL.name]["ros_topic_name"] = base.cmd_vel
        by_topic[topics.ODOMETRY.name]["ros_topic_name"] = base.odometry
    return list(by_topic.values()) + [
        template | {"ros_topic_name": topic.name, "gz_topic_name": _to_gz_topic(topic.name)}
        for topic, _ in topics.get_controller_topics(profile)
    ]


def build_world_sdf(robot: Robot) -> ET.Element:
    """Return a world with a ground plane, and with the root of `robot` fixed above it."""
    sdf = ET.parse(get_config_path("world.sdf")).getroot()
    _replace_robot(sdf, robot, base=None)
    height = robot.compute_link_positions(robot.home, list(robot.urdf.links))[:, 2].max()
    scale = max(_CAMERA_MARGIN * height / _HUMANOID_HEIGHT_M, _MIN_CAMERA_SCALE)
    [camera] = sdf.iter("camera_pose")
    pose = np.array((camera.text or "").split(), float)
    camera.text = format_floats([*pose[:3] * scale, *pose[3:]])
    return sdf


def build_kitchen_sdf(objects: Objects, robot: Robot | None = None) -> ET.Element:
    """Return the kitchen with `objects` as its boxes, for `robot` or else the built-in humanoid.

    An object that `kitchen.sdf` lacks is static if it is furniture, and else like the cup.
    """
    sdf = ET.parse(get_config_path("kitchen.sdf")).getroot()
    [world] = sdf.findall("world")
    models = {model.attrib["name"]: model for model in world.findall("model")}
    for name in KITCHEN.names:
        world.remove(models[name])
    for name, position, size in zip(objects.names, objects.positions, objects.sizes, strict=True):
        model = deepcopy(models.get(name, models["table" if is_furniture(size) else "cup"]))
        model.set("name", name)
        model.findall("pose")[0].text = format_floats([*position, 0, 0, 0])
        for element in model.iter("size"):
            element.text = format_floats(size)
        world.append(model)
    if robot:
        _add_element(
            models["floor"], "pose", format_floats([0, 0, get_floor_height(robot), 0, 0, 0])
        )
        _replace_robot(sdf, robot, robot.profile.base)
    return sdf


def get_link_mount(robot: Robot, link: str) -> tuple[str, FloatArray]:
    """Return the name in Gazebo of the rigid body of `link`, and the offset of `link` in m."""
    frame = robot.model.frames[robot.model.getFrameId(link, pin.FrameType.BODY)]
    return _get_body_name(robot, get_parent_joint(frame)), np.array(frame.placement.translation)


def _get_body_name(robot: Robot, body: int) -> str:
    """Return the name in Gazebo of the rigid body that Pinocchio's joint `body` moves.

    It is that of the body's first link, unless a joint has it too, which SDF forbids.
    """
    frames = (frame for frame in robot.model.frames if frame.type == pin.FrameType.BODY)
    name = next((frame.name for frame in frames if get_parent_joint(frame) == body), "")
    return name if body and name not in robot.joint_names else f"motorium_body_{body}"


def _replace_robot(sdf: ET.Element, robot: Robot, base: MobileBaseConfig | None) -> None:
    """Replace the built-in humanoid by `robot`, which is on `base` or else fixed to the world."""
    [world] = sdf.findall("world")
    world.remove(humanoid := world.findall("include")[0])
    gains = compute_servo_gains(robot, float(world.findtext("physics/max_step_size", "")))
    if base:
        chassis_pose = pin.SE3(np.eye(3), np.array([*base.centre, get_floor_height(robot)]))
        chassis_pose.translation[2] += _CHASSIS_HEIGHT_M / 2
        chassis = pin.Inertia.FromCylinder(_CHASSIS_MASS_KG, base.radius, _CHASSIS_HEIGHT_M)
        gains.model.inertias[0] = gains.model.inertias[0] + chassis_pose.act(chassis)
    model = _build_model(robot, gains)
    if base:  # The chassis slides on the kitchen's floor, at the velocity that a plugin sets.
        cylinder = {"cylinder": {"radius": base.radius, "length": _CHASSIS_HEIGHT_M}}
        shape = {"pose": _format_pose(chassis_pose), "geometry": cylinder}
        _add_element(model.findall("link")[0], "collision", shape, name="chassis")
        model.extend(humanoid.findall("plugin"))
    else:
        fixture = {"parent": "world", "child": _get_body_name(robot, 0)}
        _add_element(model, "joint", fixture, name="stand", type="fixed")
    world.append(model)


def _to_gz_topic(ros_topic: str) -> str:
    return f"/robot/{ros_topic.lstrip('/')}"


def _build_model(robot: Robot, gains: ServoGains) -> ET.Element:
    """Return one link per rigid body, without collision shapes, since no finger closes."""
    model, element = gains.model, ET.Element("model", name="robot")
    data = model.createData()
    twists = np.reshape(pin.computeJointJacobians(model, data, np.zeros(model.nq)), (6, -1)).T
    link_names = [_get_body_name(robot, body) for body in range(model.njoints)]
    shapes = load_visual_geometry(robot).geometryObjects
    for body, (name, inertia) in enumerate(zip(link_names, model.inertias, strict=True)):
        link = _add_element(element, "link", {"pose": _format_pose(data.oMi[body])}, name=name)
        moments = {
            f"i{'xyz'[i]}{'xyz'[j]}": inertia.inertia[i, j] for i in range(3) for j in range(i, 3)
        }
        com_pose = _format_pose(pin.SE3(np.eye(3), inertia.lever))
        _add_element(link, "inertial", {"pose": com_pose, "mass": inertia.mass, "inertia": moments})
        for index, shape in enumerate(shapes):
            if shape.parentJoint == body:
                _add_element(link, "visual", _build_visual(shape), name=f"shape_{index}")

    for index, (name, body) in enumerate(zip(robot.joint_names, robot.joint_ids, strict=True)):
        twist = data.oMi[body].actInv(pin.Motion(twists[body - 1]))
        lower, upper = min(robot.lower[index], 0), max(robot.upper[index], 0)
        limit = {"lower": lower - _LIMIT_MARGIN_RAD, "upper": upper + _LIMIT_MARGIN_RAD}
        axis = {"xyz": format_floats(twist.angular + twist.linear), "limit": limit}
        joint = {"parent": link_names[model.parents[body]], "child": link_names[body], "axis": axis}
        joint_type = robot.urdf.joints[name].attrib["type"]
        _add_element(element, "joint", joint, name=name, type=joint_type)
    _add_joint_plugins(element, robot, gains)
    return element


def _add_joint_plugins(model: ET.Element, robot: Robot, gains: ServoGains) -> None:
    """Add the joint state publisher, and a trajectory controller for each of the profile's."""
    plugin = _add_plugin(model, "joint-state-publisher", topics.JOINT_STATES)
    for name in robot.joint_names:
        _add_element(plugin, "joint_name", name)
    for topic, joint_names in topics.get_controller_topics(robot.profile):
        plugin = _add_plugin(model, "joint-trajectory-controller", topic)
        for index in robot.get_joint_indices(joint_names):
            max_effort = gains.damping[index] * max(_HOMING_SPEED_RAD_S, robot.max_speed[index])
            # Gazebo associates these repeated elements with the joints by their order.
            parameters = {
                "joint_name": robot.joint_names[index],
                "initial_position": robot.home[index],
                "position_p_gain": gains.stiffness[index],
                "position_cmd_min": -max_effort,
                "position_cmd_max": max_effort,
                "velocity_p_gain": gains.damping[index],
            }
            _add_children(plugin, parameters)


def _add_plugin(model: ET.Element, library: str, topic: topics.Topic) -> ET.Element:
    name = library.title().replace("-", "")
    attributes = {"name": f"gz::sim::systems::{name}", "filename": f"gz-sim-{library}-system"}
    return _add_element(model, "plugin", {"topic": _to_gz_topic(topic.name)}, **attributes)


def _build_visual(shape: pin.GeometryObject) -> dict[str, Any]:
    solid, color = shape.geometry, format_floats(shape.meshColor)
    geometry: dict[str, Any]
    if isinstance(solid, coal.Box):
        geometry = {"box": {"size": format_floats(2 * solid.halfSide)}}
    elif isinstance(solid, coal.Cylinder | coal.Capsule) and solid.halfLength:
        tag = type(solid).__name__.lower()
        geometry = {tag: {"radius": solid.radius, "length": 2 * solid.halfLength}}
    elif hasattr(solid, "radius"):
        geometry = {"sphere": {"radius": solid.radius}}
    else:
        geometry = {"mesh": {"uri": shape.meshPath, "scale": format_floats(shape.meshScale)}}
    material = {"ambient": color, "diffuse": color}
    return {"pose": _format_pose(shape.placement), "material": material, "geometry": geometry}


def _format_pose(placement: pin.SE3) -> str:
    return format_floats([*placement.translation, *pin.rpy.matrixToRpy(placement.rotation)])


def _add_element(parent: ET.Element, tag: str, content: Any, /, **attributes: str) -> ET.Element:
    """Append an element. A dict as `content` becomes its children, and any other value its text."""
    element = ET.SubElement(parent, tag, attributes)
    if isinstance(content, dict):
        _add_children(element, content)
    else:
        element.text = str(content)
    return element


def _add_children(element: ET.Element, children: dict[str, Any]) -> None:
    for tag, content in children.items():
        _add_element(element, tag, content)
