"""A continuous correction of weights that brings in no clip that they leave out."""

from __future__ import annotations

import numpy as np

_ROUNDS = 5
_SOFTNESS = 1e-3  # Without it, a clip would take over the moment that it had any weight.


def nudged(weights: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return (count, examples) `weights`, each changed in proportion to itself, whose mix of (count, examples, dims)
    `offsets` is nearer zero. Weights are not negative, and offsets are about 1 across the space."""
    for _ in range(_ROUNDS):
        miss = np.einsum("ce,ced->cd", weights, offsets)
        about = offsets - miss[:, None]
        spread = (about * weights[..., None]).transpose(0, 2, 1) @ about + _SOFTNESS * np.eye(offsets.shape[2])
        pull = np.linalg.solve(spread, miss[..., None])
        weights = weights * np.maximum(1 - (about @ pull)[..., 0], 0)
        weights /= weights.sum(axis=1, keepdims=True)
    return weights
