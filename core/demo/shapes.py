"""The turns and easing curves that the motion is made of. Angles are in degrees, and everything broadcasts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike


def pitch(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns about X: the trunk bows, a hanging limb swings back, a heel rises."""
    return _about(0, degrees)


def roll(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns about Y: the trunk tips to the left, a hanging limb swings to the right."""
    return _about(1, degrees)


def yaw(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns to the left."""
    return _about(2, degrees)


def undo(turns: np.ndarray) -> np.ndarray:
    """Return the inverses of (..., 3, 3) turns."""
    return turns.swapaxes(-1, -2)


def turned(turns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (..., 3) `vectors` after (..., 3, 3) `turns`."""
    return (turns @ vectors[..., None])[..., 0]


def stacked(*parts: ArrayLike) -> np.ndarray:
    """Return (..., parts) from arrays and numbers that broadcast together."""
    return np.stack(np.broadcast_arrays(*parts), axis=-1)


def ease(fraction: ArrayLike) -> np.ndarray:
    """Rise from 0 to 1 as `fraction` does, from rest to rest, and hold beyond."""
    s = np.clip(fraction, 0.0, 1.0)
    return s * s * (3 - 2 * s)


def bump(fraction: np.ndarray, peak: float | np.ndarray) -> np.ndarray:
    """Rise from rest at 0 to 1 at `peak`, and come back to rest at 1."""
    s, power = np.clip(fraction, 0.0, 1.0), 2 / np.minimum(peak, 1 - peak)
    return ((s / peak) ** peak * ((1 - s) / (1 - peak)) ** (1 - peak)) ** power


def at_least(values: np.ndarray, least: float | np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """Bend `values` away from `least` without a kink, leaving those more than `margin` above it as they are."""
    short = np.minimum(values - least - margin, 0.0)
    return np.where(short < 0, least + margin * np.exp(short / np.maximum(margin, 1e-12)), values)


def _about(axis: int, degrees: ArrayLike) -> np.ndarray:
    angles = np.radians(degrees)
    i, j = (axis + 1) % 3, (axis + 2) % 3
    turns = np.zeros((*np.shape(angles), 3, 3))
    turns[..., axis, axis] = 1.0
    turns[..., i, i] = turns[..., j, j] = np.cos(angles)
    turns[..., j, i] = np.sin(angles)
    turns[..., i, j] = -turns[..., j, i]
    return turns
