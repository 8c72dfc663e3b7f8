"""Every solver tried on one space: how near it comes, how smoothly, with how many clips, and how fast."""

from __future__ import annotations

from dataclasses import dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np

from ..analysis.axes import tidy
from ..base.errors import BlendSpaceError
from ..base.progress import Steps
from ..maths.euler import wrap
from ..solvers import SOLVERS
from ..space import networks
from ..space.grid import grid_points, grid_values
from ..space.space import BlendSpace
from ..space.spec import Method
from .coverage import mixes

COLUMNS = {  # the label and unit of each figure in a row
    "error": ("Mean error", "%"),  # of the axes' ranges, before any trim
    "worst_error": ("Worst error", "%"),
    "steepness": ("Steepness", "%"),  # the weight that changes hands over 1% of the ranges: the 99th percentile
    "clips": ("Clips blended", ""),
    "fit_ms": ("Fit", "ms"),
    "query_ms": ("Query", "ms"),
}
_SAMPLES, _TIMED = 400, 9
_MAP = [33, 25]  # points along the first two axes
_NUDGE = 0.01


@dataclass(frozen=True, eq=False)
class Trial:
    row: dict[str, Any]  # "solver", "current", "reason" (why it does not apply, or empty), and COLUMNS, or None each
    maps: dict[str, np.ndarray]  # "error" and "steepness": (rows, columns) over the first two axes, -1 out of reach


def compare(space: BlendSpace, maps: bool = False) -> Steps[list[Trial]]:
    """Return a trial of each solver, all at the same requests, which the examples can reach."""
    space = space.unwarped
    if space.spec.members:
        reason = "A combined space has no solver of its own. Compare solvers on its members."
        return [Trial(_row(name, False, reason), {}) for name in SOLVERS]
    reference = BlendSpace(replace(space.spec, solver="projected", method=Method()), space)
    samples = _samples(reference)
    sheet = _sheet(reference) if maps else None
    trials = []
    for done, name in enumerate(SOLVERS):
        yield "Comparing solvers", done, len(SOLVERS)
        current = name == space.spec.solver
        try:
            started = perf_counter()
            built = yield from _with_solver(space, name)
            figures = {"fit_ms": 1000 * (perf_counter() - started), **_figures(built, samples)}
        except BlendSpaceError as error:
            trials.append(Trial(_row(name, current, str(error)), {}))
            continue
        row = _row(name, current) | {key: tidy(value) for key, value in figures.items()}
        trials.append(Trial(row, {} if sheet is None else _maps(built, *sheet)))
    yield "Comparing solvers", len(SOLVERS), len(SOLVERS)
    return trials


def _row(name: str, current: bool, reason: str = "") -> dict[str, Any]:
    return {"solver": name, "current": current, "reason": reason, **dict.fromkeys(COLUMNS)}


def _with_solver(space: BlendSpace, name: str) -> Steps[BlendSpace]:
    spec = replace(space.spec, solver=name)
    if name == "network":  # Even if it has one, so that the time is known and a stale one is not judged.
        spec = replace(spec, method=replace(spec.method, trained=(yield from networks.training(space))))
    return BlendSpace(spec, space)


def _samples(space: BlendSpace) -> np.ndarray:
    """Return (count, axes) requests within reach: spread evenly, or where the hull is too thin for that, mixes."""
    rng = np.random.default_rng(0)
    box = rng.uniform(space.ranges[:, 0], space.ranges[:, 1], (2 * _SAMPLES, len(space.axes)))
    inside = box[_is_reached(space, box)][:_SAMPLES] if len(space.axes) <= 4 else box[:0]
    return inside if len(inside) >= _SAMPLES // 4 else mixes(space, _SAMPLES)


def _sheet(space: BlendSpace) -> tuple[np.ndarray, np.ndarray]:
    """Return (count, axes) requests over the first two axes, and (rows, columns) which of them are within reach.

    Further axes are held at the examples' median.
    """
    dims = len(space.axes)
    values = grid_values(space.axes, space.ranges, [*_MAP, *[1] * dims][:dims], closed=True)
    queries = grid_points(values)
    queries[:, 2:] = np.median(space.positions[:, 2:], axis=0)
    return queries, _is_reached(space, queries).reshape(-1, len(values[0]))


def _is_reached(space: BlendSpace, queries: np.ndarray) -> np.ndarray:
    return _gaps(space, space.layout.solve(queries)[0], queries) < 0.01


def _gaps(space: BlendSpace, positions: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Return the (count,) distances between two sets of (count, axes) points, in percent of the ranges."""
    gaps = np.where([axis.wraps for axis in space.axes], wrap(positions - queries), positions - queries)
    least = [1e-9 if axis.is_manual else 20 * axis.kind.tolerance * axis.kind.in_core for axis in space.axes]
    return 100 * np.linalg.norm(gaps / np.maximum(np.ptp(space.ranges, axis=1), least), axis=1)


def _measured(space: BlendSpace, queries: np.ndarray, headings: np.ndarray) -> dict[str, np.ndarray]:
    """Return each of the (count, axes) queries' error, and its steepness along the steepest of `headings`."""
    weights = space.weights(queries)
    nudges = _NUDGE * np.ptp(space.ranges, axis=1) * headings
    return {
        "error": _gaps(space, space.layout.position_of(space.layout.solve(queries)[1], queries), queries),
        "steepness": 50 * np.abs(space.weights(queries + nudges) - weights).sum(axis=-1).max(axis=0),
        "clips": np.count_nonzero(weights, axis=1),
    }


def _figures(space: BlendSpace, samples: np.ndarray) -> dict[str, float]:
    headings = np.random.default_rng(1).normal(size=(1, *samples.shape))
    found = _measured(space, samples, headings / np.linalg.norm(headings, axis=-1, keepdims=True))
    times = [perf_counter()]
    for query in samples[:_TIMED]:
        space.weights(query)
        times.append(perf_counter())
    return {
        "error": float(found["error"].mean()),
        "worst_error": float(found["error"].max()),
        "steepness": float(np.percentile(found["steepness"], 99)),
        "clips": float(found["clips"].mean()),
        "query_ms": 1000 * float(np.median(np.diff(times))),
    }


def _maps(space: BlendSpace, queries: np.ndarray, reached: np.ndarray) -> dict[str, np.ndarray]:
    if not reached.any():
        return {}
    queries = queries[reached.ravel()]
    inwards = np.where(queries > space.ranges.mean(axis=1), -1, 1)
    found = _measured(space, queries, np.eye(len(space.axes))[:2, None] * inwards)
    maps = {name: np.full(reached.shape, -1.0) for name in ("error", "steepness")}
    for name, cells in maps.items():
        cells[reached] = found[name]
    return maps
