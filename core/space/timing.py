"""From shares of a request to blend weights, a cycle length and each clip's frames."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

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

    def cycles(self, weights: np.ndarray, phase: np.ndarray, seconds: float) -> list[list[WeightedClip]]:
        """Return the parts of blends of (count, examples) `weights`, whose frames are at (frames,) `phase` from 0 to 1.

        They all last `seconds`, and hold as many strides.
        """
        is_paced = (weights != 0) @ self.paced

        def idling(blend: int, clip: AnalyzedClip) -> np.ndarray:
            """An idle plays whole laps in a cycle if it fits, and else just its beginning."""
            laps = seconds / clip.duration if clip.duration and is_paced[blend] else 1.0
            return phase * (laps if laps < 1 else round(laps))

        blends: list[list[WeightedClip]] = [[] for _ in weights]
        for blend, index, clip, at in self._clock(weights[:, None], phase, self.sync.cycle_strides(weights[0]), idling):
            laps = (at.item(0, -1) - at.item(0)) / max(len(clip.steps), 1)
            blends[blend].append(
                self._part(clip, index, weights.item(blend, index), at, abs(laps - round(laps)) > 1e-6)
            )
        return blends

    def shot(self, weights: np.ndarray, phase: np.ndarray, strides: int, clock: np.ndarray) -> list[WeightedClip]:
        """Return the parts for (frames, examples) `weights`. Idles play by the (frames,) `clock`, in seconds."""
        everyone = weights + _TRACE * weights.any(axis=0)  # A clip keeps time before it has any weight.
        timed = self._clock(everyone[None], phase, strides, lambda _, idle: clock / (idle.duration or 1.0))
        return [self._part(clip, i, weights[:, i].mean(), at, by_frame=weights[:, i]) for _, i, clip, at in timed]

    def as_it_is(self, index: int, phase: np.ndarray) -> list[WeightedClip]:
        """Return the one part of an example that is left alone, even if it does not loop or starts on another foot."""
        return [WeightedClip(self._clips[index], 1.0, phase * (len(self._clips[index].pose) - 1))]

    def _clock(
        self, weights: np.ndarray, phase: np.ndarray, strides: int, idling: Callable[[int, AnalyzedClip], np.ndarray]
    ) -> Iterator[tuple[int, int, AnalyzedClip, np.ndarray]]:
        """The phase clock. Yield each blend and example that has some of the (blends, 1 or frames, examples) `weights`,
        with its clip and its `Sync.frames_with_legs`.

        The (frames,) `phase` goes up by 1 in `strides`. `idling` gives the laps of a clip that keeps its own pace.
        """
        frames, rows = self.sync.frames_with_legs(weights, phase, strides), 1 + len(self.sync.stray_feet)
        for blend, index in np.transpose(np.nonzero(weights.any(axis=1))).tolist():
            clip = self._clips[index].looped if self._loop else self._clips[index]
            if (at := frames.get((blend, index))) is None:
                at = (idling(blend, clip) * len(clip.steps))[None].repeat(rows, axis=0)
            yield blend, index, clip, at

    def _part(
        self,
        clip: AnalyzedClip,
        index: int,
        weight: float,
        at: np.ndarray,
        excerpt: bool = False,
        by_frame: np.ndarray | None = None,
    ) -> WeightedClip:
        strides, feet = self.sync.strides.item(index), enumerate(self.sync.stray_feet, 1)
        legs = {foot: WeightedClip(clip, weight, at[row], excerpt, {}, by_frame, strides) for row, foot in feet}
        return WeightedClip(clip, weight, at[0], excerpt, legs, by_frame, strides)


def _normalised(weights: np.ndarray) -> np.ndarray:
    total = weights.sum(axis=1, keepdims=True)
    return weights / np.where(total == 0, 1.0, total)
