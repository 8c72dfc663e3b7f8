"""How a table stands in for the solver: a grid fine enough for a requested error, or the solver's own data."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..analysis.axes import on_nearest_lap, tidy
from ..base.progress import Steps
from ..quality.coverage import mixes
from ..solvers import fit_solver
from ..solvers.base import distances, spread
from ..solvers.engine_grid import corners, look_up
from ..solvers.projected import STIFFNESS
from ..space.grid import grid_points, grid_values
from ..space.space import BlendSpace

DEFAULT_ERROR = 0.1
MOST_GRID_AXES = 4
MOST_POINTS = 10_000  # A grid is not refined past this. One that is asked for by its size may be larger.
RUN = 1024  # Points that are solved between two reports.
_SAMPLES = 1000
_FEWEST = 5  # Points on an axis. Each step halves the spacing, so the middle stays on the grid.
_REFINEMENTS = 2  # As the readers in runtime/ do.
_WORTHWHILE = 0.9  # A finer grid that leaves more of the mean error than this is up against a jump in the weights.


class Judge:
    """Compares what a reader would find with the space's own weights, at seeded requests across the ranges."""

    def __init__(self, space: BlendSpace, weights: Callable[[np.ndarray], np.ndarray]) -> None:
        self._space, self._weights = space, weights
        anywhere = np.random.default_rng(0).uniform(space.ranges[:, 0], space.ranges[:, 1], (_SAMPLES, len(space.axes)))
        spread_out = len(space.axes) <= MOST_GRID_AXES
        self.queries = np.vstack([anywhere if spread_out else mixes(space, _SAMPLES // 4), space.positions])
        self._truth = weights(into_ranges(space, self.queries))

    def errors(self, weights: np.ndarray) -> np.ndarray:
        """Return, for (queries, examples) weights, each query's largest error in any one of them."""
        return np.abs(weights - self._truth).max(axis=1)

    def of_grid(self, counts: Sequence[int]) -> Steps[np.ndarray]:
        space = self._space
        along = grid_values(space.axes, space.ranges, counts, closed=True)
        along = [np.resize(values, max(len(values), 2)) for values in along]
        points, queries = grid_points(along), into_ranges(space, self.queries)
        grid = [(values[0], values[-1]) for values in along], [len(values) for values in along]
        read = np.unique([rows for rows, _ in corners(*grid, queries)])  # Of a fine grid, the samples read only a part.
        table = np.zeros((len(points), self._truth.shape[1]))
        for first in range(0, len(read), RUN):
            yield f"Trying a grid of {'x'.join(map(str, counts))}", first, len(read)
            table[read[first : first + RUN]] = self._weights(points[read[first : first + RUN]])
        return self.errors(look_up(table, *grid, queries))

    def counts_for(self, error: float, directions: int = _FEWEST) -> Steps[list[int]]:
        """Return the points on each axis of a small grid whose worst error is within `error`, or as near as helps."""
        counts = [directions if axis.wraps else _FEWEST for axis in self._space.axes]
        found = yield from self.of_grid(counts)
        while found.max() > error:
            finer = [[*counts[:axis], 2 * count - 1, *counts[axis + 1 :]] for axis, count in enumerate(counts)]
            trials = []
            for trial in finer:
                if math.prod(trial) <= MOST_POINTS:
                    trials.append(((yield from self.of_grid(trial)), trial))
            best = min(trials, key=lambda trial: np.square(trial[0]).sum(), default=None)
            if best is None or (best[0].mean() > _WORTHWHILE * found.mean() and math.prod(counts) > 1000):
                break
            found, counts = best
        return counts

    def of_solver(self) -> np.ndarray:
        layout = self._space.layout
        solver, goals = fit_solver(layout.points), layout.embedded(into_ranges(self._space, self.queries))
        asked, shares = goals, solver.weights(goals)
        for _ in range(_REFINEMENTS):
            asked = asked + goals - shares @ layout.points
            shares = solver.weights(asked)
        return self.errors(self._space.weights_for(shares, limited=False))


def summary(errors: np.ndarray, requested: float | None) -> dict[str, Any]:
    return {"requested": requested, "worst": tidy(errors.max()), "mean": tidy(errors.mean()), "samples": len(errors)}


def into_ranges(space: BlendSpace, queries: np.ndarray) -> np.ndarray:
    """Return (count, axes) queries as a reader takes them: directions wrapped, then all but a trajectory clamped."""
    wrapped = on_nearest_lap(space.axes, queries, space.ranges.mean(axis=1))
    return np.where([axis.is_trajectory for axis in space.axes], queries, np.clip(wrapped, *space.ranges.T))


def solver_data(space: BlendSpace) -> dict[str, Any]:
    """Return what a reader needs to run the `projected` solver. docs/formats.md gives the steps."""
    layout, in_core = space.layout, np.array([axis.kind.in_core for axis in space.axes])
    apart = distances(layout.points, layout.points)
    firsts, groups = np.unique((apart <= 1e-7 * apart.max()).argmax(axis=1), return_inverse=True)
    centre, radius = spread(layout.points[firsts]) if len(firsts) > 1 else (layout.points[0], 1.0)
    points = (layout.points[firsts] - centre) / radius
    members = np.eye(len(firsts))[groups].T
    shares = space.real_shares(members / members.sum(axis=1, keepdims=True), limited=False)
    pace, fastest = layout.pace
    return {
        "method": "projected",
        "spans": _digits(layout.spans / np.where([axis.wraps for axis in space.axes], 1.0, in_core)),
        "pace_axis": -1 if pace is None else pace,
        "fastest": _digits(fastest),
        "centre": _digits(centre),
        "radius": _digits(radius),
        "stiffness": STIFFNESS,
        "refinements": _REFINEMENTS,
        "points": _digits(points),
        "inverse": _digits(np.linalg.pinv(distances(points, points))),
        "shares": [[[index, tidy(row[index])] for index in np.flatnonzero(row).tolist()] for row in shares],
        "dilution": _digits(space.dilution),
    }


def _digits(values: Any) -> Any:
    return np.vectorize(lambda value: float(f"{value:.10g}") + 0.0)(values).tolist()
