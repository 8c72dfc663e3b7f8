"""The hips' height: a smooth curve that bends the standing knees as the style asks, and falls freely in flight."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.smoothing import ease
from ..maths.vectors import stacked
from .body import LIMB, SIDES
from .plan import GRAVITY, GaitPlan
from .trunk import hip_joints

STRAIGHTEST = 8.0  # Degrees of bend that a standing knee keeps; any straighter and it snaps.
_KNOTS = 24  # In a stride. Even, so that both steps get the same curve.
_SAMPLES = 4  # For each knot.
_MARGIN = 0.3  # Seconds fitted beyond the ends of a one-shot.


@dataclass(frozen=True, eq=False)
class Height:
    """A uniform cubic B-spline of metres above the root, over time."""

    first: float
    spacing: float
    points: np.ndarray  # (knots,) which wrap round in a loop

    def __call__(self, times: np.ndarray) -> np.ndarray:
        return _basis((times - self.first) / self.spacing, len(self.points)) @ self.points


def fit_height(plan: GaitPlan) -> Height:
    spacing = plan.period / _KNOTS
    spans = _KNOTS if plan.loop else int((plan.duration + 2 * _MARGIN) / spacing)
    first = 0.0 if plan.loop else plan.duration + _MARGIN - spans * spacing
    count = spans if plan.loop else spans + 3
    knots = (np.arange(spans * _SAMPLES) + 0.5) / _SAMPLES
    times = first + knots * spacing
    basis = _basis(knots, count)
    bending = _basis(knots, count, second_derivative=True) / spacing**2

    steps, step, now = plan.steps, plan.steps.latest(times), times[:, None]
    stance = (steps.lift - steps.land)[step]
    through = (now - steps.land[step]) / stance
    down = through <= 1
    ankles = plan.planted(np.minimum(now, steps.lift[step]), step)[0] - hip_joints(plan, now, SIDES)

    def height_for(knee: float | np.ndarray) -> np.ndarray:
        reach = 2 * LIMB * np.cos(np.radians(knee) / 2)
        return ankles[..., 2] + np.sqrt(np.maximum(reach**2 - ankles[..., 0] ** 2 - ankles[..., 1] ** 2, 0.04))

    style = plan.style_at(now)
    knee = style.knee_land + (style.knee_load - style.knee_land) * ease(through / 0.25)
    knee = knee + (style.knee_late - style.knee_load) * ease((through - 0.25) / 0.42)
    # A straight knee is the most sensitive to height. One that is about to leave the ground may bend as it likes.
    weights = down * (1 - ease((through - 0.6) / 0.2)) * (15 / knee) + 300 * (1 - plan.effort_at(now)) ** 8 * down
    wanted, ceiling = height_for(knee), np.where(down, height_for(STRAIGHTEST + 8 * style.bounce), np.inf).min(axis=1)

    # A running foot's push is half a sine wave that makes up for gravity over one step.
    push = down * np.sin(np.pi * through) * (np.pi / 4 * GRAVITY * plan.period / stance)
    bounce = style.bounce[:, 0]
    acceleration = bounce * (push.sum(axis=1) - GRAVITY)
    stiffness = 2e-5 + 1e-3 * bounce**4 * np.where(down.any(axis=1), 1.0, 10.0)
    smooth = bending.T * stiffness

    pressing = np.zeros(len(times))
    points = np.zeros(count)
    for _ in range(8):
        pull = (weights * wanted).sum(axis=1) + pressing * np.where(pressing > 0, ceiling, 0.0)
        normal = (basis.T * (weights.sum(axis=1) + pressing)) @ basis + smooth @ bending
        points = np.linalg.solve(normal, basis.T @ pull + smooth @ acceleration)
        over = basis @ points > ceiling + 1e-4
        if not over.any():
            break
        pressing[over] = np.maximum(4 * pressing[over], 2.0)
    return Height(first, spacing, points)


def _basis(knots: np.ndarray, count: int, second_derivative: bool = False) -> np.ndarray:
    """Return the (..., count) weights of the control points at (...) places, measured in knots."""
    span = np.floor(knots)
    s = knots - span
    if second_derivative:
        local = stacked(1 - s, 3 * s - 2, 1 - 3 * s, s)
    else:
        local = stacked((1 - s) ** 3, 3 * s**3 - 6 * s**2 + 4, -3 * s**3 + 3 * s**2 + 3 * s + 1, s**3) / 6
    weights = np.zeros((*knots.shape, count))
    np.put_along_axis(weights, (span.astype(int)[..., None] + np.arange(4)) % count, local, axis=-1)
    return weights
