"""A curve to walk along, and how far along it a character is on each frame."""

from __future__ import annotations

from functools import cached_property

import numpy as np

from ..errors import BlendSpaceError
from ..maths import ground
from ..maths.ground import UP
from ..maths.smoothing import ease, smooth
from .planting import Heights
from .take import Route, check_length

_SPACING = 0.01  # Body sizes between the points at which a curve is kept.
_ROUNDING = 0.12  # Body sizes over which the heading rounds a corner, and the root a step. The path keeps its corners.
_MOST_POINTS = 200_000


class Curve:
    def __init__(self, points: np.ndarray, size: float, heights: Heights | None = None) -> None:
        """`points` is a (count, 3) polyline in metres, and `size` the body's. `heights` lays it on the ground."""
        points = _resampled(points, _SPACING * size)
        spacing = np.linalg.norm(np.diff(points, axis=0), axis=1).mean()
        sigma = min(_ROUNDING * size / spacing, len(points) / 4)
        if heights:
            points[:, UP] = smooth(heights(points)[:, None], sigma, 1)[:, 0]
        self.points, self.heights = points, heights
        self._along = ground.accumulated(np.linalg.norm(np.diff(points, axis=0), axis=1))
        self.length = float(self._along[-1])
        steps = np.gradient(points, axis=0)
        turning = np.column_stack([np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])), np.arcsin(_unit(steps)[:, UP])])
        self._angles = smooth(turning, sigma, 1)

    def route(self, distances: np.ndarray, target: np.ndarray | None = None) -> Route:
        """Return the route that is (frames,) `distances` along, facing ahead or a (frames, 3) or (3,) `target`."""
        *place, heading, slope = (np.interp(distances, self._along, c) for c in (*self.points.T, *self._angles.T))
        places = np.column_stack(place)
        tangents = np.column_stack([np.cos(heading) * np.cos(slope), np.sin(heading) * np.cos(slope), np.sin(slope)])
        if target is not None:
            away = target - places
            heading = np.unwrap(np.arctan2(away[:, 1], away[:, 0]))
        return Route(np.column_stack([places, heading]), tangents, self.heights)

    def bearing(self, distance: float) -> tuple[np.ndarray, float, float]:
        """Return the (4,) placement at one `distance` along, the slope there, and the radians turned for each metre."""
        index = min(max(int(np.searchsorted(self._along, distance)), 1), len(self._along) - 1)
        before, after = self._table[index - 1 : index + 1]
        row = before + (after - before) * min(max((distance - before[0]) / max(after[0] - before[0], 1e-30), 0.0), 1.0)
        return row[1:5], float(row[5]), float(row[6])

    @cached_property
    def _table(self) -> np.ndarray:
        bend = np.gradient(self._angles[:, 0]) / np.maximum(np.gradient(self._along), 1e-30)
        return np.column_stack([self._along, self.points, self._angles, bend])

    def distances(self, frames: float, easing: float = 0.0) -> np.ndarray:
        """Return how far along it is on each frame, to arrive `frames` later. It takes `easing` frames to set off from
        standing, and as many to stop."""
        check_length(frames)
        count = max(round(frames), 2)
        middles = np.arange(count) + 0.5
        covered = ground.accumulated(ease(np.minimum(middles, count - middles) / max(easing, 1e-9)))
        return covered * self.length / covered[-1]


def _resampled(points: np.ndarray, spacing: float) -> np.ndarray:
    if not np.isfinite(points).all() or len(points) < 2 or np.ptp(points[:, :2], axis=0).max() < 5 * spacing:
        raise BlendSpaceError("The path does not lead anywhere over the ground. Give it two points that are apart.")
    along = ground.accumulated(np.linalg.norm(np.diff(points, axis=0), axis=1))
    even = np.linspace(0.0, along[-1], min(round(along[-1] / spacing) + 1, _MOST_POINTS))
    return np.column_stack([np.interp(even, along, column) for column in points.T])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.clip(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30), -1.0, 1.0)
