"""The scene, as a graph asks for it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.base.errors import BlendSpaceError, unknown_name
from ...core.space.space import BlendSpace
from .. import cache
from ..adapter import slots
from ..adapter.rig import read_skeleton, scene_of
from ..adapter.scratch import alone, evaluated, visible_copy
from ..baking.naming import is_additive
from ..driving import scene_geometry
from ..driving.operations import STEP
from ..editing.spaces import find_space
from . import states
from .conversion import pointed_at
from .tree import graph_of


class SceneWorld:
    """Lives for one run. With `verify`, it also finds edits that Blender did not announce."""

    def __init__(self, rig: Object, verify: bool) -> None:
        self._rig, self._scene, self._verify = rig, scene_of(rig), verify
        self._held = pointed_at(graph_of(rig))
        self._grounds: dict[str, scene_geometry.SceneGround] = {}
        self.spaces: dict[str, BlendSpace] = {}
        self.clips: dict[tuple[str, bool], BlendSpace] = {}

    def space(self, name: str) -> BlendSpace:
        if name not in self.spaces:
            self.spaces[name] = cache.compiled(find_space(name, self._rig), self._verify)
        return self.spaces[name]

    def clip(self, name: str, loop: bool) -> BlendSpace:
        if (name, loop) not in self.clips:
            action = self._held.get(("ACTION", name)) or bpy.data.actions.get(name)
            if action is None:
                raise unknown_name("action", name, [action.name for action in slots.rig_actions(self._rig)])
            self.clips[name, loop] = cache.compiled_clip(self._rig, action, loop, is_additive(action), self._verify)
        return self.clips[name, loop]

    def states(self, frames: Sequence[int]) -> Sequence[str]:
        return states.chosen(self._rig, frames)

    def values(self, owner: str, path: str, frames: Sequence[int]) -> np.ndarray:
        obj = self.object(owner) if owner else self._rig
        found = np.full(len(frames), number(obj, path))
        if obj.animation_data or path.startswith("data.") or "matrix" in path:
            with visible_copy(obj) as copy, alone(copy, self._scene) as scene:
                found[:] = [number(evaluated(copy, scene, frame), path) for frame in frames]
        return found

    def matrices(self, name: str, frames: Sequence[int]) -> np.ndarray:
        obj = self.object(name)
        if self._rig in lineage(obj):
            raise BlendSpaceError(f'"{name}" moves with the character. Use a Character or Bone Position node for that.')
        return scene_geometry.matrices(obj, self._scene, frames)

    def curve(self, name: str) -> np.ndarray:
        return scene_geometry.curve_points(scene_geometry.find_object(self.object(name), "CURVE", "path"), self._scene)

    def ground(self, name: str) -> scene_geometry.SceneGround:
        if name not in self._grounds:
            mesh = scene_geometry.find_object(self.object(name), "MESH", "ground")
            self._grounds[name] = scene_geometry.SceneGround([mesh], self._scene, STEP * read_skeleton(self._rig).size)
        return self._grounds[name]

    def object(self, name: str) -> Object:
        return self._held.get(("OBJECT", name)) or scene_geometry.find_object(name)


def lineage(obj: Any) -> list[Object]:
    """Return `obj`, its parent, and so on."""
    return [obj, *lineage(obj.parent)] if obj else []


def number(obj: Any, path: str) -> float:
    """Return the value of a custom property, or of a data path."""
    try:
        return float(obj[path] if path in obj else obj.path_resolve(path))
    except (ValueError, TypeError):
        fix = "Give a custom property's name, or a data path such as location[2]."
        raise BlendSpaceError(f'"{obj.name}" has no number called "{path}". {fix}') from None
