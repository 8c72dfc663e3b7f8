"""Where the examples sit, and how far they reach.

Solvers mix points in straight lines, so positions are first embedded in coordinates in which motion really does mix
that way. Each axis is scaled by its range. A direction goes on a circle, and directions and slopes are multiplied by
the speed, so that an idle sits at the centre and belongs to all of them.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..analysis import trajectory
from ..analysis.axes import Axis
from ..maths.euler import wrap
from ..maths.hull import nearest_in_each, rows_at_once
from ..solvers.base import distances
from .directions import Sector, find_sectors, into_arc

_LEAST_RANGE = 20  # Tolerances. Scaling a narrower range up would turn measuring noise into an axis.
_WIDEST_MIX = np.radians(90)  # Clips that go more different ways than this cancel out instead of mixing.
_FIRM = 20.0  # Out of reach, a blend gives up this much more readily on other axes than on its direction.
_SOFT = 0.05  # The same, for an axis that it gives up first.
_CREEPING = 0.02  # Of the fastest speed.
NEGLIGIBLE = 1e-5


class Embedding:
    def __init__(self, axes: Sequence[Axis], positions: np.ndarray, directed: np.ndarray) -> None:
        """`positions` is (examples, axes) in core units; (examples,) `directed` is false for those that go nowhere."""
        self.axes, self.positions, self.directed = tuple(axes), positions, directed
        names = [axis.name for axis in axes]
        self._pace = next((names.index(name) for name in ("speed", "distance") if name in names), None)
        self._angle = names.index("travel_angle") if "travel_angle" in names else None
        self._slope = names.index("slope") if "slope" in names and self._pace is not None else None
        self._ahead = np.flatnonzero([axis.is_trajectory for axis in axes])
        self._straight = [index for index in range(len(axes)) if index != self._angle]
        if self._pace is None:
            self._reach = (directed if directed.any() else ~directed).astype(float)
        else:
            self._fastest = max(np.abs(positions[:, self._pace]).max(), 1e-9)
            self._reach = np.abs(positions[:, self._pace]) / self._fastest

        fitted = np.column_stack([positions.min(axis=0), positions.max(axis=0)])
        self._sectors = [Sector(-np.pi, np.pi, 0.0, np.arange(len(positions)))]
        if self._angle is not None:
            going = self._reach > 0.01
            self._sectors = find_sectors(positions[:, self._angle], going if going.any() else ~going)
            fitted[self._angle] = self._sectors[0].low, self._sectors[-1].high
        self.ranges = np.array([axis.limits or fit for axis, fit in zip(axes, fitted, strict=True)])  # (axes, 2)
        least = [1e-9 if axis.is_manual else _LEAST_RANGE * axis.kind.tolerance * axis.kind.in_core for axis in axes]
        self.spans = np.maximum(np.ptp(self.ranges, axis=1), least)
        if self._angle is not None:
            self.spans[self._angle] = min(self.spans[self._angle], 2.0)  # The circle's diameter.
        for alike in ([axis.is_trajectory and axis.kind.unit == unit for axis in axes] for unit in ("m", "")):
            # A trajectory's values are of two kinds, and each kind has one scale.
            self.spans[alike] = self.spans[alike].max(initial=1.0)
        self.points = self.embed_examples(positions)
        self._firmness, self._on_direction = np.ones(self.points.shape[1]), _FIRM

    def give_way_on(self, *names: str) -> None:
        """From now on, meet a request that is out of reach on the other axes first. A warp makes up for these."""
        self._firmness[[row for row, index in enumerate(self._straight) if self.axes[index].name in names]] = _SOFT
        self._on_direction = _SOFT if "travel_angle" in names else _FIRM

    def nearest_mixes(self, queries: np.ndarray) -> np.ndarray:
        """Return (count, examples) shares that reach the hull's nearest points to clamped (count, axes) queries."""
        corners, step = np.zeros((len(queries), len(self.points))), rows_at_once(self.points)
        for first in range(0, len(queries), step):
            some, found = queries[first : first + step], corners[first : first + step]
            for number, rows, cells in self._by_sector(some):
                found[cells] = self._nearest(self._sectors[number], some[rows])
        return corners

    def position_of(self, shares: np.ndarray, queries: np.ndarray) -> np.ndarray:
        """Return the (count, axes) positions of mixes. One that goes nowhere takes its query's direction and slope."""
        positions = shares @ self.positions
        if len(self._ahead):
            positions[:, self._ahead] = trajectory.bent(
                shares @ trajectory.straightened(self.positions[:, self._ahead])
            )
        if self._slope is None and self._angle is None:
            return positions
        going = shares * self._reach
        total = going.sum(axis=1)
        moves = total > NEGLIGIBLE
        if self._slope is not None:
            slope = going @ self.positions[:, self._slope] / np.where(moves, total, 1.0)
            positions[:, self._slope] = np.where(moves, slope, queries[:, self._slope])
        if self._angle is not None:
            asked = queries[:, self._angle]
            off = np.angle((going * np.exp(1j * (self.positions[:, self._angle] - asked[:, None]))).sum(axis=1))
            positions[:, self._angle] = asked + np.where(moves, off, 0.0)
        return positions

    def offsets_from(self, goals: np.ndarray) -> np.ndarray:
        """Return (count, examples, axes) offsets that mix to zero where the examples mix to (count, axes) `goals`."""
        embedded, reach = self.embedded(goals), self._reach_of(goals)
        offsets = (self.points - embedded[:, None])[..., : len(self.axes)]
        # A slow blend's direction and slope matter as much as a fast one's.
        pull = self._reach / np.maximum(reach, _CREEPING)[:, None]
        if self._slope is not None:
            rise = self.positions[:, self._slope] - goals[:, self._slope, None]
            offsets[..., self._straight.index(self._slope)] = pull * rise / self.spans[self._slope]
        if self._angle is not None:
            off = self.positions[:, self._angle] - goals[:, self._angle, None]
            offsets[..., -1] = pull * np.sin(off) / self.spans[self._angle]
        return offsets

    def embed_examples(self, positions: np.ndarray) -> np.ndarray:
        """Return the solver's coordinates for the examples, were they at (examples, axes) `positions`."""
        return self._embed(positions, self._reach)

    def embedded(self, queries: np.ndarray) -> np.ndarray:
        """Return the solver's coordinates for (count, axes) queries."""
        return self._embed(queries, self._reach_of(queries))

    @property
    def pace(self) -> tuple[int | None, float]:
        """The axis that directions and slopes are multiplied by, and its value at which they count in full."""
        return self._pace, 1.0 if self._pace is None else float(self._fastest)

    def coincident(self) -> list[tuple[int, int]]:
        """Return the pairs of examples that sit in practically the same place."""
        return [(a, b) for a, b in np.argwhere(np.triu(distances(self.points, self.points) < 1e-3, 1)).tolist()]

    def is_thin(self) -> bool:
        """Return whether the examples lie along a line or plane, so that some axis hardly can be set on its own."""
        if len(self.axes) < 2 or len(self.points) < 2 or len(self._sectors) > 1:
            return False
        if len(self._ahead):  # Its twelve values are never independent.
            return False
        layouts = [self.points]
        if len({axis.kind.unit for axis in self.axes}) == 1 and self._angle is None:
            layouts.append(self.positions)  # Scaling by the ranges would stretch a level sliver into a fair shape.
        for points in layouts:
            spread = np.append(np.linalg.svd(points - points.mean(axis=0), compute_uv=False), np.zeros(len(self.axes)))
            if spread[len(self.axes) - 1] < 0.03 * spread[0]:
                return True
        return False

    def clamped(self, queries: np.ndarray) -> np.ndarray:
        """Return (count, axes) queries brought into the axes' ranges."""
        clamped = np.minimum(np.maximum(queries, self.ranges[:, 0]), self.ranges[:, 1])
        if len(self._ahead):  # Cutting its values one by one would change its shape.
            clamped[:, self._ahead] = queries[:, self._ahead]
        if self._angle is not None:
            angles = into_arc(queries[:, self._angle], *self.ranges[self._angle])
            clamped[:, self._angle] = np.choose(self._sector_of(angles), [s.nearest(angles) for s in self._sectors])
        return clamped

    def _reach_of(self, queries: np.ndarray) -> np.ndarray:
        return np.ones(len(queries)) if self._pace is None else np.abs(queries[:, self._pace]) / self._fastest

    def _by_sector(self, queries: np.ndarray) -> Iterator[tuple[int, Any, Any]]:
        """Yield each sector that has queries, their rows, and the index of its part of a (queries, examples) table."""
        if self._angle is None:
            yield 0, slice(None), slice(None)
            return
        sectors = self._sector_of(queries[:, self._angle])
        for number in sorted(set(sectors.tolist())):
            rows = np.flatnonzero(sectors == number)
            yield number, rows, (rows[:, None], self._sectors[number].members)

    def _sector_of(self, angles: np.ndarray) -> np.ndarray:
        return np.abs(wrap(np.array([sector.nearest(angles) for sector in self._sectors]) - angles)).argmin(axis=0)

    def _embed(self, positions: np.ndarray, reach: np.ndarray) -> np.ndarray:
        scaled = positions / self.spans
        if len(self._ahead):
            scaled[:, self._ahead] = trajectory.straightened(positions[:, self._ahead]) / self.spans[self._ahead]
        if self._slope is not None:
            scaled[:, self._slope] *= reach
        if self._angle is None:
            return scaled
        angles, radius = positions[:, self._angle], reach / self.spans[self._angle]
        return np.column_stack([scaled[:, self._straight], radius * np.cos(angles), radius * np.sin(angles)])

    def _nearest(self, sector: Sector, queries: np.ndarray) -> np.ndarray:
        """Return (count, members) weights for the points of the sector's hull nearest (count, axes) queries."""
        reach = self._reach_of(queries)
        apart = (self.points.take(sector.members, axis=0) - self._embed(queries, reach)[:, None]) * self._firmness
        if self._angle is None:
            return nearest_in_each(apart)
        # A mix of two directions lies on a chord, inside the circle. So the direction must be right, while the
        # radius need only be as large as it can be, and not so small that the clips cancel.
        off = self.positions[sector.members, self._angle] - queries[:, self._angle, None]
        radius = self._reach[sector.members] / self.spans[self._angle]
        shortfall = (
            min(self._on_direction, 1.0) / 100 * (radius * np.cos(off) - reach[:, None] / self.spans[self._angle])
        )
        offsets = np.dstack([apart[..., :-2], self._on_direction * radius * np.sin(off), shortfall])
        spare = self._on_direction * radius * (np.cos(off) - 0.99 * np.cos(max(_WIDEST_MIX, sector.widest_gap) / 2))
        # Each point is listed with and without its spare coherence, so that only a lack of it costs anything.
        listed = np.hstack([np.dstack([offsets, spare]), np.dstack([offsets, np.minimum(spare, 0)])])
        return nearest_in_each(listed).reshape(len(queries), 2, -1).sum(axis=1)
