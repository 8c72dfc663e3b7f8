"""Comparing moments of motion, to find where one clip can go on from another."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..anim.skeleton import Skeleton
from ..maths import ground

AHEAD = 0.15  # Seconds: a difference in velocity counts as the distance that it makes in this time.


def shapes(skeleton: Skeleton, world: np.ndarray, path: np.ndarray, feet: Sequence[int], weight: float) -> np.ndarray:
    """Return (frames, features): the bones of (frames, nodes, 4, 4) `world` as seen from the (frames, 4) `path`.

    The whole body counts for 1, and each of the nodes of the `feet` for `weight`.
    """
    weights = np.zeros(len(skeleton))
    weights[skeleton.body], weights[list(feet)] = len(skeleton.body) ** -0.5, weight
    seen = ground.seen_from(path[:, None], world[..., :3, 3]) * weights[:, None]
    return seen[:, weights > 0].reshape(len(world), -1)
