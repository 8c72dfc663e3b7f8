"""Speed, turn rate and the other values of a path. Clips and blends are measured by the same code."""

from __future__ import annotations

import numpy as np

from ..maths import ground
from ..maths.ground import FORWARD, LEFT, UP, YAW
from ..maths.smoothing import ease
from ..pose import interpolate

WHOLE = (0.0, 1.0)
STILL = 1e-4  # Of the body's size: travel shorter than this has no direction.


def measure(steps: np.ndarray, duration: float, size: float, window: tuple[float, float] = WHOLE) -> dict[str, float]:
    """Return every measurable axis's value, in metres, seconds and radians, for (count, 4) steps.

    `window` is a part of the clip, from 0 to 1; `size` is the body's, in metres.
    """
    if window != WHOLE and len(steps):
        first, last = (edge * len(steps) for edge in window)
        frames = np.concatenate([[first], np.arange(np.floor(first) + 1, last), [last]])
        steps = np.diff(interpolate(ground.accumulated(steps), frames), axis=0)
        duration *= window[1] - window[0]
    path = ground.from_steps(steps, np.zeros(4))
    total = steps.sum(axis=0)
    flat, length = _lengths(steps, path, size)
    per_second = 1 / duration if duration > 0 else 0.0
    has_direction = np.hypot(total[FORWARD], total[LEFT]) > STILL * size
    values = {
        "speed": length * per_second,
        "turn_rate": total[YAW] * per_second,
        "travel_angle": _direction(total) if has_direction else 0.0,
        "slope": np.arctan2(total[UP], flat) if length > STILL * size else 0.0,
        "turn_angle": total[YAW],
        "distance": np.linalg.norm(path[-1, :3]),
        "velocity_forward": total[FORWARD] * per_second,
        "velocity_left": total[LEFT] * per_second,
    }
    return {name: float(value) for name, value in values.items()}


def steadiness(path: np.ndarray, size: float) -> float:
    """Return 1 if `path` only sways about one steady arc, 0 if it clearly does something else, and ease between."""
    # Near a full circle the ends meet, and no longer tell the arc's radius.
    short_of_circle = ease((330 - np.degrees(abs(path[-1, YAW] - path[0, YAW]))) / 30)
    if len(path) < 2 or not short_of_circle:
        return 0.0
    stray = np.linalg.norm((path - ground.steady_arc(path))[:, :3], axis=1).max() / size
    return float(short_of_circle * ease((0.25 - stray) / 0.1))


def _lengths(steps: np.ndarray, path: np.ndarray, size: float) -> tuple[float, float]:
    """Return the distance covered over the ground, and in three dimensions."""
    flat_steps = np.hypot(steps[:, FORWARD], steps[:, LEFT])
    climb = steps[:, UP].sum()
    flat = flat_steps.sum()
    steady = steadiness(path, size)
    if steady:
        # Repeating the clip carries each point of its path along an arc. Their mean length is free of sway.
        repeated = ground.placed_at(path[-1], path[:-1, :3])
        chord = np.hypot(*(repeated - path[:-1, :3])[:, :2].T).sum() / len(steps)
        flat += steady * (chord / ground.chord_ratio(path[-1, YAW]) - flat)
    return flat, np.hypot(flat, climb)


def _direction(total: np.ndarray) -> float:
    angle = np.arctan2(total[LEFT], total[FORWARD])
    return np.pi if angle < 1e-6 - np.pi else angle  # Straight back is +180, whichever way rounding falls.
