"""The only code that knows what is stale. It is all disposable: arrays and numbers, never Blender's data."""

from .spaces import (
    HANDLERS,
    State,
    blend_at,
    compiled,
    forget,
    is_reading,
    peek,
    requested,
    stir,
    stirs,
    undisturbed,
    unregister,
)

__all__ = [
    "HANDLERS",
    "State",
    "blend_at",
    "compiled",
    "forget",
    "is_reading",
    "peek",
    "requested",
    "stir",
    "stirs",
    "undisturbed",
    "unregister",
]
