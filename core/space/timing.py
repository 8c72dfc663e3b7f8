"""From shares of a request to blend weights, a cycle length and each clip's frames."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from .analyzed_clip import AnalyzedClip
from .layout import Layout
from .mixing import WeightedClip
from .sync import Sync

_TRACE = 1e-9
_MOST_AGAINST = 0.9
_SHORTEST = 0.4  # Of its shortest clip: no extrapolated blend is quicker.


class Timing:
    def __init__(self, layout: Layout, clips: Sequence[AnalyzedClip], loop: bool) -> None:
        self._clips, self._loop = clips, loop
        self._durations = np.array([clip.duration for clip in clips])
        rates = [index for index, axis in enumerate(layout.axes) if axis.kind.is_rate]
        self._by_time = bool(rates)
        stands = np.array([clip.travel.stands for clip in clips])
        idle = stands & ~layout.positions[:, rates].any(axis=1) & (loop and self._by_time)
        # An idle keeps its own pace, and a pose has none: neither has a say in the cycle's length.
        self.paced = (self._durations > 0) & ~idle
        self.sync = Sync(clips, self.paced, loop)
        self._durations /= self.sync.strides
        lengths = np.array([np.linalg.norm(clip.covered[-1, :3]) for clip in clips]) / self.sync.strides
        measured = {axis.name for axis in layout.axes if not axis.is_manual}
        by_length = measured and measured <= {"travel_angle", "slope"} and lengths[self.paced].all()
        self.dilution = self._durations if self._by_time else lengths if by_length else np.ones(len(clips))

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

    def parts(self, weights: np.ndarray, phase: np.ndarray, seconds: float, tidy: bool) -> list[WeightedClip]:
        """Return the parts of a blend of (examples,) `weights`, whose frames are at (frames,) `phase` from 0 to 1.

        Unless `tidy`, an example on its own plays exactly as it is, even if it does not loop or starts on another foot.
        """
        active = np.flatnonzero(weights)
        if len(active) == 1 and not tidy:
            return [WeightedClip(self._clips[active[0]], 1.0, phase * (len(self._clips[active[0]].pose) - 1))]

        def idling(clip: AnalyzedClip) -> np.ndarray:
            """An idle plays whole laps in a cycle if it fits, and else just its beginning."""
            laps = seconds / clip.duration if clip.duration and self.paced[active].any() else 1.0
            return phase * (laps if laps < 1 else round(laps))

        return self.in_step(weights, phase, self.sync.cycle_strides(weights), idling)

    def in_step(
        self, weights: np.ndarray, phase: np.ndarray, strides: int, idling: Callable[[AnalyzedClip], np.ndarray]
    ) -> list[WeightedClip]:
        """The phase clock. Return the parts for a cycle's (examples,) `weights`, or a shot's (frames, examples).

        The (frames,) `phase` goes up by 1 in `strides`. `idling` gives the laps of a clip that keeps its own pace.
        """
        used, cycle = np.atleast_2d(weights).any(axis=0), weights.ndim == 1
        everyone = weights + _TRACE * used * (not cycle)  # A clip keeps time before it has any weight.
        frames, feet, parts = self.sync.frames_with_legs(everyone, phase, strides), self.sync.stray_feet, []
        for index in np.flatnonzero(used).tolist():
            clip, own = self._clips[index].looped if self._loop else self._clips[index], weights[..., index]
            at, *at_legs = frames[index] if index in frames else [idling(clip) * len(clip.steps)] * (1 + len(feet))
            laps = float(at[-1] - at[0]) / max(len(clip.steps), 1)
            part = partial(
                WeightedClip,
                clip,
                float(own if cycle else own.mean()),
                excerpt=cycle and abs(laps - round(laps)) > 1e-6,
                by_frame=None if cycle else own,
                strides=self.sync.strides[index],
            )
            parts.append(part(at, legs=dict(zip(feet, map(part, at_legs), strict=True))))
        return parts


def _normalised(weights: np.ndarray) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total == 0, 1.0, total)
