"""The 3D viewports of the person and the robot, and the frames that viewport.js renders."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from nicegui import ui
from nicegui.elements.scene import scene  # noqa: F401  Loads NiceGUI's three.js on the page.

from motorium.body import BONES, CORE_JOINT_COUNT, Joint, is_tracked
from motorium.messages import ActionEvent, Objects, Observation, People, SeparationState
from motorium.rendering import scene_overlay
from motorium.rendering.ray_caster import BOX
from motorium.rendering.robot_geometry import iter_object_solids
from motorium.robot.model import Robot
from motorium.scene.planar_transforms import compute_yaw_rotation, transform_base_to_scene
from motorium.studio.robot_meshes import RobotMeshes
from motorium.studio.view_state import RobotViewState
from motorium.utils.array_math import FloatArray

PERSON_HEIGHT_M = 1.85  # The camera is framed for this height.
SHAPES_ROUTE = "/shapes.json"  # The robot's meshes may be too large to embed in the page.
_TRACKED_COLOR = "#ff9a3d"
_REPLAY_COLOR = "#b494ff"
_BYSTANDER_COLOR = "#8794a8"
_EVENT_COLOR = "#4ade80"  # That of the event's caption.
_LIMITING_COLOR = "#ff4d4d"  # The person for whom the robot slows down.
_JOINT_RADII_M = [0.1 if joint == Joint.HEAD else 0.042 for joint in range(CORE_JOINT_COUNT)]
_ANKLE_HEIGHT_M = 0.08  # Above the floor.
_SHOULDER_HEIGHT_M = 1.42  # Locates the floor if no ankle is visible.
_ROW_SPACING_M = 1.1  # Between figures in a row. Two raised arms do not cross.
_VIEW_WIDTH_M = 2.0  # A wider row is scaled down.
_WORKSPACE_OFFSET_M = 0.3  # A side view is centered this far in front of the figure.
_WORKSPACE_VIEW_ANGLE_RAD = 0.95  # With objects or people; a reach is not visible from the front.
_KEEPALIVE_PERIOD_S = 2.0  # viewport.js marks a view that receives no frames as frozen.
_MAX_RENDER_LAG_S = 0.3  # Beyond this, the rest of the page waits for the viewport.


class Viewport(ui.element, component="viewport.js"):
    """A 3D view of figures about `height_m` tall, with the robot at `shapes_url` if given.

    A frame is sent only after the previous one is rendered, so a slow browser skips frames and
    never accumulates lag.
    """

    def __init__(self, height_m: float, shapes_url: str = "") -> None:
        super().__init__()
        bones = np.array(BONES).tolist()
        self.props.update(height=height_m, url=shapes_url, bones=bones, radii=_JOINT_RADII_M)
        self._last_frame: dict[str, Any] = {}
        self._last_send_time = -math.inf
        self._is_rendered = True
        self.on("rendered", self._on_rendered, [])

    @property
    def is_lagging(self) -> bool:
        """Whether the browser is overloaded, or its tab is hidden."""
        return not self._is_rendered and time.monotonic() - self._last_send_time > _MAX_RENDER_LAG_S

    def send_frame(self, frame: dict[str, Any]) -> None:
        """Send `frame` if it changed and the browser is idle, or if a keepalive is due."""
        now = time.monotonic()
        is_keepalive_due = now - self._last_send_time > _KEEPALIVE_PERIOD_S
        if is_keepalive_due or (self._is_rendered and frame != self._last_frame):
            self._last_frame, self._last_send_time, self._is_rendered = frame, now, False
            self.run_method("renderFrame", frame)

    def _on_rendered(self) -> None:
        self._is_rendered = True


def build_person_frame(observation: Observation | None, is_replay: bool) -> dict[str, Any]:
    """Return a frame with the person and the objects, rotated to face the camera."""
    if observation is None or not is_tracked(observation.points):
        return {}
    points = scene_overlay.compute_figure_points(observation.points)
    base_pose, floor_z = _locate_figure(points)
    has_objects = bool(observation.objects.names)
    return {
        "person": _serialize_points(points),
        "color": _REPLAY_COLOR if is_replay else _TRACKED_COLOR,
        "objects": _serialize_objects(observation.objects),
        "focus": _compute_focus(base_pose, floor_z, has_objects),
    }


def build_group_frame(
    observations: Sequence[Observation], event: ActionEvent | None
) -> dict[str, Any]:
    """Return a frame with everyone in a row. The selected person and that of `event` stand out."""
    figures = []
    for observation in observations:
        color = _TRACKED_COLOR if observation.selected else _BYSTANDER_COLOR
        color = _EVENT_COLOR if event and event.person_id == observation.person_id else color
        points = scene_overlay.compute_figure_points(observation.points)
        figures.append((observation.person_id, points, color))
    return _build_row_frame(figures, [])


def build_comparison_frame(
    poses: Mapping[str, FloatArray], marked_joints: list[int]
) -> dict[str, Any]:
    """Return a frame with an event's and a take's labeled `poses`, side by side."""
    figures = zip(poses, poses.values(), (_TRACKED_COLOR, _REPLAY_COLOR), strict=False)
    return _build_row_frame(list(figures), marked_joints)


def build_robot_frame(
    meshes: RobotMeshes,
    state: RobotViewState,
    preview: RobotViewState | None,
    people: list[dict[str, Any]],
) -> dict[str, Any]:
    """Return a frame with the robot. A `preview` determines the objects and the focus.

    Args:
        people: The result of `serialize_people`.
    """
    focused = preview or state
    is_side_view = bool(focused.objects.names or people)
    return {
        "robot": meshes.compute_body_poses(state),
        "preview": preview and meshes.compute_body_poses(preview),
        "objects": _serialize_objects(focused.objects),
        "people": people,
        "focus": _compute_focus(focused.base_pose, meshes.floor_z_m, is_side_view),
    }


def serialize_people(people: People | None, separation: SeparationState) -> list[dict[str, Any]]:
    """Return the placed people, with the one who limits the robot's speed highlighted."""
    return [
        {
            "name": person_id,
            "points": _serialize_points(scene_overlay.compute_figure_points(points)),
            "color": _LIMITING_COLOR
            if scene_overlay.is_limiting_person(separation, person_id)
            else _TRACKED_COLOR,
        }
        for person_id, points in (
            zip(people.person_ids, people.points, strict=True) if people else ()
        )
    ]


def serialize_limits(robot: Robot, base_pose: FloatArray) -> dict[str, Any]:
    """Return the floor's height and the keep-out boxes, which move with the base."""
    boxes = scene_overlay.get_keep_out_boxes(robot.profile)
    return {
        "basePose": base_pose.round(3).tolist(),
        "floorHeight": scene_overlay.find_floor_height(robot),
        "boxes": [{"position": center.tolist(), "size": size.tolist()} for center, size in boxes],
    }


def _locate_figure(points: FloatArray) -> tuple[FloatArray, float]:
    """Return a person's x, y and heading, and the height of the floor."""
    left, right = points[[Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER]]
    ankle_z = np.fmin(points[Joint.LEFT_ANKLE, 2], points[Joint.RIGHT_ANKLE, 2])
    floor_z = ankle_z - _ANKLE_HEIGHT_M if np.isfinite(ankle_z) else left[2] - _SHOULDER_HEIGHT_M
    heading = math.atan2(right[0] - left[0], left[1] - right[1])
    return np.array([*points[Joint.PELVIS, :2], heading]), float(floor_z)


def _build_row_frame(
    figures: Sequence[tuple[str, FloatArray, str]], marked_joints: list[int]
) -> dict[str, Any]:
    """Return a frame with each (label, points, color) on the floor, facing +x, in a row along y."""
    people = []
    for index, (name, points, color) in enumerate(figures):
        (x, y, heading), floor_z = _locate_figure(points)
        row_points = (points - [x, y, floor_z]) @ compute_yaw_rotation(heading)
        row_points[:, 1] += _ROW_SPACING_M * (index - (len(figures) - 1) / 2)
        serialized = _serialize_points(row_points)
        people.append({"name": name, "points": serialized, "color": color, "marked": marked_joints})
    scale = min(_VIEW_WIDTH_M / (_ROW_SPACING_M * len(figures)), 1)
    return {"people": people, "focus": [0, 0, 0, 0], "scale": scale}


def _serialize_points(points: FloatArray) -> list[list[float] | None]:
    return [point if math.isfinite(sum(point)) else None for point in points.round(3).tolist()]


def _compute_focus(base_pose: FloatArray, floor_z: float, is_side_view: bool) -> list[float]:
    """Return the x, y, z and heading that face the camera, for a figure at (x, y, heading)."""
    offset, angle = (_WORKSPACE_OFFSET_M, _WORKSPACE_VIEW_ANGLE_RAD) if is_side_view else (0, 0)
    x, y, _ = transform_base_to_scene(np.array([offset, 0.0, 0.0]), base_pose)
    return np.round([x, y, floor_z, base_pose[2] - angle], 3).tolist()


def _serialize_objects(objects: Objects) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "position": solid.center.round(3).tolist(),
            "size": (2 * solid.half_extents).tolist(),
            "color": solid.color.tolist(),
            "isObstacle": solid.round_axis_count == BOX,
        }
        for name, solid in zip(objects.places, iter_object_solids(objects), strict=True)
    ]
