"""Keeping footprints within their legs' reach.

A hard stop draws the last contact towards the idle's stance, which the leg cannot reach as it lands. Such a foot comes
down nearer. If no one spot will do for a whole contact, the foot lands later or leaves sooner.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ..maths import ground
from ..maths.ground import UP
from .foot_lock import FootTargets
from .lock_intervals import as_rows

_SINK = 0.03  # Body sizes by which the hips may be counted on to sink. They can sink more, which covers the guesswork.
_SLACK = 1e-4  # Body sizes.
_SHORTENING = 0.25  # Seconds by which a contact is cut, at most. One that needs more is meant to slide.
_ROUNDS = 6


def within_reach(
    targets: FootTargets, *, pivots: np.ndarray, incline: np.ndarray, fps: float, size: float
) -> FootTargets:
    """Return `targets` with their unsteady footprints in reach. A steady gait is left to the hips, which sink.

    Toes swing about (frames, feet, 3) `pivots` over ground with a (frames, 2) `incline`, as seen from the root.
    """
    intervals, footprints, farthest = targets.intervals.copy(), targets.footprints.copy(), targets.farthest.copy()
    circles = as_rows(_circles(pivots, targets.reach, incline, targets.root, size))
    for contact in np.flatnonzero(targets.unsteady).tolist():
        start, end = intervals[contact].tolist()
        first, last = math.ceil(start), math.floor(end)
        if found := _spot(footprints[contact], circles[first : last + 1], round(_SHORTENING * fps), _SLACK * size):
            footprints[contact], late, early = found
            intervals[contact] = first + late if late else start, last - early if early else end
            farthest[contact] = np.inf
    return replace(targets, intervals=intervals, footprints=footprints, farthest=farthest)


def _circles(pivots: np.ndarray, reach: np.ndarray, incline: np.ndarray, root: np.ndarray, size: float) -> np.ndarray:
    """Return the (frames, feet, 3) world x, y and radius of the circle on the ground that each toe can reach.

    A leg without a `reach` has no knee, and no limit.
    """
    flatness = 1 / (1 + np.square(incline).sum(axis=1, keepdims=True))
    heights = pivots[..., UP] - _SINK * size - (pivots[..., :2] * incline[:, None]).sum(axis=-1)
    radii = np.sqrt(np.maximum(reach**2 - heights**2 * flatness, 0.0) * flatness)
    uphill = (heights * flatness)[..., None] * np.pad(incline, ((0, 0), (0, 1)))[:, None]
    return np.dstack([ground.placed_at(root[:, None], pivots + uphill)[..., :2], np.where(reach > 0, radii, np.inf)])


def _spot(wanted: np.ndarray, circles: np.ndarray, spare: int, slack: float) -> tuple[np.ndarray, int, int] | None:
    """Return a (2,) spot near `wanted` that is in all the (frames, 3) `circles` but for a few at either end, and how
    many those are: `spare` at the most."""
    late = early = 0
    while late + early <= min(spare, len(circles) - 2):
        spot, kept = wanted, circles[late : len(circles) - early]
        for _ in range(_ROUNDS):
            beyond = _beyond(spot, kept)
            worst = beyond.argmax()
            if beyond[worst] < slack:
                return spot, late, early
            spot = spot + (kept[worst, :2] - spot) * beyond[worst] / (beyond[worst] + kept[worst, 2])
        landing, leaving = _beyond(wanted, kept[[0, -1]])
        late, early = (late + 1, early) if landing > leaving else (late, early + 1)
    return None


def _beyond(spot: np.ndarray, circles: np.ndarray) -> np.ndarray:
    return np.hypot(*(spot - circles[:, :2]).T) - circles[:, 2]
