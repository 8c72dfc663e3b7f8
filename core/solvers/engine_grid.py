"""CryEngine's virtual example grid: weights worked out once at regular points, and interpolated in playback."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import product

import numpy as np
from numpy.typing import ArrayLike

_SHORT_OF_THE_END = 0.001  # Of a step.
_NEGLIGIBLE = 1e-4


def grid_points(ranges: ArrayLike, cells: Sequence[int]) -> np.ndarray:
    """Return the grid's (points, dims) positions, x fastest. `cells` counts the points over (dims, 2) `ranges`."""
    lines = [np.linspace(low, high, count) for (low, high), count in zip(np.asarray(ranges, float), cells, strict=True)]
    return np.stack([axis.ravel(order="F") for axis in np.meshgrid(*lines, indexing="ij")], axis=-1)


def look_up(table: np.ndarray, ranges: ArrayLike, cells: Sequence[int], queries: ArrayLike) -> np.ndarray:
    """Return the (..., examples) weights that the engine plays at (..., dims) `queries`.

    `table` holds the (points, examples) weights at `grid_points(ranges, cells)`.
    """
    weights = np.zeros((*np.shape(queries)[:-1], table.shape[1]))
    for rows, part in corners(ranges, cells, queries):
        weights += part[..., None] * table[rows]
    weights[np.abs(weights) < _NEGLIGIBLE] = 0
    weights[..., 0] += np.abs(weights.sum(axis=-1)) < 1e-12
    return weights / weights.sum(axis=-1, keepdims=True)


def corners(ranges: ArrayLike, cells: Sequence[int], queries: ArrayLike) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Yield, for each corner of the cells that (..., dims) `queries` are in, its (...) points and their weights."""
    (low, high), counts = np.asarray(ranges, float).T, np.asarray(cells)
    shares = (np.asarray(queries, float) - low) / np.where(high > low, high - low, 1)
    steps = np.clip(shares * (counts - 1), 0, counts - 1 - _SHORT_OF_THE_END)
    first = steps.astype(int)
    past, strides = steps - first, np.cumprod([1, *counts[:-1]])
    for corner in product((0, 1), repeat=len(counts)):
        yield (first + corner) @ strides, np.where(corner, past, 1 - past).prod(axis=-1)


def narrowed(queries: ArrayLike, ranges: ArrayLike, threshold: float | None) -> np.ndarray:
    """Return (..., dims) `queries` clamped to `ranges`. In 3D, z then fades out as |y| nears `threshold`."""
    clamped = np.clip(np.asarray(queries, float), *np.asarray(ranges, float).T)
    if clamped.shape[-1] == 3 and threshold and abs(threshold) < 100:
        clamped[..., 2] *= np.maximum(0, 1 - np.abs(clamped[..., 1]) / threshold)
    return clamped
