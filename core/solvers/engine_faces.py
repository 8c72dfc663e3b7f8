"""CryEngine's rules for the weights at a point: one for each shape of face, and one that chooses the face.

The engine's weights jump across the diagonals of quads and pyramids. With `smooth`, each diagonal counts for the same
on both of its sides, which removes the jumps and changes nothing else on a parallelogram.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .face_shapes import barycentric, volumes

Face = tuple[int, ...]
CORNERS = {1: (2,), 2: (3, 4), 3: (4, 5, 6)}  # The sizes of face that each number of dimensions can use.
_STEP, _ROUNDS = 0.05, 48  # The engine widens every face by this step, this many times, until one holds the point.
_ROUNDING = 1e-9
_THIN = 0.01  # As the engine does, a face this near to z = 0 is passed over in 3D.
_QUAD_HALVES = np.array([(1, 3, 0), (3, 1, 2), (2, 0, 1), (0, 2, 3)])
_PYRAMID_HALVES = np.array([(0, 1, 2, 4), (2, 3, 0, 4), (1, 2, 3, 4), (3, 0, 1, 4)])


def engine_order(face: Sequence[int], dims: int) -> Face:
    """Return a stored face with its corners as the engine lists them: a prism is a quad and then its ridge."""
    return tuple(face[corner] for corner in (1, 0, 3, 4, 2, 5)) if (dims, len(face)) == (3, 6) else tuple(face)


def stored_order(face: Sequence[int], dims: int) -> Face:
    """Return one of the engine's faces with its corners as `core.faces.shapes` lists them."""
    return tuple(face[corner] for corner in (1, 0, 4, 2, 3, 5)) if (dims, len(face)) == (3, 6) else tuple(face)


def weigh(points: np.ndarray, faces: Sequence[Face], queries: np.ndarray, smooth: bool = False) -> np.ndarray:
    """Return (queries, points) weights, negative outside the faces. A row is zero where no face can be used."""
    dims = points.shape[1]
    weights, best = np.zeros((len(queries), len(points))), np.full(len(queries), np.inf)
    for face in faces:
        corners = points[list(face)]
        if len(face) not in CORNERS[dims] or (dims == 3 and not smooth and np.abs(corners[:, 2]).max() < _THIN):
            continue
        with np.errstate(all="ignore"):  # A flat face gives infinities, and is then passed over.
            own = _corner_weights(corners, queries, smooth)
        usable = np.isfinite(own).all(axis=1)
        own[~usable] = 0
        overshoot = np.maximum(np.maximum(-own.min(axis=1), own.max(axis=1) - 1), 0)
        if dims == 1:
            if corners[0, 0] > corners[1, 0] and not smooth:
                usable &= overshoot > 0
            rank, better = overshoot, overshoot < best - _ROUNDING
        else:
            rank = np.minimum(np.ceil((overshoot - _ROUNDING) / _STEP), _ROUNDS)
            better = (rank < best) | (best == _ROUNDS)  # Out of every face's reach, the last one stays.
        taken = usable & better
        best[taken] = rank[taken]
        weights[taken] = own[taken] @ np.eye(len(points))[list(face)]
    return weights


def _corner_weights(corners: np.ndarray, queries: np.ndarray, smooth: bool) -> np.ndarray:
    """Return (queries, corners) weights in one face."""
    count, dims = corners.shape
    if count == dims + 1:
        return barycentric(corners[None], queries)[:, 0]
    if count == 4:
        return _quad(corners, queries, smooth)
    return _pyramid(corners, queries, smooth) if count == 5 else _prism(corners, queries, smooth)


def _quad(corners: np.ndarray, queries: np.ndarray, smooth: bool) -> np.ndarray:
    offsets = corners[_QUAD_HALVES] - queries[:, None, None]
    after, before = np.roll(offsets, -1, axis=2), np.roll(offsets, 1, axis=2)
    parts = after[..., 0] * before[..., 1] - after[..., 1] * before[..., 0]  # Twice the area opposite each corner.
    counted = parts[..., 2] >= 0
    if smooth:
        areas = volumes(corners[_QUAD_HALVES])
        return _mix(parts, _one_of_each_pair(counted) * _fair(areas) / np.where(areas == 0, 1, areas), _QUAD_HALVES)
    return _mix(parts, counted, _QUAD_HALVES)


def _pyramid(corners: np.ndarray, queries: np.ndarray, smooth: bool) -> np.ndarray:
    parts = barycentric(corners[_PYRAMID_HALVES], queries)
    counted = parts[..., 1] >= 0
    if smooth:
        counted = _one_of_each_pair(counted) & (_fair(volumes(corners[_PYRAMID_HALVES])) > 0)
    return _mix(np.where(np.isfinite(parts), parts, 0), counted, _PYRAMID_HALVES)


def _prism(corners: np.ndarray, queries: np.ndarray, smooth: bool) -> np.ndarray:
    height = ((queries - corners[0]) @ np.cross(corners[1] - corners[0], corners[5] - corners[0]))[:, None]
    below, above = np.zeros((2, len(queries), 6))
    below[:, [0, 1, 2, 3, 5]] = _pyramid(corners[[0, 1, 2, 3, 5]], queries, smooth)
    above[:, [0, 1, 5, 4]] = barycentric(corners[None, [0, 1, 5, 4]], queries)[:, 0]
    return np.where(height < 0, below, np.where(height > 0, above, (below + above) / 2))


def _one_of_each_pair(counted: np.ndarray) -> np.ndarray:
    """Return (queries, 4) choices in which exactly one side of each diagonal counts."""
    return np.repeat(counted[:, ::2], 2, axis=1) ^ np.array([False, True, False, True])


def _fair(sizes: np.ndarray) -> np.ndarray:
    """Return how much each of four halves counts: the same across a diagonal, and nothing if that misses the face."""
    first, second = sizes[::2], sizes[1::2]
    inside = first * second > 1e-12 * np.abs(sizes).max() ** 2
    return np.repeat(np.where(inside, np.abs(first * second / (first + second)), 0), 2)


def _mix(parts: np.ndarray, counts: np.ndarray, halves: np.ndarray) -> np.ndarray:
    """Return (queries, corners) weights from the (queries, 4, n) weights in each of `halves`."""
    total = (parts * counts[..., None]).reshape(len(parts), halves.size) @ np.eye(halves.max() + 1)[halves.ravel()]
    return total / total.sum(axis=1, keepdims=True)
