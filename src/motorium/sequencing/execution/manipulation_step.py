"""Expansion of a plan step with an object into manipulation primitives."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from motorium.errors import MotionError, MotoriumError
from motorium.memory import Memory, PlanStep
from motorium.memory.plan_expansion import get_target
from motorium.memory.take_selection import get_performed_interaction
from motorium.messages import ManipulationPrimitive, ManipulationTarget, Place, WorldState
from motorium.robot.safety_margins import GRASP_RADIUS_M
from motorium.scene import Interaction, predicates
from motorium.scene.obstacle_selection import compute_resting_position
from motorium.scene.planar_transforms import rotate_about_z
from motorium.utils.array_math import FloatArray, compute_norm

# Computes a target position in the scene frame, in meters, shape (3,).
type TargetResolver = Callable[[WorldState], FloatArray]
type _TargetedPrimitive = tuple[ManipulationPrimitive, TargetResolver]

# These precede a grasp.
GRASPING_PRIMITIVES = (ManipulationPrimitive.APPROACH, ManipulationPrimitive.REACH)
# These take a held object to another object.
DELIVERY_PRIMITIVES = (ManipulationPrimitive.PLACE, ManipulationPrimitive.FOLLOW_PATH)

_REACH_TOLERANCE_M = 0.02  # A palm this close to the object's vertical axis has reached it.
_PLACEMENT_TOLERANCE_M = 0.03  # An object this close to its destination is placed.
_MIN_LIFT_HEIGHT_M = 0.1  # Of a picked-up object, above its initial position.


@dataclass(eq=False)
class ObjectNotFoundError(MotoriumError):
    """An object that a step needs is not detected.

    Attributes:
        object_name: The missing object, or None if there is no world state at all.
        detected_names: The objects that are detected.
    """

    object_name: str | None = None
    detected_names: tuple[str, ...] = ()

    def __str__(self) -> str:
        if self.object_name is None:
            return "No world state was received: no object is detected, or the robot is absent."
        names = ", ".join(self.detected_names) or "none"
        return f"No object {self.object_name!r} is detected; detected objects: {names}."


@dataclass(frozen=True, eq=False)
class ManipulationStep:
    """One step on one object. The demonstrator's forward direction maps to the scene's x axis.

    Methods that take a world state raise `ObjectNotFoundError` if it lacks a required object.

    Attributes:
        initial_positions: Each object's position before the plan, for placements relative to it.
    """

    memory: Memory
    step: PlanStep
    initial_positions: dict[str, FloatArray]

    @property
    def object_name(self) -> str:
        """The object to manipulate, by default the demonstrated one."""
        return self.step.object_name or self._interaction.object_name

    @property
    def placement(self) -> Place:
        """The object's destination, with an empty anchor if the step does not place it."""
        default = self._interaction.placement
        if self.step.placement.anchor and default.anchor:
            return self.step.placement
        is_self_anchored = default.anchor == self._interaction.object_name
        return Place(self.object_name if is_self_anchored else default.anchor, *default.offset)

    @cached_property
    def target_name(self) -> str:
        """The object at which the held one is used, by default the demonstrated one, or ""."""
        return get_target(self.memory, self.step)

    @property
    def is_preparatory(self) -> bool:
        """Whether the step only approaches, reaches for or grasps the object."""
        changes, built_in = self._interaction.changes, predicates.BUILT_IN_PREDICATES
        only_activates = all(change.value and change.predicate in built_in for change in changes)
        return only_activates and not self.target_name

    @property
    def is_base_motion_only(self) -> bool:
        """Whether the step only moves into or out of reach of the object."""
        return self._interaction.signature[0][0] == "in_reach"

    def check_objects(self, state: WorldState) -> None:
        """Raise `ObjectNotFoundError` unless `state` has every object that the step names."""
        self.get_object_position(state)
        for name in filter(None, (self.target_name, self.placement.anchor)):
            _get_anchor_position(name, state)

    def get_object_position(self, state: WorldState) -> FloatArray:
        """Return the object's position in the scene frame, in meters, shape (3,)."""
        return _get_position(self.object_name, state.objects.places, state)

    def compute_destination(self, state: WorldState) -> FloatArray:
        """Compute the position of `placement` in the scene frame, in meters, shape (3,)."""
        placement = self.placement
        if placement.anchor == self.object_name:
            origin = self.initial_positions[placement.anchor]
        else:
            origin = _get_anchor_position(placement.anchor, state)
        return self._rest_on_surface(origin + placement.offset, state)

    def build_target(
        self, primitive: ManipulationPrimitive, position: FloatArray, state: WorldState
    ) -> ManipulationTarget:
        """Build the message for one of `iter_primitives`."""
        target = ManipulationTarget(primitive, self.object_name, position, state)
        if primitive is ManipulationPrimitive.FOLLOW_PATH and (
            path := self._interaction.object_path
        ):
            return replace(target, path=replace(path, target=self.target_name))
        return target

    def find_unmet_conditions(self, state: WorldState) -> list[str]:
        """Return a description of each stop condition that does not hold in `state`."""
        position = self.get_object_position(state)
        is_held = self.object_name in state.held_objects
        conditions = list(self.memory.conditions.values())
        margins = predicates.compute_predicate_margins(
            _build_key_points(state), self.object_name, state.objects.places, conditions
        )
        values = {predicate: margin > 0 for predicate, margin in margins.items()}
        values |= {"held": is_held, "out_of_reach": not values["in_reach"]}
        reach_predicates = {"in_reach", "out_of_reach"}
        relevant = reach_predicates if self.is_base_motion_only else set(values) - reach_predicates
        interaction = self._interaction
        unmet = [name for name in interaction.stop_predicates & relevant if not values[name]]
        unmet += [f"not {name}" for name in interaction.start_predicates & relevant if values[name]]
        if self.placement.anchor and (
            is_held
            or compute_norm(position - self.compute_destination(state)) > _PLACEMENT_TOLERANCE_M
        ):
            unmet.append(f"at {self.placement.anchor}")
        return sorted(unmet)

    def is_satisfied(self, state: WorldState) -> bool:
        """Return whether the step's effect holds. Never true without a net effect, as for a tap."""
        interaction, placement = self._interaction, self.placement
        net_changes = interaction.start_predicates | interaction.stop_predicates
        has_net_change = any(change.predicate in net_changes for change in interaction.changes)
        is_offset_small = compute_norm(placement.offset) <= _PLACEMENT_TOLERANCE_M
        is_put_back = placement.anchor == self.object_name and is_offset_small
        has_excursion = interaction.waypoints or interaction.object_path or is_put_back
        if has_excursion or not (has_net_change or placement.anchor):
            return False
        return not self.find_unmet_conditions(state)

    def iter_primitives(self, get_state: Callable[[], WorldState]) -> Iterator[_TargetedPrimitive]:
        """Yield the required primitives lazily, so that each depends on the latest world state."""
        interaction = self._interaction
        find_change = interaction.find_last_change
        if reach_change := find_change("in_reach"):
            if reach_change.value:
                yield ManipulationPrimitive.APPROACH, self.get_object_position
            else:
                yield ManipulationPrimitive.DEPART, self.get_object_position
        final_position = interaction.final_position
        ends_in_hand = final_position.anchor != interaction.object_name
        needs_grasp = bool(find_change("held") or ends_in_hand or self.target_name)
        state = get_state()
        if self.object_name not in state.held_objects:
            offsets = _build_key_points(state).hand_positions - self.get_object_position(state)
            is_on_axis = compute_norm(offsets[:, :2]) <= _REACH_TOLERANCE_M
            is_reached = (is_on_axis & (compute_norm(offsets) <= GRASP_RADIUS_M)).any()
            if (needs_grasp or find_change("touching", True)) and not is_reached:
                yield ManipulationPrimitive.REACH, self.get_object_position
            if needs_grasp:
                yield ManipulationPrimitive.GRASP, self.get_object_position
        if self.target_name:
            yield ManipulationPrimitive.FOLLOW_PATH, self.get_target_position
        for waypoint in () if self.target_name else interaction.waypoints:
            yield self._build_transport(waypoint, get_state(), ManipulationPrimitive.BRING)
        if self.placement.anchor:
            yield ManipulationPrimitive.PLACE, self.compute_destination
            yield ManipulationPrimitive.RELEASE, self.get_object_position
        hand_change = find_change("touching") or find_change("above")
        if needs_grasp and not self.placement.anchor:
            if not self.target_name:
                is_lift = final_position.anchor == "chest"
                primitive = ManipulationPrimitive.CARRY if is_lift else ManipulationPrimitive.BRING
                yield self._build_transport(final_position, get_state(), primitive)
        elif hand_change and not hand_change.value:
            yield ManipulationPrimitive.RETRACT, self.get_object_position
        elif hand_change and hand_change.predicate == "above":
            offset = final_position.offset
            yield ManipulationPrimitive.REACH, lambda s: self.get_object_position(s) + offset

    def list_return_primitives(self, position: FloatArray) -> list[_TargetedPrimitive]:
        """Return the primitives that put the held object back down at `position` (3,)."""
        return [
            (ManipulationPrimitive.PLACE, partial(self._rest_on_surface, position)),
            (ManipulationPrimitive.RELEASE, self.get_object_position),
            (ManipulationPrimitive.RETRACT, self.get_object_position),
        ]

    def _build_transport(
        self, destination: Place, state: WorldState, primitive: ManipulationPrimitive
    ) -> _TargetedPrimitive:
        """Build the `primitive` to a body anchor, or else a placement at another object."""
        anchor, offset = destination.anchor, destination.offset
        if anchor not in predicates.BODY_ANCHOR_NAMES:
            return ManipulationPrimitive.PLACE, partial(self._compute_waypoint, destination)
        target = _get_anchor_position(anchor, state) + rotate_about_z(offset, state.base_pose[2])
        if anchor == "chest":
            initial_height = self.initial_positions[self.object_name][2]
            target[2] = max(target[2], initial_height + _MIN_LIFT_HEIGHT_M)
        return primitive, lambda _: target

    def get_target_position(self, state: WorldState) -> FloatArray:
        """Return the position of `target_name` in the scene frame, in meters, shape (3,)."""
        if self.target_name == self.object_name:
            raise MotionError(f"The object and the target must differ, got {self.target_name!r}.")
        return _get_position(self.target_name, state.objects.places, state)

    def _compute_waypoint(self, waypoint: Place, state: WorldState) -> FloatArray:
        """Compute a position at another object, raised as needed to stay above the surface."""
        position = _get_anchor_position(waypoint.anchor, state) + waypoint.offset
        return np.maximum(position, self._rest_on_surface(position, state))

    def _rest_on_surface(self, position: FloatArray, state: WorldState) -> FloatArray:
        if self.object_name not in state.objects.names:
            raise ObjectNotFoundError(self.object_name, state.objects.names)
        return compute_resting_position(state.objects, self.object_name, position)

    @cached_property
    def _interaction(self) -> Interaction:
        return get_performed_interaction(self.memory, self.step.name)


def predict_held_targets(
    steps: Iterable[ManipulationStep], object_name: str, state: WorldState
) -> Iterator[ManipulationTarget]:
    """Yield the targets to which `steps` take the object `object_name`, until they release it."""
    for step in steps:
        if step.object_name != object_name:
            continue
        for primitive, resolve_target in step.iter_primitives(lambda: state):
            if primitive is ManipulationPrimitive.RELEASE:
                return
            if primitive in DELIVERY_PRIMITIVES:
                yield step.build_target(primitive, resolve_target(state), state)


def _get_anchor_position(name: str, state: WorldState) -> FloatArray:
    """Return the position of an object or of an anchor on the robot's body."""
    positions = _build_key_points(state).get_anchor_positions(state.objects.places)
    return _get_position(name, positions, state)


def _get_position(name: str, positions: Mapping[str, FloatArray], state: WorldState) -> FloatArray:
    if name not in positions:
        raise ObjectNotFoundError(name, state.objects.names)
    return positions[name]


def _build_key_points(state: WorldState) -> predicates.BodyKeyPoints:
    points = state.key_points.copy()  # The one shoulder of a one-armed robot stands for both.
    points[2:4] = np.where(np.isnan(points[2:4]), points[3:1:-1], points[2:4])
    return predicates.BodyKeyPoints(points, state.arm_length, GRASP_RADIUS_M)
