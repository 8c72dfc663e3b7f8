"""The default solver: distance-matrix weights, projected onto valid weights that reproduce the query.

With `w0` the unclamped weights of Daniel Holden's "Animation Blend Spaces without Triangulation", it finds

    the w >= 0 with sum(w) = 1 that minimises |w - w0|^2 + stiffness^2 |P'w - query|^2

The problem is strictly convex, so the weights are continuous. Its dual has one unknown for each axis, the
multiplier `m`, with `w = onto_simplex(w0 + P m)`. Once it is known which points have weight, `m` is the answer to a
small linear system, and solving that for a guess gives a better guess. That nearly always settles in a few rounds.
Where it goes round in circles, Newton's method with a line search takes over, which cannot.
"""

from __future__ import annotations

import numpy as np

from .base import Solver, distances, drawn_in, spread

STIFFNESS = 6.5  # For points at an RMS distance of 1 from their mean. Stiffer is more accurate and less smooth.
_SOFTNESS = STIFFNESS**-2
_MAX_GUESSES = 10
_LIKELY, _NO_WEIGHT = 1e-3, 1e-12
_MAX_STEPS = 200
_MAX_HALVINGS = 40


class Projected(Solver):
    def _fit(self, points: np.ndarray) -> None:
        self._centre, self._radius = spread(points)
        self._unit = (points - self._centre) / self._radius
        self._inverse = np.linalg.inv(distances(self._unit, self._unit))
        # With a last coordinate of one, the sum of the weights is one more axis, which has no softness.
        self._lifted = np.column_stack([self._unit, np.ones(len(points))])
        self._outer = np.einsum("ni,nj->nij", self._lifted, self._lifted).reshape(len(points), -1)
        self._softness = np.diag([_SOFTNESS] * points.shape[1] + [0.0])

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        return self._solve_near(queries, None)

    def _solve_near(self, queries: np.ndarray, guess: np.ndarray | None) -> np.ndarray:
        goals = drawn_in((queries - self._centre) / self._radius)
        prior = distances(goals, self._unit).dot(self._inverse)
        lifted = np.ones((len(goals), len(self._softness)))
        lifted[:, :-1] = goals
        guess = prior if guess is None else guess
        active = guess >= np.minimum(guess.max(axis=1, keepdims=True), _LIKELY)
        for _ in range(_MAX_GUESSES):
            used = active.astype(float)
            lacking = lifted - (used * prior).dot(self._lifted)
            pulled = prior + np.linalg.solve(self._system(used), lacking[..., None])[..., 0].dot(self._lifted.T)
            guessed, active = active, pulled > _NO_WEIGHT
            if not np.count_nonzero(active != guessed):
                weights = pulled * used
                break
        else:
            weights, circling = pulled * active, (active != guessed).any(axis=1)
            weights[circling] = self._descended(prior[circling], goals[circling])
        return weights / weights.sum(axis=1, keepdims=True)

    def _descended(self, prior: np.ndarray, goals: np.ndarray) -> np.ndarray:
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
            downhill = np.pad(-gradient, ((0, 0), (0, 1)))
            step = np.linalg.solve(self._system(weights > 0), downhill[..., None])[:, :-1, 0]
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
        return result

    def _dual(self, prior: np.ndarray, goals: np.ndarray, multipliers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the weights for these multipliers, and the convex cost that the right multipliers minimise."""
        pulled = prior + multipliers @ self._unit.T
        weights = onto_simplex(pulled)
        cost = (weights * (pulled - weights / 2)).sum(axis=1)
        return weights, cost + (multipliers * (_SOFTNESS / 2 * multipliers - goals)).sum(axis=1)

    def _system(self, used: np.ndarray) -> np.ndarray:
        """Return (queries, dims + 1, dims + 1) Hessians: the moments of the points with weight, plus the softness."""
        return used.dot(self._outer).reshape(-1, *self._softness.shape) + self._softness


def onto_simplex(values: np.ndarray) -> np.ndarray:
    """Return the nearest rows to (rows, count) `values` that are not negative and sum to one."""
    levels = (np.sort(values, axis=1)[:, ::-1].cumsum(axis=1) - 1) / np.arange(1, values.shape[1] + 1)
    return np.maximum(values - levels.max(axis=1, keepdims=True), 0.0)
