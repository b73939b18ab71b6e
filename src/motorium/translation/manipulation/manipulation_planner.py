"""Planning of a manipulation primitive as this robot's next grip, arm path or base route."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise

from motorium.body import Motion
from motorium.errors import MotionError
from motorium.memory import Memory
from motorium.memory.take_selection import get_performed_interaction, select_performed_takes
from motorium.messages import (
    Grip,
    JointPath,
    ManipulationTarget,
    MotionCommand,
    MotionSpec,
    RetargetedAction,
    WorldState,
)
from motorium.messages import ManipulationPrimitive as Primitive
from motorium.robot.base_route import reverse_pose
from motorium.robot.model import Robot
from motorium.scene import HAND_SIDES, Interaction
from motorium.scene.obstacle_selection import find_grasp_error
from motorium.translation.manipulation import arm_path_planner, base_route_planner, pose_search
from motorium.translation.manipulation.arm import Arm, ArmScene
from motorium.translation.manipulation.grasp_selection import check_object_fits
from motorium.translation.manipulation.reach_diagnosis import (
    describe_unreachable_goal,
    is_beyond_any_grasp,
)
from motorium.translation.manipulation.reach_goals import build_goal, find_unattainable_goal
from motorium.translation.manipulation.relative_path import RelativePath
from motorium.translation.manipulation.target_obstacles import build_arm_scene, build_driving_scene
from motorium.utils.array_math import FloatArray, compute_norm

type LimbRetargetFunction = Callable[[Motion, str], JointPath | None]
type _StyleFunction = Callable[[Arm], JointPath | None]  # Returns a demonstrated path of poses.

_MAX_STYLE_DURATION_S = 1.5  # Of the part of a take that demonstrates one primitive.
_MIN_STYLE_DURATION_S = 0.3  # Also how far that part extends across a touch or a release.
_DEPART_DISTANCE_M = 0.8  # By which the base reverses from an object.
_DRIVING_HEIGHT_M = 0.15  # Of a held object above its destination, so that it clears the clutter.
_HELD_PRIMITIVES = (Primitive.CARRY, Primitive.BRING, Primitive.PLACE, Primitive.FOLLOW_PATH)


@dataclass(frozen=True, eq=False)
class _ArmSolution:
    """An arm, its scene, and the poses (pose_count, joint_count) that attain a target."""

    arm: Arm
    scene: ArmScene
    poses: FloatArray


class ManipulationPlanner:
    """Plans a grip or an arm path, or an interim motion if the base must move first.

    Args:
        retarget_limb: Returns the path of one limb for a person's motion.
    """

    def __init__(self, robot: Robot, retarget_limb: LimbRetargetFunction) -> None:
        self._robot, self._retarget_limb = robot, retarget_limb
        self._get_arm = cache(lambda hand: Arm(robot, hand))
        self._hands = [i for i, side in enumerate(HAND_SIDES) if side in robot.profile.palms]

    def plan_command(self, command: MotionCommand, memory: Memory) -> MotionSpec:
        """Return the next motion for `command`, which is empty if nothing has to move.

        Its first target is the one to attain. A grasp must suit the others, which come later.

        Raises:
            MotionError: The target is out of reach or occupied, or no hand is free.
        """
        spec, (target, *next_targets) = MotionSpec(command.ticket, command.request), command.targets
        primitive, state = target.primitive, target.world_state
        action = command.request.blend[0].action
        interaction = get_performed_interaction(memory, action)
        preferred_hand = interaction.hand_index ^ command.request.mirror
        if primitive is Primitive.CHECK_REACHABILITY:
            self._check_targets(command.targets, preferred_hand)
            return spec

        @cache
        def get_style(arm: Arm) -> JointPath | None:
            take = select_performed_takes(memory, action)[0]
            if (motion := _crop_to_primitive(take.motion, interaction, primitive)) is None:
                return None
            motion = motion if arm.hand == interaction.hand_index else motion.mirror()
            path = self._retarget_limb(motion, f"{arm.side}_arm")
            return path and JointPath(path.times, arm.expand_limb_path(path.positions))

        hands = self._select_hands(target, preferred_hand)
        if primitive in (Primitive.GRASP, Primitive.RELEASE):
            return replace(spec, grips=(self._plan_grip(target, hands[0]),))
        solution = self._solve_target(target, next_targets, hands, get_style)
        if not isinstance(solution, _ArmSolution):
            return self._plan_drive(spec, target, route=solution)
        if primitive is Primitive.APPROACH:
            return spec
        arm, scene, poses = solution.arm, solution.scene, solution.poses
        if primitive is Primitive.FOLLOW_PATH:
            times = RelativePath.from_target(target).times
            path = arm_path_planner.prepend_entry(arm, scene, JointPath(times, poses))
        else:
            path = arm_path_planner.plan_arm_path(arm, scene, poses[0], get_style(arm))
        return replace(
            spec,
            actions=(self._build_action(arm, state, path),),
            handled_object=target.path.target or target.object,
            support_objects=tuple(box.name for box in scene.obstacles if box.is_support),
        )

    def _check_targets(self, targets: Sequence[ManipulationTarget], preferred_hand: int) -> None:
        """Solve each CHECK_REACHABILITY target, as a grasp for the others that follow it."""
        hands = sorted(self._hands, key=lambda hand: hand != preferred_hand)
        starts = [i for i, t in enumerate(targets) if t.primitive is Primitive.CHECK_REACHABILITY]
        for start, end in pairwise([*starts, len(targets)]):
            target, *next_targets = targets[start:end]
            if not next_targets or target.object not in target.world_state.held_objects:
                self._solve_target(target, next_targets, hands, lambda _: None)
                continue
            for later in next_targets:
                self._solve_target(later, (), self._select_hands(later, 0), lambda _: None)

    def _plan_grip(self, target: ManipulationTarget, hand: int) -> Grip:
        if target.primitive is Primitive.RELEASE:
            return Grip(HAND_SIDES[hand])
        state = target.world_state
        self._check_object_fits(target)
        if error := find_grasp_error(state.objects, target.object, state.held_objects):
            raise MotionError(error)  # Once it is held, every motion would start in collision.
        return Grip(HAND_SIDES[hand], target.object)

    def _check_object_fits(self, target: ManipulationTarget) -> None:
        hands = self._robot.profile.hands
        check_object_fits(
            target.world_state.objects, target.object, hands.opening if hands else None
        )

    def _plan_drive(
        self, spec: MotionSpec, target: ManipulationTarget, route: FloatArray
    ) -> MotionSpec:
        """Return `spec` with `route`, or with the path of an arm that must be tucked first."""
        if tuck := self._find_tuck(target):
            path = arm_path_planner.plan_arm_path(tuck.arm, tuck.scene, tuck.poses[0])
            action = self._build_action(tuck.arm, target.world_state, path)
            return replace(spec, actions=(action,), interim=True)
        is_interim = target.primitive not in (Primitive.APPROACH, Primitive.DEPART)
        return replace(spec, route=route, interim=is_interim)

    def _find_tuck(self, target: ManipulationTarget) -> _ArmSolution | None:
        """Return the next arm that is not in its pose for driving to `target`, or None."""
        state = target.world_state
        scene = build_driving_scene(self._robot, state)
        is_loaded = any(state.held_objects)
        for hand in sorted(self._hands, key=lambda hand: not state.held_objects[hand]):
            arm, min_height_m = self._get_arm(hand), target.position[2] + _DRIVING_HEIGHT_M
            pose = pose_search.find_tuck_pose(arm, scene, min_height_m, keeps_torso=is_loaded)
            if pose is not None:
                return _ArmSolution(arm, scene, pose[None])
        return None

    def _build_action(self, arm: Arm, state: WorldState, path: JointPath) -> RetargetedAction:
        action = RetargetedAction("", arm.joint_names, (path,))
        if state.held_objects[other_hand := 1 - arm.hand]:
            return arm_path_planner.level_other_arm(self._get_arm(other_hand), state, action)
        return action

    def _select_hands(self, target: ManipulationTarget, preferred_hand: int) -> list[int]:
        """Return the hand that holds the object, or else the free hands in order of preference."""
        primitive, held_objects = target.primitive, target.world_state.held_objects
        if target.object in held_objects:
            return [held_objects.index(target.object)]
        if primitive in (*_HELD_PRIMITIVES, Primitive.RELEASE):
            raise MotionError(f"Cannot {primitive.name.lower()} {target.object!r}: no longer held.")
        moves_base_only = primitive in (Primitive.APPROACH, Primitive.DEPART)
        hands = [hand for hand in self._hands if not held_objects[hand]]
        if not (hands := hands or self._hands * moves_base_only):
            raise MotionError(f"No hand is free for object {target.object!r}.")
        if primitive in (Primitive.GRASP, Primitive.RETRACT):
            distances = compute_norm(target.world_state.key_points - target.position)
            return sorted(hands, key=lambda hand: distances[hand])
        return sorted(hands, key=lambda hand: hand != preferred_hand)

    def _solve_target(
        self,
        target: ManipulationTarget,
        next_targets: Sequence[ManipulationTarget],
        hands: list[int],
        get_style: _StyleFunction,
    ) -> _ArmSolution | FloatArray:
        """Return the poses of one of `hands`, or else a base route of shape (pose_count, 3)."""
        primitive, state = target.primitive, target.world_state
        if primitive is Primitive.DEPART:
            if not self._robot.profile.base:
                raise MotionError(f"Cannot leave {target.object!r}: the profile names no base.")
            return reverse_pose(state.base_pose, _DEPART_DISTANCE_M)[None]
        if primitive not in (Primitive.RETRACT, Primitive.CARRY, Primitive.BRING):
            if next_targets:
                self._check_object_fits(target)
            return self._solve_reach(target, next_targets, hands, get_style)
        arm, scene = self._get_arm(hands[0]), build_arm_scene(self._robot, target)
        if primitive is Primitive.BRING:
            pose = pose_search.find_bring_pose(arm, scene, target.position)
        elif state.held_objects[arm.hand]:
            pose = pose_search.find_carry_pose(arm, scene, target.position)
        else:
            pose = pose_search.get_rest_pose(arm, arm.get_pose(state))
        return _ArmSolution(arm, scene, pose[None])

    def _solve_reach(
        self,
        target: ManipulationTarget,
        next_targets: Sequence[ManipulationTarget],
        hands: list[int],
        get_style: _StyleFunction,
    ) -> _ArmSolution | FloatArray:
        """Try each way of reaching `target` from where the base stands, and then by driving."""
        scene, has_base = build_arm_scene(self._robot, target), bool(self._robot.profile.base)
        must_drive = has_base and target.primitive is Primitive.APPROACH
        arms = [self._get_arm(hand) for hand in (hands[:1] if has_base else hands)]
        goals = [
            build_goal(arm, target, next_targets, None if must_drive else get_style(arm))
            for arm in arms
        ]

        @cache
        def get_driving_scene() -> ArmScene | None:
            """Return None if the route is not driven yet, and is planned again before it is."""
            if target.primitive is Primitive.CHECK_REACHABILITY or self._find_tuck(target):
                return None
            return build_driving_scene(self._robot, target.world_state)

        if any(all(is_beyond_any_grasp(arm, scene, t) for arm in arms) for t in next_targets):
            self._refuse_next_targets(target, next_targets, hands)  # Without trying every grasp.
        for searches in zip(*(goal.searches for goal in goals), strict=True):
            for arm, goal, search in zip(arms, goals, searches, strict=True):
                if not must_drive and (poses := search(scene)) is not None:
                    return _ArmSolution(arm, scene, poses)
                if not has_base:
                    continue
                route = base_route_planner.find_base_route(
                    arm, scene, goal.position, search, get_driving_scene()
                )
                if route is not None:
                    return route
        check_object_fits(scene.state.objects, target.object, None)
        if next_targets:
            self._refuse_next_targets(target, next_targets, hands)
        raise MotionError(describe_unreachable_goal(arms, scene, goals, target.object))

    def _refuse_next_targets(
        self,
        target: ManipulationTarget,
        next_targets: Sequence[ManipulationTarget],
        hands: list[int],
    ) -> None:
        """Raise why the best grasp of `target`, if there is one, does not suit `next_targets`."""
        solution = self._solve_reach(target, (), hands, lambda _: None)
        if not isinstance(solution, _ArmSolution):
            arm, scene = self._get_arm(hands[0]), build_arm_scene(self._robot, target)
            scene = base_route_planner.move_to_placement(arm, scene, solution[-1])
            poses = build_goal(arm, target, (), None).searches[-1](scene)
            if poses is None:
                return
            solution = _ArmSolution(arm, scene, poses)
        arm, scene = solution.arm, solution.scene
        if goal := find_unattainable_goal(arm, scene, solution.poses[0], target, next_targets):
            raise MotionError(describe_unreachable_goal([arm], scene, [goal], target.object))


def _crop_to_primitive(
    motion: Motion, interaction: Interaction, primitive: Primitive
) -> Motion | None:
    """Return the part of `motion` that demonstrates `primitive`, or None."""
    find_change = interaction.find_last_change
    if primitive is Primitive.REACH:
        change = find_change("touching", True) or find_change("above", True)
    elif primitive is Primitive.RETRACT:
        change = find_change("touching", False)
    else:
        change = find_change("held", primitive is not Primitive.PLACE)
    if not change or primitive is Primitive.FOLLOW_PATH:
        return None
    lead_time = _MIN_STYLE_DURATION_S
    if primitive in (Primitive.REACH, Primitive.PLACE):  # These end with the change.
        lead_time = _MAX_STYLE_DURATION_S - _MIN_STYLE_DURATION_S
    start = change.stamp - lead_time
    cropped = motion.crop(start, start + _MAX_STYLE_DURATION_S)
    return cropped if cropped.duration >= _MIN_STYLE_DURATION_S else None
