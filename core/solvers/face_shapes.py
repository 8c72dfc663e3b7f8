"""The geometry of one face, given as its (corners, dims) points.

Triangles and quads run anticlockwise. A solid lists its base anticlockwise as seen from the rest of it; a pyramid's
apex comes last, and a prism's top follows its base corner for corner.
"""

from __future__ import annotations

import math
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

Indices = tuple[tuple[int, ...], ...]
_WARPED = 0.12  # A quad of a solid whose corners stray this share of its size from a plane has no clear inside.


@dataclass(frozen=True)
class Shape:
    name: str
    simplices: Indices  # that fill it; each has a positive volume when the face is wound correctly
    sides: Indices  # the outlines that bound it, or its own in fewer than three dimensions

    @property
    def edges(self) -> list[tuple[int, int]]:
        pairs = ((a, b) for side in self.sides for a, b in zip(side, side[1:] + side[:1], strict=True))
        return sorted({(min(pair), max(pair)) for pair in pairs})


SHAPES = {  # by dimensions and corners
    (1, 2): Shape("segment", ((0, 1),), ((0, 1),)),
    (2, 3): Shape("triangle", ((0, 1, 2),), ((0, 1, 2),)),
    (2, 4): Shape("quad", ((0, 1, 2), (0, 2, 3)), ((0, 1, 2, 3),)),
    (3, 4): Shape("tetrahedron", ((0, 1, 2, 3),), tuple(combinations(range(4), 3))),
    (3, 5): Shape("pyramid", ((0, 1, 2, 4), (0, 2, 3, 4)), ((0, 1, 2, 3), (0, 1, 4), (1, 2, 4), (2, 3, 4), (3, 0, 4))),
    (3, 6): Shape(
        "prism",
        ((0, 1, 2, 3), (1, 2, 3, 4), (2, 3, 4, 5)),
        ((0, 1, 2), (3, 4, 5), (0, 1, 4, 3), (1, 2, 5, 4), (2, 0, 3, 5)),
    ),
}
MAX_DIMS, MAX_CORNERS = 3, 6
BORDER = 1e-3  # A barycentric weight nearer to zero than this is on the border.
_AT_ONCE = 256


def shape_of(points: np.ndarray) -> Shape:
    return SHAPES[points.shape[1], len(points)]


def volumes(simplices: np.ndarray) -> np.ndarray:
    """Return the (...,) signed volumes of (..., dims + 1, dims) simplices."""
    return np.linalg.det(simplices[..., 1:, :] - simplices[..., :1, :]) / math.factorial(simplices.shape[-1])


def fatness(points: np.ndarray) -> float:
    """Return the face's thickness over its length: 1 for a regular simplex, 0 for a flat face."""
    spread = np.linalg.svd(points - points.mean(axis=0), compute_uv=False)
    return float(spread[-1] / spread[0]) if spread[0] > 1e-9 else 0.0


def wound(points: np.ndarray) -> np.ndarray:
    """Return the order in which the corners make the least twisted face with a positive volume."""
    count, dims = points.shape
    if count == dims + 1:
        order = np.arange(count)
        return order if volumes(points) >= 0 else np.append(order[:-2], order[:-3:-1])
    shape, orders = shape_of(points), np.array(list(permutations(range(count))))
    positive = (volumes(points[orders[:, shape.simplices]]) > 0).all(axis=1)
    return orders[np.argmin(np.round(_twist(points[orders], shape), 9) + 10 * ~positive)]


def is_twisted(points: np.ndarray) -> bool:
    """Return whether a quad of the face crosses itself, has a dent, or is far from flat."""
    return bool(_twist(points[None], shape_of(points))[0] > _WARPED)


def barycentric(simplices: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return (queries, count, dims + 1) weights in (count, dims + 1, dims) simplices. A flat one holds nothing."""
    solid, inverses = _inverses(simplices)
    weights = np.tensordot(np.column_stack([queries, np.ones(len(queries))]), inverses, (1, 1))
    return np.where(solid[:, None], weights, -np.inf)


def depths_near(simplices: np.ndarray, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Pair (queries, dims) with the (count, dims + 1, dims) simplices that they may be in or on the border of.

    Return each pair's query, its simplex, and its least barycentric weight. A flat simplex holds nothing.
    """
    solid, inverses = _inverses(simplices)
    margin = 5 * BORDER * np.ptp(simplices, axis=1)
    lows, highs = (simplices.min(axis=1) - margin).T, (simplices.max(axis=1) + margin).T
    pairs = []
    for first in range(0, len(queries), _AT_ONCE):  # Weighing every query in every simplex would take gigabytes.
        part, boxed = queries[first : first + _AT_ONCE], solid
        for values, low, high in zip(part.T[..., None], lows, highs, strict=True):
            boxed = boxed & (low <= values) & (values <= high)
        rows, near = np.nonzero(boxed)
        weights = np.einsum("pd,pdc->pc", part[rows], inverses[near, :-1]) + inverses[near, -1]
        pairs.append((first + rows, near, weights.min(axis=1)))
    rows, near, depths = map(np.concatenate, zip(*pairs, strict=True))
    return rows, near, depths


def _inverses(simplices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which simplices are not flat, and the matrices that take a point and a 1 to its weights in each."""
    solid = np.abs(volumes(simplices)) > 1e-14
    frames = np.concatenate([simplices, np.ones((*simplices.shape[:2], 1))], axis=-1)
    return solid, np.linalg.inv(np.where(solid[:, None, None], frames, np.eye(frames.shape[1])))


def _twist(faces: np.ndarray, shape: Shape) -> np.ndarray:
    """Return, for (count, corners, dims) faces, the worst warp of their quads, plus one for each that is not convex."""
    quads = [side for side in shape.sides if len(side) == 4]
    if not quads:
        return np.zeros(len(faces))
    corners = np.pad(faces, ((0, 0), (0, 0), (0, 3 - faces.shape[-1])))[:, quads]
    edges = np.roll(corners, -1, axis=2) - corners
    turns = np.cross(edges, np.roll(edges, -1, axis=2))
    spread = np.linalg.svd(corners - corners.mean(axis=2, keepdims=True), compute_uv=False)
    size = np.maximum(spread[..., 0], 1e-9)
    dented = np.einsum("fqid,fqjd->fqij", turns, turns).min(axis=(2, 3)) < -1e-4 * size**4
    return (spread[..., 2] / size).max(axis=1) + dented.sum(axis=1)
