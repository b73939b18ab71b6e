"""Objects in the scene, and their spatial relations to a person or a robot."""

from motorium.scene.interaction import Interaction
from motorium.scene.interaction_extraction import extract_interaction
from motorium.scene.object_buffer import ObjectBuffer, normalize_object_name
from motorium.scene.obstacles import Obstacle, extract_obstacles, find_furniture_names, is_furniture
from motorium.scene.predicate_tracker import PredicateChange, PredicateTracker
from motorium.scene.predicates import HAND_SIDES, KEY_POINT_NAMES, ProximityCondition

__all__ = [
    "HAND_SIDES",
    "KEY_POINT_NAMES",
    "Interaction",
    "ObjectBuffer",
    "Obstacle",
    "PredicateChange",
    "PredicateTracker",
    "ProximityCondition",
    "extract_interaction",
    "extract_obstacles",
    "find_furniture_names",
    "is_furniture",
    "normalize_object_name",
]
