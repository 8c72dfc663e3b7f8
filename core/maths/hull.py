"""The point of a convex hull nearest the origin, in any number of dimensions (Wolfe's method, 1976)."""

from __future__ import annotations

import numpy as np

_MAX_ROUNDS = 500


def nearest_weights(points: np.ndarray) -> np.ndarray:
    """Return (count,) weights, not negative and summing to one, whose mix of (count, dims) `points` is nearest zero."""
    squares = np.einsum("nd,nd->n", points, points)
    corners, shares = np.array([squares.argmin()]), np.ones(1)
    tolerance = 1e-15 * squares.max()
    for _ in range(_MAX_ROUNDS):
        nearest = shares @ points[corners]
        along = points @ nearest
        best = along.argmin()
        if along[best] >= nearest @ nearest - tolerance or best in corners:
            break
        corners, shares = np.append(corners, best), np.append(shares, 0.0)
        while True:
            base = points[corners[0]]
            rest = np.linalg.lstsq((points[corners[1:]] - base).T, -base, rcond=None)[0]
            free = np.concatenate([[1 - rest.sum()], rest])
            if free.min() >= 0:
                shares = free
                break
            # Go towards the unconstrained answer until a corner's share runs out, and drop that corner.
            room = np.where(free < 0, shares / np.maximum(shares - free, 1e-300), np.inf)
            kept = np.arange(len(corners)) != room.argmin()
            corners, shares = corners[kept], (shares + room.min() * (free - shares))[kept]
    weights = np.zeros(len(points))
    weights[corners] = shares
    return weights
