"""A bone's motion as its turn from rest in the world, which does not depend on its axes, and back to channels."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from ..anim.skeleton import Skeleton
from ..maths import quat
from ..maths.matrices import inverted

FORWARD, LEFT, UP = np.eye(3)


def turns_from_rest(skeleton: Skeleton, world: np.ndarray, nodes: ArrayLike) -> np.ndarray:
    """Return the (frames, nodes, 4) turns of some `nodes`, from all the (frames, nodes, 4, 4) `world` matrices."""
    rows = np.asarray(nodes)
    return quat.mul(quat.from_matrix(world[:, rows]), quat.inverse(quat.from_matrix(skeleton.rest_world[rows])))


def rotation_channels(skeleton: Skeleton, nodes: np.ndarray, turns: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Return the rotations that give `nodes` their `turns`, while what they hang from makes the turns `frames`.

    All three are (frames, nodes, 4).
    """
    rest = quat.from_matrix(skeleton.rest_world[nodes])
    return quat.unroll(quat.mul(quat.inverse(quat.mul(frames, rest)), quat.mul(turns, rest)))


def location_channels(skeleton: Skeleton, nodes: np.ndarray, moves: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """As `rotation_channels`, for (frames, nodes, 3) world `moves` from where their parents would carry them."""
    axes = inverted(skeleton.rest_world[nodes, :3, :3] @ skeleton.location_axes[nodes])
    return np.einsum("nij,fnj->fni", axes, quat.mul_vec(quat.inverse(frames), moves))


def aimed(turn: np.ndarray, vector: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return `turn`, swung by the least that makes it point `vector` along `wanted`."""
    return quat.mul(quat.between(quat.mul_vec(turn, vector), wanted), turn)


def rolled(turn: np.ndarray, axis: np.ndarray, vector: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """Return `turn`, rolled about the unit `axis` until it points `vector` as near to `wanted` as it can."""
    now = quat.mul_vec(turn, vector)
    sine = quat.dot(quat.cross(now, wanted), axis)
    cosine = quat.dot(now, wanted) - quat.dot(now, axis) * quat.dot(wanted, axis)
    return quat.mul(quat.from_rotvec(axis * np.arctan2(sine, cosine)), turn)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(quat.length(vectors), 1e-30)


def angle_between(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.arccos(np.clip(unit(first) @ unit(second), -1.0, 1.0)))
