"""Follow-up understanding and steerable open chat for Rasa. `Engine` is the place to start."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from convline.errors import ConvlineError, InputError, ModelError

if TYPE_CHECKING:
    from convline.analysis.entity import Entity
    from convline.engine import Engine, Reply
    from convline.rewriting.edits import Edit
    from convline.rewriting.rewriter import Rewrite
    from convline.settings import Settings
    from convline.understanding import Analysis

__all__ = [
    "Analysis",
    "ConvlineError",
    "Edit",
    "Engine",
    "Entity",
    "InputError",
    "ModelError",
    "Reply",
    "Rewrite",
    "Settings",
]


def __getattr__(name: str) -> Any:
    """Importing torch takes seconds, so it waits until a name that needs it is used."""
    if name not in __all__:
        raise AttributeError(f"module 'convline' has no attribute '{name}'")
    return getattr(import_module("convline.rewriting.edits" if name == "Edit" else "convline.engine"), name)
