"""Training a space's network a slice at a time, so that the interface stays alive."""

from __future__ import annotations

import time
from typing import Any

import bpy

from ...core.base.errors import BlendSpaceError
from ...core.space import networks
from .. import cache
from ..properties import settings
from ..properties.spaces import BlendSpaceSettings
from .extensions import use_network
from .spaces import editable_rig


class Training:
    """Holds no reference to Blender's data, and changes none until it is done."""

    current: Training | None = None  # for the panels to show

    def __init__(self, space: BlendSpaceSettings) -> None:
        self.owner = editable_rig(space).session_uid, space.name
        self.fraction = 0.0
        self._steps = networks.training(cache.compiled(space, verify=True))

    def is_of(self, space: Any) -> bool:
        return self.owner == (space.id_data.session_uid, space.name)

    def advance(self, seconds: float) -> bool:
        """Train for about so long, and return whether that finished it and the space now has the network."""
        end = time.perf_counter() + seconds
        try:
            while time.perf_counter() < end:
                _, done, total = next(self._steps)
                self.fraction = done / max(total, 1)
        except StopIteration as finished:
            rigs = (rig for rig in bpy.data.objects if rig.type == "ARMATURE")
            space = next((space for rig in rigs for space in settings(rig).spaces if self.is_of(space)), None)
            if space is None:
                gone = f'"{self.owner[1]}" was renamed or removed while its network was trained. Train it again.'
                raise BlendSpaceError(gone) from None
            use_network(space, finished.value)
            return True
        return False


def is_stale(space: BlendSpaceSettings) -> bool:
    """Return whether the space wants a network that it lacks, or that was trained before its examples moved."""
    built = cache.peek(space).space
    return space.solver == "network" and bool(built and getattr(built.layout, "is_stale", False))
