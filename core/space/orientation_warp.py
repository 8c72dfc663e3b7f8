"""Warping to any direction, from the arc that the examples cover and from the clips that go the other way."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ..maths.euler import wrap
from ..maths.smoothing import ease
from .directions import find_sectors, into_arc
from .spec import WarpSettings

# Forward and backward steps pass each other on opposite sides, so between them is a side shuffle, in which they do not
# pass at all. It lies between the directions that a keyboard asks for, and takes quick, short steps.
# Nobody shuffles at a run, so there it is passed through in fewer degrees.
SHUFFLE_FROM, _SHUFFLE_OVER, SHUFFLE_RATE = np.radians(92), np.radians(38), 1.85
# No engine can blend through a shuffle, so it gets the halves on either side, which overlap, and fades between them.
HALVES, HALF_ARC = {"ahead": 0.0, "behind": np.pi}, np.radians(96)  # Their middles, and how far they go to each side.
_MOST_HIP_YAW, _FULL_HIP_YAW = np.radians(68), np.radians(120)  # The second is the direction that takes it.
_BACKWARDS = np.array([1, -1, 1, -1])  # Played backwards, a left turn uphill is a right turn downhill.


class OrientationWarp:
    def __init__(self, directions: np.ndarray, gaits: np.ndarray, is_biped: bool, settings: WarpSettings) -> None:
        """`directions` are (examples,) radians, of which those of the `gaits` count."""
        ahead, *others = sorted(find_sectors(directions, gaits), key=lambda s: -np.cos((s.low + s.high) / 2))
        self._ahead, self._middle, self.reverses = (ahead.low, ahead.high), (ahead.low + ahead.high) / 2, not others
        self._behind = (others[0].low, others[0].high) if others else (self._middle + np.pi,) * 2
        self.goes_all_round = bool(np.isclose(ahead.high - ahead.low, 2 * np.pi))
        self.goes_one_way = self.reverses and ahead.high - ahead.low < _SHUFFLE_OVER
        self._is_biped, self._hip_turn, self._half = is_biped, settings.hip_turn, settings.half
        arcs = np.array([self._ahead, self._behind]).T - [*HALVES.values()]
        self.has_halves = is_biped and not self.goes_all_round and bool((np.abs(wrap(arcs)) < HALF_ARC).all())

    def beyond(self, directions: np.ndarray) -> np.ndarray:
        """Return the (count,) radians from `directions` to the nearest that an example goes."""
        arcs = [self._ahead, *[self._behind] * (not self.reverses)]
        return np.min([np.abs(wrap(directions - into_arc(directions, *arc))) for arc in arcs], axis=0)

    def solve(
        self,
        nearest: Callable[[np.ndarray, Any], tuple[np.ndarray, ...]],
        motion: np.ndarray,
        briskness: Any,
        warps: np.ndarray,
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Return what `nearest` does for (count, 4) `motion`, mixed from ahead and behind, and the part of each share
        that is from behind. Fill in the `warps` of direction. `briskness` is the speed over that of a brisk walk."""
        direction, aside = motion[:, 2], wrap(motion[:, 2] - self._middle)
        until = np.abs(wrap(into_arc(self._middle + np.copysign(np.pi / 2, aside), *self._behind) - self._middle))
        start = np.maximum(np.minimum(SHUFFLE_FROM, until - _SHUFFLE_OVER), np.ptp(self._ahead) / 2)
        through = (np.abs(aside) - start) / _SHUFFLE_OVER * np.maximum(briskness, 1.0)
        warps["back"] = back = np.full(len(aside), float(self._half == "behind")) if self._half else ease(through)

        sides = []
        for way, arc, level in (("ahead", self._ahead, 1 - back), ("behind", self._behind, back)):
            if not (rows := level > 0).any():
                continue
            signs, half_turn = (_BACKWARDS, np.pi) if way == "behind" and self.reverses else (1, 0.0)
            asked = motion * signs
            asked[:, 2] = into_arc(direction, *arc) - half_turn
            points, reached, shares = nearest(asked, rows)
            warps[way][rows] = wrap(direction[rows] - reached[:, 2] - half_turn)
            self._turn_hips(warps, level, warps[way])
            warps["turned_away"] += level * np.abs(np.sin((warps[way] + half_turn) / 2))
            # Rows that have none of this side take any other's values, at a level of 0.
            found = (points, reached * signs, shares, shares * (way == "behind"))
            sides.append([level[:, None] * own[rows.cumsum() - 1] for own in found])
        points, reached, shares, behind = (np.sum(both, axis=0) for both in zip(*sides, strict=True))
        reached[:, 2] = direction
        return points, reached, shares, np.divide(behind, shares, out=np.zeros(shares.shape), where=shares != 0)

    def _turn_hips(self, warps: np.ndarray, level: np.ndarray, added: np.ndarray) -> None:
        if self._is_biped:  # An animal cannot turn its hips away from its shoulders, so it steps sideways.
            hips = _MOST_HIP_YAW * np.sin(np.clip(added / _FULL_HIP_YAW, -1, 1) * np.pi / 2)
            warps["leg_yaw"] += level * added
            warps["hip_yaw"] += level * hips * self._hip_turn
