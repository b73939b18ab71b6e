"""Trajectory generation: the flat network of movement primitives, planning and safe execution."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motorium.generation.primitives.hidden_layers import GatedLayer, SharedLayer
    from motorium.generation.primitives.network import PrimitiveNetwork

__all__ = ["GatedLayer", "PrimitiveNetwork", "SharedLayer"]


def __getattr__(name: str) -> object:
    """Import the primitives on first use: they need SciPy, which the executor's process omits."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("motorium.generation.primitives.network"), name)
