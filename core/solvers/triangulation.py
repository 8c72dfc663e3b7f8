"""Delaunay triangulation in any small number of dimensions.

Lifted onto a paraboloid, the points' lower hull is their triangulation. A plane that touches that hull from below is
rolled over one open facet after another.
"""

from __future__ import annotations

import numpy as np

from .face_shapes import fatness, wound

_GRID = 1e-3  # Of the extent. Rounding to it puts points that differ by measuring noise exactly on one line.
_OFF_PLANE = 1e-10
_FLAT = 0.01  # A simplex with less `fatness` is a sliver, in which weights would swing wildly.


def triangulate(points: np.ndarray) -> np.ndarray:
    """Return (count, dims + 1) indices into (points, dims) `points`, each simplex with a positive volume.

    Of coincident points only the first is used. Points that do not span the space give no simplices.
    """
    dims = points.shape[1]
    extent = max(float(np.ptp(points, axis=0).max()), 1e-300)
    unique, firsts = np.unique(np.round((points - points[0]) / extent / _GRID), axis=0, return_index=True)
    if np.linalg.matrix_rank(unique - unique[0]) < dims:
        return np.zeros((0, dims + 1), int)
    found = [firsts[list(simplex)] for simplex in lower_hull(unique * _GRID)]
    kept = [simplex[wound(points[simplex])] for simplex in found if fatness(points[simplex]) > _FLAT]
    return np.array(sorted(kept, key=sorted), int).reshape(-1, dims + 1)


def lower_hull(points: np.ndarray, jitter: np.ndarray | float = 1e-7) -> set[tuple[int, ...]]:
    """Return all the simplices, slivers too, of distinct (points, dims) `points` that span a space of about unit size.

    `jitter` must be small beside the squared distance from each point to its nearest neighbour.
    """
    # Points on one circle, as in any grid, tie. Uneven heights settle every tie in a way that all simplices agree on.
    heights = (points**2).sum(axis=1) + jitter * np.random.default_rng(0).random(len(points))
    corners, slack = [int(heights.argmin())], heights - heights.min()
    while len(corners) <= points.shape[1]:
        beyond = _distances(points, corners)
        corner, slack = _roll(slack, beyond if beyond.max() > -beyond.min() else -beyond)
        corners.append(corner)

    simplices, waiting = {tuple(sorted(corners))}, [(corners, slack)]
    crossed = set()
    while waiting:
        corners, slack = waiting.pop()
        for opposite in corners:
            facet = [corner for corner in corners if corner != opposite]
            if (key := frozenset(facet)) in crossed:
                continue
            crossed.add(key)
            beyond = _distances(points, facet)
            beyond *= -np.sign(beyond[opposite])
            if beyond.max() > _OFF_PLANE:
                corner, rolled = _roll(slack, beyond)
                if (simplex := tuple(sorted([*facet, corner]))) not in simplices:
                    simplices.add(simplex)
                    waiting.append((list(simplex), rolled))
    return simplices


def _distances(points: np.ndarray, corners: list[int]) -> np.ndarray:
    """Return each point's signed distance from a hyperplane through `corners`."""
    offsets = points - points[corners[0]]
    return offsets @ np.linalg.svd(offsets[corners])[2][-1]


def _roll(slack: np.ndarray, beyond: np.ndarray) -> tuple[int, np.ndarray]:
    """Tilt the plane up on the side that is `beyond`; return the point it meets, and all heights above it."""
    tilts = np.where(beyond > _OFF_PLANE, slack / np.maximum(beyond, _OFF_PLANE), np.inf)
    return int(tilts.argmin()), slack - tilts.min() * beyond
