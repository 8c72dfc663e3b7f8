"""Small helpers for arrays of vectors, whose parts lie along the last axis."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


def stacked(*parts: ArrayLike) -> np.ndarray:
    """Return (..., parts) vectors from arrays and numbers that broadcast together."""
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def unit(vectors: np.ndarray, axis: int = -1) -> np.ndarray:
    """Return `vectors` scaled to a length of one. A zero vector stays zero."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=axis, keepdims=True), 1e-30)


def on_circle(angles: ArrayLike, *height: float) -> np.ndarray:
    """Return the (..., 2) points of the unit circle at (...) radians, or with a `height`, (..., 3)."""
    return stacked(np.cos(angles), np.sin(angles), *height)
