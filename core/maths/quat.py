"""Rotations as (..., 4) wxyz quaternions. Every function broadcasts and leaves its inputs untouched."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

IDENTITY = np.array([1.0, 0.0, 0.0, 0.0])
_TINY = 1e-12
_CONJUGATE = np.array([1.0, -1.0, -1.0, -1.0])


def _table(size: int, formula: Callable[..., list[np.ndarray]]) -> np.ndarray:
    """Return the (size * size, results) coefficients of a `formula` that is linear in each of two vectors.

    Most arrays here are so small that numpy's cost is by the call, and `_by_table` needs two for any such formula.
    """
    return np.stack(formula(*np.repeat(np.eye(size), size, axis=1), *np.tile(np.eye(size), size)), axis=-1)


def _by_table(table: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    products = np.einsum("...i,...j->...ij", a, b, order="C")
    return (products.reshape(-1, len(table)) @ table).reshape(*products.shape[:-2], table.shape[1])


_CROSS = _table(3, lambda ax, ay, az, bx, by, bz: [ay * bz - az * by, az * bx - ax * bz, ax * by - ay * bx])
MATRIX_TERMS = 2 * _table(  # A rotation's matrix, less the identity, from the rotation given twice.
    4,
    lambda w, x, y, z, _, i, j, k: [
        *(-y * j - z * k, x * j - w * k, x * k + w * j),
        *(x * j + w * k, -x * i - z * k, y * k - w * i),
        *(x * k - w * j, y * k + w * i, -x * i - y * j),
    ],
)
_EYE3, _EYE4 = np.eye(3), np.eye(4)


def _outer_rows(xx: Any, xy: Any, xz: Any, yx: Any, yy: Any, yz: Any, zx: Any, zy: Any, zz: Any) -> list[Any]:
    """Return four times a rotation's outer product with itself, less the identity, from the entries of its matrix."""
    return [
        *(xx + yy + zz, zy - yz, xz - zx, yx - xy),
        *(zy - yz, xx - yy - zz, xy + yx, xz + zx),
        *(xz - zx, xy + yx, yy - xx - zz, yz + zy),
        *(yx - xy, xz + zx, yz + zy, zz - xx - yy),
    ]


_OUTER = np.stack(_outer_rows(*np.eye(9)), axis=-1)


def length(vectors: np.ndarray) -> np.ndarray:
    """Return the (..., 1) lengths of (..., n) `vectors`."""
    return np.sqrt(dot(vectors, vectors))


def cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return (..., 3) cross products, several times faster than `np.cross` on small arrays."""
    return _by_table(_CROSS, a, b)


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return (..., 1) dot products."""
    return np.einsum("...i,...i->...", a, b)[..., None]


def normalize(quats: np.ndarray) -> np.ndarray:
    """Return unit quaternions. A zero one becomes a half turn about X, as it does in Blender."""
    length = np.sqrt(dot(quats, quats))
    if (length > _TINY).all():
        return quats / length
    return np.where(length > _TINY, quats / np.maximum(length, _TINY), [0.0, 1.0, 0.0, 0.0])


def inverse(quats: np.ndarray) -> np.ndarray:
    return quats * _CONJUGATE


def mul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Return the rotation `b`, then `a`."""
    # A quaternion is a pair of complex numbers, which numpy multiplies several times faster than the parts.
    a, b = np.ascontiguousarray(a, float).view(complex), np.ascontiguousarray(b, float).view(complex)
    product, crossed = a[..., :1] * b, a[..., 1:] * b.conj()
    product[..., 0] -= crossed[..., 1]
    product[..., 1] += crossed[..., 0]
    return product.view(float)


def mul_vec(quats: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Return (..., 3) `vectors`, rotated."""
    twice = 2 * cross(quats[..., 1:], vectors)
    return vectors + quats[..., :1] * twice + cross(quats[..., 1:], twice)


def from_rotvec(vectors: np.ndarray) -> np.ndarray:
    """Return the rotations about (..., 3) `vectors` by their lengths, in radians."""
    angle = np.maximum(np.sqrt(dot(vectors, vectors)), _TINY)
    return np.concatenate([np.cos(angle / 2), vectors * (np.sin(angle / 2) / angle)], axis=-1)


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
    square = cross(start, np.eye(3)[np.abs(start).argmin(axis=-1)])
    axis = np.where(real > 1e-14 * lengths, cross(start, end), square)
    turn = np.concatenate([real, axis], axis=-1)
    return np.where(lengths > 0, turn / np.sqrt(np.maximum(dot(turn, turn), 1e-300)), IDENTITY)


def to_matrix(quats: np.ndarray) -> np.ndarray:
    """Return (..., 3, 3) matrices that act on column vectors."""
    return _by_table(MATRIX_TERMS, quats, quats).reshape(*quats.shape[:-1], 3, 3) + _EYE3


def from_matrix(matrices: np.ndarray) -> np.ndarray:
    """Return the rotations of (..., 3, 3) or (..., 4, 4) matrices, whose scale is ignored."""
    m = matrices[..., :3, :3].reshape(-1, 3, 3)
    lengths = np.maximum(np.sqrt(np.einsum("nij,nij->nj", m, m)), _TINY)
    m = m / np.where(dot(cross(m[..., 0], m[..., 1]), m[..., 2]) < 0, -lengths, lengths)[:, None]
    # Every row is a multiple of the answer; the one with the largest diagonal entry is the most precise.
    rows = (m.reshape(-1, 9) @ _OUTER).reshape(-1, 4, 4) + _EYE4
    best = rows.diagonal(axis1=1, axis2=2).argmax(axis=1)
    return normalize(rows[np.arange(len(rows)), best]).reshape(*matrices.shape[:-2], 4)


def unroll(quats: np.ndarray) -> np.ndarray:
    """Return (frames, ..., 4) rotations that start with w >= 0 and never flip sign between frames."""
    if len(quats) == 1:
        return np.where(quats[..., :1] < 0, -quats, quats)
    flips = np.concatenate([quats[:1, ..., :1], dot(quats[1:], quats[:-1])]) < 0
    if not np.count_nonzero(flips):
        return quats.copy()
    return np.where(np.logical_xor.accumulate(flips, axis=0), -quats, quats)


def weighted(weights: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Return the sum of (count, frames, ...) `values` by (count,) or (count, frames) `weights`."""
    if weights.ndim == 1:
        return weights.dot(values.reshape(len(values), -1)).reshape(values.shape[1:])
    return np.einsum("kf,kf...->f...", weights, values)


def average(quats: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weighted mean of (count, ..., 4) rotations; the (count,) weights sum to one and may be negative.

    They may also be (count, frames), for (count, frames, nodes, 4) rotations.
    Neither the rotations' order, lengths nor signs matter, and for two rotations it is exactly slerp.
    """
    if len(quats) == 1:
        return normalize(quats[0])
    # As (count, 4, all the rest), so that numpy's loops are long.
    turns = quats.reshape(len(quats), -1, 4).swapaxes(1, 2).astype(float, order="C")
    turns /= np.sqrt(np.einsum("kcn,kcn->kn", turns, turns))[:, None]
    weights = weights[:, None] if weights.ndim == 1 else weights.repeat(quats[0, 0].size // 4, axis=1)
    pull = np.abs(weights)
    centre = _signed_mean(turns, pull, turns[pull.sum(axis=1).argmax()])
    cosines = np.einsum("kcn,cn->kn", turns, centre)
    # Within a quarter turn of the centre the signs are beyond doubt. Elsewhere the principal axis of the rotations
    # decides them (Markley and others, "Averaging Quaternions", 2007), which is too slow to use everywhere.
    if np.count_nonzero(far := np.abs(cosines) < 0.5**0.5):
        doubtful = far.any(axis=0)
        spread, pull = turns[..., doubtful], np.broadcast_to(pull, far.shape)[:, doubtful]
        principal = np.linalg.eigh(np.einsum("kn,kin,kjn->nij", pull, spread, spread))[1][..., -1]
        centre[:, doubtful] = _signed_mean(spread, pull, principal.T)
        cosines = np.einsum("kcn,cn->kn", turns, centre)
    # On the sphere of quaternions: the mean of the arcs from the centre to each, laid flat, and then along that.
    near = np.minimum(np.abs(cosines), 1 - 1e-15)
    gains = np.copysign(np.arccos(near) / np.sqrt(1 - near * near), cosines) * weights
    arc = np.einsum("kn,kcn->cn", gains, turns) - np.einsum("kn,kn->n", gains, cosines) * centre
    angle = np.sqrt(np.einsum("cn,cn->n", arc, arc)) + 1e-30
    return np.ascontiguousarray((centre * np.cos(angle) + arc * (np.sin(angle) / angle)).T).reshape(quats.shape[1:])


def _signed_mean(turns: np.ndarray, weights: np.ndarray, side: np.ndarray) -> np.ndarray:
    """Return the (4, n) unit mean of (count, 4, n) `turns`, each with the sign that is nearer to the (4, n) `side`."""
    total = np.einsum("kn,kcn->cn", np.copysign(weights, np.einsum("kcn,cn->kn", turns, side)), turns)
    return total / np.sqrt(np.einsum("cn,cn->n", total, total) + 1e-300)
