"""A cap on how many clips blend at once, under which a clip fades out instead of dropping out."""

from __future__ import annotations

import numpy as np

from ..base.errors import BlendSpaceError


def limit_clips(weights: np.ndarray, most: int) -> np.ndarray:
    """Return (..., examples) `weights`, which sum to one and may be negative, with at most `most` that are not zero.

    Each weight shrinks as it nears the largest one that is left out, and is zero when the two swap places. So the
    result is continuous except where the largest `most + 1` weights are all equal, as at the middle of a triangle
    with a limit of two. No rule can be continuous there; the earliest examples are kept.
    """
    if most < 1:
        raise BlendSpaceError(f"At least one clip must blend, so the limit cannot be {most}.")
    weights = np.array(weights, float)
    if most >= weights.shape[-1]:
        return weights
    # Negative weights rank below the largest positive one, so that something is left to sum to one.
    highest, lowest = weights.max(axis=-1, keepdims=True), weights.min(axis=-1, keepdims=True)
    sizes = np.where(weights < 0, -weights * highest / np.maximum(-2 * lowest, highest), weights)
    cut = np.sort(sizes, axis=-1)[..., -most - 1, None]
    # The square spares the weights that are well above the cut, which carry the motion.
    kept = weights * (1 - np.square(np.divide(cut, sizes, out=np.ones_like(sizes), where=sizes > cut)))
    gains, losses = np.maximum(kept, 0), np.minimum(kept, 0)
    leaders = weights >= highest * (1 - 1e-9)
    tied = cut >= highest * (1 - 1e-9)
    gains = np.where(tied, leaders & (leaders.cumsum(axis=-1) <= most), gains)
    gains *= (1 - losses.sum(axis=-1, keepdims=True)) / gains.sum(axis=-1, keepdims=True)
    return np.where(cut > 0, gains + losses, weights)
