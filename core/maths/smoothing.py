"""Smoothing that follows trends right up to a signal's ends, and easing."""

from __future__ import annotations

from typing import Any

import numpy as np


def smooth(values: np.ndarray, sigma: float, degree: int) -> np.ndarray:
    """Return (frames, columns) `values` with each frame replaced by a local polynomial fit.

    `sigma`, in frames, is the width of the Gaussian that weights the fit. Polynomials up to `degree` pass unchanged.
    """
    count = len(values)
    if count <= degree + 1 or sigma < 0.5:
        return values.copy()
    reach = min(int(4 * sigma) + 1, count - 1)
    offsets = np.arange(-reach, reach + 1) / sigma
    kernels = np.exp(-(offsets**2) / 2) * offsets ** np.arange(2 * degree + 1)[:, None]
    span, normal = len(offsets), np.add.outer(range(degree + 1), range(degree + 1))  # The equations' powers.
    if count > 4 * span:  # Away from the ends, every frame's fit has the same weights.
        weights = np.linalg.inv(kernels.sum(axis=1)[normal])[0] @ kernels[: degree + 1]
        middle = values[0] + np.transpose([np.correlate(column, weights) for column in (values - values[0]).T])
        head, tail = smooth(values[:span], sigma, degree), smooth(values[-span:], sigma, degree)
        return np.concatenate([head[:reach], middle, tail[-reach:]])
    length = 1 << (count + reach).bit_length()  # Of the transforms. What wraps round falls before the first frame.
    spectra = np.fft.rfft(kernels[:, ::-1], length)

    def gather(signals: np.ndarray, powers: int) -> np.ndarray:
        """Return the (frames, powers, signals) sums of (signals, frames) under the first kernels."""
        return np.fft.irfft(np.fft.rfft(signals, length)[:, None] * spectra[:powers], length)[
            ..., reach : reach + count
        ].T

    moments, sums = gather(np.ones((1, count)), 2 * degree + 1)[..., 0], gather((values - values[0]).T, degree + 1)
    return values[0] + np.einsum("fp,fpc->fc", np.linalg.inv(moments[:, normal])[:, 0], sums)


def ease(fraction: np.ndarray | float) -> np.ndarray:
    """Return 0 up to `fraction` 0 and 1 from `fraction` 1, with an S-curve between."""
    t = np.minimum(np.maximum(fraction, 0.0), 1.0)
    return t * t * (3 - 2 * t)


def hermite(fraction: np.ndarray, change: Any, leaving: Any, arriving: Any) -> np.ndarray:
    """Return the cubic that goes from 0 to `change` as `fraction` goes from 0 to 1, with these slopes at its ends."""
    return ease(fraction) * change + fraction * (1 - fraction) * ((1 - fraction) * leaving - fraction * arriving)


def monotone_slopes(before: np.ndarray, after: np.ndarray) -> np.ndarray:
    """Return slopes with which a curve passes points without overshooting: the harmonic mean of those on each side."""
    return np.divide(2 * before * after, before + after, out=np.zeros_like(before), where=before * after > 0)


def quantile_of_sorted(ranked: np.ndarray, part: float) -> np.ndarray:
    """Return the (...) quantiles of sorted (..., count) values. Sorting first is far quicker than `np.quantile`."""
    rank, fraction = divmod(part * (ranked.shape[-1] - 1), 1)
    return ranked[..., int(rank)] * (1 - fraction) + ranked[..., int(rank) + (fraction > 0)] * fraction


def envelope(values: np.ndarray, reach: int, loop: bool) -> np.ndarray:
    """Return a smooth (frames,) curve that is nowhere below `values`."""
    if not np.count_nonzero(values):
        return np.zeros(len(values))
    around = np.arange(-2 * reach, 1)[:, None] + np.arange(len(values) + 2 * reach)
    windows = values[:-1].take(around, mode="wrap") if loop else values.take(around, mode="clip")
    bell = np.hanning(2 * reach + 3)[1:-1]
    return np.correlate(windows.max(axis=0), bell / bell.sum())
