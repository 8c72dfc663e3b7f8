"""Lock intervals: when toes are planted firmly enough to be held.

They begin and end between frames, so that a small change of request makes a small change of pose. All feet are worked
on together, each one's frames after the last one's. `intervals` are (contacts, 2) starts and ends in those rows.
"""

from __future__ import annotations

import numpy as np

from ..anim.pose import interpolate
from ..maths.ground import accumulated
from ..maths.segments import Segments

# At the very ends of a contact the foot still rolls, and the leg is at full stretch. This part of a stride, about a
# frame, is left free at each, but only if the foot then still stands for as much of the stride as its gait needs.
_ROLL = 0.04
_RUN_AND_WALK = 0.32, 0.42  # The parts of a stride that a foot is down in the slowest run and the briskest walk.
_LEAST_STANCE = 0.24, 0.41  # A fifth and two fifths of a stride, with a frame or so to spare.
_UNDER_WAY = 0.2  # Of its top speed: a foot that is this fast has set off.
_LEEWAY = 0.04  # Body sizes that a toe is held back, at that speed, once some clip of the blend has lifted it.
_ALL_AT_ONCE = 4.0  # Times the leeway. A jump that costs more must not outweigh the rest of a long contact.
_HEARD = 0.2  # The weight from which the clips that have lifted a foot count in full.


def as_rows(values: np.ndarray) -> np.ndarray:
    """Return (frames, feet, ...) `values` as (feet * frames, ...) rows."""
    return values.swapaxes(0, 1).reshape(-1, *values.shape[2:])


def as_frames(rows: np.ndarray, frames: int) -> np.ndarray:
    """The inverse of `as_rows`."""
    return rows.reshape(-1, frames, *rows.shape[1:]).swapaxes(0, 1)


def intervals_of(margin: np.ndarray, segments: Segments | None = None) -> np.ndarray:
    """Return the intervals in which the (frames, feet) `margin` is not negative. They stop where `segments` do."""
    first, last = (segments or Segments([len(margin)])).bounds(margin.shape[1])
    own = as_rows(margin)
    before, after = own.take(np.arange(-1, len(own) - 1)), own.take(np.arange(1, len(own) + 1), mode="clip")
    before[first] = after[last] = -1e30
    (starts,), (ends,) = (((own >= 0) & (beside < 0)).nonzero() for beside in (before, after))
    intervals = np.empty((len(starts), 2))
    intervals[:, 0] = starts - 1 + before[starts] / (before[starts] - own[starts])
    intervals[:, 1] = ends + own[ends] / (own[ends] - after[ends])
    return intervals[intervals[:, 1] > intervals[:, 0]]


def frames_within(intervals: np.ndarray, frames: int, feet: int) -> np.ndarray:
    """Return (frames, feet) whether each is in an interval."""
    rows = np.arange(feet * frames)
    return as_frames(intervals[:, 0].searchsorted(rows, "right") > intervals[:, 1].searchsorted(rows), frames)


def means_within(intervals: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the (contacts, n) means of (rows, n) `values` by (rows,) `weights`. A row at an edge counts in part."""
    totals = accumulated(np.column_stack([values * weights[:, None], weights]))
    before, through = interpolate(totals, (intervals + np.array([0, 1])).T.ravel()).reshape(
        2, len(intervals), totals.shape[1]
    )
    sums = through - before
    return sums[:, :-1] / sums[:, -1:]


def lock_intervals(
    toes: np.ndarray,
    depth: np.ndarray,
    duty: np.ndarray,
    lifted: np.ndarray,
    top_speed: np.ndarray,
    size: float,
    segments: Segments,
) -> np.ndarray:
    """Return when to hold the (frames, feet, 3) world `toes` of a blend. The other arrays are (frames, feet).

    `depth` is how many strides a foot is inside a contact, `duty` the part of a stride that it is down, `lifted` the
    weight of the clips that have it up, and `top_speed` that of its swing, in metres a frame.
    """
    spare = duty - np.interp(duty, _RUN_AND_WALK, _LEAST_STANCE)
    intervals = intervals_of(depth - np.minimum(np.maximum(spare / 2, 0.0), _ROLL), segments)
    # A long contact, mixed with a short one, would hold a foot that has already set off. Where some clip has the foot
    # up, holding it uses up leeway, and the faster it moves the sooner.
    disputed, cost = np.minimum(lifted / _HEARD, 1.0), np.full(depth.shape, 1e-9)
    under_way = _UNDER_WAY * top_speed + 1e-4 * size
    moves = toes[1:] - toes[:-1]
    cost[:-1] += (disputed[1:] + disputed[:-1]) / 2 * (moves * moves).sum(axis=-1) / (_LEEWAY * size * under_way[1:])
    spent = accumulated(as_rows(np.minimum(cost, _ALL_AT_ONCE)))[:-1]
    # The leeway is counted both ways from where the clips agree most.
    middle = means_within(intervals, spent[:, None], as_rows(1.001 - disputed))
    within = np.interp(middle + np.array([-1, 1]), spent, np.arange(len(spent)))
    return np.minimum(np.maximum(within, intervals[:, :1]), intervals[:, 1:])
