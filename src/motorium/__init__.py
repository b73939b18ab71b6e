"""Show a humanoid an action; it recognizes it from anyone and performs it on its own body."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from motorium.pipeline import Pipeline
    from motorium.ros.client import Client

__all__ = ["Client", "Pipeline"]
__version__ = "0.1.0"

_LAZY_MODULES = {"Pipeline": "motorium.pipeline", "Client": "motorium.ros.client"}


def __getattr__(name: str) -> object:
    """Import `Pipeline` or `Client` on first use: the former needs NumPy, the latter ROS."""
    if name not in _LAZY_MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_LAZY_MODULES[name]), name)
