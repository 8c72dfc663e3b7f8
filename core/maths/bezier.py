"""Keyframe Bézier segments, evaluated as Blender does."""

from __future__ import annotations

import numpy as np

_BISECTIONS = 30


def evaluate(segments: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Return the values of (count, 4, 2) segments at (count,) frames.

    A segment is four (frame, value) points: a key, its right handle, the next key's left handle, and that key.
    """
    start, end = segments[:, 0], segments[:, 3]
    span = end[:, :1] - start[:, :1]
    leaving = _shortened(segments[:, 1] - start, span)
    arriving = _shortened(segments[:, 2] - end, span)
    linear = 3 * leaving
    square = 3 * (end - start + arriving) - 6 * leaving
    cubic = end - start - linear - square

    goal = frames - start[:, 0]
    a, b, c = cubic[:, 0].copy(), square[:, 0].copy(), linear[:, 0].copy()
    t = np.full(len(frames), 0.5)
    for step in 0.5 ** np.arange(2, _BISECTIONS + 2):
        t += np.copysign(step, goal - ((a * t + b) * t + c) * t)
    return ((cubic[:, 1] * t + square[:, 1]) * t + linear[:, 1]) * t + start[:, 1]


def _shortened(handles: np.ndarray, span: np.ndarray) -> np.ndarray:
    """A handle that reaches past the other key would fold the curve back in time."""
    return handles * (span / np.maximum(np.abs(handles[:, :1]), span))
