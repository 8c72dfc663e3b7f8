"""A curve to walk along, and how far along it a character is on each frame."""

from __future__ import annotations

from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..analysis.contacts import runs
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..maths.ground import UP
from ..maths.smoothing import ease, envelope, smooth
from ..modifiers.terrain import Heights
from ..playback.sequence import Route, check_length

_SPACING = 0.01  # Body sizes between the points at which a curve is kept.
_ROUNDING = 0.12  # Body sizes over which the heading rounds a corner, and the root a step. The path keeps its corners.
_TURNING_BACK, _HAIRPIN = np.radians(120), 0.3  # It doubles back where it turns by this much within these body sizes.
PIVOT = 0.03  # Body sizes over which the heading rounds such a place, if the character slows down for it.
_TOO_NEAR = 0.25  # Body sizes within which a target is not faced.
_MOST_POINTS = 200_000


class Pivot(NamedTuple):
    """How a character turns round on the spot."""

    rate: float  # radians a second
    braking: float  # m/s each second, before the turn and after it


class PathCurve:
    def __init__(
        self, points: np.ndarray, size: float, heights: Heights | None = None, pivot: Pivot | None = None, laps: int = 1
    ) -> None:
        """`points` is a (count, 3) polyline in metres, and `size` the body's. `heights` lays it on the ground.

        With a `pivot`, the character slows down to turn where it doubles back.
        A closed polyline may be gone round for several `laps`.
        """
        points, spacing = _resampled(points, _SPACING * size)
        cut = spacing - np.linalg.norm(np.diff(points, axis=0), axis=1)  # What a corner between two points adds.
        sigma = min(_ROUNDING * size / spacing, len(points) / 4)
        points[:, UP] = heights(points) if heights else points[:, UP]
        points, cut = np.vstack([*[points[:-1]] * (laps - 1), points]), np.tile(cut, laps)
        if heights:
            points[:, UP:] = smooth(points[:, UP:], sigma, 1)
        self.points, self.heights, self._size = points, heights, size
        self._along = ground.accumulated(np.linalg.norm(np.diff(points, axis=0), axis=1) + cut)
        self.length = float(self._along[-1])
        steps = np.gradient(points, axis=0)
        turning = np.column_stack([np.unwrap(np.arctan2(steps[:, 1], steps[:, 0])), np.arcsin(_unit(steps)[:, UP])])
        self._angles = smooth(turning, sigma, 1)
        self._limits = np.full(len(points), np.inf)  # m/s
        hairpins = _hairpins(turning[:, 0], max(round(_HAIRPIN * size / spacing / 2), 1))
        self.doubles_back = [float(self._along[(first + last) // 2]) for first, last in runs(hairpins).tolist()]
        if pivot and self.doubles_back:
            near = envelope(hairpins.astype(float), max(round(3 * sigma), 1), False)
            tight = smooth(turning[:, :1], PIVOT * size / spacing, 1)[:, 0]
            self._angles[:, 0] += near * (tight - self._angles[:, 0])
            bend = np.maximum(np.abs(np.gradient(self._angles[:, 0])) / spacing * near, 1e-6)
            self._limits = _within_braking(pivot.rate / bend, self._along, pivot.braking)

    def route(self, distances: np.ndarray, target: np.ndarray | None = None) -> Route:
        """Return the route that is (frames,) `distances` along, facing ahead or a (frames, 3) or (3,) `target`."""
        *place, heading, slope = (np.interp(distances, self._along, c) for c in (*self.points.T, *self._angles.T))
        places = np.column_stack(place)
        tangents = np.column_stack([np.cos(heading) * np.cos(slope), np.sin(heading) * np.cos(slope), np.sin(slope)])
        if target is not None:
            heading = _facing(target - places, _TOO_NEAR * self._size, heading)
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

    def seconds(self, speed: float) -> float:
        """Return how long it takes at `speed`, and slower where it must."""
        return float(self._times(speed)[-1])

    def distances(self, seconds: float, easing: float, fps: float) -> np.ndarray:
        """Return how far along it is on each frame, to arrive `seconds` later. It takes `easing` seconds to set off
        from standing, and as many to stop."""
        check_length(seconds * fps)
        count = max(round(seconds * fps), 2)
        middles = np.arange(count) + 0.5
        covered = ground.accumulated(ease(np.minimum(middles, count - middles) / max(easing * fps, 1e-9)))
        if np.isinf(self._limits).all():
            return covered * self.length / covered[-1]
        # Short of time, it hurries the turns as well, rather than sprint between them.
        speeds = self.length * fps / covered[-1] * np.geomspace(2, 1, 24)
        times = self._times(np.interp(covered[-1] / fps, [self.seconds(speed) for speed in speeds], speeds))
        return np.interp(covered * times[-1] / covered[-1], times, self._along)

    def step(self, distance: float, wanted: float, fps: float) -> float:
        """Return how much of a frame's `wanted` step from `distance` is left once it has braked."""
        if not self.doubles_back:
            return wanted
        time = np.interp(distance, self._along, self._quickest) + 1 / fps
        return min(wanted, float(np.interp(time, self._quickest, self._along, right=np.inf)) - distance)

    def braked(self, steps: np.ndarray, fps: float) -> np.ndarray:
        """Return how far along it is on each frame, if it takes (frames - 1,) `steps` or as much of them as it can."""
        if not self.doubles_back:
            return ground.accumulated(steps)
        return np.fromiter(
            accumulate(steps.tolist(), lambda at, step: at + self.step(at, step, fps), initial=0.0), float
        )

    @cached_property
    def _quickest(self) -> np.ndarray:
        return self._times(np.inf)

    def _times(self, speed: float) -> np.ndarray:
        speeds = np.minimum(self._limits, speed)
        return ground.accumulated(2 * np.diff(self._along) / (speeds[1:] + speeds[:-1]))


def _facing(away: np.ndarray, near: float, otherwise: np.ndarray) -> np.ndarray:
    """Return the (frames,) headings to a target (frames, 3) `away`. They turn evenly for as long as it is `near`."""
    clear = np.flatnonzero(np.hypot(away[:, 0], away[:, 1]) > near)
    if not len(clear):
        return otherwise
    # Straight through it, rounding must not choose the way round.
    bias = 1e-3 * np.arange(len(clear))
    headings = np.unwrap(np.arctan2(away[clear, 1], away[clear, 0]) - bias) + bias
    return np.interp(np.arange(len(away)), clear, headings)


def _hairpins(headings: np.ndarray, reach: int) -> np.ndarray:
    """Return (count,) whether the unwrapped `headings` turn back within `reach` points to each side."""
    padded = np.pad(headings, reach, "edge")
    return np.abs(padded[2 * reach :] - padded[: -2 * reach]) > _TURNING_BACK


def _within_braking(limits: np.ndarray, along: np.ndarray, braking: float) -> np.ndarray:
    """Return the highest (count,) speeds under `limits` that change by at most `braking` each second."""
    gained = 2 * braking * along
    leaving = np.minimum.accumulate(limits**2 - gained) + gained
    coming = np.minimum.accumulate((limits**2 + gained)[::-1])[::-1] - gained
    return np.sqrt(np.minimum(leaving, coming))


def _resampled(points: np.ndarray, spacing: float) -> tuple[np.ndarray, float]:
    """Return even points about `spacing` apart along the polyline, and how far apart they are."""
    if not np.isfinite(points).all() or len(points) < 2 or np.ptp(points[:, :2], axis=0).max() < 5 * spacing:
        raise BlendSpaceError("The path does not lead anywhere over the ground. Give it two points that are apart.")
    along = ground.accumulated(np.linalg.norm(np.diff(points, axis=0), axis=1))
    even = np.linspace(0.0, along[-1], min(round(along[-1] / spacing) + 1, _MOST_POINTS))
    return np.column_stack([np.interp(even, along, column) for column in points.T]), float(even[1])


def _unit(vectors: np.ndarray) -> np.ndarray:
    return np.clip(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-30), -1.0, 1.0)
