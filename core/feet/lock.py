"""Foot lock: where a blend's toes should be while they are planted. `firmness` says when that is, as edges."""

from __future__ import annotations

import numpy as np

from ..maths import ground
from ..maths.smoothing import ease
from .firmness import contact_means, edges_of

_RELEASE = 0.18  # Seconds over which a toe gets its own velocity back.
_FARTHEST = 0.15  # Body sizes. A contact that slides farther than this is meant to, and is only slowed.
_OUTWARDS = np.array([-1.0, 1.0])  # From a contact, at its two edges.
_AROUND = np.multiply.outer([[-1.0], [0.0], [1.0]], _OUTWARDS)
_AT_THE_VERY_END = np.array([1e-60, 1e-30])  # Frames. Where a contact reaches both, its start wins.
_LAST_AND_NEXT = np.array([[-1], [0]])


def strain(reach: np.ndarray, spans: np.ndarray, size: float) -> np.ndarray:
    """Return (frames, feet) how little room there is for legs with `spans` from hip to ankle to stretch to `reach`."""
    return np.square(size / (np.maximum(reach - spans, 0.0) + 0.005 * size))


def held_still(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, fps: float, size: float, pin_ends: bool = False
) -> np.ndarray:
    """Return (frames, feet, 1 or 2) world `toes` held still where they are (frames, feet) `planted`."""
    places = ground.as_complex(toes) if toes.shape[-1] == 2 else toes[..., 0]
    offsets = hold_offsets(places.T, edges_of(planted.T - 1.0), strain.T, fps, 2 * size, pin_ends)
    return toes + ground.as_vectors(offsets.T)


def hold_offsets(
    toes: np.ndarray, edges: np.ndarray, strain: np.ndarray, fps: float, size: float, pin_ends: bool
) -> np.ndarray:
    """Return moves that cancel the slide of (feet, frames) real or complex `toes`, and join up through each swing.

    A toe is held nearest to where it is in the frames of most `strain`, since a stretched leg has no more to give.
    With `pin_ends` it begins and ends in its own place, so that a one-shot joins whatever is played around it.
    """
    if not len(edges):
        return np.zeros_like(toes)
    frames, places, rows = toes.shape[1], toes.ravel(), np.arange(toes.size, dtype=float)
    spots, (ends, velocities) = contact_means(places, strain.ravel(), edges), _at_edges(places, edges, frames)
    if pin_ends:  # The less time a toe has to get to its own place, the nearer to that it is held.
        pull = np.maximum(_RELEASE * fps / (np.abs(edges % frames - (0, frames - 1)) + _AT_THE_VERY_END) - 1, 0.0)
        spots = (spots - (pull * ends).sum(axis=1)) / (1 + pull.sum(axis=1))
    passed = edges.ravel().searchsorted(rows, "right")
    contact, down = passed >> 1, passed & 1
    offsets = (spots.take(contact, mode="clip") - places) * down
    ends += spots[:, None]

    farthest = _FARTHEST * size
    if max(np.abs(offsets).max(), np.abs(ends).max()) > farthest:
        slides = np.maximum(np.abs(ends).max(axis=1), farthest)
        np.maximum.at(slides, np.minimum(contact, len(edges) - 1), np.abs(offsets))
        kept = farthest / slides
        offsets *= kept.take(contact, mode="clip")
        ends, velocities = ends * kept[:, None], velocities * kept[:, None]

    # Each frame's last edge and its next, or else the first or the last frame of its foot.
    sides, starts = passed + _LAST_AND_NEXT, rows // frames * frames
    times = np.concatenate([edges.ravel(), (np.inf, -np.inf)]).take(sides)
    bounded = np.minimum(np.maximum(times, starts), starts + (frames - 1))
    real, times = bounded == times, np.abs(bounded - rows)
    ends = ends.take(sides, mode="clip") * real
    if not pin_ends:  # With no contact to reach, there is no hurry to get back.
        ends = np.where(real, ends, ends[::-1])
    length = times[0] + times[1] + 1e-30
    fading = np.square(np.maximum(1 - times / np.minimum(length, _RELEASE * fps), 0.0))
    carried = velocities.take(sides, mode="clip") * (fading * times * real)
    swinging = ends[0] + (ends[1] - ends[0]) * ease(times[0] / length) + carried[0] + carried[1]
    return np.where(down, offsets, swinging).reshape(toes.shape)


def _at_edges(places: np.ndarray, edges: np.ndarray, frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (contacts, 2) offsets from the origin with which a swing leaves each edge, and their change a frame.

    Letting go between two frames is a mix of letting go on the one and on the other, so it jolts no more than either.
    """
    last_held = np.floor(edges * _OUTWARDS) * _OUTWARDS
    beyond, first = np.abs(edges - last_held), edges // frames * frames
    inner, held, outer = places.take(
        np.minimum(np.maximum(last_held + _AROUND, first), first + (frames - 1)).astype(int)
    )
    step, firm = outer - held, np.minimum(edges[:, 1:] - edges[:, :1], 1.0)
    gain = (step + inner - held) * (1 - beyond)
    return (gain * firm - step) * beyond - held, (gain - step) * firm
