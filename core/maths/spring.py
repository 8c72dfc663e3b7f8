"""The critically damped spring that smooths requests and a graph's values."""

from __future__ import annotations

import numpy as np

STIFFNESS = 4.0  # Covers nine tenths of a step within the smoothing time.
Amount = np.ndarray | float


def damped(gap: Amount, velocity: Amount, smoothing: Amount, time: Amount) -> tuple[np.ndarray, np.ndarray]:
    """Return a spring's `gap` from its goal and its `velocity`, some `time` later. A `smoothing` time of 0 is there."""
    rate = STIFFNESS / np.maximum(smoothing, 1e-9)
    push, decay = velocity + rate * gap, np.exp(-rate * time)
    return (gap + push * time) * decay, (velocity - rate * push * time) * decay
