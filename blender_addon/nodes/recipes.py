"""What the bake of a graph remembers of how it was made."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import bpy
from bpy.types import Object

from ...core.base.errors import BlendSpaceError
from ...core.space.fingerprint import fingerprint
from .. import cache
from ..adapter import curves, slots
from ..adapter.rig import scene_of
from ..baking import naming
from ..cache import fingerprints
from ..driving.recipes import of_object
from ..editing.spaces import find_space
from . import attachments, scene_queries, states
from .conversion import pointed_at, translate
from .tree import graph_of

VERB = "bake_graph"


def recipe_of(rig: Object, spaces: Iterable[str], **options: Any) -> dict[str, Any]:
    """Call it before the bake is assigned, which sets aside the keys of the rig's own properties."""
    return {
        "verb": VERB,
        "options": options,
        "source": source_of(rig),
        "spaces": sorted(spaces),
        "keyed": keyed_properties(rig),
    }


def of_nodes(rig: Object) -> str:
    """Return a checksum of the nodes, their links and the state's keys. It is quick enough for drawing."""
    try:
        graph = translate(graph_of(rig), rig)
    except BlendSpaceError as error:
        return str(error)
    nodes, links = sorted(graph.nodes, key=lambda node: node.name), sorted(map(repr, graph.links))
    return fingerprint([nodes, links, states.keys(rig), states.shown(rig, 0), scene_of(rig).frame_start])


def source_of(rig: Object) -> str:
    """Return a checksum of the graph, and of the spaces, actions, objects and properties that it reads."""
    nodes = sorted(translate(graph_of(rig), rig).nodes, key=lambda node: node.name)
    carried = {node.options["object"] for node in nodes if node.kind == "bone_position"}
    found: list[Any] = [of_nodes(rig)]
    for (kind, name), block in sorted(pointed_at(graph_of(rig)).items()):
        if kind == "ACTION":
            found.append(fingerprints.of_keys(block))
        elif kind == "OBJECT" and name in carried:  # The preview and the bake move it.
            own = attachments.own_animation(block)
            found.append(own and fingerprints.of_keys(own["action"]))
        elif kind == "OBJECT" and block != rig:
            found.append(of_object(block))
    for node in nodes:
        try:
            if space := node.options.get("space"):
                found.append(fingerprint(cache.compiled(find_space(space, rig)).spec))
            elif node.kind == "property":
                owner, path = bpy.data.objects.get(node.options["object"], rig), node.options["path"]
                found.append(_keys_of(owner, path) or ("matrix" in path) or scene_queries.number(owner, path))
        except BlendSpaceError as error:  # A node that feeds nothing does not stop the graph.
            found.append(str(error))
    return fingerprint(found)


def keyed_properties(rig: Object) -> list[str]:
    """Return the rig's own properties that the graph reads, and that its action keys."""
    read = [node.options for node in translate(graph_of(rig), rig).nodes if node.kind == "property"]
    return sorted(one["path"] for one in read if one["object"] in ("", rig.name) and _keys_of(rig, one["path"]))


def follow_rig(rig: Object, origin: dict[str, Any]) -> None:
    """Give the bakes of `origin`, those of carried objects too, the name that the rig has now."""
    for action in bpy.data.actions:
        mark = naming.mark_of(action)
        if not action.library and isinstance(own := mark.get("origin"), dict) and own.items() >= origin.items():
            naming.amend_mark(action, origin={**own, "rig": rig.name}, rig=naming.baked_for(mark))


def _keys_of(obj: Any, path: str) -> list[Any]:
    action = obj.animation_data and obj.animation_data.action
    listed = slots.all_curves(action) if action else ()
    return [
        curves.points(curve, "co")
        for curve in listed
        if {path, f'["{path}"]'} & {curve.data_path, f"{curve.data_path}[{curve.array_index}]"}
    ]
