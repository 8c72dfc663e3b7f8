"""The hips, and the root bones under them."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...anim.skeleton import OBJECT
from .. import name_hints
from ..sides import side_pairs
from .evidence import Evidence
from .limbs import Limb

_GROUND_LEVEL = 0.45  # Of the height at which the legs join the body.
_LEVEL = 1e-3  # A root tilts, and a still bone moves, by less than this many radians or body sizes.


def find_trunk(seen: Evidence, limbs: Sequence[Limb], named_hips: str) -> tuple[int, tuple[int, ...]]:
    """Return the hips, and the ground-level bones that could carry travel, outermost first."""
    skeleton, lineage = seen.skeleton, seen.skeleton.lineage
    heights = np.median([np.median(sample.heights, axis=0) for sample in seen.samples], axis=0)
    flesh = [point for limb in limbs for point in limb.points] or np.flatnonzero(seen.points.weights > 0)
    floor = seen.low[flesh].min()
    tops = [
        skeleton.parents[limb.shin] if limb.shin else limb.chain[0] for limb in limbs if limb.shin or not limb.is_loose
    ]
    raised = _GROUND_LEVEL * ((np.median(heights[tops]) if tops else 0.0) - floor)

    def on_ground(node: int) -> bool:
        name = skeleton.names[node]
        if name_hints.HIPS.search(name):
            return False
        if name_hints.ROOT.search(name) and _stays_level(seen, node):
            return True
        # Under a root, a bone that bobs is the body's, however low its joint is.
        under_root = skeleton.parents[node] != OBJECT and on_ground(int(skeleton.parents[node]))
        return bool(heights[node] - floor < raised and not (under_root and _bobs(seen, node)))

    sided = {node for pair in side_pairs(skeleton.names) for node in pair} | {limb.chain[-1] for limb in limbs}
    central = [node for node in range(1, len(skeleton)) if node not in sided] or list(range(1, len(skeleton)))
    # Rigs with controls hang the body on a helper bone; the hips are the bone below it that the animator moves.
    moved = seen.slid * (1 + (seen.slides > _LEVEL * skeleton.size))
    worth = lineage.sum(axis=0) * (1 + 0.25 * moved)
    hips = max([node for node in central if not on_ground(node)] or central, key=lambda node: worth[node])
    hips = skeleton.index(named_hips) if named_hips else hips

    def is_beside(node: int) -> bool:
        """A root beside the body is known by its name. One that only holds IK targets, as Unreal's do, is none."""
        is_free = skeleton.parents[node] == OBJECT and not skeleton.follows[node]
        has_a_use = not skeleton.children(node) or seen.slides[node] > _LEVEL * skeleton.size
        return bool(is_free and has_a_use and name_hints.ROOT.search(skeleton.names[node]))

    roots = [node for node in central if node != hips and (lineage[hips, node] or is_beside(node)) and on_ground(node)]
    # A root beside the body comes first: it says less about the body's travel than one above it.
    return hips, tuple(sorted(roots, key=lambda node: lineage[hips, node]))


def _bobs(seen: Evidence, node: int) -> bool:
    """Return whether a node goes both up and down from its parent in the gaits."""
    over = [np.diff(s.places[:, node, 2] - s.places[:, seen.skeleton.parents[node], 2]) for s in seen.samples]
    return bool(np.median([np.abs(rises).sum() - abs(rises.sum()) for rises in over]) > 0.01 * seen.skeleton.size)


def _stays_level(seen: Evidence, node: int) -> bool:
    scale = np.linalg.norm(seen.world[0, node, :3, 0])
    return all(np.ptp(sample.world[:, node, 2, :3], axis=0).max() < _LEVEL * scale for sample in seen.samples)
