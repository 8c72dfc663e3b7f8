"""The region of a plane that mixes of the examples reach, as a band: (columns, 2, 2) fractions, lower then upper."""

from __future__ import annotations

from collections.abc import Generator

import numpy as np

from ..maths.vectors import stacked
from ..space.space import BlendSpace
from .display_values import from_shown, has_trajectory, shown_positions, to_shown
from .plot_area import Plane

_COLUMNS, _ROWS, _HALVINGS = 49, 7, 7  # Halving a sixth of the height seven times finds the edge to about a pixel.
_BATCH = 16  # Requests that take a few milliseconds.
_NEAR = 0.03  # Of a scale. No arc lies exactly in the hull of other arcs' twelve values.
Work = Generator[np.ndarray | None, None, None]  # yields None for a pause, or a result that is better than the last


def is_convex(space: BlendSpace, plane: Plane) -> bool:
    """Return whether the region is just the convex hull of the positions."""
    bent = any(axis.name in ("travel_angle", "slope") or axis.limits for axis in space.axes)
    return len(space.axes) == len(plane.scales) and not bent and not space.spec.members


def convex_band(points: np.ndarray) -> np.ndarray:
    """Return the band of the convex hull of (count, 2) points."""
    columns = np.unique(points[:, 0])
    start, end = points[:, None], points[None]
    run = (end - start)[..., 0]
    edges = np.full((len(columns), 2, 2), columns[:, None, None])
    for row, column in enumerate(columns):
        along = (column - start[..., 0]) / np.where(run > 0, run, 1.0)
        crosses = (start[..., 0] <= column) & (column <= end[..., 0])
        heights = (start[..., 1] + along * (end - start)[..., 1])[crosses]
        edges[row, :, 1] = heights.min(), heights.max()
    return edges


def probed_band(space: BlendSpace, plane: Plane, base: np.ndarray) -> Work:
    """Find the band by asking the space, in the slice through the (axes,) `base`. Empty columns are NaN."""
    known = np.clip(plane.fractions(shown_positions(space.axes, space.positions)), 0, 1)
    # The outline has its corners at the examples.
    columns = np.unique(np.round(np.append(np.linspace(0, 1, _COLUMNS if plane.v else 4 * _COLUMNS), known[:, 0]), 5))
    rows = np.linspace(0, 1, _ROWS) if plane.v else known[:1, 1]
    nearest = known[np.abs(columns[:, None] - known[:, 0]).argmin(axis=1), 1]
    heights = np.sort(np.column_stack([np.tile(rows, (len(columns), 1)), nearest]), axis=1)
    inside = yield from _reached(space, plane, base, columns, heights)

    lower = np.where(inside, heights, np.inf).min(axis=1)
    good = np.column_stack([lower, np.where(inside, heights, -np.inf).max(axis=1)])
    good[~inside.any(axis=1)] = np.nan
    bad = np.clip(good + np.array([-1, 1]) / (_ROWS - 1), 0, 1)
    for _ in range(_HALVINGS if plane.v else 0):
        middle = np.where(good == bad, np.nan, (good + bad) / 2)
        inside = yield from _reached(space, plane, base, columns, middle)
        good, bad = np.where(inside, middle, good), np.where(inside | np.isnan(middle), bad, middle)
    yield stacked(columns[:, None], good)


def _reached(
    space: BlendSpace, plane: Plane, base: np.ndarray, columns: np.ndarray, heights: np.ndarray
) -> Generator[None, None, np.ndarray]:
    asked = np.isfinite(heights)
    queries = plane.positions(stacked(columns[:, None], heights)[asked], base)
    found = np.zeros(len(queries), bool)
    for first in range(0, len(queries), _BATCH):
        part = queries[first : first + _BATCH]
        nearest = to_shown(space.axes, space.reached(from_shown(space.axes, part)))
        if has_trajectory(space.axes):
            gaps = np.abs(plane.flat(plane.fractions(nearest)) - plane.flat(plane.fractions(part)))
            misses = list(gaps.T > _NEAR)
        else:
            misses = [axis.miss(*pair) > 1 for axis, *pair in zip(space.axes, nearest.T, part.T, strict=True)]
        found[first : first + _BATCH] = ~np.any(misses, axis=0)
        yield None
    inside = np.zeros(heights.shape, bool)
    inside[asked] = found
    return inside
