"""The point of a convex hull nearest the origin, in any number of dimensions (Wolfe's method, 1976)."""

from __future__ import annotations

import numpy as np

_MAX_ROUNDS = 1000
_FEW = 6  # Fewer hulls than this are quicker one at a time.
_FLAT = 1e-15  # Of the longest edge. A corner that is no farther from the span of the others adds only rounding.
_AT_ONCE = 1 << 18  # Coordinates: two megabytes, which stay in the processor's cache.


def nearest_weights(points: np.ndarray) -> np.ndarray:
    """Return (count,) weights, not negative and summing to one, whose mix of (count, dims) `points` is nearest zero."""
    squares = np.einsum("nd,nd->n", points, points)
    corners, shares = [int(squares.argmin())], np.ones(1)
    tolerance, nearest = 1e-15 * squares.max(), points[corners[0]]
    for _ in range(_MAX_ROUNDS):
        along = points.dot(nearest)
        best = int(along.argmin())
        if along[best] >= nearest.dot(nearest) - tolerance or best in corners:
            break
        corners.append(best)
        before = [*shares.tolist(), 0.0]
        while min(free := _nearest_on_span(points.take(corners, axis=0))) < 0:
            # Go towards the unconstrained answer until a corner's share runs out, and drop that corner.
            pairs = list(zip(before, free, strict=True))
            room, spent = min((old / max(old - new, 1e-300), at) for at, (old, new) in enumerate(pairs) if new < 0)
            before = [old + room * (new - old) for old, new in pairs]
            del corners[spent], before[spent]
        shares = np.array(free)
        nearest = shares.dot(points.take(corners, axis=0))
    weights = np.zeros(len(points))
    weights.put(corners, shares)
    return weights


def _nearest_on_span(corners: np.ndarray) -> list[float]:
    """Return weights of any sign, summing to one, that bring the (size, dims) `corners` nearest zero."""
    base, edges = corners[0], corners[1:] - corners[0]
    if len(edges) == 1:
        rest = [-float(edges[0].dot(base)) / max(float(edges[0].dot(edges[0])), 1e-300)]
    else:
        rest = np.linalg.lstsq(edges.T, -base, rcond=None)[0].tolist()
    return [1 - sum(rest), *rest]


def rows_at_once(points: np.ndarray) -> int:
    """Return how many hulls of (count, dims) `points` to give `nearest_in_each` in one call."""
    return max(_AT_ONCE // max(points.size, 1), 1)


def nearest_in_each(hulls: np.ndarray) -> np.ndarray:
    """Return the (hulls, count) weights whose mix of each of (hulls, count, dims) points is nearest zero.

    As `nearest_weights`, with each round taken by all the hulls that still need it.
    """
    total, count, dims = hulls.shape
    if total < _FEW:
        return np.array([nearest_weights(points) for points in hulls]).reshape(total, count)
    squares = np.einsum("hnd,hnd->hn", hulls, hulls)
    tolerance = 1e-15 * squares.max(axis=1)
    # Each hull's corners in use are the first `sizes` of its row. Rounding may ask for one more than a simplex has.
    slots = np.arange(min(dims + 2, count))
    corners, shares = np.zeros((total, len(slots)), int), np.zeros((total, len(slots)))
    corners[:, 0], shares[:, 0], sizes = squares.argmin(axis=1), 1.0, np.ones(total, int)
    settled, unsettled = np.arange(total), np.arange(0)
    for _ in range(_MAX_ROUNDS):
        nearest = np.einsum("hk,hkd->hd", shares[settled], hulls[settled[:, None], corners[settled]])
        along = (hulls[settled] @ nearest[..., None])[..., 0]
        best = along.argmin(axis=1)
        known = ((corners[settled] == best[:, None]) & (slots < sizes[settled, None])).any(axis=1)
        nearer = along.min(axis=1) < np.square(nearest).sum(axis=1) - tolerance[settled]
        grows = nearer & ~known & (sizes[settled] < len(slots))
        growing = settled[grows]
        corners[growing, sizes[growing]] = best[grows]
        sizes[growing] += 1

        rows = np.concatenate([growing, unsettled])
        if not len(rows):
            break
        free = _unconstrained(hulls[rows[:, None], corners[rows]], sizes[rows])
        inside = free.min(axis=1) >= 0
        settled, unsettled = rows[inside], rows[~inside]
        shares[settled] = free[inside]

        # The others go towards that answer until a corner's share runs out, and drop that corner.
        own, free = shares[unsettled], free[~inside]
        room = np.where(free < 0, own / np.maximum(own - free, 1e-300), np.inf)
        own += room.min(axis=1, keepdims=True) * (free - own)
        dropped = slots == room.argmin(axis=1)[:, None]
        order = np.argsort(dropped, axis=1, kind="stable")
        shares[unsettled] = np.take_along_axis(own * ~dropped, order, axis=1)
        corners[unsettled] = np.take_along_axis(corners[unsettled], order, axis=1)
        sizes[unsettled] -= 1
    weights = np.zeros((total, count))
    np.add.at(weights, (np.arange(total)[:, None], corners), shares)
    return weights


def onto_hull(points: np.ndarray, goals: np.ndarray) -> np.ndarray:
    """Return the points of the hull of (count, dims) `points` that are nearest each of (goals, dims)."""
    step = rows_at_once(points)
    parts = (nearest_in_each(points - goals[first : first + step, None]) for first in range(0, len(goals) or 1, step))
    return np.vstack([part @ points for part in parts])


def _unconstrained(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Return (hulls, slots) weights of any sign, summing to one, that bring the first `sizes` of (hulls, slots, dims)
    `corners` nearest zero.

    It is least squares by modified Gram-Schmidt, which is as exact for a sliver as an SVD, and far quicker.
    """
    count = sizes.max() - 1
    edges = (corners[:, 1 : count + 1] - corners[:, :1]) * (np.arange(1, count + 1) < sizes[:, None])[..., None]
    noise = _FLAT**2 * np.einsum("hkd,hkd->hk", edges, edges).max(axis=1, initial=0.0)
    left, along = np.concatenate([edges, -corners[:, :1]], axis=1), np.zeros((len(corners), count, count + 1))
    for row in range(count):  # Take each edge's direction out of the later ones, and out of the goal.
        products = np.einsum("hkd,hd->hk", left[:, row:], left[:, row])
        along[:, row, row:] = products / np.where(products[:, 0] > noise, products[:, 0], np.inf)[:, None]
        left[:, row + 1 :] -= along[:, row, row + 1 :, None] * left[:, row, None]
    rest = along[..., count]
    for row in range(count - 1, 0, -1):
        rest[:, :row] -= along[:, :row, row] * rest[:, row, None]
    weights = np.zeros(corners.shape[:2])
    weights[:, 0], weights[:, 1 : count + 1] = 1 - rest.sum(axis=1), rest
    return weights
