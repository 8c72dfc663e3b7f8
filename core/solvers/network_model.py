"""What a network computes, and the loss that trains it.

The four losses are those of Daniel Holden's "Animation Blend Spaces without Triangulation". Unlike the article's, this
network starts from the distance matrix's weights and learns only a correction, which takes seconds instead of minutes.
"""

from __future__ import annotations

import numpy as np

from ..maths.euler import wrap
from .base import distances, drawn_in, spread
from .options import Options

HIDDEN = 64
_REACH = 6.0  # Of the points' spread. A query that is farther out than training goes is drawn in to here.
_DATA, _SUM, _POSITIVE, _PROJECTION = 1.0, 0.01, 0.01, 0.1  # Weights of the terms of the loss.
_ROUNDED = 1e-4  # A squared miss below which the projection loss has no corner.
_FIRM = 3.0  # The angular projection minds a miss in direction this much more than one in length.


class Task:
    """Distinct points in the network's coordinates: centred, of unit spread, and with each raw angle on a circle."""

    def __init__(self, points: np.ndarray, options: Options) -> None:
        self.projection = options.projection
        angular = self.projection == "angular"
        dims = points.shape[1]
        self._angles = np.flatnonzero(options.periods) if angular else np.zeros(0, int)
        self._radii = np.array(options.periods, float)[self._angles] / (2 * np.pi)
        self._circles = [[column, dims + index] for index, column in enumerate(self._angles.tolist())]
        self._planes = [list(options.plane)] if angular and options.plane and not self._circles else []
        self._centre, self._radius = spread(self._curled(points))
        self._radius = max(self._radius, 1e-9 * np.abs(points).max())
        for pair in self._circles + self._planes:
            self._centre[pair] = 0.0
        self.points = (self._curled(points) - self._centre) / self._radius
        self._middle = self.points.mean(axis=0)
        # Angles a whole turn apart coincide on their circle, and then there is no true inverse.
        self._inverse = np.linalg.pinv(distances(self.points, self.points), 1e-12, hermitian=True)
        count, dims = self.points.shape
        self.shapes = [(count + dims, HIDDEN), (HIDDEN,), (HIDDEN, HIDDEN), (HIDDEN,), (HIDDEN, count), (count,)]

    def goals(self, queries: np.ndarray) -> np.ndarray:
        """Return (count, dims) `queries` in the network's coordinates."""
        offsets = (self._curled(queries) - self._centre) / self._radius - self._middle
        return self._middle + drawn_in(offsets, max(_REACH, np.abs(self.points - self._middle).max()))

    def inputs(self, goals: np.ndarray) -> np.ndarray:
        """Return (count, points + dims): the distance matrix's unclamped weights, then the goal."""
        return np.column_stack([distances(goals, self.points) @ self._inverse, (goals - self._middle) / 2])

    def layers(self, parameters: np.ndarray) -> list[np.ndarray]:
        """Return views of the flat `parameters`: each layer's matrix, then its bias."""
        ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        return [part.reshape(shape) for part, shape in zip(np.split(parameters, ends[:-1]), self.shapes, strict=True)]

    @property
    def size(self) -> int:
        return int(sum(np.prod(shape) for shape in self.shapes))

    def slopes(self, raw: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Return the loss's gradient for (batch, points) `raw` weights, whose first rows are at the points."""
        batch, count = raw.shape
        points, positive = self.points.astype(raw.dtype), raw > 0
        weights = raw * positive
        total = np.maximum(weights.sum(axis=1, keepdims=True), 1e-4)
        mixes = weights @ points / total
        pull = self._pull(mixes, goals) * (_PROJECTION / batch / total)
        slopes = pull @ points.T - (pull * mixes).sum(axis=1, keepdims=True)
        slopes = np.where(positive, slopes, raw.dtype.type(-_POSITIVE / raw.size))
        slopes += _SUM / batch * np.sign(raw.sum(axis=1, keepdims=True) - 1)
        slopes[:count] += _DATA / count**2 * np.clip(50 * (raw[:count] - np.eye(count)), -1, 1)
        return slopes

    def _pull(self, mixes: np.ndarray, goals: np.ndarray) -> np.ndarray:
        """Return the gradient, for (batch, dims) `mixes`, of their distance from `goals`."""
        misses = mixes - goals
        if self.projection == "manhattan":
            return misses / np.sqrt(np.square(misses) + _ROUNDED) / misses.shape[1] ** 0.5
        pull = misses.copy()
        for pair in self._circles + self._planes:
            mix, goal = (part[:, pair[0]] + 1j * part[:, pair[1]] for part in (mixes, goals))
            length, lever = np.abs(mix) + 1e-2, np.abs(goal) * (_FIRM if pair in self._planes else 1)
            across = lever * wrap(np.angle(mix) - np.angle(goal))
            along = (np.abs(mix) - np.abs(goal)) * (pair in self._planes)
            misses[:, pair] = np.column_stack([along, across])
            turned = (along + 1j * across * lever / length) * mix / length
            pull[:, pair] = np.column_stack([turned.real, turned.imag])
        return pull / np.sqrt(np.square(misses).sum(axis=1, keepdims=True) + _ROUNDED)

    def _curled(self, positions: np.ndarray) -> np.ndarray:
        turns = positions[:, self._angles] / self._radii
        curled = np.column_stack([positions, self._radii * np.sin(turns)])
        curled[:, self._angles] = self._radii * np.cos(turns)
        return curled


def forward(layers: list[np.ndarray], inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return both hidden layers' outputs, and the (batch, points) raw weights."""
    first = np.maximum(inputs @ layers[0] + layers[1], 0)
    second = np.maximum(first @ layers[2] + layers[3], 0)
    return first, second, inputs[:, : len(layers[5])] + second @ layers[4] + layers[5]
