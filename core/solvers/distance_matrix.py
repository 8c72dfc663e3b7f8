"""The first method of Daniel Holden's "Animation Blend Spaces without Triangulation", after Sloan and others.

A matrix takes a query's distances from the examples to weights, which are then clamped and normalised.
"""

from __future__ import annotations

import numpy as np

from ..maths.hull import onto_hull
from .base import Solver, distances, drawn_in, normalised, spread


class DistanceMatrix(Solver):
    def _fit(self, points: np.ndarray) -> None:
        self._centre, self._radius = spread(points)
        self._unit = (points - self._centre) / self._radius
        # Distinct points always give a matrix that has an inverse, so the article's nudge of its diagonal is left out.
        self._inverse = np.linalg.inv(distances(self._unit, self._unit))

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        goals = drawn_in((queries - self._centre) / self._radius)
        if self.options.project:
            goals = onto_hull(self._unit, goals)
        return normalised(distances(goals, self._unit) @ self._inverse)
