"""Where positions go on a graph of one or two axes, and back."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.axes import Axis, short
from ..maths.euler import wrap
from .canvas import Box

FOOT = 0.3048  # Metres.
_HUB = 0.3  # The share of a compass left empty when its radius is not a speed, and so has no true zero.


@dataclass(frozen=True)
class Scale:
    """One axis as it is shown. `low` and `high` are in core units, of which `unit` is `in_core`."""

    index: int
    axis: Axis
    unit: str
    in_core: float
    low: float
    high: float

    @property
    def title(self) -> str:
        return f"{self.axis.label} ({self.unit})" if self.unit else self.axis.label

    def text(self, value: float, unit: bool = True) -> str:
        places = max(0, 2 - math.floor(math.log10((self.high - self.low) / self.in_core))) + (self.unit[:1] == "\u00b0")
        number = short(value / self.in_core, min(places, 1) if self.unit[:1] == "\u00b0" else places)
        return number + (" " * self.unit[:1].isalpha() + self.unit) * unit

    def step(self, most: float) -> float:
        """Return the smallest round step, in core units, that cuts the range into `most` parts or fewer."""
        least = (self.high - self.low) / self.in_core / max(most, 1)
        power = 10.0 ** math.floor(math.log10(least))
        angular = self.unit.startswith("\u00b0") and 10 < least <= 180
        steps = (15, 30, 45, 90, 180) if angular else (power, 2 * power, 5 * power, 10 * power)
        return next(step for step in steps if step >= least * (1 - 1e-6)) * self.in_core

    def ticks(self, most: float) -> np.ndarray:
        step = self.step(most)
        return np.arange(math.ceil(self.low / step - 0.02), math.floor(self.high / step + 0.02) + 1) * step

    def fraction(self, values: np.ndarray) -> np.ndarray:
        middle = (self.low + self.high) / 2
        offsets = values - middle
        if self.axis.wraps:
            offsets = np.where(np.abs(offsets) > np.pi + 1e-4, wrap(offsets), offsets)
        return 0.5 + offsets / (self.high - self.low)

    def value(self, fractions: np.ndarray) -> np.ndarray:
        return self.low + fractions * (self.high - self.low)


def make_scales(axes: Sequence[Axis], ranges: np.ndarray, positions: np.ndarray, feet: bool = False) -> list[Scale]:
    """Return scales that cover the (axes, 2) ranges and the (examples, axes) positions."""
    scales = []
    for index, axis in enumerate(axes):
        values = ranges[index] if axis.wraps else np.append(ranges[index], positions[:, index])
        low, high = float(values.min()), float(values.max())
        unit, in_core = axis.kind.unit.replace("deg", "\u00b0"), axis.kind.in_core
        if high - low < (1e-6 if axis.is_manual else 20 * axis.kind.tolerance * in_core):
            low, high = low - 50 * axis.kind.tolerance * in_core, high + 50 * axis.kind.tolerance * in_core
        if feet and unit.startswith("m"):
            unit, in_core = unit.replace("m", "ft"), FOOT
        scales.append(Scale(index, axis, unit, in_core, low, high))
    return scales


@dataclass(frozen=True)
class Plane:
    """The axes on show. On a compass `u` is the direction, with forward up and left to the left, and `v` the radius."""

    u: Scale
    v: Scale | None
    polar: bool

    @classmethod
    def of(cls, scales: Sequence[Scale], across: str, up: str, polar: bool) -> Plane:
        """Return the plane of the axes with these names. One that is not among `scales` is chosen for the user."""
        u, v = (next((scale for scale in scales if scale.axis.name == name), None) for name in (across, up))
        u = u or next(scale for scale in scales if scale is not v or len(scales) == 1)
        v = v if v is not u else None
        v = v or next((scale for scale in scales if scale is not u), None)
        if polar and v and v.axis.wraps:
            u, v = v, u
        if not (polar and u.axis.wraps):
            return cls(u, v, False)
        if v and v.axis.name in ("speed", "distance") and v.low > 0:
            v = replace(v, low=0.0)
        return cls(replace(u, low=-np.pi, high=np.pi), v, True)

    @property
    def scales(self) -> tuple[Scale, ...]:
        return (self.u, self.v) if self.v else (self.u,)

    @property
    def indices(self) -> list[int]:
        return [scale.index for scale in self.scales]

    @property
    def hub(self) -> float:
        return 0.0 if self.v and self.v.axis.name in ("speed", "distance") and self.v.low == 0 else _HUB

    def fractions(self, positions: np.ndarray) -> np.ndarray:
        """Return (..., 2) fractions of the two scales for (..., axes) positions."""
        across = self.u.fraction(positions[..., self.u.index])
        up = self.v.fraction(positions[..., self.v.index]) if self.v else np.full_like(across, 1 if self.polar else 0.5)
        return np.stack([across, up], axis=-1)

    def positions(self, fractions: np.ndarray, base: np.ndarray) -> np.ndarray:
        """Return (..., axes) positions for (..., 2) fractions. Axes not on show come from the (axes,) `base`."""
        positions = np.tile(base, (*fractions.shape[:-1], 1))
        for column, scale in enumerate(self.scales):
            positions[..., scale.index] = scale.value(fractions[..., column])
        return positions

    def flat(self, fractions: np.ndarray) -> np.ndarray:
        """Return (..., 2) places in the unit square."""
        if not self.polar:
            return fractions
        angles = self.u.value(fractions[..., :1])
        radii = np.maximum(self.hub + (1 - self.hub) * fractions[..., 1:], 0)
        return 0.5 + 0.5 * radii * np.concatenate([-np.sin(angles), np.cos(angles)], axis=-1)

    def unflat(self, place: np.ndarray) -> np.ndarray:
        if not self.polar:
            return place
        x, y = 2 * place - 1
        return np.array([0.5 + math.atan2(-x, y) / (2 * np.pi), (math.hypot(x, y) - self.hub) / (1 - self.hub)])


@dataclass(frozen=True)
class PlotArea:
    """A plane on the screen: its unit square is `box`."""

    plane: Plane
    box: Box

    def at(self, fractions: np.ndarray) -> np.ndarray:
        """Return (..., 2) pixels for (..., 2) fractions of the scales."""
        return self.plane.flat(fractions) * (self.box.width, self.box.height) + self.box[:2]

    def pixels(self, positions: np.ndarray) -> np.ndarray:
        return self.at(self.plane.fractions(positions))

    def position(self, pixel: np.ndarray, base: np.ndarray, snap: bool = False, inside: bool = False) -> np.ndarray:
        """Return the (axes,) position under `pixel`, if asked on round values, and if asked within the scales."""
        fractions = self.plane.unflat((pixel - self.box[:2]) / (self.box.width, self.box.height))
        lowest = 0 if inside or (self.plane.polar and not self.plane.hub) else -np.inf
        position = self.plane.positions(np.clip(fractions, lowest, 1 if inside else np.inf), base)
        for scale in self.plane.scales if snap else ():
            step = scale.step(24)
            position[scale.index] = round(position[scale.index] / step) * step
        return position
