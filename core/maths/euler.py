"""Euler angles as Blender stores them: (..., 3) radians about X, Y and Z, applied in an order such as "ZXY"."""

from __future__ import annotations

import numpy as np

from . import quat

_LOCKED = 5e-7  # Radians from gimbal lock. Any nearer, and the outer angles of single-precision keys are noise.


def to_quat(angles: np.ndarray, order: str) -> np.ndarray:
    """Return the (..., 4) product of the three turns, written out."""
    i, j, k, sign = _axes(order)
    (ci, cj, ck), (si, sj, sk) = ([f(angles[..., axis] / 2) for axis in (i, j, k)] for f in (np.cos, np.sin))
    quats = np.empty((*angles.shape[:-1], 4))
    quats[..., 0] = ci * cj * ck + sign * si * sj * sk
    quats[..., 1 + i] = si * cj * ck - sign * ci * sj * sk
    quats[..., 1 + j] = ci * sj * ck + sign * si * cj * sk
    quats[..., 1 + k] = ci * cj * sk - sign * si * sj * ck
    return quats


def from_quat(quats: np.ndarray, order: str) -> np.ndarray:
    """Return (frames, ..., 3) angles that start small and take no needless turn between frames."""
    i, j, k, sign = _axes(order)
    w, x, y, z = sign * quats[..., 0], quats[..., 1 + i], quats[..., 1 + j], quats[..., 1 + k]
    # The five entries of the matrix that it takes, by row and column.
    ii, ji, ki = 1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)
    kj, kk = 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)
    angles = np.empty((*quats.shape[:-1], 3))
    cosine = np.sqrt(ii * ii + ji * ji)
    locked = cosine < _LOCKED
    angles[..., i] = np.where(locked, 0.0, np.arctan2(kj, kk))
    angles[..., j] = middle = np.arctan2(-ki, cosine)
    angles[..., k] = np.where(locked, 0.0, np.arctan2(ji, ii))
    angles *= sign
    if locked.any():
        # In gimbal lock the first and last axes coincide, so carry on from the last frame that told them apart.
        frames = np.arange(len(quats)).reshape(-1, *[1] * (locked.ndim - 1))
        donors = np.maximum(np.maximum.accumulate(np.where(locked, 0, frames), axis=0), locked.argmin(axis=0))
        angles = np.take_along_axis(angles, donors[..., None], axis=0)

    # Every rotation has a twin set of angles. Swap to it wherever that is the smaller step.
    before = np.concatenate([np.zeros_like(angles[:1]), angles[:-1]])
    if np.abs(angles - before).max(initial=0.0) > np.pi / 3:  # Below that, the twin is always the longer way.
        twin = angles + np.pi
        twin[..., j] = np.pi - angles[..., j]
        swaps = _turning(twin - before) < _turning(angles - before) - 1e-9
        angles = np.where(np.logical_xor.accumulate(swaps, axis=0)[..., None], twin, angles)
    if locked.any():
        held = angles[locked]
        held[:, i], held[:, j] = 0.0, sign * middle[locked]
        left = quat.mul(quat.inverse(to_quat(held, order)), quats[locked])
        held[:, i] = 2 * np.arctan2(left[:, 1 + i], left[:, 0])
        angles[locked] = held
    return unwrap(wrap(angles))


def wrap(angles: np.ndarray) -> np.ndarray:
    """Return `angles`, in radians, brought into (-pi, pi]."""
    return np.pi - (np.pi - angles) % (2 * np.pi)


def unwrap(angles: np.ndarray) -> np.ndarray:
    """Return (frames, ...) `angles` without jumps of a whole turn. `np.unwrap` takes several times as long."""
    turns = np.rint((angles[1:] - angles[:-1]) / (2 * np.pi)).cumsum(axis=0)
    return np.concatenate([angles[:1], angles[1:] - 2 * np.pi * turns])


def _turning(steps: np.ndarray) -> np.ndarray:
    """Return the (...) sums of (..., 3) angles, each taken the short way round."""
    return np.abs(steps - 2 * np.pi * np.rint(steps / (2 * np.pi))) @ np.ones(3)


def _axes(order: str) -> tuple[int, int, int, float]:
    """Return the axes' indices, and 1 if they go round as X, Y and Z do, or else -1."""
    i, j, k = ("XYZ".index(letter) for letter in order)
    return i, j, k, 1.0 if (j - i) % 3 == 1 else -1.0
