"""Swinging a foot round the other. A planted foot stays behind as a turn or a direction changes, and is in the way."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ..maths import ground
from ..maths.smoothing import ease, envelope
from .foot_lock import FootTargets

_ENOUGH = 0.11  # Body sizes between two toes, sideways, at which the shins pass freely.
_PASSING = 0.25  # Body sizes, about two feet long, that one is ahead of the other when they no longer need to be.
_SWERVING = 0.07  # Seconds.


def kept_apart(targets: FootTargets, *, free: FootTargets, sides: np.ndarray, fps: float, size: float) -> FootTargets:
    """Return the held `targets` of two feet, passing each other no closer than those did that were still `free`."""
    across = (
        1j * np.exp(1j * targets.posture.knee_yaws.mean(axis=1)) if targets.posture else np.full(len(free.toes), 1j)
    )
    held, wanted = (ground.as_complex(own.toes) @ sides / across for own in (targets, free))
    lacking = np.maximum(np.minimum(wanted.real, _ENOUGH * size) - held.real, 0.0)
    lacking *= ease(2 - 2 * np.abs(held.imag) / (_PASSING * size)) * targets.changing
    reach = max(round(_SWERVING * fps), 1)
    swinging = 1 - np.transpose([envelope(down * 1.0, max(reach // 2, 1), False) for down in targets.down.T])
    moves = envelope(lacking, reach, False)[:, None] * swinging / np.maximum(swinging.sum(axis=1, keepdims=True), 1.0)
    toes = targets.toes.copy()
    toes[..., :2] += ground.as_vectors(moves * sides * across[:, None])
    return replace(targets, toes=toes)
