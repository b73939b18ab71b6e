"""The profile entry of a mobile base, from the robot's wheels and its base controller."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from motorium.errors import ProfileError
from motorium.fitting.kinematic_tree import KinematicTree
from motorium.fitting.link_shapes import LinkShapes
from motorium.fitting.morphology import Morphology
from motorium.fitting.profile_formatter import round_vector
from motorium.fitting.vendor_config.controllers import ControllerConfig
from motorium.fitting.vendor_config.parameter_file import parse_number
from motorium.robot.profile_types import BaseKind
from motorium.utils.array_math import FloatArray

# In m/s, rad/s and m/s^2: a slow walk, since the base drives near people and furniture.
_DEFAULT_LIMITS = {"speed": 0.3, "turn_rate": 0.6, "acceleration": 0.4}
# The controller's parameters that lower each of those.
_LIMIT_PARAMETERS = {
    "speed": ("linear.x.max_velocity", "linear.x.min_velocity", "linear.y.max_velocity"),
    "turn_rate": ("angular.z.max_velocity",),
    "acceleration": ("linear.x.max_acceleration", "linear.y.max_acceleration"),
}
_MIN_PARALLEL_COSINE = 0.95  # Axes within 18 degrees are parallel.
_MIN_HOLONOMIC_WHEEL_COUNT = 3
_FOOTPRINT_DIRECTION_COUNT = 24  # Underestimates the radius by less than 1%.


def build_base_entry(
    tree: KinematicTree,
    morphology: Morphology,
    shapes: LinkShapes,
    controllers: Sequence[ControllerConfig],
) -> dict[str, Any]:
    """Return the key `base`, or {} if the robot's base is fixed.

    Raises:
        ProfileError: A limit of the base controller is not a number.
    """
    controller = next((c for c in controllers if c.kind in ("differential", "holonomic")), None)
    if not (kind := controller.kind if controller else _classify_wheels(tree, morphology)):
        return {}
    interface = {"cmd_vel": "cmd_vel", "odometry": "odom", **_DEFAULT_LIMITS}
    if controller:
        interface = _build_topic_entries(controller) | _build_limit_entries(controller)
    return {"kind": kind, **interface, **_build_footprint_entries(tree, morphology, shapes)}


def _classify_wheels(tree: KinematicTree, morphology: Morphology) -> BaseKind | None:
    """Return the kind of base that the wheels allow, or None without wheels.

    Mecanum wheels look like those of a skid-steered base, and also follow its commands.
    """
    up, base = morphology.axes[2], morphology.base_body
    limb_joints = {e.name for e in (*morphology.spine, *morphology.neck)}
    limb_joints |= {limb.edges[0].name for limb in (*morphology.arms, *(morphology.legs or ()))}
    fixed_axles: list[FloatArray] = []
    steered_count = 0
    for branch in (edge for edge in tree.get_edges(base) if edge.name not in limb_joints):
        edges = [edge for edge in tree.get_subtree_edges(branch) if not edge.is_prismatic]
        is_steered = bool(edges) and abs(edges[0].axis @ up) > _MIN_PARALLEL_COSINE
        axles = [edge.axis for edge in edges if edge.name in tree.urdf.continuous_joints]
        axles = [axis for axis in axles if abs(axis @ up) < _MIN_PARALLEL_COSINE]
        steered_count += is_steered and bool(axles)
        fixed_axles += [] if is_steered else axles
    if len(fixed_axles) < 2:
        return "holonomic" if steered_count >= _MIN_HOLONOMIC_WHEEL_COUNT else None
    if all(abs(axis @ morphology.axes[1]) > _MIN_PARALLEL_COSINE for axis in fixed_axles):
        return "differential"
    return "holonomic" if len(fixed_axles) >= _MIN_HOLONOMIC_WHEEL_COUNT else None


def _build_topic_entries(controller: ControllerConfig) -> dict[str, Any]:
    """Return the topics that ros2_controllers gives a controller of this type."""
    is_mecanum = "mecanum" in controller.plugin.lower()
    command, odometry = ("reference", "odometry") if is_mecanum else ("cmd_vel", "odom")
    is_stamped = controller.parameters.get("use_stamped_vel") is not False  # Until Iron.
    return {
        "cmd_vel": f"{controller.name}/{command}{'' if is_stamped else '_unstamped'}",
        "odometry": f"{controller.name}/{odometry}",
        "stamped": is_stamped,
    }


def _build_limit_entries(controller: ControllerConfig) -> dict[str, Any]:
    """Return the default limits, lowered so that the controller never clips a command."""
    limits = dict(_DEFAULT_LIMITS)
    for key, names in _LIMIT_PARAMETERS.items():
        for name in names:
            value: Any = controller.parameters
            for part in name.split("."):
                value = value.get(part) if isinstance(value, dict) else None
            if value is None or (isinstance(value, float) and not np.isfinite(value)):
                continue  # NaN disables a limit.
            try:
                limits[key] = min(limits[key], abs(parse_number(name, value)) or np.inf)
            except ValueError as error:
                raise ProfileError(f"Invalid controller {controller.name!r}: {error}.") from None
    return limits


def _build_footprint_entries(
    tree: KinematicTree, morphology: Morphology, shapes: LinkShapes
) -> dict[str, Any]:
    """Return the circle that holds all of the robot but its arms, in the root frame."""
    arm_bodies = {body for arm in morphology.arms for body in tree.get_subtree_bodies(arm.edges[0])}
    bodies = [body for body in range(len(tree.body_links)) if body not in arm_bodies]
    center, plane = shapes.compute_center(bodies, morphology.axes), morphology.axes[:2]
    angles = np.linspace(0, 2 * np.pi, _FOOTPRINT_DIRECTION_COUNT, endpoint=False)
    directions = np.column_stack([np.cos(angles), np.sin(angles)]) @ plane
    radius = max(shapes.compute_extent(bodies, axis) - center @ axis for axis in directions)
    root = tree.get_link_origins(morphology.base_body)[0]
    centre = round_vector(plane @ (center - root), 2)
    return {"centre": centre, "radius": float(np.ceil(100 * radius + 1) / 100)}
