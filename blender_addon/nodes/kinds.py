"""A node class for each of `core.graph.kinds`. Nodes hold values and draw them, and do no maths."""

from __future__ import annotations

import itertools
from functools import partial
from typing import Any

from bpy import props
from bpy.types import Action, Context, Material, Node, NodeSocket, NodeTree, Object, UILayout

from ...core.graph.kinds import BONES, BOOLEAN, CHOICE, KINDS, MOTION, NUMBER, VECTOR, NodeKind, Socket
from ..properties import settings
from ..properties.graph import TREE, VERSION, changed, socket_type
from ..properties.reading import split_names
from . import axes, drawing, states
from .tree import rig_of

_POINTERS = {"clip": Action, "material": Material, "object": Object, "curve": Object, "ground": Object}
_OBJECT_TYPES = {"curve": "CURVE", "ground": "MESH"}
_WIDTHS = {"State": 170, "Motion": 200, "Scene": 180, "Maths": 150}


class _Node:
    kind: str
    spec: NodeKind

    @classmethod
    def poll(cls, tree: NodeTree) -> bool:
        return bool(tree.bl_idname == TREE)

    def init(self: Any, context: Context) -> None:
        self.id_data.version = max(self.id_data.version, VERSION)
        self.width = _WIDTHS[self.spec.category]
        for sockets, specs in ((self.inputs, self.spec.inputs), (self.outputs, self.spec.outputs)):
            for spec in specs:
                sockets.new(socket_type(spec.type), spec.label, identifier=spec.name)
        if self.kind == "state":
            self.state = "State"
        elif self.spec.by_axis and (rig := rig_of(self.id_data)) and (space := settings(rig).active):
            self.space = space.name

    def copy(self: Any, original: Any) -> None:
        if self.kind == "state":  # The keys stay with the original.
            self.known_as = ""
            self.state = self.state

    def draw_label(self: Any) -> str:
        return f"State: {self.state}" if self.kind == "state" else str(self.spec.label)

    def draw_buttons(self, context: Context, layout: UILayout) -> None:
        drawing.draw_node(self, context, layout)

    def draw_socket(self, layout: UILayout, socket: NodeSocket, text: str) -> None:
        drawing.draw_socket(self, layout, socket, text)


def node_type(kind: str) -> str:
    return "BlendSpaceNode" + kind.title().replace("_", "")


def _name_state(node: Any, context: Context) -> None:
    others = (other for other in node.id_data.nodes if other != node and getattr(other, "kind", "") == "state")
    taken, base = {other.state for other in others}, node.state.strip() or "State"
    names = (f"{base} {number}" if number > 1 else base for number in itertools.count(1))
    free = next(name for name in names if name not in taken)
    if free != node.state:
        node.state = free  # This comes back here.
        return
    old, node.known_as = node.known_as, free
    if old and old != free:
        states.rename(node.id_data, old, free)
    changed(node)


def _choose_space(node: Node, context: Context) -> None:
    axes.choose(node)
    changed(node)


def _suggest(spec: Socket, node: Any) -> list[str]:
    rig: Any = rig_of(node.id_data)
    if spec.names == "state":
        return states.state_names(node.id_data)
    if rig is None:
        return []
    if spec.names == "space":
        return list(settings(rig).spaces.keys())
    if spec.names == "bone":
        return list(rig.data.bones.keys())
    return [name for name, value in (node.object or rig).items() if isinstance(value, int | float)]


def _property(kind: str, spec: Socket) -> Any:
    # Keys on a node would not be played: the Property node reads keyed values.
    common: Any = {"name": spec.label, "description": spec.description, "options": set(), "update": changed}
    if spec.type == NUMBER:
        limits: Any = {"min": spec.limits[0], "max": spec.limits[1]} if spec.limits else {}
        return props.FloatProperty(default=spec.default, **limits, **common)
    if spec.type == BOOLEAN:
        return props.BoolProperty(default=spec.default, **common)
    if spec.type == VECTOR:
        return props.FloatVectorProperty(default=spec.default, **common)
    if spec.type == CHOICE:
        return props.EnumProperty(items=[(*choice, "", n) for n, choice in enumerate(spec.choices)], **common)
    if spec.names in _OBJECT_TYPES:
        common["poll"] = lambda node, obj: obj.type == _OBJECT_TYPES[spec.names]
    if spec.names in _POINTERS:  # A pointer follows a rename, and keeps an action in the file.
        return props.PointerProperty(type=_POINTERS[spec.names], **common)
    if spec.names or kind == "property":
        common["search"] = lambda node, context, text: _suggest(spec, node)
    if kind == "state" or spec.names == "space":
        common["update"] = _name_state if kind == "state" else _choose_space
    return props.StringProperty(**common)


def _bone_picker(spec: Socket) -> Any:
    """Return a field that puts the bone that is picked on a stored list, or takes it off."""

    def toggle(node: Any, bone: str) -> None:
        names = split_names(getattr(node, spec.name))
        if bone in names or bone in _suggest(spec, node):
            setattr(node, spec.name, ", ".join(name for name in (*names, bone) if name != bone or bone not in names))

    return props.StringProperty(
        name=spec.label,
        description=f"{spec.description}. Pick a bone again to take it off",
        options={"SKIP_SAVE"},
        get=lambda node: "",
        set=toggle,
        search=lambda node, context, text: _suggest(spec, node),
    )


def _node_class(kind: str, spec: NodeKind) -> type:
    held = [socket for socket in (*spec.inputs, *spec.options) if socket.type != MOTION and not socket.linked_only]
    stored = dict(zip((socket.name for socket in held), map(partial(_property, kind), held), strict=True))
    stored |= {f"pick_{socket.name}": _bone_picker(socket) for socket in held if socket.type == BONES}
    if kind == "state":
        stored["known_as"] = props.StringProperty(options={"HIDDEN"})
    if spec.by_axis:
        stored["space_uid"] = props.IntProperty(options={"HIDDEN"})
    members = {"bl_idname": node_type(kind), "bl_label": spec.label, "__doc__": spec.description}
    return type(node_type(kind), (_Node, Node), {**members, "kind": kind, "spec": spec, "__annotations__": stored})


CLASSES = tuple(itertools.starmap(_node_class, KINDS.items()))
