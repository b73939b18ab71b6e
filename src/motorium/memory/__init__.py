"""Persistent store of demonstrations and plans, from which every model is derived."""

from motorium.memory.names import normalize_name, parse_name
from motorium.memory.plans import Definitions, Plan, PlanStep, ResponseRule
from motorium.memory.snapshot import Memory
from motorium.memory.store import MemoryStore
from motorium.memory.takes import NewTake, Take

__all__ = [
    "Definitions",
    "Memory",
    "MemoryStore",
    "NewTake",
    "Plan",
    "PlanStep",
    "ResponseRule",
    "Take",
    "normalize_name",
    "parse_name",
]
