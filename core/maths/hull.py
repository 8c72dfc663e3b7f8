"""The point of a convex hull nearest the origin, in any number of dimensions (Wolfe's method, 1976)."""

from __future__ import annotations

import numpy as np

_MAX_ROUNDS = 1000  # It ends in a few for each dimension, unless rounding sends it in circles.
_FEW = 6  # Fewer hulls are quicker one at a time: five times for one, which saves a tenth of a scrub step.
_AT_ONCE = 1 << 21  # Coordinates, to bound the memory.


def rows_at_once(points: np.ndarray) -> int:
    """Return how many hulls of (count, dims) `points` to give `nearest_in_each` in one call."""
    return max(_AT_ONCE // max(points.size, 1), 1)


def nearest_in_each(hulls: np.ndarray) -> np.ndarray:
    """Return the (hulls, count) weights, not negative and summing to one, whose mix of each of (hulls, count, dims)
    points is nearest zero. Each round is taken by all the hulls that still need it."""
    if 0 < len(hulls) < _FEW:
        return np.array([_nearest_in_one(points) for points in hulls])
    squares = np.einsum("hnd,hnd->hn", hulls, hulls)
    corners = np.arange(hulls.shape[1]) == squares.argmin(axis=1)[:, None]
    weights, tolerance = corners.astype(float), 1e-15 * squares.max(axis=1)
    rows, settled = np.arange(len(hulls)), np.ones(len(hulls), bool)
    for _ in range(_MAX_ROUNDS):
        # A hull that is as near as its corners can get takes in the point that leads furthest towards zero.
        nearest = np.einsum("hn,hnd->hd", weights[rows], hulls[rows])
        gains = np.einsum("hd,hd->h", nearest, nearest)[:, None] - np.einsum("hnd,hd->hn", hulls[rows], nearest)
        best = gains.argmax(axis=1)
        grows = settled & (gains.max(axis=1) > tolerance[rows]) & ~corners[rows, best]
        corners[rows, best] |= grows
        rows = rows[grows | ~settled]
        if not len(rows):
            break
        # It goes towards the nearest point in its corners' span until a weight runs out, and drops that corner.
        own, free = weights[rows], _nearest_in_span(hulls[rows], corners[rows])
        room = np.where(free < 0, own / np.maximum(own - free, 1e-300), 1.0)
        settled = free.min(axis=1) >= 0
        corners[rows, room.argmin(axis=1)] &= settled
        # Rounding may take a weight below zero, from where the next step would go backwards.
        weights[rows] = np.maximum(own + room.min(axis=1, keepdims=True) * (free - own), 0.0) * corners[rows]
    return weights


def onto_hull(points: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Return the points of the hull of (count, dims) `points` that are nearest each of (goals, dims)."""
    step = rows_at_once(points)
    parts = (nearest_in_each(points - goals[first : first + step, None]) for first in range(0, len(goals) or 1, step))
    return np.vstack([part @ points for part in parts])


def _nearest_in_span(hulls: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Return weights of any sign, summing to one, that bring each hull's (hulls, count) `corners` nearest zero."""
    rows, order = np.arange(len(hulls))[:, None], np.argsort(~corners, axis=1)[:, : corners.sum(axis=1).max()]
    first, others = order[:, :1], order[:, 1:]
    used, weights = corners[rows, others], np.zeros(corners.shape)
    edges = (hulls[rows, others] - hulls[rows, first]) * used[..., None]
    weights[rows, others] = (-hulls[rows, first] @ np.linalg.pinv(edges))[:, 0] * used
    weights[rows, first] = 1 - weights.sum(axis=1, keepdims=True)
    return weights


def _nearest_in_one(points: np.ndarray) -> np.ndarray:
    """As `nearest_in_each`, for (count, dims) `points`."""
    squares = np.einsum("nd,nd->n", points, points)
    corners, shares, tolerance = [int(squares.argmin())], [1.0], 1e-15 * squares.max()
    for _ in range(_MAX_ROUNDS):
        nearest = np.dot(shares, points[corners])
        best = int((points @ nearest).argmin())
        if points[best] @ nearest >= nearest @ nearest - tolerance or best in corners:
            break
        corners, shares = [*corners, best], [*shares, 0.0]
        while True:
            first, edges = points[corners[0]], points[corners[1:]] - points[corners[0]]
            others = np.linalg.lstsq(edges.T, -first, rcond=None)[0].tolist()
            pairs = list(zip(shares, [1 - sum(others), *others], strict=True))
            spent = [(own / max(own - free, 1e-300), at) for at, (own, free) in enumerate(pairs) if free < 0]
            room, dropped = min(spent, default=(1.0, 0))
            shares = [max(own + room * (free - own), 0.0) for own, free in pairs]
            if not spent:
                break
            del corners[dropped], shares[dropped]
    return np.bincount(corners, shares, len(points))
