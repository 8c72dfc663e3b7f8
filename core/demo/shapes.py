"""The turns and easing curves that the motion is made of. Angles are in degrees, and everything broadcasts."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..maths import quat


def pitch(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns about X: the trunk bows, a hanging limb swings back, a heel rises."""
    return quat.to_matrix(quat.about([1, 0, 0], np.radians(degrees)))


def roll(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns about Y: the trunk tips to the left, a hanging limb swings to the right."""
    return quat.to_matrix(quat.about([0, 1, 0], np.radians(degrees)))


def yaw(degrees: ArrayLike) -> np.ndarray:
    """Return (..., 3, 3) turns to the left."""
    return quat.to_matrix(quat.about([0, 0, 1], np.radians(degrees)))


def undo(turns: np.ndarray) -> np.ndarray:
    """Return the inverses of (..., 3, 3) turns."""
    return turns.swapaxes(-1, -2)


def turned(turns: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (..., 3) `vectors` after (..., 3, 3) `turns`."""
    return (turns @ vectors[..., None])[..., 0]


def bump(fraction: np.ndarray, peak: float | np.ndarray) -> np.ndarray:
    """Rise from rest at 0 to 1 at `peak`, and come back to rest at 1."""
    s, power = np.clip(fraction, 0.0, 1.0), 2 / np.minimum(peak, 1 - peak)
    return ((s / peak) ** peak * ((1 - s) / (1 - peak)) ** (1 - peak)) ** power


def at_least(values: np.ndarray, least: float | np.ndarray, margin: float | np.ndarray) -> np.ndarray:
    """Bend `values` away from `least` without a kink, leaving those more than `margin` above it as they are."""
    short = np.minimum(values - least - margin, 0.0)
    return np.where(short < 0, least + margin * np.exp(short / np.maximum(margin, 1e-12)), values)
