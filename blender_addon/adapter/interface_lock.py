"""Render > Lock Interface. Blender can crash without it when a frame handler changes data, as the preview's does."""

from __future__ import annotations

from typing import Any

import bpy


def set_locked(needed: bool) -> None:
    """Turn it on, or off again where that was our doing. Any scene can render another, so this goes for all."""
    scenes: list[Any] = [scene for scene in bpy.data.scenes if not scene.library]
    for scene in scenes:
        if needed and not scene.render.use_lock_interface:
            scene.render.use_lock_interface = scene.blend_spaces_locked = True
        elif not needed and scene.blend_spaces_locked:
            scene.render.use_lock_interface = False
            scene.property_unset("blend_spaces_locked")
