"""The critically damped spring that smooths requests and a graph's values."""

from __future__ import annotations

import math

import numpy as np

STIFFNESS = 4.0  # Covers nine tenths of a step within the smoothing time.
Amount = np.ndarray | float


def damped(gap: Amount, velocity: Amount, smoothing: Amount, time: Amount) -> tuple[np.ndarray, np.ndarray]:
    """Return a spring's `gap` from its goal and its `velocity`, some `time` later. A `smoothing` time of 0 is there."""
    rate = STIFFNESS / np.maximum(smoothing, 1e-9)
    push, decay = velocity + rate * gap, np.exp(-rate * time)
    return (gap + push * time) * decay, (velocity - rate * push * time) * decay


def followed(values: np.ndarray, smoothing: float, fps: float) -> np.ndarray:
    """Return where a spring is that follows (frames,) `values` within `smoothing` seconds."""
    if smoothing <= 0:
        return values
    time = np.arange(1, min(len(values), math.ceil(4 * smoothing * fps)) + 1) / fps
    lag = damped(1.0, 0.0, smoothing, time)[0]  # what is left of a step, on each frame after it
    return values - np.convolve(np.diff(values, prepend=values[0]), lag)[: len(values)]
