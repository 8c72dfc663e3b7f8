"""What every solver shares: checked input, any batch shape, and coincident points."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..errors import BlendSpaceError

_COINCIDENT = 1e-7  # Of the points' spread.


class Solver(ABC):
    """Examples at the same point share that point's weight equally, so subclasses see only distinct points."""

    def __init__(self, points: ArrayLike) -> None:
        self.points = _numbers(points, "Example positions")
        if self.points.ndim != 2 or 0 in self.points.shape:
            raise BlendSpaceError("Example positions need one row for each example, and at least one example and axis.")
        apart = distances(self.points, self.points)
        first_twin = (apart <= _COINCIDENT * apart.max()).argmax(axis=1)
        kept, self._group, sizes = np.unique(first_twin, return_inverse=True, return_counts=True)
        self._share = 1 / sizes[self._group]
        self._single = len(kept) == 1
        if not self._single:
            self._fit(self.points[kept])

    def weights(self, queries: ArrayLike) -> np.ndarray:
        """Return (..., examples) weights, which sum to one, for (..., dims) `queries`."""
        asked = _numbers(queries, "Queries")
        count, dims = self.points.shape
        if asked.shape[-1:] != (dims,):
            raise BlendSpaceError(f"Each query needs {dims} value(s), one for each axis, not the shape {asked.shape}.")
        flat = asked.reshape(-1, dims)
        distinct = np.ones((len(flat), 1)) if self._single else self._solve(flat)
        return (distinct[:, self._group] * self._share).reshape(*asked.shape[:-1], count)

    @abstractmethod
    def _fit(self, points: np.ndarray) -> None:
        """Prepare for two or more distinct (points, dims)."""

    @abstractmethod
    def _solve(self, queries: np.ndarray) -> np.ndarray:
        """Return (queries, points) weights."""


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the (len(a), len(b)) distances between two sets of points."""
    offsets = a[:, None] - b
    return np.sqrt(np.einsum("abd,abd->ab", offsets, offsets))


def _numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError):
        raise BlendSpaceError(f"{what} must be rows of numbers, all of one length.") from None
    if not np.isfinite(array).all():
        raise BlendSpaceError(f"{what} must be finite numbers, but one is NaN or infinite.")
    return array
