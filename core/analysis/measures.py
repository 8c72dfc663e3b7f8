"""Speed, turn rate and the other values of a path. Clips and blends are measured by the same code."""

from __future__ import annotations

import cmath
import math

import numpy as np

from ..anim.pose import interpolate
from ..maths import ground
from ..maths.ground import FORWARD, LEFT, YAW
from ..maths.smoothing import ease

WHOLE = (0.0, 1.0)
STILL = 1e-4  # Of the body's size: travel shorter than this has no direction.
_PLACE = np.array([1.0, 1.0, 1.0, 0.0])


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
    forward, left, up, turn = np.add.reduce(steps).tolist()
    flat = _flat_length(steps, path, size)
    length, per_second = math.hypot(flat, up), 1 / float(duration) if duration > 0 else 0.0
    return {
        "speed": length * per_second,
        "turn_rate": turn * per_second,
        "travel_angle": _direction(forward, left) if math.hypot(forward, left) > STILL * size else 0.0,
        "slope": math.atan2(up, flat) if length > STILL * size else 0.0,
        "turn_angle": turn,
        "distance": math.hypot(*path[-1, :3].tolist()),
        "velocity_forward": forward * per_second,
        "velocity_left": left * per_second,
    }


def steadiness(path: np.ndarray, size: float) -> float:
    """Return 1 if `path` only sways about one steady arc, 0 if it clearly does something else, and ease between."""
    # Near a full circle the ends meet, and no longer tell the arc's radius.
    short_of_circle = ease((330 - math.degrees(abs(path[-1, YAW] - path[0, YAW]))) / 30)
    if len(path) < 2 or not short_of_circle:
        return 0.0
    off = path - ground.steady_arc(path)
    stray = math.sqrt((off * off).dot(_PLACE).max()) / size
    return float(short_of_circle * ease((0.25 - stray) / 0.1))


def _flat_length(steps: np.ndarray, path: np.ndarray, size: float) -> float:
    """Return the distance covered over the ground."""
    flat, steady = 0.0, steadiness(path, size)
    if steady < 1:
        flat += (1 - steady) * np.hypot(steps[:, FORWARD], steps[:, LEFT]).sum()
    if steady:
        # Repeating the clip carries each point of its path along an arc. Their mean length is free of sway.
        x, y, _, turn = path[-1].tolist()
        chords = np.abs(ground.as_complex(path[:-1]) * (cmath.exp(1j * turn) - 1) + complex(x, y))
        flat += steady * chords.sum() / len(steps) * (turn / 2 / math.sin(turn / 2) if turn / 2 else 1.0)
    return float(flat)


def _direction(forward: float, left: float) -> float:
    angle = math.atan2(left, forward)
    return math.pi if angle < 1e-6 - math.pi else angle  # Straight back is +180, whichever way rounding falls.
