"""A foot on the ground: it rocks down over the heel, lies flat, and peels off over the ball."""

from __future__ import annotations

import numpy as np

from .body import ANKLE, BALL, HEEL
from .plan import GaitPlan, Steps
from .shapes import pitch, turned, yaw


def foot_pitch(steps: Steps, times: np.ndarray, step: np.ndarray) -> np.ndarray:
    """Return the (...) pitches, heel up, of the feet that are on `step` at `times`."""
    landing = np.maximum((steps.flat[step] - times) / (steps.flat - steps.land)[step], 0.0)
    leaving = np.maximum((times - steps.rise[step]) / (steps.lift - steps.rise)[step], 0.0)
    return steps.strike[step] * landing**2 * (1.5 - 0.5 * landing) + steps.push[step] * leaving ** steps.snap[step]


def planted(plan: GaitPlan, times: np.ndarray, step: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the ankles' (..., 3) places and feet's (..., 3, 3) turns in the root's frame, and the toes' pitches."""
    steps, course = plan.steps, plan.course
    angle = foot_pitch(steps, times, step)
    into_root = yaw(-course.yaw_at(times))
    flat = into_root @ course.ground @ yaw(steps.yaw[step])
    foot = flat @ pitch(angle)
    pivot = np.where(angle[..., None] > 0, BALL, HEEL)
    below = turned(into_root, steps.place[step] - course.place_at(times))
    return below + turned(flat, pivot) + turned(foot, ANKLE - pivot), foot, -np.maximum(angle, 0.0)
