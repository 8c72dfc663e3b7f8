"""How far what an engine plays is from Blender at each probe, and the limits on that."""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..analysis.axes import tidy
from ..maths.euler import wrap
from .engine import Delivered, Engine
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
            if axis.name in _ANGLES:
                self._limits[row], self._care[row, np.abs(np.sin(goal)) < 1e-6] = _ANGLES[axis.name], _STRAIGHT
            else:
                length = paces if axis.name.startswith("velocity_") else np.abs(goal)
                self._limits[row] = np.maximum(_OF_A_LENGTH * length, _LEAST_LENGTH * self.size)
            if axis.name in _SHOWS_FROM:
                self._shows[row] = np.minimum(paces / (_SHOWS_FROM[axis.name] * self.size), 1.0)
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

    def report(self, samples: Sequence[BlendSample]) -> dict[str, dict[str, Any]]:
        """Return, by figure, its "unit", "mean", "worst" and the part of the requests that are "within" its limit."""
        figures = [*((axis.name, axis.kind.unit) for axis in self._axes), ("cadence", "%"), ("slide", "m/s")]
        parts = self.probes.importance / self.probes.importance.sum()
        return {
            name: {
                "unit": unit,
                "mean": tidy(own @ parts),
                "worst": tidy(own.max()),
                "within": tidy((own <= limit) @ parts),
            }
            for (name, unit), own, limit in zip(figures, *self._compared(self.errors(samples).played), strict=True)
        }

    def _compared(self, played: Delivered) -> tuple[np.ndarray, np.ndarray]:
        """Return the (figures, probes) errors and their limits: on each measured axis, of cadence, and of slide."""
        gaps = self.engine.plane.queries(played.motion)[:, self.engine.columns].T - self._goals
        on_axes = [
            (wrap(gap) if axis.wraps else gap) / axis.kind.in_core for axis, gap in zip(self._axes, gaps, strict=True)
        ]
        cadence = 100 * (self.frames / np.maximum(played.frames, 1) - 1)
        slide, limits = played.own_slide + played.more_slide.sum(axis=0), self._limits.copy()
        limits[-1] = np.maximum(_SLIDE * self.size, played.own_slide + _MORE_SLIDE * self.size)
        return np.abs([*on_axes, cadence, slide]) * self._shows, limits

    def _costs(self, over: np.ndarray) -> np.ndarray:
        steep = np.square(np.square(np.square(over)))  # So that what is within its limit hardly counts.
        steep = steep * (1 + over) / (1 + steep / _HOPELESS**8)
        steep[-2] *= _OF_CADENCE
        return steep.sum(axis=0) * self.probes.importance
