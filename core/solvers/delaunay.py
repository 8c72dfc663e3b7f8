"""Barycentric weights in a Delaunay triangulation. Outside it, those of the nearest point on its border."""

from __future__ import annotations

import numpy as np

from ..base.errors import BlendSpaceError
from ..maths.hull import onto_hull
from .base import Solver, distances, drawn_in, normalised, twins
from .face_shapes import MAX_DIMS, barycentric
from .triangulation import lower_hull

_FLAT = 1e-5  # Of the points' extent. A layout that is thinner than this is a line or a plane.
_SLIVER = 1e-6  # A simplex this thin comes from rounding, and would hide the examples along a straight border.
_ROUNDING = 1e-9


class Delaunay(Solver):
    def _fit(self, points: np.ndarray) -> None:
        self._low, self._extent = points.min(axis=0), np.ptp(points, axis=0).max()
        unit = (points - self._low) / self._extent
        # Ties, such as a square's two diagonals, are settled by position, so that the examples' order does not matter.
        order = np.lexsort(np.round(unit, 6).T[::-1])
        self._basis = _span(unit[order])
        dims = self._basis.shape[1]
        if dims > MAX_DIMS:
            raise BlendSpaceError(
                f'The "delaunay" solver works in {MAX_DIMS} dimensions or fewer, and these examples span {dims}. '
                'Choose "projected", or remove an axis.'
            )
        self._unit = unit @ self._basis
        order = order[twins(self._unit[order])[0]]
        nearest = np.sort(distances(self._unit[order], self._unit[order]), axis=1)[:, 1]
        simplices = order[np.array(sorted(lower_hull(self._unit[order], 1e-5 * nearest**2)))]
        corners = self._unit[simplices]
        thickness = np.linalg.svd(corners[:, 1:] - corners[:, :1], compute_uv=False)[:, -1]
        self.simplices = simplices[thickness >= min(_SLIVER, thickness.max())]

    def _cost(self) -> int:
        return self.simplices.size

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        goals, corners = drawn_in((queries - self._low) / self._extent) @ self._basis, self._unit[self.simplices]
        shares = barycentric(corners, goals)
        if (outside := shares.min(axis=2).max(axis=1) < -_ROUNDING).any():
            shares[outside] = barycentric(corners, onto_hull(self._unit, goals[outside]))
        rows, best = np.arange(len(goals)), shares.min(axis=2).argmax(axis=1)
        weights = np.zeros((len(goals), len(self._unit)))
        weights[rows[:, None], self.simplices[best]] = shares[rows, best]
        return normalised(np.where(weights > _ROUNDING, weights, 0.0))


def _span(points: np.ndarray) -> np.ndarray:
    """Return a (dims, rank) orthonormal basis of the directions in which (count, dims) `points` spread."""
    offsets = points - points.mean(axis=0)
    directions = np.linalg.svd(offsets, full_matrices=False)[2].T
    basis = directions[:, np.ptp(offsets @ directions, axis=0) > _FLAT]
    return np.eye(len(basis)) if basis.shape[1] == len(basis) else basis
