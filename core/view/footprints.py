"""Where a blend's feet land on the ground, behind the character and ahead of it. World metres."""

from __future__ import annotations

import numpy as np

from ..anim.pose import interpolate
from ..maths import ground
from ..maths.ground import UP, YAW
from ..maths.vectors import on_circle
from ..space.evaluator import Evaluator
from ..space.events import foot_labels
from ..space.space import BlendSpace
from .footfalls import steps_taken
from .scene_shapes import Shapes, chained
from .style import foot_color

_BEHIND, _AHEAD = 1.0, 2.0  # Seconds over which they fade.
_RIM = on_circle(np.linspace(0, 2 * np.pi, 17), 0.0)
# A fan in body sizes, with the toe joint at the origin. It is wider at the front, so that it shows its way.
_PRINT = np.pad(chained(_RIM * [0.05, 0.02, 0] * (1 + 0.25 * _RIM[:, :1] * [0, 1, 0])), ((0, 0), (1, 0), (0, 0)))
_LIFT = 0.003  # Body sizes, to stay clear of a floor.


class Footprints:
    def __init__(self, space: BlendSpace, evaluator: Evaluator) -> None:
        plan, clip_set, curves = evaluator.plan, space.clip_set, space.foot_curves
        self._fps, self._size, self._travels = plan.fps, clip_set.profile.size, plan.steps.any()
        # A cycle gets laps before and after it, enough for all that is ever in view.
        self._lap = len(plan.steps) if plan.kind == "cycle" else 0
        self._laps = int(_AHEAD * plan.fps // self._lap) + 2 if self._lap else 0
        self._path = ground.from_steps(np.tile(plan.steps, (2 * self._laps + 1, 1)), np.zeros(4))
        rows = [(foot, *span) for foot, spans in enumerate(steps_taken(space, evaluator)[0]) for span in spans]
        feet, self._spans = np.array([row[0] for row in rows], int), np.array([row[1:] for row in rows]).reshape(-1, 2)
        self._colors = np.array([foot_color(label) for label in foot_labels(clip_set)]).reshape(-1, 4)[feet]
        self.places = np.zeros((0, 4))  # placements along the path, of each contact in each lap
        if not rows:
            return
        middles = self._spans.mean(axis=1)
        toes = (evaluator.targets or curves.free_targets(plan)).toes[plan.rows]
        toes = interpolate(toes, middles % self._lap if self._lap else middles)[np.arange(len(feet)), feet]
        toes[:, UP] -= clip_set.home[UP] + clip_set.clips[0].floor[feet] - clip_set.profile.floor - _LIFT * self._size
        shifts = self._lap * np.arange(2 * self._laps + 1 if self._travels else 1)
        roots = interpolate(self._path, np.add.outer(shifts, middles).ravel())
        self.places = np.column_stack([ground.placed_at(roots, np.tile(toes, (len(shifts), 1))), roots[:, YAW]])
        self._spans = (self._spans + shifts[:, None, None]).reshape(-1, 2)
        self._colors = np.tile(self._colors, (len(shifts), 1))

    def around(self, frame: float, placement: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (count, 4) placements and colours in view on a `frame` of the plan, for a root at `placement`."""
        now = frame + self._laps * self._lap
        strength = np.ones(len(self.places))
        if self._travels:
            until, since = (self._spans[:, 0] - now) / self._fps, (now - self._spans[:, 1]) / self._fps
            away = np.maximum(until / _AHEAD, since / _BEHIND)
            strength = np.where(away <= 0, 1.0, 0.7 * (1 - away))
        here, places = interpolate(self._path, np.array([now], float))[0], self.places[strength > 0]
        points = ground.placed_at(placement, ground.seen_from(here, places[:, :3]))
        colors = np.column_stack([self._colors[:, :3], strength])[strength > 0]
        return np.column_stack([points, places[:, YAW] - here[YAW] + placement[YAW]]), colors

    def shapes(self, frame: float, placement: np.ndarray) -> Shapes:
        places, colors = self.around(frame, placement)
        fans = ground.placed_at(places[:, None, None], np.tile(self._size * _PRINT, (len(places), 1, 1, 1)))
        return Shapes.of([(fans, np.repeat(colors, len(_PRINT), axis=0))], [])
