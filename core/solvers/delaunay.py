"""Barycentric weights in a Delaunay triangulation. Outside it, those of the nearest point on its border."""

from __future__ import annotations

from collections import Counter
from itertools import combinations

import numpy as np

from ..base.errors import BlendSpaceError
from .base import Solver, distances, drawn_in, normalised, twins
from .face_shapes import MAX_DIMS
from .triangulation import lower_hull

_FLAT = 1e-5  # Of the points' extent. A layout that is thinner than this is a line or a plane.
_SLIVER = 1e-6  # A simplex this thin comes from rounding, and would hide the examples along a straight border.
_INSIDE = -1e-9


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
        self._simplices = simplices[thickness >= min(_SLIVER, thickness.max())]
        self._maps = _barycentric_maps(self._unit[self._simplices])

        facets = Counter(facet for simplex in self._simplices.tolist() for facet in combinations(simplex, dims))
        outer = [facet for facet, uses in facets.items() if uses == 1]
        parts = [sorted({part for facet in outer for part in combinations(facet, size + 1)}) for size in range(dims)]
        # The border's corners, then its edges, then its triangles.
        self._border = [(np.array(part), _barycentric_maps(self._unit[np.array(part)])) for part in parts]

    def _cost(self) -> int:
        return self._maps[0].size + sum(maps.size for _, maps in self._border)

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        goals = drawn_in((queries - self._low) / self._extent) @ self._basis
        rows, weights = np.arange(len(goals)), np.zeros((len(goals), len(self._unit)))
        shares = _shares(self._maps, goals)
        best = shares.min(axis=1).argmax(axis=1)
        weights[rows[:, None], self._simplices[best]] = shares[rows, :, best]
        outside = weights.min(axis=1) < _INSIDE
        if outside.any():
            weights[outside] = self._on_border(goals[outside])
        return normalised(np.where(weights > 1e-12, weights, 0.0))

    def _on_border(self, goals: np.ndarray) -> np.ndarray:
        rows, weights = np.arange(len(goals)), np.zeros((len(goals), len(self._unit)))
        least = np.full(len(goals), np.inf)
        for parts, maps in self._border:
            shares = _shares(maps, goals)
            misses = np.einsum("qcp,pcd->qpd", shares, self._unit[parts]) - goals[:, None]
            costs = np.where(shares.min(axis=1) >= 0, np.einsum("qpd,qpd->qp", misses, misses), np.inf)
            best = costs.argmin(axis=1)
            better = rows[costs[rows, best] < least]
            weights[better], least[better] = 0.0, costs[better, best[better]]
            weights[better[:, None], parts[best[better]]] = shares[better, :, best[better]]
        return weights


def _span(points: np.ndarray) -> np.ndarray:
    """Return a (dims, rank) orthonormal basis of the directions in which (count, dims) `points` spread."""
    offsets = points - points.mean(axis=0)
    directions = np.linalg.svd(offsets, full_matrices=False)[2].T
    basis = directions[:, np.ptp(offsets @ directions, axis=0) > _FLAT]
    return np.eye(len(basis)) if basis.shape[1] == len(basis) else basis


def _barycentric_maps(simplices: np.ndarray) -> np.ndarray:
    """Return (dims + 1, corners, count) affine maps from a point to the weights of its foot on each of the (count,
    corners, dims) `simplices`."""
    count, corners, dims = simplices.shape
    maps = np.zeros((count, dims + 1, corners))
    if corners > 1:
        maps[:, :-1, 1:] = np.linalg.pinv(simplices[:, 1:] - simplices[:, :1])
        maps[:, -1] = -np.einsum("sd,sdc->sc", simplices[:, 0], maps[:, :-1])
    maps[:, :, 0] = np.eye(dims + 1)[-1] - maps.sum(axis=2)
    return np.ascontiguousarray(maps.transpose(1, 2, 0))


def _shares(maps: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Return (goals, corners, count) barycentric weights."""
    return np.tensordot(goals, maps[:-1], 1) + maps[-1]
