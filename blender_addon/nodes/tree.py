"""What a .blend stores of a graph: the tree, its sockets, and the rig's own settings for it.

Stored files depend on these names: add to them, but never rename one without raising `VERSION`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
)
from bpy.types import Action, NodeSocket, NodeTree, Object, PropertyGroup

from ...core.errors import BlendSpaceError
from ...core.graph.kinds import BOOLEAN, MOTION, NUMBER, TEXT, VECTOR
from ..selection import active_rig
from ..spaces import recipe
from ..spaces.properties import EXTENDABLE, OVERRIDABLE, RigSettings, attach, detach, edited, file_rigs, settings

VERSION = 1
TREE = "BlendSpaceGraph"
_COLOURS = {  # Blender's own, where it has the type
    MOTION: (1.0, 0.55, 0.15, 1.0),
    NUMBER: (0.63, 0.63, 0.63, 1.0),
    BOOLEAN: (0.8, 0.65, 0.84, 1.0),
    VECTOR: (0.39, 0.39, 0.78, 1.0),
    TEXT: (0.44, 0.7, 1.0, 1.0),
}

listeners: list[Callable[[Any], None]] = []  # Told which tree was edited.


def changed(self: Any, context: Any = None) -> None:
    for listener in listeners:
        listener(self.id_data)


class GraphTree(NodeTree):
    """Choose and mix a rig's motion by states, and by what is in the scene"""

    bl_idname = TREE
    bl_label = "Animation Graph"
    bl_icon = "ARMATURE_DATA"

    version: IntProperty(name="Format Version", options={"HIDDEN"})  # 0 until it has a node, so that it is written

    def update(self) -> None:
        changed(self)


class _Socket:
    """It only draws. An input's value is a property of its node, but for an axis, of which there may be any number."""

    value_type: str

    def draw(self, context: Any, layout: Any, node: Any, text: str) -> None:
        if hasattr(node, "draw_socket"):
            node.draw_socket(layout, self, text)
        else:
            layout.label(text=text)

    @classmethod
    def draw_color_simple(cls) -> tuple[float, ...]:
        return _COLOURS[cls.value_type]


def socket_type(value_type: str) -> str:
    return f"BlendSpaceSocket{value_type.title()}"


def _socket_class(value_type: str) -> type:
    value = FloatProperty(name="Request", description="In m/s, metres or degrees", options=set(), update=changed)
    members = {"bl_idname": socket_type(value_type), "bl_label": value_type.title(), "value_type": value_type}
    stored = {"__annotations__": {"value": value} if value_type == NUMBER else {}}
    return type(socket_type(value_type), (_Socket, NodeSocket), members | stored)


class GraphStateName(PropertyGroup):
    pass


class GraphCarried(PropertyGroup):
    """Where an object was before the preview took it."""

    object: PointerProperty(type=Object)
    channels: FloatVectorProperty(size=14)


def graph_of(rig: Object) -> Any:
    return settings(rig).graph  # type: ignore[attr-defined]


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
    recipe.check_version(rig)
    if graph_of(rig) is None:
        raise BlendSpaceError(f'"{rig.name}" has no graph. Make one with New Graph.')
    check_version(graph_of(rig))
    return graph_of(rig)


def _is_previewed(stored: Any) -> bool:
    return bool(stored.preview and stored.shows_graph)


def _set_previewed(stored: Any, on: bool) -> None:
    if on != _is_previewed(stored):
        stored.preview = False  # Whatever was shown gives the rig back first.
        stored.shows_graph = on
        stored.preview = on


CLASSES = (GraphTree, *map(_socket_class, _COLOURS), GraphStateName, GraphCarried)
_ATTACHED = {
    RigSettings: {
        "graph": PointerProperty(
            name="Graph",
            description="The rig's animation graph",
            type=NodeTree,
            poll=lambda self, tree: isinstance(tree, GraphTree),
            update=edited,
        ),
        # Keys hold a row of `graph_states`, counted from 1. That list only grows, so they keep their meaning.
        "graph_state": IntProperty(name="Graph State", min=0, update=edited),
        "graph_states": CollectionProperty(type=GraphStateName, override=EXTENDABLE),
        "graph_keys": PointerProperty(type=Action),  # Where the state was last keyed.
        "graph_carried": CollectionProperty(type=GraphCarried, override=EXTENDABLE),
        # The preview is the graph's, and not the active space's.
        "shows_graph": BoolProperty(options={"HIDDEN"}),
        "preview_graph": BoolProperty(
            name="Preview",
            description="Play the graph over the scene's frames. Turning it off gives back the rig and what it carries",
            options=set(),
            get=_is_previewed,
            set=_set_previewed,
            override=OVERRIDABLE,
        ),
    }
}


def register() -> None:
    attach(_ATTACHED)


def _drop_evaluated_copies() -> None:
    """Blender 4.2 leaves a tree's evaluated copy pointing at the freed node types, and crashes when it frees that."""
    users = [(rig, graph_of(rig)) for rig in file_rigs() if graph_of(rig)] if hasattr(bpy.data, "objects") else []
    try:
        for rig, _ in users:
            settings(rig).graph = None  # type: ignore[attr-defined]
        for scene in {scene for rig, _ in users for scene in rig.users_scene}:
            for layer in scene.view_layers:
                layer.update()
    finally:
        for rig, tree in users:
            settings(rig).graph = tree  # type: ignore[attr-defined]


def unregister() -> None:
    if bpy.app.version < (4, 5):
        _drop_evaluated_copies()
    detach(_ATTACHED)
