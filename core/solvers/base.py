"""What every solver shares: checked input, any batch shape, and coincident points."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np
from numpy.typing import ArrayLike

from ..base.errors import BlendSpaceError
from ..base.limits import EXAMPLES, Limit
from .options import DEFAULTS, Options

# A space may repeat its examples on either side of an axis that wraps.
POINTS = Limit(3 * EXAMPLES.most, "points", "Use fewer: every point is compared with every other.")
_COINCIDENT = 1e-7  # Of the points' spread.
_AT_ONCE = 1_000_000  # Numbers, to bound the memory.
_FARTHEST = 1e6  # Times the spread. Beyond this only a query's direction matters, and rounding would swamp it.


class Solver(ABC):
    """Examples at the same point share that point's weight equally, so subclasses see only distinct points."""

    def __init__(self, points: ArrayLike, options: Options = DEFAULTS) -> None:
        self.points, self.options = checked(points, options), options
        # The group is each example's index among the distinct points.
        self._one_of_each, self._group, sizes = twins(self.points)
        self._share = 1 / sizes[self._group]
        if len(self._one_of_each) > 1:
            self._fit(self.points[self._one_of_each])

    def weights(self, queries: ArrayLike, guess: np.ndarray | None = None) -> np.ndarray:
        """Return (..., examples) weights, which sum to one, for (..., dims) `queries`.

        A (queries, examples) `guess`, such as the weights of queries close by, may hasten that but does not change it.
        """
        asked = _numbers(queries, "Queries")
        count, dims = self.points.shape
        if asked.shape[-1:] != (dims,):
            raise BlendSpaceError(f"Each query needs {dims} value(s), one for each axis, not the shape {asked.shape}.")
        rows = asked.reshape(-1, dims)
        distinct = np.ones((len(rows), len(self._one_of_each)))
        if len(self._one_of_each) > 1:
            step = max(1, _AT_ONCE // self._cost())
            for first in range(0, len(rows), step):
                part = slice(first, first + step)
                distinct[part] = self._solve_near(rows[part], None if guess is None else guess[part, self._one_of_each])
        return (distinct[:, self._group] * self._share).reshape(*asked.shape[:-1], count)

    def _cost(self) -> int:
        """Return about how many numbers one query needs in memory, so that a large batch can be solved in parts."""
        return self.points.size

    @abstractmethod
    def _fit(self, points: np.ndarray) -> None:
        """Prepare for two or more distinct (points, dims)."""

    @abstractmethod
    def _solve(self, queries: np.ndarray) -> np.ndarray:
        """Return (queries, points) weights."""

    def _solve_near(self, queries: np.ndarray, guess: np.ndarray | None) -> np.ndarray:
        return self._solve(queries)


def checked(points: ArrayLike, options: Options) -> np.ndarray:
    """Return `points` as an (examples, dims) array, once they and `options` are known to make sense."""
    array = _numbers(points, "Example positions")
    if array.ndim != 2 or 0 in array.shape:
        raise BlendSpaceError("Example positions need one row for each example, and at least one example and axis.")
    POINTS.check(len(array), "The solver was given")
    options.check(array.shape[1])
    return array


def twins(points: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Group coincident points; return each group's first member, each point's group, and each group's size."""
    apart = distances(points, points)
    return np.unique((apart <= _COINCIDENT * apart.max()).argmax(axis=1), return_inverse=True, return_counts=True)


def distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the (len(a), len(b)) distances between two sets of points."""
    offsets = a.T[:, :, None] - np.ascontiguousarray(b.T)[:, None]  # Axes first, so that numpy's loops are long.
    return np.sqrt(np.einsum("dab,dab->ab", offsets, offsets))


def spread(points: np.ndarray) -> tuple[np.ndarray, float]:
    """Return the mean of (count, dims) `points`, and their RMS distance from it."""
    centre = points.mean(axis=0)
    return centre, float(np.sqrt(np.square(points - centre).sum(axis=1).mean()))


def drawn_in(offsets: np.ndarray, farthest: float = _FARTHEST) -> np.ndarray:
    """Return (count, dims) `offsets`, each shortened if need be so that no part of it exceeds `farthest`."""
    return offsets * (farthest / np.maximum(np.abs(offsets).max(axis=1, keepdims=True), farthest))


def normalised(raw: np.ndarray) -> np.ndarray:
    """Return (queries, points) `raw` weights without their negative parts, and summing to one."""
    weights = np.maximum(raw, 0.0)
    weights += np.maximum(1e-9 - weights.sum(axis=1, keepdims=True), 0.0)  # If none is positive, all are equal.
    return weights / weights.sum(axis=1, keepdims=True)


def _numbers(values: ArrayLike, what: str) -> np.ndarray:
    try:
        array = np.array(values, float)
    except (TypeError, ValueError):
        raise BlendSpaceError(f"{what} must be rows of numbers, all of one length.") from None
    if not np.isfinite(array).all():
        raise BlendSpaceError(f"{what} must be finite numbers, but one is NaN or infinite.")
    return array
