"""Carrying each channel's own rhythm across a gap, so that hips go on bobbing and arms go on swinging.

A channel is taken for a Gaussian process: a swing that fades, on top of a drift. Each of many rates and mixes of the
two predicts the gap, and counts by how well it explains the frames around it. Nothing is learned or kept.
"""

from __future__ import annotations

from functools import lru_cache

import numpy as np

CONTEXT = 1.0  # Seconds on either side of a gap that are read.
_RATE = 30.0  # Samples a second, at most.
_SWINGS = np.geomspace(0.6, 3.6, 16)  # Hertz: from a slow stride to a sprint's steps.
_LASTING = 2.0  # Cycles in which a swing is forgotten.
_DRIFTS = (0.2, 2.0)  # Seconds in which a drift's velocity is forgotten.
_MIXES = (1.0, 10.0, 100.0)  # The drift's weight against the swing's.
_TEMPERING = 0.5  # Motion is no such process, so its likelihood is taken to this power.
_NOISE, _LEVEL = 1e-3, 1e4  # Variances, as shares of that of a sample's step.


def carried(values: np.ndarray, before: int, gap: int, fps: float) -> np.ndarray:
    """Return (gap, groups, axes) values for a gap that follows the first `before` of (frames, groups, axes) `values`.

    The axes of a group share one rhythm.
    """
    rows, inverses, weights, normalisers = _processes(before, gap, len(values) - before, fps)
    known = (values[rows] - values[before - 1]).reshape(len(rows), -1)
    mahalanobis = ((inverses @ known) * known).sum(axis=1).reshape(len(normalisers), *values.shape[1:]).sum(axis=-1)
    # How large the channel's motion is has been integrated out, so units do not matter.
    fits = _TEMPERING * (normalisers[:, None] - (len(rows) - 1) / 2 * np.log(np.maximum(mahalanobis, 1e-300)))
    shares = np.exp(fits - fits.max(axis=0))
    shares = np.repeat(shares / shares.sum(axis=0), values.shape[2], axis=1)
    made = weights @ (shares[:, None] * known).reshape(weights.shape[1], -1)
    return values[before - 1] + made.reshape(gap, *values.shape[1:])


@lru_cache(maxsize=2)
def _processes(before: int, gap: int, after: int, fps: float) -> tuple[np.ndarray, ...]:
    """Return the (count,) rows to read, the (processes, count, count) inverse covariances, the (gap, processes * count)
    weights that predict the gap, and the (processes,) log normalisers."""
    past, future = (_context_frames(count, fps) for count in (before, after))
    times = np.r_[-past[::-1], gap + 1 + future]
    lags = np.abs(np.r_[times, 1 : gap + 1][:, None] - times)
    table = _covariances(np.arange(lags.max() + 1) / fps)
    table = table / (table[:, :1] - table[:, 1:2]) + _LEVEL
    inverses = np.linalg.inv(table[:, lags[: len(times)]] + _NOISE * np.eye(len(times)))
    weights = (table[:, lags[len(times) :]] @ inverses).swapaxes(0, 1).reshape(gap, -1)
    return before + np.r_[-1 - past[::-1], future], inverses, weights, np.linalg.slogdet(inverses)[1] / 2


def _context_frames(count: int, fps: float) -> np.ndarray:
    """Return which of `count` frames to read, from the gap outwards. The first two give the velocity."""
    frames = np.union1d([1], np.arange(0, CONTEXT * fps + 1, max(fps / _RATE, 1)).round().astype(int))
    return frames[frames < count]


def _covariances(lags: np.ndarray) -> np.ndarray:
    """Return (processes, lags) for (lags,) seconds."""
    turns, fade = 2 * np.pi * _SWINGS[:, None] * lags, 1 / (2 * np.pi * _LASTING)
    swings = np.exp(-fade * turns) * (np.cos(turns) + fade * np.sin(turns))
    drifts = [mix * slow * (slow + lags) * np.exp(-lags / slow) for slow in _DRIFTS for mix in _MIXES]
    return ((swings / _SWINGS[:, None] ** 2)[:, None] + drifts).reshape(-1, len(lags))
