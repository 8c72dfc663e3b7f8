"""Keeping planted toes within their legs' reach.

A hard stop draws the last contact towards the idle's stance, which the leg cannot reach as it lands. Such a foot comes
down nearer. If no one spot will do for a whole contact, the foot lands later or leaves sooner.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..feet import lock
from ..feet.contacts import runs
from ..maths import ground
from ..maths.ground import UP
from ..maths.smoothing import ease

_SINK = 0.03  # Body sizes by which the hips may be counted on to sink. They can sink more, which covers the guesswork.
_SLACK = 1e-4  # Body sizes.
_SHORTENING = 0.25  # Seconds by which a contact is cut, at most. One that needs more is meant to slide.
_ROUNDS = 6


@dataclass(frozen=True, eq=False)
class Tether:
    """The circle on the ground that each toe can reach."""

    centres: np.ndarray  # (frames, feet, 2)
    radii: np.ndarray  # (frames, feet)

    @classmethod
    def of(cls, hung: np.ndarray, reach: np.ndarray, rises: np.ndarray, path: np.ndarray, size: float) -> Tether:
        """Toes swing about (frames, feet, 3) points that are `hung` over ground with (frames, 2) `rises`, as seen from
        the (frames, 4) `path`. A leg without a `reach` has no knee, and no limit."""
        flatness = 1 / (1 + np.square(rises).sum(axis=1, keepdims=True))
        heights = hung[..., UP] - _SINK * size - np.einsum("ftd,fd->ft", hung[..., :2], rises)
        radii = np.sqrt(np.maximum(reach**2 - heights**2 * flatness, 0.0) * flatness)
        uphill = (heights * flatness)[..., None] * np.pad(rises, ((0, 0), (0, 1)))[:, None]
        return cls(ground.placed_at(path[:, None], hung + uphill)[..., :2], np.where(reach > 0, radii, np.inf))


def held_in_reach(
    toes: np.ndarray, planted: np.ndarray, strain: np.ndarray, tether: Tether, fps: float, size: float
) -> tuple[np.ndarray, np.ndarray]:
    """Return (frames, feet, 2) world `toes` held still, and the (frames, feet) part of `planted` in which they are."""
    held, slack, spare = lock.held_still(toes, planted, strain, fps, size), _SLACK * size, round(_SHORTENING * fps)
    faulty = planted & (_length(held - tether.centres) > tether.radii + slack)
    faulty[1:] |= planted[1:] & planted[:-1] & (_length(np.diff(held, axis=0)) > slack)
    planted, spots = planted.copy(), np.full(toes.shape, np.nan)
    for foot in np.flatnonzero(faulty.any(axis=0)).tolist():
        for first, last in runs(planted[:, foot]).tolist():
            rows = slice(first, last + 1)
            if faulty[rows, foot].any():
                wanted = np.average(held[rows, foot], axis=0, weights=strain[rows, foot])
                if found := _spot(wanted, tether.centres[rows, foot], tether.radii[rows, foot], spare, slack):
                    planted[rows, foot] = False
                    planted[rows, foot][found[1]], spots[rows, foot][found[1]] = True, found[0]
    if np.isnan(spots).all():
        return held, planted
    held = lock.held_still(toes, planted, strain, fps, size)
    for foot, down in enumerate(planted.T):
        if down.any():
            held[:, foot] += _eased_between(np.nan_to_num(spots - held)[down, foot], down)
    return held, planted


def _spot(
    wanted: np.ndarray, centres: np.ndarray, radii: np.ndarray, spare: int, slack: float
) -> tuple[np.ndarray, slice] | None:
    """Return a (2,) spot near `wanted` that is in every frame's circle, but for up to `spare` frames at the ends."""
    first, end = 0, len(radii)
    while end - first >= max(len(radii) - spare, 2):
        spot = wanted
        for _ in range(_ROUNDS):
            distances = _length(spot - centres[first:end])
            worst = int((distances - radii[first:end]).argmax())
            beyond = distances[worst] - radii[first + worst]
            if beyond < slack:
                return spot, slice(first, end)
            spot = spot + (centres[first + worst] - spot) * beyond / distances[worst]
        early, late = (_length(wanted - centres[row]) - radii[row] for row in (first, end - 1))
        first, end = (first + 1, end) if early > late else (first, end - 1)
    return None


def _eased_between(values: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return (frames, 2) values from the (count, 2) of the (frames,) `known` ones."""
    before, part = np.divmod(np.interp(np.arange(len(known)), np.flatnonzero(known), np.arange(len(values))), 1)
    leaving, landing = (values.take(before.astype(int) + later, axis=0, mode="clip") for later in (0, 1))
    return leaving + ease(part)[:, None] * (landing - leaving)


def _length(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)
