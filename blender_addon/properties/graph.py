"""The tree of an animation graph, and its sockets. `nodes/kinds.py` makes the nodes from `core.graph.kinds`."""

from __future__ import annotations

from typing import Any

from bpy.props import (
    FloatProperty,
    IntProperty,
)
from bpy.types import Context, Node, NodeSocket, NodeTree, UILayout

from ...core.graph.kinds import BOOLEAN, MOTION, NUMBER, TEXT, VECTOR
from ..adapter import events

VERSION = 1
TREE = "BlendSpaceGraph"
_COLOURS = {  # Blender's own, where it has the type
    MOTION: (1.0, 0.55, 0.15, 1.0),
    NUMBER: (0.63, 0.63, 0.63, 1.0),
    BOOLEAN: (0.8, 0.65, 0.84, 1.0),
    VECTOR: (0.39, 0.39, 0.78, 1.0),
    TEXT: (0.44, 0.7, 1.0, 1.0),
}


def changed(self: Any, context: Any = None) -> None:
    # Blender also calls this while the types are registered, before anyone listens. To read `self` then crashes it.
    if events.LISTENERS["graph_edited"]:
        events.emit("graph_edited", self.id_data)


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

    def draw(self, context: Context, layout: UILayout, node: Node, text: str) -> None:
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


SOCKETS = tuple(map(_socket_class, _COLOURS))
