"""Rotations as (..., 4) wxyz quaternions. Every function broadcasts and leaves its inputs untouched."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_TINY = 1e-12


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return (..., 1) dot products."""
    return np.einsum("...i,...i->...", a, b)[..., None]


def normalize(quats: np.ndarray) -> np.ndarray:
    """Return unit quaternions. A zero one becomes a half turn about X, as it does in Blender."""
    length = np.sqrt(dot(quats, quats))
    return np.where(length > _TINY, quats / np.maximum(length, _TINY), [0.0, 1.0, 0.0, 0.0])


def inverse(quats: np.ndarray) -> np.ndarray:
    return quats * [1.0, -1.0, -1.0, -1.0]


def mul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the rotation `b`, then `a`."""
    aw, ax, ay, az = a[..., 0], a[..., 1], a[..., 2], a[..., 3]
    bw, bx, by, bz = b[..., 0], b[..., 1], b[..., 2], b[..., 3]
    return np.stack(
        [
            aw * bw - ax * bx - ay * by - az * bz,
            aw * bx + ax * bw + ay * bz - az * by,
            aw * by - ax * bz + ay * bw + az * bx,
            aw * bz + ax * by - ay * bx + az * bw,
        ],
        axis=-1,
    )


def mul_vec(quats: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (..., 3) `vectors`, rotated."""
    twice = 2 * np.cross(quats[..., 1:], vectors)
    return vectors + quats[..., :1] * twice + np.cross(quats[..., 1:], twice)


def from_rotvec(vectors: np.ndarray) -> np.ndarray:
    """Return the rotations about (..., 3) `vectors` by their lengths, in radians."""
    half = np.sqrt(dot(vectors, vectors)) / 2
    return np.concatenate([np.cos(half), vectors * (np.sinc(half / np.pi) / 2)], axis=-1)


def to_rotvec(quats: np.ndarray) -> np.ndarray:
    """Return (..., 3) axes scaled by angles, the short way round."""
    real, imaginary = quats[..., :1], quats[..., 1:]
    sine = np.maximum(np.sqrt(dot(imaginary, imaginary)), _TINY)
    return imaginary * np.copysign(2 * np.arctan2(sine, np.abs(real)) / sine, real)


def about(axis: ArrayLike, angles: ArrayLike) -> np.ndarray:
    """Return rotations by (...) `angles`, in radians, about the unit (..., 3) `axis`."""
    return from_rotvec(np.asarray(angles, float)[..., None] * np.asarray(axis, float))


def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the smallest rotations that point (..., 3) `start` along `end`; identity if either is zero."""
    start, end = np.broadcast_arrays(start, end)
    lengths = np.sqrt(dot(start, start) * dot(end, end))
    real = lengths + dot(start, end)
    # Opposite vectors turn half way round any axis square to them.
    square = np.cross(start, np.eye(3)[np.abs(start).argmin(axis=-1)])
    axis = np.where(real > 1e-14 * lengths, np.cross(start, end), square)
    turn = np.concatenate([real, axis], axis=-1)
    return np.where(lengths > 0, turn / np.sqrt(np.maximum(dot(turn, turn), 1e-300)), IDENTITY)


def to_matrix(quats: np.ndarray) -> np.ndarray:
    """Return (..., 3, 3) matrices that act on column vectors."""
    w, x, y, z = quats[..., 0], quats[..., 1], quats[..., 2], quats[..., 3]
    entries = [
        *(0.5 - y * y - z * z, x * y - w * z, x * z + w * y),
        *(x * y + w * z, 0.5 - x * x - z * z, y * z - w * x),
        *(x * z - w * y, y * z + w * x, 0.5 - x * x - y * y),
    ]
    return 2 * np.stack(entries, axis=-1).reshape(*quats.shape[:-1], 3, 3)


def from_matrix(matrices: np.ndarray) -> np.ndarray:
    """Return the rotations of (..., 3, 3) or (..., 4, 4) matrices, whose scale is ignored."""
    m = matrices[..., :3, :3]
    m = m / np.maximum(np.linalg.norm(m, axis=-2, keepdims=True), _TINY)
    m = m * np.where(dot(np.cross(m[..., 0], m[..., 1]), m[..., 2]) < 0, -1.0, 1.0)[..., None]
    xx, yy, zz = m[..., 0, 0], m[..., 1, 1], m[..., 2, 2]
    wx, wy, wz = m[..., 2, 1] - m[..., 1, 2], m[..., 0, 2] - m[..., 2, 0], m[..., 1, 0] - m[..., 0, 1]
    xy, xz, yz = m[..., 0, 1] + m[..., 1, 0], m[..., 0, 2] + m[..., 2, 0], m[..., 1, 2] + m[..., 2, 1]
    entries = [
        *(1 + xx + yy + zz, wx, wy, wz),
        *(wx, 1 + xx - yy - zz, xy, xz),
        *(wy, xy, 1 - xx + yy - zz, yz),
        *(wz, xz, yz, 1 - xx - yy + zz),
    ]
    # Every row is a multiple of the answer; the one with the largest diagonal entry is the most precise.
    rows = np.stack(entries, axis=-1).reshape(*m.shape[:-2], 4, 4)
    best = np.einsum("...ii->...i", rows).argmax(axis=-1)
    return normalize(np.take_along_axis(rows, best[..., None, None], axis=-2)[..., 0, :])


def unroll(quats: np.ndarray) -> np.ndarray:
    """Return (frames, ..., 4) rotations that start with w >= 0 and never flip sign between frames."""
    flips = np.concatenate([quats[:1, ..., :1], dot(quats[1:], quats[:-1])]) < 0
    return np.where(np.logical_xor.accumulate(flips, axis=0), -quats, quats)


def weighted(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the sum of (count, frames, ...) `values` by (count,) or (count, frames) `weights`."""
    return np.tensordot(weights, values, 1) if weights.ndim == 1 else np.einsum("kf,kf...->f...", weights, values)


def average(quats: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of (count, ..., 4) rotations; the (count,) weights sum to one and may be negative.

    They may also be (count, frames), for (count, frames, nodes, 4) rotations.
    Neither the rotations' order nor their signs matter, and for two rotations it is exactly slerp.
    """
    if len(quats) == 1:
        return quats[0]
    pull = np.abs(weights)
    centre = _signed_mean(quats, pull, quats[pull.reshape(len(pull), -1).sum(axis=1).argmax()])
    # Within a quarter turn of the centre the signs are beyond doubt. Elsewhere the principal axis of the rotations
    # decides them (Markley and others, "Averaging Quaternions", 2007), which is too slow to use everywhere.
    doubtful = (np.abs(dot(quats, centre)[..., 0]) < np.sqrt(0.5)).any(axis=0)
    if doubtful.any():
        spread = quats[:, doubtful]
        pull = np.broadcast_to(pull.reshape(pull.shape + (1,) * (quats.ndim - 1 - pull.ndim)), quats.shape[:-1])
        pull = pull[:, doubtful]
        principal = np.linalg.eigh(np.einsum("kn,kni,knj->nij", pull, spread, spread))[1][..., -1]
        centre[doubtful] = _signed_mean(spread, pull, principal)
    offsets = to_rotvec(mul(inverse(centre), quats))
    return mul(centre, from_rotvec(weighted(weights, offsets)))


def _signed_mean(quats: np.ndarray, weights: np.ndarray, side: np.ndarray) -> np.ndarray:
    return normalize(weighted(weights, quats * np.copysign(1.0, dot(quats, side))))
