"""The default solver: distance-matrix weights, projected onto valid weights that reproduce the query.

With `w0` the unclamped weights of Daniel Holden's "Animation Blend Spaces without Triangulation", it finds

    the w >= 0 with sum(w) = 1 that minimises |w - w0|^2 + stiffness^2 |P'w - query|^2

The problem is strictly convex, so the weights are continuous. Its dual has one unknown for each axis, the
multiplier `m`, with `w = onto_simplex(w0 + P m)`; Newton's method finds it for all queries at once.
"""

from __future__ import annotations

import numpy as np

from .base import Solver, distances, drawn_in, spread

STIFFNESS = 6.5  # For points at an RMS distance of 1 from their mean. Stiffer is more accurate and less smooth.
_SOFTNESS = STIFFNESS**-2
_MAX_STEPS = 200
_MAX_HALVINGS = 40


class Projected(Solver):
    def _fit(self, points: np.ndarray) -> None:
        self._centre, self._radius = spread(points)
        self._unit = (points - self._centre) / self._radius
        self._outer = np.einsum("ni,nj->nij", self._unit, self._unit).reshape(len(points), -1)
        self._inverse = np.linalg.inv(distances(self._unit, self._unit))

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        goals = drawn_in((queries - self._centre) / self._radius)
        prior = distances(goals, self._unit) @ self._inverse
        multipliers = np.zeros_like(goals)
        weights, cost = self._dual(prior, goals, multipliers)
        result, rows = weights.copy(), np.arange(len(goals))
        for _ in range(_MAX_STEPS):
            gradient = _SOFTNESS * multipliers + weights @ self._unit - goals
            unsolved = np.abs(gradient).max(axis=1) > 1e-10 * (1 + np.abs(goals).max(axis=1))
            if not unsolved.all():
                result[rows] = weights
                rows, prior, goals, multipliers, weights, cost, gradient = (
                    part[unsolved] for part in (rows, prior, goals, multipliers, weights, cost, gradient)
                )
            if not len(rows):
                break
            step = -np.linalg.solve(self._curvature(weights > 0), gradient[..., None])[..., 0]
            promised = (gradient * step).sum(axis=1)
            for _ in range(_MAX_HALVINGS):
                weights, new_cost = self._dual(prior, goals, multipliers + step)
                overshot = new_cost > cost + 0.1 * promised + 1e-13 * (1 + np.abs(cost))
                if not overshot.any():
                    break
                step[overshot] /= 2
                promised[overshot] /= 2
            multipliers, cost = multipliers + step, new_cost
        result[rows] = weights
        return result / result.sum(axis=1, keepdims=True)

    def _dual(self, prior: np.ndarray, goals: np.ndarray, multipliers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights for these multipliers, and the convex cost that the right multipliers minimise."""
        pulled = prior + multipliers @ self._unit.T
        weights = onto_simplex(pulled)
        cost = (weights * (pulled - weights / 2)).sum(axis=1)
        return weights, cost + (multipliers * (_SOFTNESS / 2 * multipliers - goals)).sum(axis=1)

    def _curvature(self, active: np.ndarray) -> np.ndarray:
        """Return (queries, dims, dims) Hessians: the scatter of the points that have weight, plus the softness."""
        dims = self._unit.shape[1]
        total = active @ self._unit
        scatter = (active @ self._outer).reshape(-1, dims, dims)
        return (
            scatter - total[:, :, None] * total[:, None] / active.sum(axis=1)[:, None, None] + _SOFTNESS * np.eye(dims)
        )


def onto_simplex(values: np.ndarray) -> np.ndarray:
    """Return the nearest rows to (rows, count) `values` that are not negative and sum to one."""
    levels = (np.sort(values, axis=1)[:, ::-1].cumsum(axis=1) - 1) / np.arange(1, values.shape[1] + 1)
    return np.maximum(values - levels.max(axis=1, keepdims=True), 0.0)
