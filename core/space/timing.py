"""From shares of a request to blend weights, a cycle length and each track's frames."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .layout import Layout
from .mixing import Part
from .sync import Sync
from .tracks import Track

_MOST_AGAINST = 0.9
_SHORTEST = 0.4  # Of its shortest clip: no extrapolated blend is quicker.


class Timing:
    def __init__(self, layout: Layout, tracks: Sequence[Track], loop: bool) -> None:
        self._tracks, self._loop = tracks, loop
        self._durations = np.array([track.duration for track in tracks])
        rates = [index for index, axis in enumerate(layout.axes) if axis.kind.is_rate]
        self._by_time = bool(rates)
        stands = np.array([track.travel.stands for track in tracks])
        idle = stands & ~layout.positions[:, rates].any(axis=1) & (loop and self._by_time)
        # An idle keeps its own pace, and a pose has none: neither has a say in the cycle's length.
        self.paced = (self._durations > 0) & ~idle
        self.sync = Sync(tracks, self.paced, loop)
        self._durations /= self.sync.strides
        lengths = np.array([np.linalg.norm(track.covered[-1, :3]) for track in tracks]) / self.sync.strides
        measured = {axis.name for axis in layout.axes if not axis.is_manual}
        by_length = measured and measured <= {"travel_angle", "slope"} and lengths[self.paced].all()
        self.dilution = self._durations if self._by_time else lengths if by_length else np.ones(len(tracks))

    def weigh(self, shares: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (count, examples) blend weights and (count,) lengths of a stride in seconds.

        On a shared phase a long clip counts for more of the speed than its weight says, and a long stride for more of
        the direction. Dividing each share by that amount makes the result what the shares asked for.
        """
        paced = shares * self.paced
        diluted = paced / np.where(self.paced, self.dilution, 1.0)
        # Extrapolating far towards a long clip would stop the clock, or run it backwards. The pull of the negative
        # shares on the pace is limited, which leaves the rest to the trim.
        against, along = -np.minimum(diluted, 0).sum(axis=1), np.maximum(diluted, 0).sum(axis=1)
        excess = np.maximum(against - _MOST_AGAINST * along, 0) / np.maximum(against, 1e-30) * (along > 0)
        diluted = diluted - np.minimum(diluted, 0) * excess[:, None]
        weights = shares - paced + _normalised(diluted) * paced.sum(axis=1, keepdims=True)
        leading = np.where(paced.any(axis=1, keepdims=True), diluted, shares * (self._durations > 0))
        seconds = _normalised(leading) @ self._durations
        shortest = np.where(leading != 0, self._durations, np.inf).min(axis=1)
        return weights, np.where(leading.any(axis=1), np.maximum(seconds, shortest * _SHORTEST), 0.0)

    def parts(self, weights: np.ndarray, phase: np.ndarray, seconds: float, tidy: bool) -> list[Part]:
        """Return the parts of a blend of (examples,) `weights`, whose frames are at (frames,) `phase` from 0 to 1.

        Unless `tidy`, an example on its own plays exactly as it is, even if it does not loop or starts on another foot.
        """
        active = np.flatnonzero(weights).tolist()
        if len(active) == 1 and not tidy:
            return [Part(self._tracks[active[0]], 1.0, phase * (len(self._tracks[active[0]].pose) - 1))]
        in_step = self.sync.frames(weights, phase)
        by_foot = {foot: self.sync.frames(weights, phase, foot) for foot in self.sync.stray_feet}
        parts = []
        for index in active:
            track = self._tracks[index].looped if self._loop else self._tracks[index]
            last = len(track.pose) - 1
            laps = seconds / track.duration if track.duration and in_step else 1.0
            at = in_step.get(index, phase * last * (laps if laps < 0.75 else round(laps)))
            covered = (at[-1] - at[0]) / max(last, 1)
            part = Part(track, weights[index], at, excerpt=abs(covered - round(covered)) > 1e-6)
            legs = {foot: replace(part, frames=frames.get(index, at)) for foot, frames in by_foot.items()}
            parts.append(replace(part, legs=legs) if legs else part)
        return parts


def _normalised(weights: np.ndarray) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total == 0, 1.0, total)
