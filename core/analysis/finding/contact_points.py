"""The points of a rig that could touch the ground: its joints, and the far ends of its last bones."""

from __future__ import annotations

import numpy as np

from ...anim.skeleton import OBJECT, Skeleton

_FAR_END = 0.85  # Skin that is at least this part of the way along a bone makes up its end.
_LONGEST_BONE = 0.25  # Body sizes. An offset longer than this leads to a control, and is no flesh.
_NO_ANKLE = 0.2  # Body sizes over the object's origin. A rig whose lowest joint is this high has none at its feet.


class Points:
    """Point i is the joint of node i. Those past the nodes are ends."""

    def __init__(self, skeleton: Skeleton) -> None:
        count, skin, rest = len(skeleton), skeleton.skin, skeleton.rest_world
        self.skeleton, self.has_skin = skeleton, bool(len(skin.nodes))
        self.skinned = np.isin(np.arange(count), skin.nodes) & skeleton.deforms  # (nodes,)
        ends = _skin_ends(skeleton, self.skinned) if self.has_skin else _ends_on_floor(skeleton)
        self.nodes = np.array([*range(count), *ends], int)  # (points,)
        self.offsets = np.vstack([np.zeros((count, 3)), *ends.values()])  # (points, 3) in their nodes' frames
        self.is_end = np.arange(len(self.nodes)) >= count
        self.at_rest = self.placed(rest[None])[0]
        # (points,) how much of the body each stands for: the length of the bone that leads to it.
        above = np.where(self.is_end, self.nodes, np.maximum(skeleton.parents[self.nodes], 0))
        lengths = np.linalg.norm(self.at_rest - rest[above, :3, 3], axis=1)
        flesh = skeleton.lineage[self.skinned].any(axis=0) if self.skinned.any() else skeleton.deforms
        flesh = (flesh & np.isin(np.arange(count), skeleton.body))[self.nodes] if flesh.any() else self.nodes != OBJECT
        self.weights = (np.minimum(lengths, _LONGEST_BONE * skeleton.size) + 1e-9) * flesh
        self.weights /= max(self.weights.sum(), 1e-30)
        # (nodes,) whether most of the body hangs from it.
        self.is_trunk = self.weights @ skeleton.lineage[self.nodes] > 0.6
        self.could_be_foot = ~(self.is_trunk | skeleton.marks_a_tail)[self.nodes]  # (points,)
        # (points,) those on the floor at rest, if that pose stands on the object's origin, as most are modelled.
        heights = self.at_rest[:, 2] - self.at_rest[OBJECT, 2]
        flesh = (self.weights > 1e-6) & self.could_be_foot
        lowest, margin = (heights[flesh].min(), 0.1 * np.ptp(heights[flesh])) if flesh.any() else (0.0, 0.0)
        self.stands = flesh & (heights < lowest + margin) & (abs(lowest) < margin)
        if self.has_skin and self.stands.any():  # A pole target may ride on a foot, and dip under the floor with it.
            self.could_be_foot &= (self.weights > 0) | (heights < lowest + 1.5 * margin)

    def placed(self, world: np.ndarray) -> np.ndarray:
        """Return (frames, points, 3) places from (frames, nodes, 4, 4) world matrices."""
        bones = world[:, self.nodes[self.is_end], :3]
        ends = np.einsum("fpij,pj->fpi", bones[..., :3], self.offsets[self.is_end]) + bones[..., 3]
        return np.concatenate([world[..., :3, 3], ends], axis=1)


def _skin_ends(skeleton: Skeleton, skinned: np.ndarray) -> dict[int, np.ndarray]:
    """Return, for each skinned bone with none below it, the (3,) middle of the far end of its skin."""
    ends = {}
    for node in np.flatnonzero(skinned & (skeleton.lineage[skinned].sum(axis=0) == 1)).tolist():
        points = skeleton.skin.points[skeleton.skin.nodes == node]
        way = points.min(axis=0) + points.max(axis=0)
        along = points @ way
        if along.max() > 0:
            far = points[along >= _FAR_END * along.max()]
            middle = (far.min(axis=0) + far.max(axis=0)) / 2
            ends[node] = middle * min(along.max() / (middle @ way), 1 / _FAR_END)
    return ends


def _ends_on_floor(skeleton: Skeleton) -> dict[int, np.ndarray]:
    """Without a skin, legs of one or two bones are taken to reach straight down to the object's origin."""
    rest, size = skeleton.rest_world, skeleton.size
    heights = rest[:, 2, 3] - rest[OBJECT, 2, 3]
    leaves = [
        node
        for node in skeleton.body.tolist()
        if node not in skeleton.parents[skeleton.body] and skeleton.parents[node]
    ]
    lowest = min(heights[leaves], default=0.0)
    legs = [node for node in leaves if heights[node] < lowest + 0.03 * size]
    own = skeleton.lineage[legs].sum(axis=0) == 1
    if lowest < _NO_ANKLE * size or len(legs) < 2 or (skeleton.lineage[legs] & own).sum(axis=1).max() > 2:
        return {}
    return {node: np.linalg.pinv(rest[node, :3, :3]) @ [0.0, 0.0, -heights[node]] for node in legs}
