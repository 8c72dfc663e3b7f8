"""Declaring the animated nodes of a glTF file a skeleton, as importers make an armature only for a skin."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..retarget import bare_names

Document = dict[str, Any]
_TRANSFORMS = ("translation", "rotation", "scale")


def add_skin(document: Document, bones: Collection[str] = ()) -> bool:
    """Give `document` a skin, unless it has one or no node moves, and return whether it got one.

    `bones` are the bare names of the rig that the animation is meant for, if there is one yet.
    """
    if joints := _joints(document, bones):
        document["skins"] = [{"joints": joints}]
    return bool(joints)


def _joints(document: Document, bones: Collection[str]) -> list[int]:
    if document.get("skins"):
        return []
    nodes = document.get("nodes", [])
    targets = (channel["target"] for clip in document.get("animations", ()) for channel in clip["channels"])
    keyed = {target["node"] for target in targets if target["path"] in _TRANSFORMS and "node" in target}
    animated = {node for node in keyed if not _is_camera_or_light(nodes[node])}
    if not animated:
        return []
    parents = {child: parent for parent, node in enumerate(nodes) for child in node.get("children", ())}
    names = bare_names([node.get("name", "") for node in nodes])
    if named := {node for node, name in enumerate(names) if name in bones}:
        return sorted(named | (animated & set(_below(nodes, named))))

    lineages = [_lineage(parents, node) for node in animated]
    shared = [level[0] for level in zip(*lineages, strict=False) if len(set(level)) == 1]
    tops = {lineage[0] for lineage in lineages}
    if shared:
        top = nodes[shared[-1]]
        # A bone's rest has no scale, so a node that only converts units has to be the armature object.
        converts = "mesh" not in top and any(abs(size - 1) > 1e-3 for size in top.get("scale", ()))
        tops = {shared[-1]} if shared[-1] in animated and not converts else set(top.get("children", ()))
    return sorted(node for node in _below(nodes, tops) if node in animated or not _is_carried(nodes[node]))


def _lineage(parents: dict[int, int], node: int) -> list[int]:
    """Return `node` and those above it, the topmost first."""
    chain = [node]
    while chain[-1] in parents and len(chain) <= len(parents):  # A damaged file may have a loop.
        chain.append(parents[chain[-1]])
    return chain[::-1]


def _below(nodes: list[Document], tops: Iterable[int]) -> Iterator[int]:
    """Yield `tops` and all that hang from them, each once."""
    seen, waiting = set(), list(tops)
    while waiting:
        if (node := waiting.pop()) not in seen:
            seen.add(node)
            waiting += nodes[node].get("children", ())
            yield node


def _is_camera_or_light(node: Document) -> bool:
    return "camera" in node or "KHR_lights_punctual" in node.get("extensions", ())


def _is_carried(node: Document) -> bool:
    """A last node with nothing on it marks the end of a limb, and is worth a bone. One with a mesh is not."""
    return not node.get("children") and ("mesh" in node or _is_camera_or_light(node))
