"""Speed, turn rate and the other values of a path. Clips and blends are measured by the same code."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..anim.pose import interpolate
from ..maths import ground
from ..maths.ground import YAW
from ..maths.smoothing import ease

WHOLE = (0.0, 1.0)
STILL = 1e-4  # Of the body's size: travel shorter than this has no direction.
_PLACE = np.array([1.0, 1.0, 1.0, 0.0])


def measure(steps: np.ndarray, duration: float, size: float, window: tuple[float, float] = WHOLE) -> dict[str, Any]:
    """Return every measurable axis's value, in metres, seconds and radians, for (count, 4) steps. For (count, paths, 4)
    steps, each value is (paths,).

    `window` is a part of the clip, from 0 to 1; `size` is the body's, in metres.
    """
    if window != WHOLE and len(steps):
        first, last = (edge * len(steps) for edge in window)
        frames = np.concatenate([[first], np.arange(np.floor(first) + 1, last), [last]])
        steps = np.diff(interpolate(ground.accumulated(steps), frames), axis=0)
        duration *= window[1] - window[0]
    path = ground.from_steps(steps, np.zeros(4))
    forward, left, up, turn = np.add.reduce(steps).T
    flat = _flat_length(steps, path, size)
    length, per_second = np.hypot(flat, up), 1 / float(duration) if duration > 0 else 0.0
    return {
        "speed": length * per_second,
        "turn_rate": turn * per_second,
        "travel_angle": _direction(forward, left) * (np.hypot(forward, left) > STILL * size) + 0.0,
        "slope": np.arctan2(up, flat) * (length > STILL * size) + 0.0,
        "turn_angle": turn,
        "distance": np.sqrt(np.square(path[-1]).dot(_PLACE)),
        "velocity_forward": forward * per_second,
        "velocity_left": left * per_second,
    }


def steadiness(path: np.ndarray, size: float) -> Any:
    """Return 1 where a (frames, ..., 4) `path` only sways about one steady arc, 0 where it clearly does something
    else, and ease between."""
    if len(path) < 2:
        return 0.0
    # Near a full circle the ends meet, and no longer tell the arc's radius.
    short_of_circle = ease((330 - np.degrees(np.abs(path[-1, ..., YAW] - path[0, ..., YAW]))) / 30)
    stray = np.sqrt((np.square(path - ground.steady_arc(path)) @ _PLACE).max(axis=0)) / size
    return short_of_circle * ease((0.25 - stray) / 0.1)


def _flat_length(steps: np.ndarray, path: np.ndarray, size: float) -> Any:
    """Return the distance covered over the ground."""
    walked, places, turn = np.abs(ground.as_complex(steps)).sum(axis=0), ground.as_complex(path), path[-1, ..., YAW]
    # Repeating the clip carries each point of its path along an arc. Their mean length is free of sway.
    chords = np.abs(places[:-1] * np.expm1(1j * turn) + places[-1]).sum(axis=0) / max(len(steps), 1)
    return walked + steadiness(path, size) * (chords / ground.chord_ratio(turn) - walked)


def _direction(forward: np.ndarray, left: np.ndarray) -> np.ndarray:
    angle = np.arctan2(left, forward)
    return np.where(angle < 1e-6 - np.pi, np.pi, angle)  # Straight back is +180, whichever way rounding falls.
