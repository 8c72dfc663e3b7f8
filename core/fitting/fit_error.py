"""How far what an engine plays is from Blender at each probe, and the limits on that."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..analysis.axes import Axis, tidy
from ..maths.euler import wrap
from ..space.space import BlendSpace
from .engine import Delivered, Engine
from .engine_playback import measured_columns
from .nodes import EngineNode, Mix
from .probes import Probes
from .samples import BlendSample

_PERSON = 1.8  # Metres: the size for which lengths are given.
_OF_A_LENGTH, _LEAST_LENGTH = 0.02, 0.02  # The limit on a speed or a distance: a part of it, or else m/s or metres.
_ANGLES = {"turn_rate": 1.5, "turn_angle": 1.5, "travel_angle": 3.0, "slope": 1.5}  # Degrees, or degrees a second.
_CADENCE = 10.0  # Per cent.
_SLIDE, _MORE_SLIDE = 0.1, 0.05  # m/s: in all, or more than the clips themselves have.
_CREEPING = {"m/s": 0.05, "deg/s": 40.0}  # Nearer to standing than this, steps are too small for a cadence to show.
# The m/s under which there is less and less of a direction to miss.
_SHOWS_FROM = {"travel_angle": _CREEPING["m/s"], "slope": _LEAST_LENGTH / np.radians(_ANGLES["slope"])}
_STRAIGHT = 3.0  # How many times more an error counts where it turns a straight request aside.
_HOPELESS = 1.4  # Times the limit. Past it a cost grows slowly, so that a jump in the space does not take every clip.
_OF_CADENCE = 0.5  # Its cost, beside the others'. It shows least.
_MOSTLY = 0.9  # Of the requests. A figure that is within its limit at fewer is worth a warning.
# By figure, its "unit", "mean", "worst" and the part of the requests that are "within" its limit.
Report = dict[str, dict[str, Any]]


class Errors(NamedTuple):
    node: EngineNode
    mix: Mix
    played: Delivered
    worst: np.ndarray  # (probes,) the largest error, where 1 is at its limit
    costs: np.ndarray  # (probes,) which a fit makes small


class FitJudge:
    def __init__(self, engine: Engine, probes: Probes) -> None:
        self.engine, self.probes, plane = engine, probes, engine.plane
        self.size = engine.space.profile.size / _PERSON
        self._errors = lru_cache(16)(self._judged)
        self._axes = [engine.space.axes[column] for column in engine.columns]
        self._goals = plane.queries(probes.points)[:, engine.columns].T
        is_length = np.isin(plane.units, ["m", "m/s"])
        paces = np.linalg.norm(probes.points[:, is_length], axis=1) if is_length.any() else np.inf
        self._limits, self._shows, self._care = np.ones((3, len(self._axes) + 2, len(probes.points)))
        for row, (axis, goal) in enumerate(zip(self._axes, self._goals, strict=True)):
            self._limits[row], self._shows[row] = _limit_on(axis, goal, paces, self.size)
            self._care[row, (np.abs(np.sin(goal)) < 1e-6) & (axis.name in _ANGLES)] = _STRAIGHT
        creeps = np.linalg.norm(probes.points / self.sized(_CREEPING, np.inf), axis=1) < 1
        # (probes,) of Blender's cycle, or 0 where any will do.
        self.frames = probes.stride_frames * engine.strides * ~(creeps & ("m/s" in plane.units))
        self._limits[-2], self._shows[-2] = _CADENCE, self.frames > 0
        if engine.blending.by_table and "right" not in plane.axes:  # It has the space's own weights for the rest.
            self._care *= probes.warped

    def sized(self, by_unit: dict[str, float], otherwise: float) -> np.ndarray:
        """Return (dims,) amounts on the plane's axes, for this body, from a person's."""
        units = self.engine.plane.units
        return np.array([by_unit.get(unit, otherwise) * (self.size if unit == "m/s" else 1) for unit in units])

    def frames_near(self, points: np.ndarray) -> np.ndarray:
        """Return the (count,) frames of Blender's cycle at the nearest probes at which that matters, or else 0."""
        apart = np.linalg.norm((points[:, None] - self.probes.points) / self.engine.plane.spans, axis=2)
        return self.frames[np.where(self.frames > 0, apart, np.inf).argmin(axis=1)]

    def errors(self, samples: Sequence[BlendSample]) -> Errors:
        return self._errors(tuple(samples))

    def _judged(self, samples: Sequence[BlendSample]) -> Errors:
        node = self.engine.node(samples)
        played = self.engine.play(samples, mix := node.mix(self.probes.points))
        felt = np.divide(*self._compared(played)) * self._care
        return Errors(node, mix, played, felt.max(axis=0), self._costs(felt))

    def costs(self, played: Delivered) -> np.ndarray:
        return self._costs(np.divide(*self._compared(played)) * self._care)

    def report(self, samples: Sequence[BlendSample]) -> Report:
        figures = [*((axis.name, axis.kind.unit) for axis in self._axes), ("cadence", "%"), ("slide", "m/s")]
        parts = self.probes.importance / self.probes.importance.sum()
        return {
            name: _figure(unit, own, limit, parts)
            for (name, unit), own, limit in zip(figures, *self._compared(self.errors(samples).played), strict=True)
        }

    def _compared(self, played: Delivered) -> tuple[np.ndarray, np.ndarray]:
        """Return the (figures, probes) errors and their limits: on each measured axis, of cadence, and of slide."""
        gaps = self.engine.plane.queries(played.motion)[:, self.engine.columns].T - self._goals
        on_axes = list(map(_in_units, self._axes, gaps))
        cadence = 100 * (self.frames / np.maximum(played.frames, 1) - 1)
        slide, limits = played.own_slide + played.more_slide.sum(axis=0), self._limits.copy()
        limits[-1] = np.maximum(_SLIDE * self.size, played.own_slide + _MORE_SLIDE * self.size)
        return np.abs([*on_axes, cadence, slide]) * self._shows, limits

    def _costs(self, over: np.ndarray) -> np.ndarray:
        steep = np.square(np.square(np.square(over)))  # So that what is within its limit hardly counts.
        steep = steep * (1 + over) / (1 + steep / _HOPELESS**8)
        steep[-2] *= _OF_CADENCE
        return steep.sum(axis=0) * self.probes.importance


def motion_report(space: BlendSpace, goals: np.ndarray, found: np.ndarray) -> Report:
    """Return how far what was `found` is from the `goals`. Both are (count, axes) in core units."""
    is_length = [axis.kind.unit in ("m", "m/s") for axis in space.axes]
    paces, report = np.linalg.norm(goals[:, is_length], axis=1) if any(is_length) else np.inf, {}
    for column in measured_columns(space):
        axis, goal = space.axes[column], goals[:, column]
        limit, shows = _limit_on(axis, goal, paces, space.profile.size / _PERSON)
        gaps = np.abs(_in_units(axis, found[:, column] - goal)) * shows
        report[axis.name] = _figure(axis.kind.unit, gaps, limit, np.full(len(gaps), 1 / len(gaps)))
    return report


def missed(report: Report) -> str:
    """Return, in words, the figures that are often past their limits."""
    return ", ".join(
        f"{name} by {one['mean']:.2g} {one['unit']} on average and {one['worst']:.2g} at worst"
        for name, one in report.items()
        if one["within"] < _MOSTLY
    )


def _limit_on(axis: Axis, goals: np.ndarray, paces: Any, size: float) -> tuple[Any, Any]:
    """Return the limits at (count,) `goals`, for a body of `size` people, and how much of an error there shows."""
    length = paces if axis.name.startswith("velocity_") else np.abs(goals)
    limit = _ANGLES.get(axis.name) or np.maximum(_OF_A_LENGTH * length, _LEAST_LENGTH * size)
    return limit, np.minimum(paces / (_SHOWS_FROM[axis.name] * size), 1.0) if axis.name in _SHOWS_FROM else 1.0


def _in_units(axis: Axis, gaps: np.ndarray) -> np.ndarray:
    return (wrap(gaps) if axis.wraps else gaps) / axis.kind.in_core


def _figure(unit: str, errors: np.ndarray, limits: Any, parts: np.ndarray) -> dict[str, Any]:
    within = tidy((errors <= limits) @ parts)
    return {"unit": unit, "mean": tidy(errors @ parts), "worst": tidy(errors.max()), "within": within}
