"""Gradient bands, by Rune Skovbo Johansen.

Between each two examples lies a band, across which the first one's influence falls from one to zero. An example's
weight is its least influence in any band.
"""

from __future__ import annotations

import numpy as np

from ..maths.euler import wrap
from .base import Solver, drawn_in, normalised, spread

_DIRECTION = 2.0  # How much a radian counts for, beside a difference in length as large as the mean length.
_STILL = 0.02  # Of the longest vector. The direction of a shorter one is measuring noise.


class GradientBand(Solver):
    def _fit(self, points: np.ndarray) -> None:
        self._centre, self._radius = spread(points)
        unit = (points - self._centre) / self._radius
        self._slopes = _over_square(unit - unit[:, None])
        self._starts = np.einsum("id,ijd->ij", unit, self._slopes)

    def _cost(self) -> int:
        return self._starts.size

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        influence = 1 - self._crossed(queries).max(axis=2)
        # Polar bands each measure in their own way, so it is just possible for every example to lose to another.
        return normalised(influence + np.maximum(0.05 - influence.max(axis=1, keepdims=True), 0.0))

    def _crossed(self, queries: np.ndarray) -> np.ndarray:
        """Return (queries, points, points): how far each query is across the band from one point to another."""
        goals = drawn_in((queries - self._centre) / self._radius)
        return np.tensordot(goals, self._slopes, (1, 2)) - self._starts


class PolarBand(GradientBand):
    """Bands in length and direction about the origin of `options.plane`. Any other columns stay straight."""

    def _fit(self, points: np.ndarray) -> None:
        super()._fit(points)
        dims = points.shape[1]
        self._plane = list(self.options.plane or range(dims)[-2:])
        self._others = [column for column in range(dims) if column not in self._plane]
        self._longest = float(np.linalg.norm(points[:, self._plane], axis=1).max()) or 1.0
        straight, angles = self._polar(points)
        lengths = straight[:, 0]
        still = lengths < _STILL
        self._both_still = still & still[:, None]  # Such a pair has no polar band, and keeps its straight one.
        turns = wrap(angles - angles[:, None]) * ~(still | still[:, None])
        self._bisectors, self._half_turns = angles[:, None] + turns / 2, turns / 2

        scales = np.ones((len(points), len(points), straight.shape[1] + 1))
        scales[..., 0], scales[..., -1] = 2 / np.maximum(lengths + lengths[:, None], _STILL), _DIRECTION
        slopes = _over_square(np.dstack([straight - straight[:, None], turns]) * scales) * scales
        self._straight_slopes, self._turn_slopes = slopes[..., :-1], slopes[..., -1]
        self._straight_starts = np.einsum("id,ijd->ij", straight, self._straight_slopes)

    def _crossed(self, queries: np.ndarray) -> np.ndarray:
        straight, angles = self._polar(drawn_in(queries / self._longest, 1e12) * self._longest)
        # The usual signed angle jumps behind each example and at the origin. Folding it back beyond a right angle
        # from the pair's bisector, and fading it near the origin, leaves the band itself as it was.
        off = np.abs(wrap(angles[:, None, None] - self._bisectors + np.pi / 2)) - np.pi / 2
        turned = off * np.minimum(straight[:, :1, None] / _STILL, 1.0) + self._half_turns
        crossed = np.tensordot(straight, self._straight_slopes, (1, 2)) - self._straight_starts
        return np.where(self._both_still, super()._crossed(queries), crossed + turned * self._turn_slopes)

    def _polar(self, positions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (count, dims - 1) lengths and other columns, in units of the longest, and (count,) directions."""
        vectors = positions[:, self._plane] @ np.array([1, 1j])[: len(self._plane)]
        return np.column_stack([np.abs(vectors), positions[:, self._others]]) / self._longest, np.angle(vectors)


def _over_square(offsets: np.ndarray) -> np.ndarray:
    """Return each of the (..., dims) `offsets` over its squared length, or zero if it has none."""
    return offsets / np.maximum(np.square(offsets).sum(axis=-1, keepdims=True), 1e-300)
