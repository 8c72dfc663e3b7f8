"""Checking a whole space."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..analysis.axes import finite, tidy, to_values
from ..base.errors import quoted, unknown_name
from ..base.progress import Steps
from ..space.blend import Blend
from ..space.grid import grid_points, grid_values
from ..space.problems import describe, unmeasured
from ..space.space import BlendSpace
from . import coverage
from .figures import FIGURES, figures_of

FORMAT, VERSION = "blendspace-check", 1
COVERAGE = "coverage"  # The one limit that is a least value: the part of the ranges that the examples reach, in %.
_POINTS_BY_AXES = {1: 33, 2: 13, 3: 6, 4: 4, 5: 3}
_MIXES = 100
_BATCH = 128
_SETTLING = 6


@dataclass(frozen=True, eq=False)
class Sweep:
    """A grid over the ranges. Points that are out of reach are judged at the nearest that is not."""

    space: BlendSpace
    values: list[np.ndarray]  # along each axis; empty if the points are scattered instead
    inside: np.ndarray  # (points,)
    blends: list[Blend]  # the grid's, then one at each example
    figures: dict[str, np.ndarray]  # for each of `blends`
    advice: list[str]

    def worst(self, figure: str) -> Blend:
        return self.blends[int(self.figures[figure].argmax())]


def sweep(space: BlendSpace, counts: list[int] | None = None) -> Steps[Sweep]:
    if any(axis.is_trajectory for axis in space.axes):  # Hardly any point of a grid would be a trajectory at all.
        values, queries = [], coverage.mixes(space, math.prod(counts or [_MIXES]))
    else:
        values = grid_values(space.axes, space.ranges, counts or [_POINTS_BY_AXES.get(len(space.axes), 2)], closed=True)
        queries = grid_points(values)
    edge = space.reached(queries)
    inside = ~np.any([axis.differs(*pair) for axis, *pair in zip(space.axes, edge.T, queries.T, strict=True)], axis=0)
    points = np.vstack([edge, space.layout.clamped(space.positions)])
    # Where one member of a combined space falls short, the mix does too, even when asked for its own nearest point.
    for _ in range(_SETTLING if space.spec.members else 0):
        points = space.layout.solve(points)[0]
    blends: list[Blend] = []
    parts = []
    for first in range(0, len(points), _BATCH):
        yield "Checking", first, len(points)
        blends += space.blends(points[first : first + _BATCH])
        parts.append(figures_of(space, blends[first:]))
    yield "Checking", len(points), len(points)
    figures = {name: np.concatenate([part[name] for part in parts]) for name in FIGURES}
    return Sweep(space, values, inside, blends, figures, coverage.advice(space, queries, edge, inside))


def read_limits(given: Mapping[str, float]) -> dict[str, float]:
    """Return every limit, with those `given` in place of the defaults."""
    limits = {**{name: figure.limit for name, figure in FIGURES.items()}, COVERAGE: 0.0}
    for name, value in given.items():
        if name not in limits:
            raise unknown_name("limit", name, limits)
        limits[name] = finite(value, name)
    return limits


def summary(swept: Sweep, limits: Mapping[str, float]) -> dict[str, Any]:
    """Return the verdict as plain data in file units."""
    space = swept.space
    figures, problems = {}, unmeasured(space.spec, space.clip_set)
    for name, figure in FIGURES.items():
        found, blend = swept.figures[name], swept.worst(name)
        heaviest = [space.clips[i].name for i in np.argsort(-blend.weights)[:3] if blend.weights[i] > 0.1]
        if name == "steepness":  # It is the neighbours' doing as much as the heaviest example's.
            points = space.layout.points
            heaviest = [
                space.clips[i].name for i in np.argsort(np.linalg.norm(points - blend.weights @ points, axis=1))[:2]
            ]
        figures[name] = {
            "label": figure.label,
            "unit": figure.unit,
            "median": tidy(np.median(found)),
            "worst": tidy(found.max()),
            "limit": limits[name],
            "passed": bool(found.max() <= limits[name]),
            "at": to_values(space.axes, blend.requested),
            "measured": to_values(space.axes, blend.measured),
            "examples": heaviest,
        }
        if not figures[name]["passed"]:
            worst = f"{found.max():.3g} {figure.unit} at {describe(space.axes, blend.requested)}"
            unlocked = name in ("slide", "penetration") and not space.spec.foot_lock
            remedy = "Turn Foot Lock on." if unlocked else figure.remedy
            if name == "slide" and not unlocked and (keyed := set(heaviest) & set(space.foot_curves.slipping())):
                remedy = f"It is keyed into {quoted(sorted(keyed))}. Mend the keys, or set the contacts to plant it."
            problems.append(f"{figure.label} reaches {worst}, near {quoted(heaviest)}. {remedy}")
    covered = tidy(100 * swept.inside.mean())
    reach = {"percent": covered, "limit": limits[COVERAGE], "passed": covered >= limits[COVERAGE]}
    return {
        "format": FORMAT,
        "version": VERSION,
        "space": space.spec.name,
        "passed": not problems and reach["passed"],
        "points": len(swept.blends),
        "figures": figures,
        COVERAGE: reach,
        "advice": [*problems, *swept.advice],
    }
