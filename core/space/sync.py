"""Keeping clips in step: each is warped so that its touchdowns fall on the blend's.

Only touchdowns count. Walks and runs order their lift-offs differently, and warping on those too gives large jolts.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .analyzed_clip import AnalyzedClip

_MOST_STRIDES = 6
_SAME_START = 0.2  # Strides. Clips that start this close together were animated to start together.
_WIDEST_SPREAD = 0.35  # Strides. A foot whose timing differs more than this between gaits is a stray.


class Sync:
    def __init__(self, clips: Sequence[AnalyzedClip], paced: np.ndarray, loop: bool) -> None:
        self._lasts = [len(clip.pose) - 1 for clip in clips]
        self._paced, self._loop = paced, loop
        self.strides = np.ones(len(clips), int)  # how many each clip holds
        self._knots: dict[int, np.ndarray] = {}  # by clip: the frames of its events, in the order that all share
        self._spanned: dict[tuple[int, int], np.ndarray] = {}  # the same, by clip and number of strides
        self._leads = np.zeros(len(clips))  # how many strides after its start each has its first event
        # By foot, for each that lands at another point of the stride in some gaits: how much later in each clip.
        self._lags: dict[int, np.ndarray] = {}
        events, by_feet = _events({i: clips[i] for i in np.flatnonzero(paced).tolist() if clips[i].cyclic or not loop})
        if loop:
            self._match_cycles(
                clips, {index: found for index, found in events.items() if any(map(len, found))}, by_feet
            )
        else:
            self._match_one_shots(events)
        self._is_synced = np.isin(np.arange(len(clips)), list(self._knots))
        stepping = loop and any(any(map(len, found)) for found in events.values())
        self.left_out = [clip.name for i, clip in enumerate(clips) if stepping and paced[i] and i not in self._knots]

    @property
    def stray_feet(self) -> list[int]:
        """Gaits such as a trot and a gallop land their feet in different orders. No warp of the whole body can match
        them all, so these legs are each shifted on their own."""
        return list(self._lags)

    def events(self, index: int) -> tuple[np.ndarray, float] | None:
        """Return when a clip's events happen, as parts of its length, and how many strides after a blend's start the
        first one comes. A one-shot's start counts as an event."""
        if index not in self._knots:
            return None
        knots = self._knots[index] if self._loop else self._knots[index][:-1]
        return knots / self._lasts[index], float(self._leads[index])

    def cycle_strides(self, weights: np.ndarray) -> Any:
        """Return how many strides each blend of (..., examples) `weights` holds: enough for every clip in it to end
        where it starts, within reason."""
        counts = np.where(weights != 0, self.strides, 1)
        common = np.lcm.reduce(counts, axis=-1)
        return np.where(common <= _MOST_STRIDES, common, counts.max(axis=-1))[()]

    def frames(self, weights: np.ndarray, phase: np.ndarray, strides: int | None = None) -> dict[int, np.ndarray]:
        """Return, for each paced clip in a blend, its fractional frames at the (count,) `phase` of a cycle.

        `weights` are (examples,), or (count, examples) with the cycle's `strides`.
        """
        found = self.frames_with_legs(np.atleast_2d(weights)[None], phase, strides or self.cycle_strides(weights))
        return {index: rows[0] for (_, index), rows in found.items()}

    def frames_with_legs(
        self, weights: np.ndarray, phase: np.ndarray, strides: int
    ) -> dict[tuple[int, int], np.ndarray]:
        """As `frames`, by blend and clip, for (blends, 1 or count, examples) `weights`. Each has a row for the body and
        then one for the leg of each of `stray_feet`."""
        used, rows = self._paced & weights.any(axis=1), 1 + len(self._lags)
        unsynced = np.transpose((used & ~self._is_synced).nonzero()).tolist()
        frames = {(blend, i): np.tile(phase * strides * self._lasts[i], (rows, 1)) for blend, i in unsynced}
        if len(synced := np.flatnonzero(used.any(axis=0) & self._is_synced)):
            pull = np.abs(weights[..., synced])
            pull /= pull.sum(axis=-1, keepdims=True) + 1e-300
            own = np.array([self._spanning(index, strides) for index in synced.tolist()])
            shared = pull @ ((own - own[:, :1]) / (own[:, -1:] - own[:, :1]))
            blends, clips = used[:, synced].nonzero()
            shifted = (phase - pull @ self._leads[synced] / strides)[None, blends]
            if self._lags:
                lags = np.array([np.zeros(len(synced)), *(own_lags[synced] for own_lags in self._lags.values())])
                shifted = shifted + (lags[:, clips, None] - np.einsum("rk,bfk->rbf", lags, pull)[:, blends]) / strides
            pairs = zip(blends.tolist(), synced[clips].tolist(), strict=True)
            frames.update(zip(pairs, _warp(shifted, shared[blends], own[clips]).swapaxes(0, 1), strict=True))
        return frames

    def lead(self, weights: np.ndarray) -> np.ndarray:
        """Return, for (count, examples) weights, how many strides after each blend's start its first event comes."""
        pull = (np.abs(weights) + 1e-12)[:, list(self._knots)]
        return pull @ self._leads[list(self._knots)] / np.maximum(pull.sum(axis=1), 1e-30)

    def _spanning(self, index: int, strides: int) -> np.ndarray:
        """Return a clip's knots over `strides`, going round it as often as that takes."""
        own = self._knots[index]
        if self._loop and (index, strides) not in self._spanned:
            laps, within = np.divmod(np.arange(strides * len(own) // self.strides[index] + 1), len(own))
            self._spanned[index, strides] = own[within] + laps * self._lasts[index]
        return self._spanned.get((index, strides), own)

    def _match_cycles(self, clips: Sequence[AnalyzedClip], events: dict[int, list[np.ndarray]], by_feet: bool) -> None:
        # A foot that touches down more often than the others only shuffles; its first events are the real steps.
        counts = {index: sorted(filter(None, map(len, found))) for index, found in events.items()}
        strides = {index: found[(len(found) - 1) // 2] for index, found in counts.items()}
        steps = {index: [np.sort(times[: strides[index]]) for times in found] for index, found in events.items()}
        if not steps:
            return
        complete = np.array([[len(times) == strides[index] for times in found] for index, found in steps.items()])
        leaders = np.flatnonzero(complete.sum(axis=0) == complete.sum(axis=0).max()).tolist()
        options = []
        for first in leaders:
            led = {index: found for (index, found), whole in zip(steps.items(), complete, strict=True) if whole[first]}
            chosen, others = [first], np.flatnonzero(complete[complete[:, first]].all(axis=0)).tolist()
            for other in others:
                if other != first and self._agree(led, [*chosen, other]):
                    chosen.append(other)
            options.append((chosen, others, led))
        chosen, others, steps = max(options, key=lambda option: len(option[0]))
        for index, found in steps.items():
            self._knots[index], self.strides[index] = _ordered(found, chosen, self._lasts[index])[0], strides[index]
            self._leads[index] = self._knots[index][0] * strides[index] / self._lasts[index]
        for foot in others if by_feet else ():
            if foot not in chosen:
                lags = np.array([(steps[i][foot][0] - self._knots[i][0]) * strides[i] / self._lasts[i] for i in steps])
                self._lags[foot] = np.zeros(len(clips))
                # Half a stride always counts as late, so that a pair of legs shifts the same way and still alternates.
                self._lags[foot][list(steps)] = (lags - lags[0] + 0.3) % 1 - 0.3

        # Blends start where most of the animator's own loops do, or else as the first foot lands.
        authored = np.array([self._leads[index] for index in steps if not clips[index].cut])
        if len(authored):
            apart = np.abs((authored[:, None] - authored + 0.5) % 1 - 0.5)
            usual = authored[np.lexsort((np.abs(authored), -(apart < _SAME_START).sum(axis=1)))[0]]
        else:
            usual = 0.0
        for index in steps:
            offset = (self._leads[index] - usual + 0.5) % 1 - 0.5
            self._leads[index] = usual + (offset if abs(offset) < _SAME_START and not clips[index].cut else 0.0)

    def _agree(self, steps: dict[int, list[np.ndarray]], chosen: list[int]) -> bool:
        """Return whether the chosen events come in one order, at about the same times, in every clip's strides."""
        orders, phases = set(), []
        for index, found in steps.items():
            knots, order = _ordered(found, chosen, self._lasts[index])
            by_stride = np.append(knots, knots[0] + self._lasts[index])
            length = self._lasts[index] * len(chosen) / len(knots)
            if np.diff(by_stride).min() < 0.08 * length:
                return False
            orders |= set(map(tuple, order.reshape(-1, len(chosen)).tolist()))
            phases += list((knots.reshape(-1, len(chosen)) - knots[:: len(chosen), None]) / length)
        return len(orders) == 1 and np.ptp(phases, axis=0).max() < _WIDEST_SPREAD

    def _match_one_shots(self, events: dict[int, list[np.ndarray]]) -> None:
        """One-shots are warped only if they all take the same steps in the same order."""
        sequences = {
            index: sorted(
                (time, kind) for kind, times in enumerate(found) for time in times if 0 < time < self._lasts[index]
            )
            for index, found in events.items()
        }
        if len({tuple(kind for _, kind in sequence) for sequence in sequences.values()}) == 1:
            knots = {
                i: np.array([0, *(time for time, _ in found), self._lasts[i]], float) for i, found in sequences.items()
            }
            if all(np.diff(own).min() > 0.02 * own[-1] for own in knots.values()):
                self._knots = knots


def _events(clips: dict[int, AnalyzedClip]) -> tuple[dict[int, list[np.ndarray]], bool]:
    """Return each clip's frames for each kind of event, and whether those are touchdowns or markers that all have."""
    names = sorted(set.intersection(*(set(clip.markers) for clip in clips.values()))) if clips else []
    if names:
        return {index: [np.array(clip.markers[name]) for name in names] for index, clip in clips.items()}, False
    return {i: [_touchdowns(clip, foot) for foot in range(len(clip.contacts))] for i, clip in clips.items()}, True


def _touchdowns(clip: AnalyzedClip, foot: int) -> np.ndarray:
    """Return the frames at which a foot lands, those after the longest swings first."""
    starts, ends = np.array(sorted(clip.contacts[foot])).reshape(-1, 2).T
    last = len(clip.pose) - 1
    swings = (starts - np.roll(ends, 1)) % last
    return starts[np.argsort(-swings, kind="stable")] if (ends - starts < last).all() else np.empty(0)


def _ordered(found: list[np.ndarray], chosen: list[int], last: int) -> tuple[np.ndarray, np.ndarray]:
    """Return one lap of the chosen events' frames, from the first kind's nearest to frame 0, and each one's kind."""
    centred = (found[chosen[0]] + last / 2) % last - last / 2
    origin = centred[np.abs(centred).argmin()]
    times = np.concatenate([(found[kind] - origin + 1e-9) % last - 1e-9 for kind in chosen])
    order = np.argsort(times, kind="stable")
    return origin + times[order], np.repeat(chosen, len(centred))[order]


def _warp(phase: np.ndarray, shared: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Map `phase` through the knots `shared` (0 to 1) onto each clip's `own`, repeating, with no jump in pace.

    `phase` is (rows, clips, count), as is the result, `shared` (clips, 1 or count, knots) and `own` (clips, knots).
    """
    laps = np.floor(phase)
    within, times, clips = phase - laps, np.arange(shared.shape[1]), np.arange(len(own))[:, None]
    widths, rises = shared[..., 1:] - shared[..., :-1], own[:, 1:] - own[:, :-1]
    pieces, slowness = rises.shape[1], widths / rises[:, None]
    # The harmonic mean of the neighbouring paces keeps a cubic from running backwards.
    slopes = 2 / (slowness + slowness[..., np.arange(pieces) - 1])
    piece = (shared[..., 1:-1] <= within[..., None]).sum(axis=-1)
    width, rise = widths[clips, times, piece], rises[clips, piece]
    t = (within - shared[clips, times, piece]) / width
    leaving, arriving = (slopes[clips, times, k] * width - rise for k in (piece, (piece + 1) % pieces))
    bend = t * (1 - t) * ((1 - t) * leaving - t * arriving)
    return own[clips, piece] + t * rise + bend + laps * (own[:, -1:] - own[:, :1])
