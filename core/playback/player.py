"""A space asked for something new on every frame."""

from __future__ import annotations

import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..analysis.axes import Axis
from ..analysis.steady_motion import motion_at
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..maths.euler import wrap
from ..maths.smoothing import ease
from ..maths.spring import followed
from ..space import trim
from ..space.mixing import WeightedClip, mix_steps
from ..space.space import BlendSpace
from ..space.warping import WARP, is_warped, steady, warp_steps
from .inertia import with_inertia

_TRACE = 1e-9
_UNLOCKING = 0.25  # Seconds in which a locked axis goes to its new value, once the cycle has ended.
_MOST_REMEMBERED = 200_000
_remembered: weakref.WeakKeyDictionary[BlendSpace, dict[bytes, np.ndarray]] = weakref.WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class Solved:
    """What (frames, axes) queries come to, in core units."""

    queries: np.ndarray
    nearest: np.ndarray  # the queries, or the closest that the examples reach
    weights: np.ndarray  # (frames, examples)
    backward: np.ndarray  # (frames, examples) the part of each that a warp sends backwards
    pace: np.ndarray  # (frames,) strides a second; of a one-shot, its lengths. 0 for an idle or a pose
    motion: np.ndarray  # (frames, 4) the steady `MOTION` of each blend, trimmed
    trim: np.ndarray  # (frames, 4) the stride's factor, then what is added to the others
    warps: np.ndarray  # (frames,) of `warping.WARP`

    def __getitem__(self, frames: slice | np.ndarray) -> Solved:
        return Solved(*(values[frames] for values in vars(self).values()))

    def at_rate(self, play_rate: np.ndarray) -> Solved:
        """Return it for clips that play (frames,) times as fast. What is added to their turn goes faster too."""
        motion, trims, warps = self.motion.copy(), self.trim.copy(), self.warps.copy()
        for rates in (motion[:, 0], motion[:, 1], trims[:, 1], warps["turn_rate"]):
            rates *= play_rate
        return replace(self, motion=motion, trim=trims, warps=warps)

    @classmethod
    def joined(cls, pieces: Sequence[Solved]) -> Solved:
        return cls(*map(np.concatenate, zip(*(vars(piece).values() for piece in pieces), strict=True)))


class Player:
    """Solves a space's queries, each only once for as long as the space lasts."""

    def __init__(self, space: BlendSpace) -> None:
        self.space = space
        self._known = _remembered.setdefault(space, {})
        self._strides = np.array([clip.covered[-1] for clip in space.clips]) / space.strides[:, None]

    def solve(self, queries: np.ndarray, held: bool = True) -> Solved:
        """A query that is held plays just as its baked cycle does, which lasts a whole number of frames. One is held
        if the next is the same. The last is as the one before, and a lone one as `held` says."""
        if not np.isfinite(queries).all():
            raise BlendSpaceError("The request is not a number on some frame. Check its keys and drivers.")
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        stays = (queries[1:] == queries[:-1]).all(axis=1)
        keys = np.column_stack([queries, np.append(stays, stays[-1] if len(stays) else held)])
        distinct, rows = np.unique(keys, axis=0, return_inverse=True)
        new = distinct[[query.tobytes() not in self._known for query in distinct]]
        if len(new):
            self._known.update(
                zip((query.tobytes() for query in new), self._solved(new[:, :-1], new[:, -1] > 0), strict=True)
            )
        packed = np.array([self._known[query.tobytes()] for query in distinct])[rows.ravel()]
        return self._unpacked(queries, packed)

    def solve_stepping(self, queries: np.ndarray, stepping: np.ndarray) -> Solved:
        """As `solve`, with feet that step briskly where (frames,) `stepping` is 1, however slowly the body goes."""
        return self._unpacked(queries, self._solved(queries, np.zeros(len(queries), bool), stepping))

    def _unpacked(self, queries: np.ndarray, packed: np.ndarray) -> Solved:
        widths = [queries.shape[1], len(self.space.clips), len(self.space.clips), 1, 4, 4]
        nearest, weights, backward, pace, motion, trims, warps = np.split(packed, np.cumsum(widths), axis=1)
        return Solved(queries, nearest, weights, backward, pace[:, 0], motion, trims, warps.copy().view(WARP)[:, 0])

    def play(self, queries: np.ndarray) -> Playback:
        """Return the playback of (frames, axes) queries. A locked axis keeps its value until a cycle ends."""
        space, locked = self.space, np.array([axis.locked for axis in self.space.axes])
        fps, done, phase = space.spec.fps, 0, 0.0
        pieces: list[Solved] = []
        while done < len(queries):
            longest = max(clip.duration for clip in space.clips)
            ahead = queries[done : done + round(4 * longest * fps) + 1] if locked.any() else queries
            held = queries[done]
            if pieces and self.eases(before := pieces[-1].queries[-1], held):
                held = self.unlocked(before, held, np.arange(len(ahead))[:, None])
            piece = self.solve(np.where(locked, held, ahead))
            if locked.any():
                phases = phase + np.cumsum(piece.pace) / fps
                ended = (phases + _TRACE >= math.floor(phase + _TRACE) + 1) & space.spec.loop
                arrived = (held == queries[done])[..., locked].all(axis=-1)
                free = ended | (piece.pace == 0) & arrived
                piece = piece[: int(free.argmax()) + 1 if free.any() else None]
                phase = phases[len(piece.pace) - 1]
                if not space.spec.loop and piece.pace.any():  # A one-shot has no later cycle.
                    piece = self.solve(np.where(locked, queries[done], queries[done:]))
            pieces.append(piece)
            done += len(piece.pace)
        return self.playback(Solved.joined(pieces))

    def eases(self, before: np.ndarray, after: np.ndarray) -> bool:
        """Return whether locked axes take time between two (axes,) queries. They do not where nothing is stepping."""
        changes = any(axis.locked and a != b for axis, a, b in zip(self.space.axes, before, after, strict=True))
        return changes and self.space.spec.loop and bool(self.solve(np.array([before, after])).pace.any())

    def unlocked(self, before: np.ndarray, after: np.ndarray, frames: np.ndarray | float) -> np.ndarray:
        """Return the (..., axes) query (..., 1) `frames` into its way between two others."""
        gap = np.where([axis.wraps for axis in self.space.axes], wrap(after - before), after - before)
        return after - gap * (1 - ease((frames + 1) / (_UNLOCKING * self.space.spec.fps)))

    def playback(self, solved: Solved, play_rate: np.ndarray | float = 1.0) -> Playback:
        """Return the playback of `solved` frames that plays (frames,) `play_rate` times as fast as the clips do."""
        fps = self.space.spec.fps
        pace, lead = solved.pace * play_rate, self.space.sync.lead(solved.weights)
        # It is the touchdowns that keep the pace, however far from a blend's start they come.
        phase = ground.accumulated((pace[1:] + pace[:-1]) / (2 * fps)) + lead - lead[0]
        return Playback(self.space, solved, phase, np.arange(len(phase)) / fps, np.ones(len(phase)))

    def _solved(self, queries: np.ndarray, held: np.ndarray, stepping: np.ndarray | float = 0.0) -> np.ndarray:
        """Return the fields of `Solved` after the queries, side by side."""
        space = self.space
        nearest, _, weights, seconds, backward, warps = space.solve(queries, stepping)
        paced = weights * space.paced
        whole = space.cycle_frames(weights, seconds) / (space.sync.cycle_strides(weights) * space.spec.fps)
        pace = paced.any(axis=1) / np.where(seconds > 0, np.where(held, whole, seconds), np.inf)
        strides = space.warper.strides(self._strides, backward, warps) if space.warper else self._strides
        each = (paced * pace[:, None])[..., None] * strides
        velocities = each.sum(axis=1)
        if space.keeps_length:
            flat = np.hypot(*velocities[:, :2].T)
            lengths = (np.hypot(each[..., 0], each[..., 1]) * np.sign(paced)).sum(axis=1)
            velocities[:, :2] *= np.minimum(lengths / (flat + 1e-30), 2.0)[:, None]
        own = steady(warp_steps(velocities, warps, 1.0), warps)
        goal = motion_at(space.axes, nearest, own) if space.spec.loop else own
        lacking = np.column_stack([goal[:, 0] / np.maximum(own[:, 0], 1e-6) - 1, wrap(goal - own)[:, 1:]])
        trims = np.clip(lacking, -trim.LIMITS, trim.LIMITS) * (pace > 0)[:, None] + trim.NO_TRIM
        motion = np.column_stack([own[:, 0] * trims[:, 0], own[:, 1:] + trims[:, 1:]])
        if len(steadily := np.flatnonzero(held & (pace > 0) & space.spec.loop)):  # It goes where its cycle goes.
            trims[steadily] = [blend.trim for blend in space.blends(queries[steadily])]
        return np.column_stack([nearest, weights, backward, pace, motion, trims, warps[:, None].view(float)])


class Latch:
    """Locked axes for those who play a frame at a time. They set off for the request only as a cycle ends."""

    def __init__(self, player: Player, query: np.ndarray) -> None:
        self._player, self._locked = player, np.array([axis.locked for axis in player.space.axes])
        self._before = self._after = self._now = query
        self._frames = 0.0

    def admitted(self, query: np.ndarray, lapped: bool, idle: bool, frames: float = 1.0) -> np.ndarray:
        """Return what plays of an (axes,) `query`, `frames` later. An `idle` has no cycle to wait for."""
        if not self._locked.any():
            return query
        self._frames += frames
        if lapped or (idle and (self._now == self._after)[self._locked].all()):
            self._before = self._now if self._player.eases(self._now, query) else query
            self._after, self._frames = query, 0.0
        self._now = np.where(self._locked, self._player.unlocked(self._before, self._after, self._frames), query)
        return self._now


@dataclass(frozen=True, eq=False)
class Playback:
    """One space playing over a span of a take's frames. Arrays have a row for each of them."""

    space: BlendSpace
    solved: Solved
    phase: np.ndarray  # strides since a blend's start, without a jump; a one-shot holds its end from 1 on
    clock: np.ndarray  # seconds, which idles follow
    level: np.ndarray  # its part in the take, from 0 to 1
    first: int = 0  # the take's frame at which it starts
    stride_scale: np.ndarray | None = None  # (frames, 3) the part of their way forward, left and up that the toes go
    inertia: bool = True  # off where its requests were laid out for a body already

    def __len__(self) -> int:
        return len(self.phase)

    @property
    def span(self) -> slice:
        """Its frames of the take."""
        return slice(self.first, self.first + len(self))

    @cached_property
    def eased(self) -> Solved:
        """What was `solved`, with warps that change no faster than a body can."""
        solved, warper = self.solved, self.space.warper
        if not (warper and self.inertia and is_warped(solved.warps)):
            return solved
        fps, trims = self.space.spec.fps, solved.trim.copy()
        warps, backward, stride = with_inertia(
            warper, solved.warps, solved.weights, solved.backward, solved.motion[:, 1], fps
        )
        trims[:, 0] *= stride
        return replace(solved, warps=warps, backward=backward, trim=trims)

    def extended(self, frames: int, total: int) -> Playback:
        """Return it in a take of `total` frames that gets `frames` more at each end. Where it reaches an end, it plays
        on beyond it as it did there."""
        before, after = frames * (self.first == 0), frames * (self.span.stop == total)
        rows = np.arange(-before, len(self) + after)
        own = np.clip(rows, 0, len(self) - 1)
        phase, clock = (
            values[own] + (rows - own) * np.gradient(values)[own] if frames else values
            for values in (self.phase, self.clock)
        )
        first, stride_scale = (
            self.first + frames - before,
            None if self.stride_scale is None else self.stride_scale[own],
        )
        return Playback(self.space, self.solved[own], phase, clock, self.level[own], first, stride_scale, self.inertia)

    def incline(self) -> np.ndarray:
        """Return (frames, 2) how its ground rises for each metre forward and left."""
        _, _, direction, slope = self.solved.motion.T
        return ground.rotated(np.outer(np.tan(np.clip(slope, -1, 1)), [1, 0]), direction)

    def parts(self) -> list[WeightedClip]:
        """Return a part for each example that it uses, with weights that do not include `level`."""
        space, weights = self.space, self.solved.weights
        strides = math.lcm(*space.strides[weights.any(axis=0)].tolist())
        phase = self.phase if space.spec.loop else np.clip(self.phase, 0.0, 1.0)
        parts = space.timing.shot(weights, phase / strides, strides, self.clock)
        if space.warper:
            return space.warper.parts(parts, np.flatnonzero(weights.any(axis=0)), self.eased.backward, self.eased.warps)
        return parts

    def steps(self, parts: Sequence[WeightedClip]) -> np.ndarray:
        """Return the (frames - 1, 4) trimmed steps of its `parts`."""
        stride, turn_rate, direction, slope = self.eased.trim[:-1].T
        stride = stride if self.stride_scale is None else stride * _between_frames(self.stride_scale[:, 0])
        mixed = mix_steps([parts], self.space.keeps_length)[:, 0]
        steps = warp_steps(mixed, self.eased.warps[:-1], self.space.spec.fps)
        return trim.trimmed_steps(steps, stride, turn_rate / self.space.spec.fps, direction, slope)


def steps_of(parts: Mapping[Playback, Sequence[WeightedClip]], frames: int) -> tuple[np.ndarray, np.ndarray]:
    """Return the (frames - 1, 4) steps that playbacks with these `parts` walk together, and those that they show."""
    walked, shown = np.zeros((2, frames - 1, 4))
    for playback, own in parts.items():
        steps = playback.steps(own) * _between_frames(playback.level)[:, None]
        walked[playback.first :][: len(steps)] += steps
        shown[playback.first :][: len(steps)] += playback.space.shown(steps)
    return walked, shown


def _between_frames(values: np.ndarray) -> np.ndarray:
    return (values[1:] + values[:-1]) / 2


def smoothed(axes: Sequence[Axis], requests: np.ndarray, seconds: np.ndarray, fps: float) -> np.ndarray:
    """Return (frames, axes) `requests`, followed by a critically damped spring within each axis's (axes,) `seconds`."""
    queries = requests.copy()
    for column in np.flatnonzero(seconds > 0).tolist():
        values = np.unwrap(requests[:, column]) if axes[column].wraps else requests[:, column]
        behind = values - followed(values, seconds[column], fps)
        queries[:, column] = values - behind * (np.abs(behind) > 1e-4)
    return queries
