"""Regular grids of queries."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import Axis
from ..base.errors import BlendSpaceError
from ..maths.euler import wrap

MAX_GRID_POINTS = 100_000


def grid_values(axes: Sequence[Axis], ranges: np.ndarray, counts: Sequence[int], closed: bool) -> list[np.ndarray]:
    """Return each axis's values across its (axes, 2) range. One count serves for every axis.

    Unless `closed`, a full circle leaves out -180 degrees, which is the same as 180.
    """
    counts = list(counts) * len(axes) if len(counts) == 1 else list(counts)
    if len(counts) != len(axes):
        example = "x".join(["5"] * len(axes))
        raise BlendSpaceError(f"The grid needs {len(axes)} number(s), one for each axis, such as {example}.")
    if min(counts) < 1 or math.prod(counts) > MAX_GRID_POINTS:
        raise BlendSpaceError(f"A grid needs at least 1 point on each axis, and at most {MAX_GRID_POINTS:,} in all.")
    values = []
    for axis, (low, high), count in zip(axes, ranges, counts, strict=True):
        if count == 1 or high - low < 1e-9:
            values.append(np.array([(low + high) / 2]))
        elif axis.wraps and not closed and high - low > 2 * np.pi - 1e-6:
            values.append(np.sort(wrap(np.arange(count) * 2 * np.pi / count)))
        else:
            values.append(np.linspace(low, high, count))
    return values


def grid_points(values: Sequence[np.ndarray]) -> np.ndarray:
    """Return the (points, axes) grid over each axis's `values`, the first axis changing fastest."""
    return np.stack(np.meshgrid(*values[::-1], indexing="ij")[::-1], axis=-1).reshape(-1, len(values))


def arc_grid(axes: Sequence[Axis], positions: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """Return a trajectory space's (points, axes) grid: steady arcs over its examples' speeds, turns and directions.

    Without a third count, the arcs go straight ahead. Manual axes are 0.
    """
    if len(counts) > len(trajectory.ARC):
        raise BlendSpaceError("The grid of a trajectory space is over speed, turn rate and direction, such as 5x3.")
    columns = [axis.is_trajectory for axis in axes]
    arcs = np.array([trajectory.to_arc(position) for position in positions[:, columns]])[:, : max(len(counts), 2)]
    ranges = np.column_stack([arcs.min(axis=0), arcs.max(axis=0)])
    values = grid_values([Axis(name) for name in trajectory.ARC[: len(ranges)]], ranges, counts, closed=False)
    points = np.zeros((math.prod(map(len, values)), len(axes)))
    points[:, columns] = [trajectory.of_arc(*arc) for arc in grid_points(values)]
    return points


class Remembered:
    """A function from (count, axes) points to (count, values) that works each point out once: finer grids hold the
    coarser ones."""

    def __init__(self, function: Callable[[np.ndarray], np.ndarray]) -> None:
        self._function = function
        self._known: dict[bytes, np.ndarray] = {}

    def __call__(self, points: np.ndarray) -> np.ndarray:
        keys = [point.tobytes() for point in points.round(12)]
        if new := [row for row, key in enumerate(keys) if key not in self._known]:
            self._known.update(zip((keys[row] for row in new), self._function(points[new]), strict=True))
        return np.array([self._known[key] for key in keys])
