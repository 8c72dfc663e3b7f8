"""The axes of an engine's blend node. They are the space's own, unless its motion mixes in straight lines on others."""

from __future__ import annotations

import numpy as np

from ..space.space import BlendSpace

_THIN = 0.01  # Of a range. Points that spread less than this across a line lie along it.


class NodePlane:
    """Points are (count, dims) in m/s, metres and degrees, with left turns positive."""

    def __init__(self, space: BlendSpace, fans_slope: bool, free: np.ndarray | None = None) -> None:
        """With `fans_slope`, a slope becomes the upward part of the speed, so that an idle belongs to every slope.

        Only the (axes,) `free` ones vary. The others stay `neutral`.
        """
        self.free = np.ones(len(space.axes), bool) if free is None else free
        self.neutral = np.clip(0.0, *space.ranges.T)
        names = [axis.name if own else "" for axis, own in zip(space.axes, self.free, strict=True)]
        units = [axis.kind.unit for axis in space.axes]
        self._in_core = np.array([axis.kind.in_core for axis in space.axes])
        spans = np.maximum(space.layout.spans, np.ptp(space.ranges, axis=1)) / self._in_core
        self._pace = next((names.index(name) for name in ("speed", "distance") if name in names), -1)
        fanned = ("travel_angle", "slope") if fans_slope else ("travel_angle",)
        self._angle = next((names.index(name) for name in fanned if name in names and self._pace >= 0), -1)
        self._is_velocity, rates = "travel_angle" in names, [axis.kind.is_rate for axis in space.axes]
        if self._angle >= 0:  # Velocities mix in straight lines, and a plane of them has no seam.
            pace, angle = self._pace, self._angle
            units[angle], rates[angle] = units[pace], rates[pace]
            if self._is_velocity:
                names[pace], names[angle], spans[[pace, angle]] = "forward", "right", 2 * spans[pace]
            else:
                names[angle], spans[angle] = "up", spans[pace] * np.radians(spans[angle])
        self._all = np.array(names), np.array(units), spans, np.array(rates)
        self._usual = self.neutral / self._in_core  # of an axis that is left out
        self._keep(np.array(sorted(np.flatnonzero(self.free), key=lambda row: names[row] != "right")))

    def of(self, queries: np.ndarray) -> np.ndarray:
        """Return the points of (count, axes) queries in core units."""
        return self._whole(queries)[:, self._columns]

    def queries(self, points: np.ndarray) -> np.ndarray:
        """The inverse of `of`."""
        whole = np.tile(self._usual, (len(points), 1))
        whole[:, self._columns] = points
        queries = whole * self._in_core
        if self._angle >= 0:
            pace, across = whole[:, self._pace], whole[:, self._angle]
            if self._is_velocity:
                queries[:, self._pace], queries[:, self._angle] = np.hypot(pace, across), np.arctan2(-across, pace)
            else:
                queries[:, self._angle] = np.arcsin(np.clip(across / np.maximum(pace, 1e-9), -1, 1))
        return queries

    def flatten_to(self, queries: np.ndarray) -> None:
        """Keep one axis of two if all `queries` lie along a line: with no triangle, a 2D node plays nothing."""
        scaled = self.of(queries) / self.spans
        if len(self.axes) != 2:
            return
        offsets = scaled - scaled.mean(axis=0)
        if (
            np.ptp(offsets @ np.linalg.eigh(offsets.T @ offsets)[1][:, 0])
            < _THIN * np.ptp(scaled, axis=0).max() + 1e-12
        ):
            spread, self._usual = np.ptp(scaled, axis=0), self._whole(queries).mean(axis=0)
            self._keep(self._columns[[np.argmax(spread >= 0.5 * spread.max())]])

    def _keep(self, columns: np.ndarray) -> None:
        self._columns = columns
        names, units, self.spans, self.is_rate = (values[columns] for values in self._all)
        self.axes, self.units = tuple(names.tolist()), tuple(units.tolist())

    def _whole(self, queries: np.ndarray) -> np.ndarray:
        points = queries / self._in_core
        if self._angle >= 0:
            pace, angle = queries[:, self._pace], queries[:, self._angle]
            points[:, self._angle] = pace * np.sin(angle) * (-1 if self._is_velocity else 1)
            points[:, self._pace] = pace * np.cos(angle) if self._is_velocity else pace
        return points
