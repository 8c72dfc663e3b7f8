"""The weights that engines' stock blend nodes give to their points."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..maths.hull import onto_hull
from ..solvers.delaunay import Delaunay
from ..solvers.face_shapes import fatness

_SLIVER = 1e-3  # Engines find weights in single precision, which fails in a thinner triangle.


class Triangles:
    """Godot's and Unreal's blend spaces, and any engine's line: barycentric weights, or the nearest edge's."""

    def __init__(self, points: np.ndarray, spans: np.ndarray, scales_axes: bool = True) -> None:
        """`points` are (count, dims). Unless it `scales_axes`, what is nearest is judged on them as they are."""
        self.points, self._spans, self._scales_axes = points, spans, scales_axes
        self._solver = Delaunay(points / spans)

    def weights(self, goals: np.ndarray) -> np.ndarray:
        """Return (count, points) weights for (count, dims) `goals`."""
        weights = self._solver.weights(goals / self._spans)
        outside = np.abs((weights @ self.points - goals) / self._spans).max(axis=1) > 1e-7
        if outside.any() and not self._scales_axes:
            weights[outside] = self._solver.weights(onto_hull(self.points, goals[outside]) / self._spans)
        return weights

    @cached_property
    def triangles(self) -> np.ndarray:
        """(count, 3) indices of points; none on a line."""
        found = getattr(self._solver, "simplices", ())
        kept = [sorted(one) for one in found if len(one) == 3 and fatness(self.points[one] / self._spans) > _SLIVER]
        return np.array(sorted(kept), int).reshape(-1, 3)


class Rows:
    """Unity's 1D blend tree of 1D blend trees. Unlike its 2D ones, it mixes to exactly the point that is asked for."""

    def __init__(self, points: np.ndarray, outer: int) -> None:
        """(count, 2) `points` with the same value in the column `outer` make a row."""
        self.points, self.outer = points, outer
        self.levels = np.unique(points[:, outer])
        order = np.argsort(points[:, 1 - outer], kind="stable")
        self.rows = [order[points[order, outer] == level] for level in self.levels]

    def weights(self, goals: np.ndarray) -> np.ndarray:
        weights, inner = np.zeros((len(goals), len(self.points))), 1 - self.outer
        for row, share in zip(self.rows, along(self.levels, goals[:, self.outer]).T, strict=True):
            weights[:, row] = share[:, None] * along(self.points[row, inner], goals[:, inner])
        return weights


def along(thresholds: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the (count, thresholds) weights of a 1D blend, which stops at the ends of its rising `thresholds`."""
    place = np.interp(values, thresholds, np.arange(len(thresholds)))
    return np.maximum(1 - np.abs(place[:, None] - np.arange(len(thresholds))), 0.0)
