"""Heat maps: a value over a plane, worked out coarse to fine in small pieces, and its colours."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ..anim.pose import interpolate
from ..maths.euler import wrap
from ..maths.vectors import stacked
from ..quality import FIGURES, figures_at
from ..space.space import BlendSpace
from .display_values import from_shown
from .plot_area import Plane
from .reach_region import Work
from .style import ramp

_NEGATIVE = np.array([0.1, 0.75, 0.7])  # the colour of a weight of -50% or less
_SHOWN = 97  # points a side of the coloured sheet


@dataclass(frozen=True)
class HeatMap:
    label: str
    description: str
    number: int  # Files store it.
    sample: Callable[[BlendSpace, np.ndarray], np.ndarray]  # (count, axes) queries to (count, values)
    batch: int  # queries that take a few milliseconds
    side: int  # points a side, at the finest
    unit: str = ""
    top: float = 1.0  # the value of the last colour
    limit: float | None = None  # the most that is acceptable
    column: int = 0  # of the samples


def weights_at(space: BlendSpace, queries: np.ndarray) -> np.ndarray:
    """Return (count, examples) weights, with each extrapolated example's share in place of its 0."""
    pseudo = [bool(example.extrapolation) for example in space.spec.examples]
    if not any(pseudo):
        return space.weights(queries)
    shares = space.solve(queries).shares
    return np.where(pseudo, shares, space.weights_for(shares))


def errors_at(space: BlendSpace, queries: np.ndarray) -> np.ndarray:
    """Return (count, 1) gaps between requested and measured, on the worst axis, in percent of its range."""
    gaps = np.array([blend.measured for blend in space.blends(queries)]) - queries
    gaps = np.where([axis.wraps for axis in space.axes], wrap(gaps), gaps)
    spans = np.maximum(np.ptp(space.ranges, axis=1), [100 * a.kind.tolerance * a.kind.in_core for a in space.axes])
    return 100 * np.abs(gaps / spans).max(axis=1, keepdims=True)


def quality_at(space: BlendSpace, queries: np.ndarray) -> np.ndarray:
    """Return (count, figures) values. They cost the same together as alone, so all their maps share one job."""
    figures = figures_at(space, queries)
    return np.column_stack([figures[name] for name in FIGURES])


_ERROR = "How far the measured motion is from the request, as a share of the axis's range"
HEAT_MAPS = {
    "WEIGHT": HeatMap("Weight", "The weight of the active example", 1, weights_at, 16, 33, "%", 100),
    "DOMINANT": HeatMap("Dominant", "The example with the most weight, in its color", 2, weights_at, 16, 33),
    "ERROR": HeatMap("Error", _ERROR, 3, errors_at, 6, 33, "%", 10),
    **{
        name: HeatMap(
            label=figure.label.title(),
            description=f"Where it is above {figure.limit:g} {figure.unit}: {figure.remedy.rstrip('.')}",
            number=100 + zlib.crc32(name.encode()) % 1_000_000,
            sample=quality_at,
            batch=3,
            side=17,
            unit=figure.unit.replace("deg", "\u00b0"),
            top=2 * figure.limit,
            limit=figure.limit,
            column=column,
        )
        for column, (name, figure) in enumerate(FIGURES.items())
    },
}


def sampled(space: BlendSpace, plane: Plane, base: np.ndarray, kind: HeatMap) -> Work:
    """Yield ever finer (columns, rows, values) samples of the slice through the (axes,) `base`."""
    finest = kind.side if plane.v else 4 * kind.side - 3
    fractions = _lattice(finest, finest if plane.v else 1)
    values, done = np.zeros((*fractions.shape[:2], 0)), np.zeros(fractions.shape[:2], bool)
    stride = (finest - 1) // 4
    while stride:
        wanted = np.zeros_like(done)
        wanted[::stride, ::stride] = True
        columns, rows = np.nonzero(wanted & ~done)
        for first in range(0, len(columns), kind.batch):
            part = columns[first : first + kind.batch], rows[first : first + kind.batch]
            found = kind.sample(space, from_shown(space.axes, plane.positions(fractions[part], base)))
            values = values if values.size else np.zeros((*done.shape, found.shape[1]))
            values[part] = found
            yield None
        done = wanted
        yield values[::stride, ::stride].copy()
        stride //= 2


def colored(name: str, samples: np.ndarray, colors: np.ndarray, active: int | None) -> tuple[np.ndarray, np.ndarray]:
    """Return a (columns, rows, 2) sheet of fractions and its colours. `colors` is the examples' (examples, 4)."""
    fractions = _lattice(_SHOWN, _SHOWN if samples.shape[1] > 1 else 2)
    if name == "WEIGHT":
        samples = 100 * samples[..., [active or 0]] * (active is not None)
    for count in fractions.shape[:2]:
        samples = interpolate(samples, np.linspace(0, len(samples) - 1, count)).swapaxes(0, 1)
    if name == "DOMINANT":
        # A steep power, not a maximum, so that borders are smooth lines instead of stairs.
        lead = (np.maximum(samples, 0) / samples.max(axis=-1, keepdims=True)) ** 24
        strength = np.minimum(samples.max(-1, keepdims=True), 1)
        tints = lead @ colors[:, :3] / lead.sum(axis=-1, keepdims=True) * (0.25 + 0.35 * strength)
    else:
        tints = ramp(np.nan_to_num(samples[..., HEAT_MAPS[name].column]) / HEAT_MAPS[name].top)
    if name == "WEIGHT":
        tints += (_NEGATIVE - tints) * np.sqrt(np.clip(-samples / 50, 0, 1))
    return fractions, np.concatenate([tints, np.full_like(tints[..., :1], 0.9)], axis=-1)


def _lattice(columns: int, rows: int) -> np.ndarray:
    return stacked(np.linspace(0, 1, columns)[:, None], np.linspace(0, 1, rows))
