"""When a blend's toes are planted firmly enough to be held.

A cycle's contacts begin and end between frames, so that a small change of request makes a small change of pose. Feet
are worked on as one long row, each one's frames after the last one's, and `edges` are (contacts, 2) places in that row.
"""

from __future__ import annotations

import cmath

import numpy as np

from ..maths.ground import YAW
from ..maths.smoothing import quantile_of_sorted
from .contacts import runs

# How much of a stride is left free at each end of a contact, by how much of it the foot is down. A sprint's contact
# and a brisk walk's have little to spare.
_DUTY, _ROLL = (0.25, 0.32, 0.42, 0.5), (0.004, 0.04, 0.004, 0.04)
# Likewise, the part of its top speed past which a foot has set off.
_LONG_DUTY, _UNDER_WAY = (0.5, 0.6), (0.2, 0.15)
_LEEWAY = 0.04  # Body sizes that a toe is held back, at that speed, once some clip of the blend has lifted it.
_HEARD = 0.2  # The weight from which the clips that have lifted a foot count in full.
_BEFORE_AND_AFTER = np.array([-1.0, 1.0])
_WITH_THE_LAST = np.array([0.0, 1.0])


def five_laps(toes: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Return a loop's (feet, frames) complex `toes` with two laps on either side, so that its own contacts and those
    next to them are whole. The loop starts at the origin, and gets to the (4,) placement `end`."""
    shift, turn, once = complex(end[0], end[1]), cmath.exp(1j * end[YAW]), toes[:, :-1]
    before, after = (once - shift) / turn, toes * turn + shift
    return np.concatenate([(before - shift) / turn, before, once, after[:, :-1], after * turn + shift], axis=1)


def repeated(values: np.ndarray) -> np.ndarray:
    """Return a loop's (feet, frames) `values` over `five_laps`."""
    return np.concatenate([values[:, :-1]] * 4 + [values], axis=1)


def edges_of(margin: np.ndarray) -> np.ndarray:
    """Return the edges of the contacts in which the (feet, frames) `margin` is not negative."""
    feet, frames = margin.shape
    padded = np.full((feet, frames + 2), -1e30)
    padded[:, 1:-1] = margin
    padded = padded.ravel()
    down = padded >= 0
    before = (down[1:] != down[:-1]).nonzero()[0]
    here = padded.take(before)
    edges = (before - 2 * (before // (frames + 2)) - 1 + here / (here - padded.take(before + 1))).reshape(-1, 2)
    return edges.compress(edges[:, 1] > edges[:, 0], axis=0)


def frames_within(edges: np.ndarray, feet: int, frames: int) -> np.ndarray:
    """Return (feet, frames) whether each is in a contact."""
    rows = np.arange(feet * frames)
    return (edges[:, 0].searchsorted(rows, "right") > edges[:, 1].searchsorted(rows)).reshape(feet, frames)


def contact_means(values: np.ndarray, weights: np.ndarray, edges: np.ndarray) -> np.ndarray:
    """Return each contact's weighted mean of a row of `values`. The frames just beyond its edges count in part."""
    terms = np.zeros((2, len(values) + 1), values.dtype)
    terms[0, 1:], terms[1, 1:] = values * weights, weights
    rows, bounds = np.arange(len(values) + 1.0), edges + _WITH_THE_LAST
    sums, totals = (np.interp(bounds, rows, before) for before in terms.cumsum(axis=1))
    return (sums[:, 1] - sums[:, 0]) / (totals[:, 1] - totals[:, 0])


def firm_edges(inside: np.ndarray, lifted: np.ndarray, toes: np.ndarray, size: float) -> np.ndarray:
    """Return when to hold a loop's complex `toes`, as edges over `five_laps`. All three arrays are (feet, frames).

    `inside` is how far the blend is inside a contact, as a part of the cycle, and `lifted` the part of its weight that
    has the foot up.
    """
    steps, down = inside.shape[1] - 1, inside >= 0
    duty = np.add.reduce((inside[:, 1:] + 0.5 / steps).clip(0.0, 1 / steps), axis=1, keepdims=True)
    # At the very ends of a contact the foot still rolls, and the leg is at full stretch. Leave those free.
    landings = np.add.reduce(down[:, 1:] > down[:, :-1], axis=1, dtype=float, keepdims=True)
    edges = edges_of(repeated(inside - np.interp(duty, _DUTY, _ROLL) / np.maximum(landings, 1.0)))
    if not len(edges):
        return edges
    # A long contact, mixed with a short one, would hold a foot that has already set off. Where some clip has the foot
    # up, holding it uses up leeway, and the faster it moves the sooner.
    speeds = np.abs(toes[:, 1:] - toes[:, :-1])
    ranked = np.sort(speeds)
    slow = quantile_of_sorted(ranked, _DUTY[1])[:, None] + 1e-9 * size
    fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * ranked[:, -1:], slow)
    disputed, cost = np.minimum(lifted / _HEARD, 1.0), np.zeros(inside.shape)
    cost[:, :-1] = (disputed[:, 1:] + disputed[:, :-1]) * speeds * speeds / (2 * _LEEWAY * size * fast)
    cost = repeated(cost).ravel() + 1e-9
    spent = cost.cumsum() - cost
    # The leeway is counted both ways from where the clips agree most.
    at_heart = contact_means(spent, repeated(1.001 - disputed).ravel(), edges)
    within = np.interp(at_heart[:, None] + _BEFORE_AND_AFTER, spent, np.arange(len(spent), dtype=float))
    return np.minimum(np.maximum(within, edges[:, :1]), edges[:, 1:])


def firmly_down_along(
    inside: np.ndarray, duty: np.ndarray, disputed: np.ndarray, toes: np.ndarray, around: int
) -> np.ndarray:
    """Return (frames, feet) where to hold the (frames, feet, 3) world `toes` of a gait that changes. `inside` is in
    strides, `duty` is the part of a stride that a foot is down, and a stride lasts `around` frames to each side."""
    held = inside >= np.interp(duty, _DUTY, _ROLL) * (duty > 0)
    speeds = np.pad(np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1), ((0, 1), (0, 0)), "edge")
    near = np.lib.stride_tricks.sliding_window_view(
        np.pad(speeds, ((around, around), (0, 0)), "reflect"), 2 * around + 1, 0
    )
    fast = np.maximum(np.interp(duty, _LONG_DUTY, _UNDER_WAY) * near.max(axis=-1), np.quantile(near, _DUTY[1], axis=-1))
    _free_ends(held.T, (held & (speeds > fast) & disputed).T)
    beside = np.pad(held, ((1, 1), (0, 0)))
    return held & (beside[2:] | beside[:-2])  # One frame is no contact.


def _free_ends(held: np.ndarray, doubtful: np.ndarray) -> None:
    """Let go of those (feet, frames) `held` frames that are `doubtful`, but only from a contact's ends."""
    for own, flags in zip(held, doubtful, strict=True):
        for first, last in runs(flags).tolist() if np.count_nonzero(flags) else ():
            if not (own[first - 1] and own[(last + 1) % len(own)]):
                own[first : last + 1] = False
