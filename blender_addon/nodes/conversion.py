"""From a node tree to the plain graph."""

from __future__ import annotations

from typing import Any

from bpy.types import ID, NodeTree, Object

from ...core.graph.kinds import BONES, MOTION, VECTOR, Socket
from ...core.graph.model import Graph, Link, Node
from ..properties.reading import split_names
from . import axes
from .states import state_nodes
from .tree import check_version

_LAYOUT = {"NodeFrame", "NodeReroute"}


def translate(tree: Any, rig: Object | None) -> Graph:
    """Reroutes and muted nodes pass on what they are given, and frames are left out."""
    check_version(tree)
    first = state_nodes(tree)
    live = [*first, *(node for node in tree.nodes if hasattr(node, "spec") and not node.mute and node not in first)]
    nodes = {node.name: _node(node, rig) for node in live}
    feeds = {link.to_socket.as_pointer(): link.from_socket for link in tree.links if not link.is_muted}
    links = [
        Link(source.node.name, source.identifier, node.name, socket.identifier)
        for node in live
        for socket in node.inputs
        if socket.identifier in nodes[node.name].values or socket not in axes.sockets(node)
        if (source := _source(socket, feeds)) and source.node.name in nodes
    ]
    return Graph(tuple(nodes.values()), tuple(links))


def strangers(tree: NodeTree) -> dict[str, list[str]]:
    """Return a problem for each node that the graph cannot hold."""
    unknown = [node for node in tree.nodes if not (hasattr(node, "spec") or node.bl_idname in _LAYOUT or node.mute)]
    return {node.name: ["This kind of node is unknown here. Delete it, or update the add-on."] for node in unknown}


def pointed_at(tree: NodeTree) -> dict[tuple[str, str], Any]:
    """Return the actions and objects that the nodes hold, by type and name. A linked one may share a local's name."""
    nodes = (node for node in tree.nodes if hasattr(node, "spec") and not node.mute)
    held = (getattr(n, spec.name, None) for n in nodes for spec in (*n.spec.inputs, *n.spec.options) if spec.names)
    return {(block.id_type, block.name): block for block in held if isinstance(block, ID)}


def _node(node: Any, rig: Object | None) -> Node:
    options = {spec.name: _value(node, spec) for spec in node.spec.options}
    values = {s.name: _value(node, s) for s in node.spec.inputs if s.type != MOTION and not s.linked_only}
    if node.spec.by_axis:
        held, specs = {s.identifier: s.value for s in axes.sockets(node)}, axes.wanted(node, rig)
        values |= held if specs is None else {spec.name: held.get(spec.name, 0.0) for spec in specs}
        if space := axes.space_of(node, rig):
            options["space"] = space.name
    return Node(node.name, node.kind, options, values)


def _value(node: Any, spec: Socket) -> Any:
    value = getattr(node, spec.name)
    if spec.type == BONES:
        return split_names(value)
    if spec.type == VECTOR:
        return tuple(value)
    return "" if value is None else value.name if isinstance(value, ID) else value


def _source(socket: Any, feeds: dict[int, Any]) -> Any:
    for _ in range(len(feeds)):  # Reroutes can form a ring.
        source = feeds.get(socket.as_pointer())
        if source is None or not (source.node.mute or source.node.bl_idname == "NodeReroute"):
            return source
        passed = (s for s in source.node.inputs if s.as_pointer() in feeds)
        socket = next((s for s in passed if s.bl_idname == source.bl_idname or not source.node.mute), None)
        if socket is None:
            break
    return None
