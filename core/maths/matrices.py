"""Stacks of transform matrices."""

from __future__ import annotations

import numpy as np


def inverted(matrices: np.ndarray) -> np.ndarray:
    """Return the inverses of (..., n, n) matrices. A bone can be scaled to nothing, and then gets a pseudo-inverse."""
    try:
        inverses = np.linalg.inv(matrices)
        if np.abs(inverses).max(initial=0.0) < 1e9:
            return inverses
    except np.linalg.LinAlgError:
        pass
    return np.linalg.pinv(matrices)


def solved(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return the (..., n) vectors that (..., n, n) `matrices` take to `vectors`, or as near as they can."""
    try:
        return np.linalg.solve(matrices, vectors[..., None])[..., 0]
    except np.linalg.LinAlgError:
        return (np.linalg.pinv(matrices) @ vectors[..., None])[..., 0]
