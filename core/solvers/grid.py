"""Linear, bilinear and trilinear weights between examples that stand in rows and columns.

Measured clips stand only roughly so. Each is given a node of a lattice, which is then bent to pass through them all. A
node with no example plays the blend that comes nearest to it.
"""

from __future__ import annotations

from itertools import product

import numpy as np

from ..base.errors import BlendSpaceError
from .base import Solver, distances
from .face_shapes import MAX_DIMS
from .projected import Projected

_MOST_CELLS = 4_000_000  # Nodes times examples.
_NARROW = 0.1  # Of the widest axis. Gaps on a narrower one are not magnified further, as they may be noise.
# A fixed number of damped steps, because stopping early or Newton's method would make the weights jump.
_STEPS, _DAMPING = 6, 0.8


class Grid(Solver):
    def _fit(self, points: np.ndarray) -> None:
        if points.shape[1] > MAX_DIMS:
            raise BlendSpaceError(
                f'The "grid" solver works with {MAX_DIMS} axes or fewer, not {points.shape[1]}. '
                'Choose "projected", or remove an axis.'
            )
        extents = np.ptp(points, axis=0)
        self._low, self._spans = points.min(axis=0), np.maximum(extents, _NARROW * extents.max())
        self._unit = (points - self._low) / self._spans
        self._high = self._unit.max(axis=0)
        rows = _rows(self._unit)
        self._levels = [_middles(values, row) for values, row in zip(self._unit.T, rows.T, strict=True)]
        self._shape = tuple(map(len, self._levels))
        if np.prod(self._shape) * len(points) > _MOST_CELLS:
            raise BlendSpaceError(
                'These examples are too scattered for the "grid" solver. Put them in rows and columns, or choose '
                '"projected".'
            )
        nodes = np.stack(np.meshgrid(*self._levels, indexing="ij"), axis=-1).reshape(-1, len(self._shape))
        homes = np.ravel_multi_index(tuple(rows.T), self._shape)
        self._blends = np.zeros((len(nodes), len(points)))
        self._blends[homes, np.arange(len(points))] = 1.0
        if (empty := ~self._blends.any(axis=1)).any():
            self._blends[empty] = Projected(self._unit).weights(nodes[empty])
        self._reached = self._blends @ self._unit
        self._is_bent = np.abs(self._reached - nodes).max() > 1e-12
        self._bend = np.linalg.solve(distances(self._unit, self._unit), nodes[homes] - self._unit)
        self._corners = np.array(list(product(*(range(min(count, 2)) for count in self._shape))))
        self._first, self._last = nodes[0], nodes[-1]

    def _cost(self) -> int:
        return len(self._corners) * len(self._unit)

    def _solve(self, queries: np.ndarray) -> np.ndarray:
        places = goals = np.clip((queries - self._low) / self._spans, 0.0, self._high)
        if self._is_bent:
            places = goals + distances(goals, self._unit) @ self._bend  # Already right at the examples.
            for _ in range(_STEPS):
                places = np.clip(places, self._first, self._last)
                places += _DAMPING * (goals - self._between(self._reached, places))
        return self._between(self._blends, places)

    def _between(self, values: np.ndarray, places: np.ndarray) -> np.ndarray:
        """Interpolate (nodes, size) `values` at (count, dims) `places` in the straight lattice."""
        steps = np.column_stack(
            [np.interp(at, levels, np.arange(len(levels))) for at, levels in zip(places.T, self._levels, strict=True)]
        )[:, None]
        corners = np.minimum(steps.astype(int), np.maximum(np.array(self._shape) - 2, 0)) + self._corners
        nodes = np.ravel_multi_index(tuple(corners.transpose(2, 0, 1)), self._shape)
        return np.einsum("qc,qcv->qv", (1 - np.abs(steps - corners)).prod(axis=2), values[nodes])


def _rows(points: np.ndarray) -> np.ndarray:
    """Return each point's (points, dims) node. Axes are cut at their widest gaps until no two points share one."""
    gaps = [
        (-round(high - low, 9), axis, low)
        for axis, values in enumerate(map(np.unique, points.T))
        for low, high in zip(values[:-1].tolist(), values[1:].tolist(), strict=True)
    ]
    rows, cells = np.zeros(points.shape, int), np.zeros(len(points), int)
    for _, axis, low in sorted(gaps):
        above = points[:, axis] > low
        parted = np.unique(2 * cells + above, return_inverse=True)[1]
        if parted.max() > cells.max():
            rows[:, axis] += above
            cells = parted
    return rows


def _middles(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return the middle of the (points,) `values` in each row."""
    return np.array([(values[rows == row].min() + values[rows == row].max()) / 2 for row in range(rows.max() + 1)])
