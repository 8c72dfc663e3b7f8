"""Finding a rig's graph, and a graph's rigs."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ...core.base.errors import BlendSpaceError
from ..editing.selection import active_rig
from ..properties import file_rigs, reading, settings
from ..properties.graph import VERSION


def graph_of(rig: Object) -> Any:
    return settings(rig).graph


def rigs_of(tree: Any) -> list[Object]:
    return [rig for rig in file_rigs() if graph_of(rig) == tree]


def rig_of(tree: Any) -> Object | None:
    """Return the rig that the editor shows `tree` for: the active one, if it is one of several."""
    active = active_rig(bpy.context)
    return active if active and graph_of(active) == tree else next(iter(rigs_of(tree)), None)


def check_version(tree: Any) -> None:
    if tree.version > VERSION:
        raise BlendSpaceError(
            f'"{tree.name}" was saved by a newer Blend Spaces (format {tree.version}). Update the add-on.'
        )


def checked_graph(rig: Object) -> Any:
    """Return the rig's graph, which this version can use."""
    reading.check_version(rig)
    if graph_of(rig) is None:
        raise BlendSpaceError(f'"{rig.name}" has no graph. Make one with New Graph.')
    check_version(graph_of(rig))
    return graph_of(rig)


def _drop_evaluated_copies() -> None:
    """Blender 4.2 leaves a tree's evaluated copy pointing at the freed node types, and crashes when it frees that."""
    users = [(rig, graph_of(rig)) for rig in file_rigs() if graph_of(rig)] if hasattr(bpy.data, "objects") else []
    try:
        for rig, _ in users:
            settings(rig).graph = None
        for scene in {scene for rig, _ in users for scene in rig.users_scene}:
            for layer in scene.view_layers:
                layer.update()
    finally:
        for rig, tree in users:
            settings(rig).graph = tree


def unregister() -> None:
    if bpy.app.version < (4, 5):
        _drop_evaluated_copies()
