"""Knowing a copy of a skeleton under other names, with other bone axes, in another rest pose or at another size."""

from __future__ import annotations

import numpy as np

from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat
from .body import BodyParts
from .world_turns import UP, aimed, rolled, unit

_SAME_LENGTH = 0.002  # Body sizes.
_RIGID = 2e-5  # Likewise. A joint that is this nearly as far from a bone in both rest poses was not moved on it.
_LEVER = 0.005  # Likewise. A joint nearer than this to a bone's axis does not show its roll.


def match_by_shape(source: BodyParts, target: BodyParts) -> np.ndarray | None:
    """Return the source's node for each of the target's, if their trees are the same."""
    theirs, ours = source.skeleton, target.skeleton
    if len(theirs) != len(ours):
        return None
    shapes: dict[tuple[int, ...], int] = {}
    their_shapes, our_shapes = _shapes(theirs, shapes), _shapes(ours, shapes)
    if their_shapes[OBJECT] != our_shapes[OBJECT]:
        return None
    (their_sizes, their_sides), (our_sizes, our_sides) = _measures(source), _measures(target)
    sources = np.zeros(len(ours), int)
    for node in range(len(ours)):
        free = theirs.children(sources[node])
        for child in ours.children(node):
            alike = [one for one in free if their_shapes[one] == our_shapes[child]]
            misses = np.abs(their_sizes[alike] - our_sizes[child]).sum(axis=1)
            # A left and a right are as long as each other.
            sources[child] = alike[(misses + 0.1 * np.abs(their_sides[alike] - our_sides[child])).argmin()]
            free.remove(sources[child])
    return sources


def _shapes(skeleton: Skeleton, known: dict[tuple[int, ...], int]) -> list[int]:
    """Return a number for each node that is the same wherever the tree below is."""
    below: list[list[int]] = [[] for _ in range(len(skeleton) + 1)]
    shapes = [0] * len(skeleton)
    for node in reversed(range(len(skeleton))):
        shapes[node] = known.setdefault(tuple(sorted(below[node])), len(known))
        below[skeleton.parents[node]].append(shapes[node])
    return shapes


def _measures(body: BodyParts) -> tuple[np.ndarray, np.ndarray]:
    """Return (nodes, 3) lengths that no pose or size changes, and the (nodes,) side that each bone's limb is on."""
    skeleton, rest = body.skeleton, body.layout.rest
    lengths = _lengths(skeleton) * _inner(body)
    are_siblings = skeleton.parents[:, None] == skeleton.parents
    spreads = (np.linalg.norm(rest[:, None] - rest, axis=-1) * are_siblings).sum(axis=1) * _inner(body)
    lefts = body.layout.places[:, 1] @ skeleton.lineage / skeleton.lineage.sum(axis=0)
    sides = np.clip(lefts / (0.02 * skeleton.size), -1, 1) * (lengths @ skeleton.lineage / lengths.sum() + 1e-6)
    parent_sides = sides[np.maximum(skeleton.parents, 0)]
    sides = np.where(np.abs(parent_sides) > np.abs(sides), 0.0, sides)  # Within a limb, the pose decides that.
    return np.column_stack([lengths, lengths @ skeleton.lineage, spreads]) / lengths.sum(), sides


def _lengths(skeleton: Skeleton) -> np.ndarray:
    rest = skeleton.rest_world[:, :3, 3]
    return np.linalg.norm(rest - rest[np.maximum(skeleton.parents, 0)], axis=1)


def _inner(body: BodyParts) -> np.ndarray:
    """Return (nodes,) whether each hangs from the hips. The others' places on their parents are arbitrary."""
    hips = body.parts["hips"][0]
    return body.skeleton.lineage[:, hips] & (np.arange(len(body.skeleton)) != hips)


def copy_scale(source: BodyParts, target: Skeleton, sources: np.ndarray) -> float | None:
    """Return how many times as large `target` is, if its bones and their `sources` have the same proportions."""
    nodes = np.flatnonzero((sources >= 0) & _inner(source)[sources] & source.layout.is_flesh[sources])
    theirs, ours = _lengths(source.skeleton)[sources[nodes]], _lengths(target)[nodes]
    if not theirs.sum() or not ours.sum():
        return None
    scale = float(ours.sum() / theirs.sum())
    return scale if np.abs(scale * theirs - ours).max() < _SAME_LENGTH * target.size else None


def rest_turns(source: BodyParts, target: Skeleton, sources: np.ndarray, scale: float, yaw: float) -> np.ndarray:
    """Return the (target nodes, 4) turns that take each bone from the source's rest pose to the target's.

    Its children show where a bone points, and whatever kept its place on it shows its roll. What nothing shows is as
    on its parent. `yaw` is the turn of the whole character.
    """
    theirs, ours = scale * source.layout.rest[sources], target.rest_world[:, :3, 3]
    inner, size = (sources >= 0) & _inner(source)[sources], target.size
    turns = np.tile(quat.about(UP, yaw), (len(target), 1))
    for node in np.flatnonzero(sources > 0).tolist():
        turn = turns[target.parents[node]]
        below = np.flatnonzero(target.lineage[:, node] & inner)
        before, after = theirs[below] - theirs[node], ours[below] - ours[node]
        lengths = np.linalg.norm(after, axis=1)
        is_child = (target.parents[below] == node) & (lengths > _LEVER * size)
        if is_child.any():
            longest = np.where(is_child, lengths, 0.0).argmax()
            turn, axis = aimed(turn, before[longest], after[longest]), unit(after[longest])
            levers = np.linalg.norm(quat.cross(after, axis), axis=1)
            levers *= levers > _LEVER * size
            kept = np.abs(np.linalg.norm(before, axis=1) - lengths) < _RIGID * size
            kept &= np.abs(before @ unit(before[longest]) - after @ axis) < _RIGID * size
            if (shown := levers * is_child).any() or (shown := levers * kept).any():
                nearest = np.flatnonzero(shown > 0.3 * shown.max())[0]
                turn = rolled(turn, axis, before[nearest], after[nearest])
        turns[node] = turn
    return turns
