"""Declaring the animated nodes of a glTF file a skeleton, as importers make an armature only for a skin."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator
from typing import Any

from ..retarget.same_skeleton import bare_names

Document = dict[str, Any]
_TRANSFORMS = ("translation", "rotation", "scale")


def add_skin(document: Document, bones: Collection[str] = ()) -> bool:
    """Give `document` a skin of the whole skeleton, unless it has one or no node moves. Return whether it got one.

    `bones` are the bare names of the rig that the animation is meant for, if there is one yet.
    """
    if joints := _joints(document, bones):
        for skin in document.setdefault("skins", []):
            if skin.get("skeleton") in joints:  # Blender would bind it at the origin, now that it is a bone.
                del skin["skeleton"]
        document["skins"].append({"joints": joints})
    return bool(joints)


def skins_only_a_part(document: Document) -> bool:
    """Return whether most of the skeleton is in no skin, as in a clip's file that kept only the head's mesh."""
    return len(_joints(document, ())) > 2 * len(_skinned(document))


def _skinned(document: Document) -> set[int]:
    return {joint for skin in document.get("skins", ()) for joint in skin["joints"]}


def _joints(document: Document, bones: Collection[str]) -> list[int]:
    nodes = document.get("nodes", [])
    targets = (channel["target"] for clip in document.get("animations", ()) for channel in clip["channels"])
    keyed = {target["node"] for target in targets if target["path"] in _TRANSFORMS and "node" in target}
    animated = {node for node in keyed if not _is_camera_or_light(nodes[node])}
    if not animated:
        return []
    parents = {child: parent for parent, node in enumerate(nodes) for child in node.get("children", ())}
    names = bare_names([node.get("name", "") for node in nodes])
    named = {node for node, name in enumerate(names) if name in bones}
    # Another skeleton, to be retargeted, may share a few names with the rig.
    is_ours = 2 * len(named) > min(len(bones), len(animated))
    if skins := [set(skin["joints"]) for skin in document.get("skins", ())]:
        whole = (
            _named(nodes, _skinned(document), animated, bones) if is_ours else _grown(nodes, parents, skins, animated)
        )
        return [] if any(whole <= skin for skin in skins) else sorted(whole)
    if is_ours:
        return sorted(named | (animated & set(_below(nodes, named))))

    lineages = [_lineage(parents, node) for node in animated]
    shared = [level[0] for level in zip(*lineages, strict=False) if len(set(level)) == 1]
    tops = {lineage[0] for lineage in lineages}
    if shared:
        top = nodes[shared[-1]]
        tops = {shared[-1]} if shared[-1] in animated and not _converts_units(top) else set(top.get("children", ()))
    return sorted(node for node in _below(nodes, tops) if node in animated or not _is_carried(nodes[node]))


def _named(nodes: list[Document], skinned: set[int], animated: set[int], bones: Collection[str]) -> set[int]:
    """Return the nodes that stand for `bones`, or none if a name is used twice, as by two characters."""
    names = bare_names([node.get("name", "") for node in nodes])
    joints = {node for node in skinned if names[node] in bones}
    unfound = set(bones) - {names[node] for node in joints}
    found = joints | {
        index
        for index, node in enumerate(nodes)
        if names[index] in unfound and "skin" not in node and not _converts_units(node)
        if index in animated or not _is_carried(node)
    }
    return found if len({names[node] for node in found}) == len(found) else set()


def _grown(nodes: list[Document], parents: dict[int, int], skins: list[set[int]], animated: set[int]) -> set[int]:
    """Return the joints of each skeleton that has a limb outside one of its skins. A skin lists only what it needs."""
    meshes = [index for index, node in enumerate(nodes) if "skin" in node]
    holders = {above for mesh in meshes for above in _lineage(parents, mesh)}  # Of a whole character.
    moving = {node for node in animated - holders if not _converts_units(nodes[node])}
    grown: set[int] = set()
    for skin in skins:
        lineages = [_lineage(parents, joint) for joint in skin]
        tops = {next(node for node in lineage if node in moving or node in skin) for lineage in lineages}
        outside = moving.intersection(_below(nodes, tops)).difference(*lineages)
        # One node alone is a socket or a prop, and those straight above the skin only carry it about.
        if limbs := {node for node in outside if parents.get(node) in outside}:
            forks = {above for node in limbs for above in _lineage(parents, node)}
            lowest = [_lowest_fork(nodes, top, skin, forks) for top in tops]
            grown |= {node for node in _below(nodes, lowest) if node in animated or not _is_carried(nodes[node])}
    return grown - set(meshes)


def _lowest_fork(nodes: list[Document], top: int, skin: set[int], forks: set[int]) -> int:
    """Return the last node from `top` down that has all of the `skin` and of the limbs' `forks` under it."""
    for _ in nodes:  # A damaged file may have a loop.
        ways = [child for child in nodes[top].get("children", ()) if child in forks or skin & {*_below(nodes, [child])}]
        if top in skin or len(ways) != 1:
            break
        top = ways[0]
    return top


def _converts_units(node: Document) -> bool:
    """A bone's rest has no scale, so such a node has to be the armature object."""
    return "mesh" not in node and any(abs(size - 1) > 1e-3 for size in node.get("scale", ()))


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
