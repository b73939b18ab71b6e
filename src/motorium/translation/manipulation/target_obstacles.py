"""The obstacles of a manipulation, derived from the world state by the safety gate's rules."""

from motorium.errors import MotionError
from motorium.messages import ManipulationPrimitive, ManipulationTarget, WorldState
from motorium.robot.held_geometry import create_held_obstacle
from motorium.robot.model import Robot
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene import HAND_SIDES, obstacle_selection
from motorium.scene.planar_transforms import rotate_about_z
from motorium.translation.manipulation.arm import ArmScene
from motorium.translation.manipulation.relative_path import RelativePath
from motorium.utils.array_math import FloatArray


def build_arm_scene(robot: Robot, target: ManipulationTarget) -> ArmScene:
    """Build the scene of the arm's motion to `target`.

    Raises:
        MotionError: Another object occupies the destination of a placement.
    """
    state, name, destination = target.world_state, target.object, None
    if target.primitive is ManipulationPrimitive.PLACE:
        destination = target.position
        if error := obstacle_selection.find_placement_error(
            state.objects, name, destination, state.held_objects
        ):
            raise MotionError(error)
    elif target.primitive is ManipulationPrimitive.FOLLOW_PATH:
        destination = RelativePath.from_target(target).lowest_center
    return _build_scene(robot, state, name, destination)


def build_driving_scene(robot: Robot, state: WorldState) -> ArmScene:
    """Build the scene of a motion that touches nothing new."""
    return _build_scene(robot, state, "", None)


def _build_scene(
    robot: Robot, state: WorldState, handled_name: str, destination: FloatArray | None
) -> ArmScene:
    """Build the scene in which `handled_name` may be touched, and is put down at `destination`."""
    objects, palms = state.objects, state.key_points[: len(HAND_SIDES)]
    held_obstacles, support_names = [], set()
    for hand, name in enumerate(state.held_objects):
        if not name or not (size := objects.sizes[objects.names.index(name)]).any():
            continue
        link, position = robot.profile.palms[HAND_SIDES[hand]], objects.places[name]
        offset = rotate_about_z(position - palms[hand], -state.base_pose[2])
        center = offset @ robot.compute_link_rotation(state.joint_positions, link)
        up_axis = state.held_up_axes[hand]
        held_obstacles.append(create_held_obstacle(name, size, link, center, up_axis))
        support_names |= obstacle_selection.find_supports(objects, position, size)
        if name == handled_name and destination is not None:
            support_names |= obstacle_selection.find_supports(objects, destination, size)
    touched_names = obstacle_selection.find_objects_near(objects, palms, GRASP_RADIUS_M)
    touched_names.add(handled_name)
    return ArmScene(
        state,
        obstacle_selection.select_obstacles(objects, held_obstacles, touched_names, support_names),
    )
