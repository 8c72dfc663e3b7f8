"""Which directions a set of examples covers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..maths.euler import wrap

_WIDEST_GAP = np.radians(135)  # Directions farther apart than this cancel out instead of giving the ones between.


@dataclass(frozen=True, eq=False)
class Sector:
    """An arc of directions whose examples blend with each other, and not with those of another arc."""

    low: float  # radians; `high` may pass a half turn
    high: float
    widest_gap: float
    members: np.ndarray  # indices of examples

    def nearest(self, angles: np.ndarray) -> np.ndarray:
        return into_arc(angles, self.low, self.high)


def into_arc(angles: np.ndarray, low: float, high: float) -> np.ndarray:
    middle = (low + high) / 2
    return np.clip(middle + wrap(angles - middle), low, high)


def find_sectors(angles: np.ndarray, going: np.ndarray) -> list[Sector]:
    """Return the sectors of (examples,) `angles`, in order from the widest gap. Those not `going` belong to all."""
    moving, standing = np.flatnonzero(going), np.flatnonzero(~going)
    order = moving[np.argsort(wrap(angles[moving]), kind="stable")]
    ordered = wrap(angles[order])
    gaps = np.diff(ordered, append=ordered[0] + 2 * np.pi)
    if gaps.max() < _WIDEST_GAP:
        return [Sector(-np.pi, np.pi, gaps.max(), np.arange(len(angles)))]
    first = len(gaps) - int(gaps[::-1].round(4).argmax())
    order, gaps = np.roll(order, -first), np.roll(gaps, -first)
    along = ordered[first % len(ordered)] + gaps.cumsum() - gaps
    return [
        Sector(along[run[0]], along[run[-1]], gaps[run[:-1]].max(initial=0.0), np.union1d(order[run], standing))
        for run in np.split(np.arange(len(order)), np.flatnonzero(gaps[:-1] >= _WIDEST_GAP) + 1)
    ]
