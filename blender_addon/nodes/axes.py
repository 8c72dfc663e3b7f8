"""Keeping a Blend Space node in step with its space, whose name and axes may change."""

from __future__ import annotations

import secrets
from typing import Any

from bpy.types import Node, NodeTree, Object

from ...core.base.errors import BlendSpaceError
from ...core.graph.kinds import NUMBER, Socket, axis_inputs
from ..properties import is_the_librarys, settings
from ..properties.graph import VERSION, socket_type
from ..properties.reading import read_axes
from .tree import rig_of, rigs_of


def space_of(node: Any, rig: Object | None) -> Any:
    spaces: Any = settings(rig).spaces if rig else {}
    renamed = (space for space in spaces if node.space and node.space_uid and space.uid == node.space_uid)
    return spaces.get(node.space) or next(renamed, None)


def wanted(node: Node, rig: Object | None) -> tuple[Socket, ...] | None:
    """Return the inputs for the space's axes, or None if they cannot be known now."""
    space = space_of(node, rig)
    try:
        return tuple({socket.name: socket for socket in axis_inputs(read_axes(space))}.values()) if space else None
    except BlendSpaceError:
        return None


def sockets(node: Any) -> list[Any]:
    own = {spec.name for spec in node.spec.inputs}
    return [socket for socket in node.inputs if socket.identifier not in own]


def choose(node: Any) -> None:
    """Call when the node has been given a space's name."""
    rig: Any = rig_of(node.id_data)
    space = settings(rig).spaces.get(node.space) if rig else None
    if space and not space.uid and not is_the_librarys(space):
        space.uid = 1 + secrets.randbelow(2**30)  # A counter could give a removed space's number to another.
    node.space_uid = space.uid if space else 0
    _fit(node, rig)


def behind(tree: Any, rig: Object | None) -> list[Any]:
    """Return the nodes that `follow` would change."""
    rigs = rigs_of(tree)
    if tree.library or tree.version > VERSION or any(settings(user).is_newer for user in rigs):
        return []
    nodes = [node for node in tree.nodes if hasattr(node, "spec") and node.spec.by_axis]
    return [
        node
        for node in nodes
        if (specs := _wanted_by_all(node, rig)) is not None
        if all(node.space not in settings(user).spaces for user in rigs)
        or [s.name for s in specs] != [s.identifier for s in sockets(node)]
    ]


def follow(tree: NodeTree) -> None:
    rig = rig_of(tree)
    for node in behind(tree, rig):
        node.space = space_of(node, rig).name


def _wanted_by_all(node: Node, rig: Object | None) -> tuple[Socket, ...] | None:
    """Copies of a rig share its graph, and one's edits must not take away another's inputs."""
    if wanted(node, rig) is None:
        return None
    return tuple({spec.name: spec for user in rigs_of(node.id_data) for spec in wanted(node, user) or ()}.values())


def _fit(node: Any, rig: Object | None) -> None:
    specs = _wanted_by_all(node, rig)
    if specs is None:
        return
    space, names = space_of(node, rig), [spec.name for spec in specs]
    had = [socket.identifier for socket in sockets(node)]
    # A manual axis that takes another's place has been renamed, and keeps its link and value.
    gone = [name for name in had if name not in names]
    held = {s.identifier: (s.value, [link.from_socket for link in s.links]) for s in sockets(node)}
    for name in gone:
        node.inputs.remove(next(socket for socket in node.inputs if socket.identifier == name))
    sliders = {axis.axis_name: axis.value for axis in space.axes}
    for row, spec in enumerate(specs):
        if spec.name not in had:
            added = node.inputs.new(socket_type(NUMBER), spec.label, identifier=spec.name)
            renamed = row < len(had) and had[row] in gone and ":" in had[row] and ":" in spec.name
            added.value, sources = held[had[row]] if renamed else (sliders.get(spec.name, 0.0), [])
            for source in sources:
                node.id_data.links.new(source, added)
        now = [socket.identifier for socket in node.inputs].index(spec.name)
        if now != row:
            node.inputs.move(now, row)
