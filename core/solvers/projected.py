"""The default solver: distance-matrix weights, projected onto valid weights that reproduce the query.

With `w0` the unclamped weights of Daniel Holden's "Animation Blend Spaces without Triangulation", it finds

    the w >= 0 with sum(w) = 1 that minimises |w - w0|^2 + stiffness^2 |P'w - query|^2

The problem is strictly convex, so the weights are continuous. Once it is known which points have weight, they follow
from a linear system with one unknown for each axis, and solving that for a guess gives a better guess. That nearly
always settles in a few rounds. Where it goes round in circles, Wolfe's method takes over, which is slower but cannot.
"""

from __future__ import annotations

import numpy as np

from ..maths.hull import nearest_in_each
from .base import distances, drawn_in
from .distance_matrix import DistanceMatrix

STIFFNESS = 6.5  # For points at an RMS distance of 1 from their mean. Stiffer is more accurate and less smooth.
_SOFTNESS = STIFFNESS**-2
_MAX_GUESSES = 10  # Guesses that have not settled by then are going round in circles.
_LIKELY, _NO_WEIGHT = 1e-3, 1e-12  # The first guess only saves rounds, and the second is rounding noise.


class Projected(DistanceMatrix):
    def _fit(self, points: np.ndarray) -> None:
        super()._fit(points)
        # In homogeneous coordinates the sum of the weights is one more axis, which has no softness.
        self._lifted = np.column_stack([self._unit, np.ones(len(points))])
        self._outer = np.einsum("ni,nj->nij", self._lifted, self._lifted).reshape(len(points), -1)
        self._softness = np.diag([_SOFTNESS] * points.shape[1] + [0.0])

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        return self._solve_near(queries, None)

    def _solve_near(self, queries: np.ndarray, guess: np.ndarray | None) -> np.ndarray:
        goals = drawn_in((queries - self._centre) / self._radius)
        prior, lifted = distances(goals, self._unit) @ self._inverse, np.column_stack([goals, np.ones(len(goals))])
        guess = prior if guess is None else guess
        active = guess >= np.minimum(guess.max(axis=1, keepdims=True), _LIKELY)
        for _ in range(_MAX_GUESSES):
            moments = (active @ self._outer).reshape(-1, *self._softness.shape) + self._softness
            lacking = lifted - (active * prior) @ self._lifted
            weights = prior + np.linalg.solve(moments, lacking[..., None])[..., 0] @ self._lifted.T
            guessed, active = active, weights > _NO_WEIGHT
            if (active == guessed).all():
                break
        weights *= active
        for row in np.flatnonzero((active != guessed).any(axis=1)):
            # The sum to minimise is the squared length of a mix of these points.
            points = np.hstack([np.eye(len(self._unit)) - prior[row], STIFFNESS * (self._unit - goals[row])])
            weights[row] = nearest_in_each(points[None])[0]
        return weights / weights.sum(axis=1, keepdims=True)
