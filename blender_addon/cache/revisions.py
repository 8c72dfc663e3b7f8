"""When each thing last changed, from the add-on's one depsgraph handler.

The revision counts Blender's updates. Whatever is cached notes the revision at which it was checked, and is dirty once
one of its inputs has a later one. Blender announces more than has changed, so fingerprints then decide.
"""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from bpy.types import ID, Depsgraph, Object, Scene

from ...core.base.in_progress import InProgress
from ..adapter import events
from . import timers

Input = int | type[ID]  # A data-block's `session_uid`, or a type that stands for all of its data-blocks.
NEVER = -1  # The revision of what has not been checked: it is dirty.

_latest = 0
_undone = 0  # The revision of the last undo, which may have changed anything.
_changed: dict[Input, int] = {}
reading = InProgress()  # While clips are read, which updates the scene for no reason of the user's.


def latest() -> int:
    return _latest


def of(inputs: Iterable[Input]) -> int:
    """Return the revision at which any of `inputs` last changed."""
    return max([_undone, *(_changed.get(one, 0) for one in inputs)])


def advance() -> None:
    """Note that some setting may have changed."""
    global _latest
    _latest += 1


def _on_depsgraph(scene: Scene, depsgraph: Depsgraph) -> None:
    if reading or scene.name.startswith(".Blend Spaces") or not timers.is_main_thread():  # Our scratch scenes.
        return
    advance()
    updates: list[Any] = list(depsgraph.updates)
    blocks = [update.id.original for update in updates]
    for update, block in zip(updates, blocks, strict=True):
        # An object counts if it has moved or changed shape. A rig's shape is its pose, which nothing is made from.
        is_object = isinstance(block, Object)
        if not is_object or update.is_updated_transform or (update.is_updated_geometry and block.type != "ARMATURE"):
            _changed[block.session_uid] = _changed[type(block)] = _latest
    events.emit("scene_updated", blocks)


def _on_undo(*_: Any) -> None:
    global _undone
    advance()
    _undone = _latest


HANDLERS = {"depsgraph_update_post": _on_depsgraph, "undo_post": _on_undo, "redo_post": _on_undo}
CACHES = (_changed,)
