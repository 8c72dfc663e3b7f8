"""From shares of a request to blend weights, a cycle length and each track's frames."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths.smoothing import ease
from .layout import Layout
from .mixing import Part
from .tracks import Track

_CLOSED = 1e-5  # Metres.
_ALONE = 0.02  # A clip with all but this much of the weight plays as it is, even if it does not loop.


class Timing:
    def __init__(self, layout: Layout, tracks: Sequence[Track], loop: bool) -> None:
        self._tracks, self._loop = tracks, loop
        self._durations = np.array([track.duration for track in tracks])
        rates = [index for index, axis in enumerate(layout.axes) if axis.kind.is_rate]
        self._by_time = bool(rates)
        stands = np.array([track.travel.motion == "in_place" for track in tracks])
        idle = stands & ~layout.positions[:, rates].any(axis=1) & (loop and self._by_time)
        # An idle keeps its own pace, and a pose has none: neither has a say in the cycle's length.
        self.paced = (self._durations > 0) & ~idle
        lengths = np.array([np.linalg.norm(track.covered[-1, :3]) for track in tracks])
        measured = {axis.name for axis in layout.axes if not axis.is_manual}
        by_length = measured and measured <= {"travel_angle", "slope"} and lengths[self.paced].all()
        self._dilution = self._durations if self._by_time else lengths if by_length else np.ones(len(tracks))

    def weigh(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (count, examples) blend weights and (count,) cycle lengths in seconds.

        On a shared phase a long clip counts for more of the speed than its weight says, and a long stride for more of
        the direction. Dividing each share by that amount makes the result what the shares asked for.
        """
        paced = shares * self.paced
        diluted = paced / np.where(self.paced, self._dilution, 1.0)
        weights = shares - paced + _normalised(diluted) * paced.sum(axis=1, keepdims=True)
        leading = np.where(paced.any(axis=1, keepdims=True), diluted, shares * (self._durations > 0))
        return weights, _normalised(leading) @ self._durations

    def parts(self, weights: np.ndarray, frames: int, seconds: float) -> list[Part]:
        """Return the parts of a blend of (examples,) `weights` that lasts `frames` intervals."""
        phase = np.linspace(0.0, 1.0, frames + 1)
        active = np.flatnonzero(weights)
        parts = []
        for index in active.tolist():
            track = self._tracks[index]
            laps = 1.0
            if track.duration and not self.paced[index] and self.paced[active].any():
                laps = seconds / track.duration
                laps = laps if laps < 0.75 else round(laps) if track.travel.closes else 1.0
            gapes = self._loop and (laps < 1 or track.travel.seam > _CLOSED)
            closing = 1.0 if laps < 1 else float(ease(abs(1 - weights[index]) / _ALONE))
            parts.append(Part(track, weights[index], phase * laps * (len(track.pose) - 1), closing * gapes))
        return parts


def _normalised(weights: np.ndarray) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total == 0, 1.0, total)
