"""The states of a space's outputs for panels, which the cache's timer works out a few at a time."""

from __future__ import annotations

import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

import bpy
from bpy.types import Action, Collection, Curve, Mesh, Object

from ...core.base.errors import BlendSpaceError
from .. import cache
from ..baking import naming
from ..cache import revisions, timers
from ..driving.recipes import SCENERY
from ..nodes import recipes as graph_recipes
from ..nodes.conversion import pointed_at
from ..nodes.tree import graph_of
from ..properties import settings
from . import listing
from .listing import Output

_SETTLE = 0.3  # Seconds after an edit, so that dragging a key does not compare bakes at every step.
_SLICE = 0.03  # Seconds of work at a time.


@dataclass
class _Watched:
    signature: Hashable = None
    shown: list[Output] = field(default_factory=list)
    exports: list[Output] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # names of actions
    scenery: set[str] = field(default_factory=set)  # names of the objects that shots were made with
    bakes: dict[Hashable, Output] = field(default_factory=dict)  # by all that the state depends on
    found: dict[Hashable, Output] = field(default_factory=dict)  # those of the round that is under way

    def clear(self) -> None:
        vars(self).update(vars(_Watched()))


_watched = _Watched()


def peek_outputs(space: Any) -> list[Output]:
    """Return the active space's outputs as they were last found, and have them looked at again if need be."""
    if _watched.signature != (signature := _signature(space)):
        timers.schedule(_look, space.id_data, _SETTLE, postpone=not bpy.context.screen.is_animation_playing)  # type: ignore[union-attr]
    return _watched.shown if _watched.signature and _watched.signature[0] == signature[0] else []  # type: ignore[index]


def look_again() -> None:
    """For after our own work, which Blender does not announce."""
    _watched.bakes = {}
    _watched.signature = _watched.signature and (_watched.signature[0],)  # type: ignore[index]


def _signature(space: Any) -> tuple[Hashable, ...]:
    notes = tuple((example.note, example.tags) for example in space.examples) if space.exports else ()
    scenery = [bpy.data.objects[name].session_uid for name in _watched.scenery if name in bpy.data.objects]
    tree = graph_of(space.id_data)
    scenery += [block.session_uid for block in pointed_at(tree).values() if block != space.id_data] if tree else []
    edits = revisions.of([Action, Mesh, Curve, Collection, *scenery]), tree and graph_recipes.of_nodes(space.id_data)
    recorded = tuple(record.recipe for record in space.exports)
    newest = max((action.session_uid for action in bpy.data.actions), default=0), len(bpy.data.actions)
    return (space.id_data.session_uid, space.name), cache.peek(space).space, edits, notes, recorded, newest


def _look(rig: Object) -> None:
    space: Any = settings(rig).active
    if space is None or not cache.peek(space).is_current:
        return
    end, signature = time.perf_counter() + _SLICE, _signature(space)
    if signature != _watched.signature:
        _watched.signature, _watched.exports, _watched.waiting, _watched.found = signature, [], [], {}
        with suppress(BlendSpaceError, OSError):  # The panel shows why the space cannot be compiled.
            _watched.exports = [listing.of_export(space, row) for row in range(len(space.exports))]
            _watched.waiting = [action.name for action in listing.bakes(space)][::-1]
    while _watched.waiting and time.perf_counter() < end:
        action = bpy.data.actions.get((_watched.waiting.pop(), None))
        if action is None or "recipe" not in (mark := naming.mark_of(action)):
            continue
        is_shot = mark["recipe"]["verb"] != "bake"  # It also depends on the scene.
        _watched.scenery |= {str(name) for key in SCENERY if (name := mark["recipe"]["options"].get(key))}
        key = (
            action.session_uid,
            action.name,
            signature[1],
            signature[2] if is_shot else revisions.of([action.session_uid]),
        )
        with suppress(BlendSpaceError):
            _watched.found[key] = _watched.bakes.get(key) or listing.of_bake(space, action)
    if _watched.waiting:
        timers.schedule(_look, rig, 0.0)
    else:
        _watched.bakes, _watched.shown = _watched.found, [*_watched.exports, *_watched.found.values()]


CACHES = (_watched,)
