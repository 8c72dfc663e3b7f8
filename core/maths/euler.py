"""Euler angles as Blender stores them: (..., 3) radians about X, Y and Z, applied in an order such as "ZXY"."""

from __future__ import annotations

import numpy as np

from . import quat


def to_quat(angles: np.ndarray, order: str) -> np.ndarray:
    first, second, third = (quat.about(np.eye(3)[axis], angles[..., axis]) for axis in _axes(order))
    return quat.mul(third, quat.mul(second, first))


def from_quat(quats: np.ndarray, order: str) -> np.ndarray:
    """Return (frames, ..., 3) angles that start small and take no needless turn between frames."""
    i, j, k = _axes(order)
    sign = 1.0 if (j - i) % 3 == 1 else -1.0
    m = quat.to_matrix(quats)
    angles = np.empty((*quats.shape[:-1], 3))
    cosine = np.hypot(m[..., i, i], m[..., j, i])
    locked = cosine < 1e-7  # In gimbal lock the first and last axes coincide; the first takes the whole turn.
    angles[..., i] = np.where(locked, np.arctan2(-m[..., j, k], m[..., j, j]), np.arctan2(m[..., k, j], m[..., k, k]))
    angles[..., j] = np.arctan2(-m[..., k, i], cosine)
    angles[..., k] = np.where(locked, 0.0, np.arctan2(m[..., j, i], m[..., i, i]))
    angles *= sign

    # Every rotation has a twin set of angles. Swap to it wherever that is the smaller step.
    twin = angles + np.pi
    twin[..., j] = np.pi - angles[..., j]
    before = np.concatenate([np.zeros_like(angles[:1]), angles[:-1]])
    swaps = np.abs(wrap(twin - before)).sum(axis=-1) < np.abs(wrap(angles - before)).sum(axis=-1) - 1e-9
    swapped = np.logical_xor.accumulate(swaps, axis=0)
    return np.unwrap(wrap(np.where(swapped[..., None], twin, angles)), axis=0)


def wrap(angles: np.ndarray) -> np.ndarray:
    """Return `angles`, in radians, brought into (-pi, pi]."""
    return np.pi - (np.pi - angles) % (2 * np.pi)


def _axes(order: str) -> list[int]:
    return ["XYZ".index(letter) for letter in order]
