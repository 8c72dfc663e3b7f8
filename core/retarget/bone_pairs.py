"""Which bones of one body drive which of another: part by part, then by name, and as the user corrects it."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from . import part_names
from .body import BodyParts
from .same_skeleton import bare_names

_CHAINS = ("spine", "neck", "tail")  # Of any length.
_FINGER = re.compile(rf"({'|'.join(part_names.FINGERS)})(\.[LR])")
# What a part hangs from, nearest first. "*" is its own side or leg.
_ABOVE = {
    "spine": "",
    "neck": "spine",
    "head": "neck spine",
    "shoulder": "spine",
    "upper_arm": "shoulder* spine",
    "forearm": "upper_arm*",
    "hand": "forearm* upper_arm*",
    "shin": "thigh*",
    "foot": "shin* thigh*",
    "toe": "foot* shin* thigh*",
    **dict.fromkeys(part_names.FINGERS, "hand*"),
}


class Drive(NamedTuple):
    """A bone turns as the source's `first` does, or a `share` of the way from that to its `second`."""

    first: int
    second: int
    share: float = 0.0

    @property
    def nearest(self) -> int:
        return self.second if self.share > 0.5 else self.first


def split_part(part: str) -> tuple[str, str]:
    """Return "thigh" and "2.L" for "thigh2.L"."""
    kind = re.split(r"[\d.]", part)[0]
    return kind, part.removeprefix(kind)


def bone_above(body: BodyParts, part: str) -> int:
    """Return the last bone of the nearest part that the body has between `part` and its hips."""
    kind, ending = split_part(part)
    above = [name.replace("*", ending) for name in _ABOVE.get(kind, "").split()]
    return next(body.parts[name][-1] for name in (*above, "hips") if name in body.parts)


def corrected(source: BodyParts, target: BodyParts, pairs: Mapping[int, int | None]) -> tuple[BodyParts, BodyParts]:
    """Return the bodies with the parts that the user's `pairs` imply: what a forearm drives is a forearm."""
    for theirs, ours in pairs.items():
        their_part = source.part_of(theirs)
        if ours is None or their_part in _CHAINS:
            continue
        if their_part:
            target = _with_bone(target, their_part, source.parts[their_part].index(theirs), ours)
        elif (our_part := target.part_of(ours)) and our_part not in _CHAINS:
            source = _with_bone(source, our_part, target.parts[our_part].index(ours), theirs)
    return source, target


def _with_bone(body: BodyParts, part: str, row: int, node: int) -> BodyParts:
    own = body.parts.get(part, ())
    if node in own or (body.parts["hips"] == (node,)):
        return body
    parts = {name: tuple(one for one in nodes if one != node) for name, nodes in body.parts.items()}
    parts[part] = (*own[:row], node, *own[row + 1 :]) if _FINGER.fullmatch(part) else (node,)
    return replace(body, parts={name: nodes for name, nodes in parts.items() if nodes})


def find_drives(source: BodyParts, target: BodyParts, swaps_knees: bool) -> dict[int, Drive]:
    """Return what drives each of the target's bones but its root. The others stay at rest on their parents.

    Where one knee bends forward and the other back, thigh and shin trade directions, so the ankle goes the same way.
    """
    drives: dict[int, Drive] = {}
    for part, nodes in target.parts.items():
        kind, ending = split_part(part)
        theirs = source.parts.get(part, ())
        if swaps_knees and kind in ("thigh", "shin"):
            theirs = source.parts.get(("shin" if kind == "thigh" else "thigh") + ending, theirs)
        lower = {"thigh": "shin", "upper_arm": "forearm"}.get(kind, "") + ending
        if kind in _CHAINS:
            drives |= _along(source, target, part)
        elif _FINGER.fullmatch(part):
            drives |= {ours: Drive(one, one) for ours, one in zip(nodes, _finger(source, kind, ending), strict=False)}
        elif theirs and lower in source.parts and lower not in target.parts:  # One bone for a whole limb.
            drives[nodes[0]] = Drive(theirs[0], source.parts[lower][0], 0.4)
        elif theirs and part != "root":
            pairs = theirs if kind == "hand" and len(theirs) == len(nodes) else theirs[-1:] * len(nodes)
            drives |= {ours: Drive(one, one) for ours, one in zip(nodes, pairs, strict=True)}
    return _by_name(source, target, drives) | drives


def _finger(source: BodyParts, finger: str, side: str) -> tuple[int, ...]:
    """Return the source's finger, or the nearest towards the thumb: a mitten closes a whole hand."""
    names = list(part_names.FINGERS)
    nearest = [finger] if finger == "thumb" else [*names[names.index(finger) : 0 : -1], *names[1:]]
    return next((source.parts[name + side] for name in nearest if name + side in source.parts), ())


def _along(source: BodyParts, target: BodyParts, part: str) -> dict[int, Drive]:
    """Return the drives of a chain. Each bone turns as the source does at the same share of its length."""
    ours, theirs = target.parts[part], source.parts.get(part, ())
    if len(ours) == len(theirs):
        return {node: Drive(one, one) for node, one in zip(ours, theirs, strict=True)}
    after = source.parts.get("head", ()) if part == "neck" else ()
    if not theirs and not after:
        return {}
    knots = [bone_above(source, part), *theirs, *after]
    at = [0.0, *_middles(source, part), *[1.0] * len(after)]
    rows = np.interp(_middles(target, part), at, np.arange(len(knots)))
    if part == "spine":  # The arms and the neck hang from its last bone.
        rows[-1] = len(knots) - 1
    return {
        node: Drive(knots[int(row)], knots[min(int(row) + 1, len(knots) - 1)], float(row % 1))
        for node, row in zip(ours, rows, strict=True)
    }


def _middles(body: BodyParts, part: str) -> np.ndarray:
    """Return how far along a chain the middle of each of its bones is, from 0 to 1."""
    nodes = body.parts.get(part, ())
    if len(nodes) < 2:
        return np.full(len(nodes), 0.5)
    following = {"spine": body.bone("neck") or body.bone("head"), "neck": body.bone("head")}.get(part)
    lengths = body.layout.lengths([*nodes, following or nodes[-2]]) + 1e-6 * body.skeleton.size
    return (lengths.cumsum() - lengths / 2) / lengths.sum()


def _by_name(source: BodyParts, target: BodyParts, drives: Mapping[int, Drive]) -> dict[int, Drive]:
    """Return drives for bones of no part that have a namesake in the same place: a jaw, a cape, a weapon's socket."""
    theirs = {name: node for node, name in enumerate(bare_names(source.skeleton.names))}
    pairs = {node: drive.nearest for node, drive in drives.items()}
    found = {}
    for node, name in enumerate(bare_names(target.skeleton.names)):
        namesake, parent = theirs.get(name), int(target.skeleton.parents[node])
        is_free = not (target.part_of(node) or source.part_of(namesake or 0) or part_names.TWIST.search(name))
        if namesake and is_free and pairs.get(parent) == source.skeleton.parents[namesake]:
            found[node], pairs[node] = Drive(namesake, namesake), namesake
    return found
