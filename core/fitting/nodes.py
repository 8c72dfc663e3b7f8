"""The weights that engines' stock blend nodes give to their points."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..maths import ground

_SLIVER = 1e-3  # Height over length. Engines find weights in single precision, which fails in a thinner triangle.
_FLAT = 1e-8  # Twice the area, on axes of length 1, of three points that are on one line.
_THIN = 0.01  # Of a span. A smaller extent is noise.
_JITTER = 1e-10  # Settles ties, such as a square's two diagonals, in a way that all triangles agree on.


class Mix(NamedTuple):
    """The few clips that play for each of some goals. Arrays are (corners, goals)."""

    corners: np.ndarray  # indices of clips
    weights: np.ndarray

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Return the (goals, ...) weighted means of (clips, ...) `values`."""
        return np.einsum("cg,cg...->g...", self.weights, values.take(self.corners, axis=0))

    def total(self, values: np.ndarray | float, clips: int) -> np.ndarray:
        """Return the (clips,) weighted sums of `values`, one for each goal or for each of its corners."""
        return np.bincount(self.corners.ravel(), (self.weights * values).ravel(), clips)


class EngineNode:
    points: np.ndarray  # (count, dims)
    clips: np.ndarray  # (count,) the index of the one at each

    def mix(self, goals: np.ndarray) -> Mix:
        raise NotImplementedError

    def weights(self, goals: np.ndarray) -> np.ndarray:
        """Return (count, clips) weights for (count, dims) `goals`."""
        dense = np.zeros((len(goals), self.clips.max() + 1))
        for corner, weight in zip(*self.mix(goals), strict=True):
            dense[np.arange(len(goals)), corner] += np.where(weight > 1e-9, weight, 0.0)
        return dense


class Triangles(EngineNode):
    """Godot's and Unreal's blend spaces, and any engine's line: barycentric weights, or the nearest edge's."""

    def __init__(self, points: np.ndarray, spans: np.ndarray, scales_axes: bool = True) -> None:
        """One that `scales_axes` makes its own triangles, with its points' extents as 1. Another is given them, made
        on the `spans` of the space, and finds the nearest edge on the axes as they are."""
        spans = np.maximum(np.ptp(points, axis=0), _THIN * spans) if scales_axes else spans
        self.points, self.clips, self._spans = points, np.arange(len(points)), spans
        self._nearness = spans if scales_axes else np.ones(len(spans))
        self.triangles = _delaunay(_flat(points / spans))  # (count, 3) indices of points; none on a line

    def mix(self, goals: np.ndarray) -> Mix:
        if not len(self.triangles):
            order = np.argsort(self.points[:, np.ptp(self.points / self._spans, axis=0).argmax()])
            return self._on_edges(order, np.append(order[1:], order[-1]), goals)
        corners, weights = self._in_triangles(goals)
        if (outside := weights.min(axis=0) < -1e-7).any():
            starts, ends = self.triangles.ravel(), self.triangles[:, [1, 2, 0]].ravel()
            is_edge = np.zeros((len(self.points),) * 2, bool)
            is_edge[starts, ends] = True
            on_hull = ~is_edge[ends, starts]
            corners[:, outside], weights[:, outside] = self._on_edges(starts[on_hull], ends[on_hull], goals[outside])
        return Mix(corners, weights)

    def _in_triangles(self, goals: np.ndarray) -> Mix:
        """Return the barycentric weights in the triangle that each goal is deepest in."""
        points, goals = (np.column_stack([own / self._spans, np.ones(len(own))]) for own in (self.points, goals))
        to_weights = np.linalg.inv(points[self.triangles])
        # Single precision is enough to choose a triangle, in half the time.
        first, second, third = goals.astype(np.float32) @ np.ascontiguousarray(to_weights.T, np.float32)
        deepest = np.minimum(np.minimum(first, second, out=first), third, out=first).argmax(axis=1)
        return Mix(self.triangles[deepest].T.copy(), np.einsum("gd,gdc->cg", goals, to_weights[deepest]))

    def _on_edges(self, starts: np.ndarray, ends: np.ndarray, goals: np.ndarray) -> Mix:
        points = _flat(self.points / self._nearness)
        edges, offsets = points[ends] - points[starts], _flat(goals / self._nearness)[:, None] - points[starts]
        parts = np.clip((offsets * edges.conj()).real / np.maximum(np.abs(edges) ** 2, 1e-30), 0.0, 1.0)
        nearest = np.abs(offsets - parts * edges).argmin(axis=1)
        part = parts[np.arange(len(goals)), nearest]
        return Mix(np.array([starts, ends, ends])[:, nearest], np.array([1 - part, part, 0 * part]))


class Rows(EngineNode):
    """Unity's 1D blend tree of 1D blend trees. Unlike its 2D ones, it mixes to exactly the point that is asked for."""

    def __init__(self, points: np.ndarray, outer: int, clips: np.ndarray) -> None:
        """(count, 2) `points` with the same value in the column `outer` make a row."""
        self.points, self.outer, self.clips = points, outer, clips

    def mix(self, goals: np.ndarray) -> Mix:
        levels, rows = np.unique(self.points[:, self.outer], return_inverse=True)
        across, inner = along(levels, goals[:, self.outer]), self.points[:, 1 - self.outer]
        lows, highs = np.full(len(levels), np.inf), np.full(len(levels), -np.inf)
        np.minimum.at(lows, rows, inner)
        np.maximum.at(highs, rows, inner)
        # Laid end to end, the rows are one 1D blend.
        gap = 2 * np.ptp(inner) + 1
        order = np.argsort(inner + gap * rows)
        asked = np.clip(goals[:, 1 - self.outer], lows[across.corners], highs[across.corners])
        within = along((inner + gap * rows)[order], asked + gap * across.corners)
        return Mix(self.clips[order][within.corners].reshape(4, -1), (within.weights * across.weights).reshape(4, -1))


def along(thresholds: np.ndarray, values: np.ndarray) -> Mix:
    """Return the mix of a 1D blend, which stops at the ends of its rising `thresholds`."""
    place = np.interp(values, thresholds, np.arange(len(thresholds)))
    return Mix(np.array([np.floor(place), np.ceil(place)], int), np.array([1 - place % 1, place % 1]))


def _flat(points: np.ndarray) -> np.ndarray:
    return ground.as_complex(points) if points.shape[1] == 2 else points[:, 0] + 0j


def _delaunay(points: np.ndarray) -> np.ndarray:
    """Return the (count, 3) anticlockwise triangles of complex `points`, without slivers.

    A fit asks for hundreds, so this grows from every point at once, which the solvers' general one cannot.
    """
    points = points + _JITTER * np.exp(1j * np.arange(len(points)) ** 2)
    every, found = np.arange(len(points)), [np.zeros((3, 0), int)]
    nearest = (np.abs(points[:, None] - points) + np.diag(every + np.inf)).argmin(axis=1)
    waiting, done = np.zeros((2, len(points), len(points)), bool)  # by an edge's start and end
    waiting[every, nearest] = waiting[nearest, every] = True
    while waiting.any():
        starts, ends = waiting.nonzero()
        # The third corner is the point on an edge's left from which it is seen under the widest angle.
        seen = (points[ends, None] - points) * (points[starts, None] - points).conj()
        cotangents = np.divide(seen.real, seen.imag, out=np.full(seen.shape, np.inf), where=seen.imag > _FLAT)
        corners = np.array([starts, ends, cotangents.argmin(axis=1)])[:, cotangents.min(axis=1) < np.inf]
        found.append(corners)
        done |= waiting
        done[corners, corners[[1, 2, 0]]] = waiting[corners[[1, 2, 0]], corners] = True
        waiting &= ~done
    corners = np.hstack(found)
    corners = corners[:, np.unique(len(points) ** np.arange(3) @ np.sort(corners, axis=0), return_index=True)[1]]
    sides = points[corners[[1, 2, 0]]] - points[corners]
    return corners.T[(sides[1] * sides[0].conj()).imag > _SLIVER * np.abs(sides).max(axis=0) ** 2]
