"""The weights of a table that plays fitted clips, for a reader to look up."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from ..analysis.axes import on_nearest_lap
from ..solvers.base import distances
from ..space.grid import Remembered
from ..space.space import BlendSpace
from .clips import GameClip, at_phases
from .engine_playback import measured
from .fit import Fitted
from .fit_error import Report, motion_report

_PHASES = 16
_ALIKE = 0.06  # Of the ranges.
_LEAST = 1e-4  # A smaller share is left out.


class BakedWeights:
    def __init__(self, space: BlendSpace, fits: Sequence[Fitted], examples: Sequence[GameClip] = ()) -> None:
        """`fits` are of the space, or of its planes through the speed axis, whose differences then add up.

        Given the clips of its `examples`, those come first, and have the space's own weights wherever it is not warped.
        """
        self._space, self._fits, self._examples = space, fits, len(examples)
        self._nearest = Remembered(lambda queries: space.solve(queries).nearest)

        def played(clip: GameClip) -> GameClip:
            return examples[clip.example] if examples and clip.example >= 0 else clip

        at_points = [[*map(played, fitted.clips)] for fitted in fits]
        self.clips = list(dict.fromkeys([*examples, *(clip for own in at_points for clip in own)]))
        self._to_clips = [np.eye(len(self.clips))[[*map(self.clips.index, own)]] for own in at_points]
        self._paced = np.array([clip.paced for clip in self.clips])
        self._seconds = np.array([clip.frames / clip.strides / space.spec.fps for clip in self.clips])
        # Between two directions, the space's own weights count on a diagonal being stretched.
        self._keeps_own = bool(examples) and not any(axis.wraps for axis in space.axes)

    def weights(self, queries: np.ndarray, in_reach: bool = False) -> np.ndarray:
        """Return the (count, clips) weights for (count, axes) queries, corrected for the clips' lengths.

        Those that are known to be `in_reach`, or nearly, need not be solved first.
        """
        shares = self._added(partial(self._in_plane, in_reach=in_reach), queries)
        if self._keeps_own and len(self._fits) > 1:
            shares += self._own(queries) - self._added(lambda _, own: self._own(own), queries)
        shares[np.abs(shares) < _LEAST] = 0.0
        shares /= shares.sum(axis=1, keepdims=True)
        if not (self._space.spec.loop and any(axis.kind.is_rate for axis in self._space.axes)):
            return shares
        paced = shares * self._paced
        diluted = paced / np.where(self._paced, self._seconds, 1.0)
        total = diluted.sum(axis=1, keepdims=True)
        return shares - paced + diluted * paced.sum(axis=1, keepdims=True) / np.where(total == 0, 1.0, total)

    def pooled(self, queries: np.ndarray) -> np.ndarray:
        """Return `weights`, each spread over the clips around it. Swapping a bake for its twin changes nothing."""
        places, plane = np.array([clip.position for clip in self.clips]), self._fits[0].plane
        places = (
            plane.of(places) / plane.spans
            if plane.free.all()
            else places / np.ptp(self._space.ranges, axis=1).clip(1e-9)
        )
        alike = np.exp(-np.square(distances(places, places) / _ALIKE))
        return self.weights(queries) @ (alike / alike.sum(axis=1, keepdims=True))

    def at(self, queries: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return what a reader's mixes do on each axis, the seconds of their cycles, and their `weights`."""
        near, counts = self._reached(queries), [clip.strides for clip in self.clips]
        # Planes do not quite add up: a hill takes speed off forwards, whichever way one goes. And an engine's samples
        # are off their places, to suit its timing, which is not a reader's.
        if len(self._fits) > 1 or (self._space.warps and not self._examples):
            corrected = 2 * near - self._played(self.weights(near, in_reach=True), near)[0]
            weights = self.weights(corrected, in_reach=True)
        else:
            weights = self.weights(queries)
        found, seconds = self._played(weights, near)
        return found, seconds * np.where(weights != 0, counts, 1).max(axis=1), weights

    def report(self, queries: np.ndarray, weights: np.ndarray) -> Report:
        """Return how far a reader's (count, clips) `weights` are from what Blender does for the `queries`."""
        near = self._reached(queries)
        return motion_report(self._space, near, self._played(weights, near)[0])

    def _reached(self, queries: np.ndarray) -> np.ndarray:
        return on_nearest_lap(self._space.axes, self._nearest(queries), queries)

    def _played(self, weights: np.ndarray, near: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return what (count, clips) `weights` do on each axis, and the seconds of their strides. See `measured`."""
        pull = np.where((weights * self._paced).any(axis=1, keepdims=True), weights * self._paced, weights)
        seconds = np.maximum(pull @ self._seconds / pull.sum(axis=1), 0.0)
        strides = np.array([at_phases(clip.walked, _PHASES) / clip.strides for clip in self.clips])
        return measured(self._space, np.tensordot(weights, strides, 1), seconds, near), seconds

    def _added(self, shares: Callable[[int, np.ndarray], np.ndarray], queries: np.ndarray) -> np.ndarray:
        """Return the `shares` on the first plane, plus what each other axis changes on its own."""
        total = np.zeros((len(queries), len(self.clips)))
        pace = [axis.name == "speed" for axis in self._space.axes]
        for number, fitted in enumerate(self._fits):
            for sign, free in ((1, fitted.plane.free), (-1, pace))[: 1 + bool(number)]:
                # Many points of a grid fall on one point of a plane.
                distinct, rows = np.unique(np.where(free, queries, fitted.plane.neutral), axis=0, return_inverse=True)
                total += sign * shares(number, distinct)[rows.ravel()]
        return total

    def _in_plane(self, number: int, queries: np.ndarray, in_reach: bool) -> np.ndarray:
        fitted = self._fits[number]
        by_point = fitted.node.weights(fitted.plane.of(queries if in_reach else self._nearest(queries)))
        shares = by_point @ self._to_clips[number]
        if self._keeps_own:  # What the examples have in all, they share as the space does at their mean place.
            real = by_point * self._to_clips[number][:, : self._examples].sum(axis=1)
            part = real.sum(axis=1, keepdims=True)
            places = fitted.plane.queries(real @ fitted.node.points / np.maximum(part, 1e-30))
            shares[:, : self._examples] = part * self._own(places)[:, : self._examples]
        return shares

    def _own(self, queries: np.ndarray) -> np.ndarray:
        plain = self._space.unwarped
        shares = plain.real_shares(plain.layout.solve(queries)[1])
        return np.pad(shares, ((0, 0), (0, len(self.clips) - self._examples)))
