"""Root motion: placements on the ground, paths, and the steps, or root deltas, between them.

A placement is (..., 4): x, y, z in metres and a heading in radians, anticlockwise from +X. A path is (frames, 4)
placements with an unwrapped heading. A step is (..., 4): metres forward, left and up, and radians turned, taken as a
steady arc. Steps do not depend on where a path lies or which way it faces, so they are what gets blended.
"""

from __future__ import annotations

import math

import numpy as np

FORWARD, LEFT, UP, YAW = range(4)


def to_steps(path: np.ndarray) -> np.ndarray:
    """Return the (frames - 1, 4) steps of `path`."""
    steps = path[1:] - path[:-1]
    turn = steps[:, YAW]
    steps[:, :2] = rotated(steps[:, :2], -(path[:-1, YAW] + turn / 2)) / chord_ratio(turn)[:, None]
    return steps


def from_steps(steps: np.ndarray, start: np.ndarray) -> np.ndarray:
    """Return the (count + 1, ..., 4) paths that take (count, ..., 4) `steps` from the placement `start`."""
    turn, moves = steps[..., YAW], np.array(steps, float)
    halfway = start[YAW] + turn.cumsum(axis=0) - turn / 2  # An arc's chord points as its middle does.
    moves[..., :2] = rotated(steps[..., :2], halfway) * chord_ratio(turn)[..., None]
    return start + accumulated(moves)


def as_complex(vectors: np.ndarray) -> np.ndarray:
    """Return the first two parts of (..., 2 or more) `vectors` as (...) complex numbers, which turn by multiplying."""
    return np.array(vectors[..., :2], float, order="C").view(complex)[..., 0]


def as_vectors(numbers: np.ndarray) -> np.ndarray:
    """Return (...) complex `numbers` as (..., 2) vectors."""
    return np.ascontiguousarray(numbers[..., None]).view(float)


def accumulated(steps: np.ndarray) -> np.ndarray:
    """Return (count + 1, ...) running totals that start at zero."""
    return np.concatenate([np.zeros((1, *steps.shape[1:])), steps.cumsum(axis=0)])


def chord_ratio(turn: np.ndarray) -> np.ndarray:
    """Return an arc's chord over its length, for arcs that turn by `turn`."""
    half = np.maximum(np.abs(turn) / 2, 1e-20)
    return np.sin(half) / half


def rotated(vectors: np.ndarray, angles: np.ndarray | float) -> np.ndarray:
    """Return (..., 2) `vectors` turned anticlockwise."""
    return (np.ascontiguousarray(vectors, float).view(complex) * np.exp(np.multiply(angles, 1j))[..., None]).view(float)


def to_matrix(placements: np.ndarray) -> np.ndarray:
    """Return (..., 4, 4) matrices whose X axis is the heading."""
    cos, sin = np.cos(placements[..., YAW]), np.sin(placements[..., YAW])
    matrices = np.zeros((*placements.shape[:-1], 4, 4))
    matrices[..., 0, 0], matrices[..., 0, 1], matrices[..., 1, 0], matrices[..., 1, 1] = cos, -sin, sin, cos
    matrices[..., :3, 3] = placements[..., :3]
    matrices[..., 2, 2] = matrices[..., 3, 3] = 1.0
    return matrices


def between(start: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return the (..., 4, 4) world transforms that carry whatever stands at `start` to `end`."""
    turn = end[..., YAW] - start[..., YAW]
    shift = end - start
    shift[..., :2] = end[..., :2] - rotated(start[..., :2], turn)
    return to_matrix(shift)


def seen_from(placements: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return (..., 3) world `points` as forward, left and up from `placements`, which broadcast against them."""
    offsets = points - placements[..., :3]
    offsets[..., :2] = rotated(offsets[..., :2], -placements[..., YAW])
    return offsets


def placed_at(placements: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return world points from (..., 3) offsets: the inverse of `seen_from`."""
    flat = rotated(offsets[..., :2], placements[..., YAW]) + placements[..., :2]
    return np.concatenate([flat, offsets[..., 2:] + placements[..., 2:3]], axis=-1)


def after(start: np.ndarray, move: np.ndarray) -> np.ndarray:
    """Return the (..., 4) placement reached from `start` by `move`, which is a placement seen from it."""
    return np.concatenate([placed_at(start, move[..., :3]), start[..., YAW:] + move[..., YAW:]], axis=-1)


def repeated(move: np.ndarray, laps: np.ndarray | int) -> np.ndarray:
    """Return the (..., 4) placements after (...) whole `laps` of a (4,) `move`, all as seen from the start."""
    # Each lap is the last one turned by the move's yaw: a geometric series.
    turn, whole = 1j * (math.remainder(move[YAW], math.tau) or 1e-20), np.multiply.outer(laps, move)
    whole[..., :2] = as_vectors(np.expm1(np.multiply(laps, turn)) * as_complex(move) / np.expm1(turn))
    return whole


def steady_arc(path: np.ndarray) -> np.ndarray:
    """Return the (frames, ..., 4) path of constant speed and turn rate between the ends of `path`, which turns less
    than a circle."""
    whole = path[-1] - path[0]
    arc = np.multiply.outer(np.arange(len(path)) / (len(path) - 1), whole)
    swept = np.expm1(np.multiply.outer(np.arange(len(path)), (whole[..., YAW] + 1e-20) * (1j / (len(path) - 1))))
    arc[..., :2] = as_vectors(as_complex(whole) * swept / swept[-1])
    return path[0] + arc
