"""Finding the strides of a raw take that will loop."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ...anim.clip import Clip
from ...maths import ground
from ...maths.ground import YAW
from ...maths.smoothing import smooth
from ..contacts import depth, find_contacts
from ..profile import RigProfile, foot_points
from ..root_motion import RootMotion, track

STRAIGHT = np.radians(12)  # A second. A stride that turns less than this can be straightened unseen.
_STRIDE_SECONDS = (0.3, 2.4)  # From a small animal's sprint to a slow walk.
_IDLE_SECONDS = (1.5, 4.0)  # About one breath.
_LOOK_AHEAD = 0.03  # Seconds. Velocities are compared as the distance that they would cover in this time.
# RMS, in body sizes. Closing a wider gap bends the legs visibly, though a run's long strides hide more than a walk's.
_WORST_GAP, _WORST_GAP_PER_SPEED = 0.028, 0.018
_RETURN = 0.25  # A stride ends this much nearer to its first pose than it has been.
_MOST_JOINTS = 24  # Only the longest bones are compared: fingers and faces say nothing of a stride.
_TURNING = np.radians(10)  # A second.
_KEEP_TURN = 0.8  # The stride that loops best in a turning take is usually a straight one, so ask for the turn.
_SECONDS_PER_STRIDE, _MOST_STRIDES = 3.0, 12  # A longer take gives more examples, up to a limit.


@dataclass(frozen=True)
class Stride:
    first: int  # indices into the clip
    last: int
    gap: float  # how badly it loops, in body sizes
    speed: float
    turn_rate: float
    direction: float
    height: float  # of the hips over the feet, in metres


def find_strides(profile: RigProfile, clip: Clip, travel: RootMotion, straight: bool) -> list[Stride]:
    """Return the take's best stride, or several different ones if it is long; none if it has no steady gait.

    With `straight`, only strides that hardly turn count.
    """
    if len(clip) < 8:
        return []
    if travel.stride is not None:  # On a treadmill: carry the take along as its feet say.
        path = ground.from_steps(travel.steps, travel.path[0])
        clip = replace(clip, evaluated=ground.between(travel.path, path)[:, None] @ clip.world)
        travel = replace(travel, path=path, stride=None)
    take = _Take(profile, clip, travel)
    candidates = take.candidates(*_STRIDE_SECONDS, touchdowns=1)
    candidates = candidates[np.abs(candidates[:, 4]) < 0.8 * STRAIGHT] if straight else candidates
    if not len(candidates):
        idles = take.candidates(*_IDLE_SECONDS, touchdowns=0) if take.mostly_stands else candidates
        return [_stride(idles[idles[:, 2].argmin()])] if len(idles) else []

    first, last, gap, speed, turn, direction, _ = candidates.T
    # A stride's turn counts only where it clearly is one, and a rough loop is worth less of it.
    peak = np.abs(turn).max()
    turning = np.abs(turn) >= _KEEP_TURN * peak if peak > _TURNING and not straight else np.ones(len(turn), bool)
    chosen = [int(np.where(turning, gap, np.inf).argmin())]
    ahead = np.log(speed + 0.3 * clip.skeleton.size) / 0.15
    places = np.column_stack(
        [ahead, turn / np.radians(25), *(1.5 * f(direction) * (speed > 0.2) for f in (np.cos, np.sin))]
    )
    while len(chosen) < min(1 + clip.duration / _SECONDS_PER_STRIDE, _MOST_STRIDES):
        novelty = np.linalg.norm(places[:, None] - places[chosen], axis=-1).min(axis=1)
        shared = np.minimum(last[:, None], last[chosen]) - np.maximum(first[:, None], first[chosen])
        fresh = (novelty > 0.75) & (shared.max(axis=1) < 0.5 * (last - first))
        if not fresh.any():
            break
        chosen.append(int(np.where(fresh, novelty / gap**2, -1).argmax()))
    return [_stride(candidates[index]) for index in sorted(chosen, key=lambda index: first[index])]


def _stride(row: np.ndarray) -> Stride:
    return Stride(int(row[0]), int(row[1]), *row[2:].tolist())


class _Take:
    def __init__(self, profile: RigProfile, clip: Clip, travel: RootMotion) -> None:
        skeleton = clip.skeleton
        self._size, self._rate = skeleton.size, (len(clip) - 1) / clip.duration
        self._path = track(profile, clip, travel.anchor if travel.motion != "in_place" else profile.hips)
        toes = foot_points(profile.feet, clip.world)
        hips = clip.world[:, profile.hips, :3, 3]
        self._heights = ground.accumulated(hips[:, 2] - toes[..., 2].min(axis=1))

        # The feet count as much as the rest of the body together: a gap there shows as a slide.
        joints = ground.seen_from(self._path[:, None], clip.world[..., :3, 3][:, _main_joints(profile, clip)])
        legs = ground.seen_from(self._path[:, None], toes)
        shape = np.hstack([part.reshape(len(clip), -1) / np.sqrt(2 * part.shape[1]) for part in (joints, legs)])
        self._glitches = ground.accumulated(_glitches(joints, self._size))
        steps = ground.to_steps(self._path)
        self._covered = ground.accumulated(steps)
        moving = smooth(np.column_stack([shape, self._covered[:, :2]]), 0.02 * self._rate, degree=2)
        self._features = np.hstack([shape, np.gradient(moving, axis=0) * self._rate * _LOOK_AHEAD]).astype(np.float32)
        self._pace = np.linalg.norm(np.gradient(smooth(hips[:, :2], 0.15 * self._rate, degree=1), axis=0), axis=1)

        seen = ground.seen_from(travel.path[:, None], toes)
        contacts = find_contacts(seen, travel.path, self._rate, self._size, cyclic=False)
        frames = np.arange(len(clip), dtype=float)
        self._down = np.column_stack([depth(spans, frames, len(clip) - 1, cyclic=False) >= 0 for spans in contacts])
        self._landings = ground.accumulated(self._down[1:] & ~self._down[:-1])
        self.mostly_stands = self._down.all(axis=1).mean() > 0.8 and np.ptp(hips[:, 2]) < 0.1 * self._size

    def candidates(self, shortest: float, longest: float, touchdowns: int) -> np.ndarray:
        """Return rows of `Stride`'s fields: from each frame, the length at which the take best repeats itself."""
        count = len(self._features)
        lengths = np.arange(max(2, round(shortest * self._rate / 3)), min(round(longest * self._rate), count - 1) + 1)
        if len(lengths) < 3:
            return np.empty((0, 7))
        gaps = np.full((count, len(lengths)), np.inf)
        squares = np.einsum("fd,fd->f", self._features, self._features)
        for column, length in enumerate(lengths):
            alike = np.einsum("fd,fd->f", self._features[:-length], self._features[length:])
            gaps[:-length, column] = np.sqrt(np.maximum(squares[:-length] + squares[length:] - 2 * alike, 1e-12))
        ends = np.minimum(np.arange(count)[:, None] + lengths, count - 1)
        # Looping adds a touchdown to a foot that is up at the end and down at the start.
        usable = self._glitches[ends] == self._glitches[:, None]
        for landings, down in zip(self._landings.T, self._down.T, strict=True):
            usable &= landings[ends] - landings[:, None] + (down[:, None] & ~down[ends]) == touchdowns
        usable &= lengths >= shortest * self._rate
        if touchdowns:  # Half of a small step also ends near where it starts, but it was never far from there.
            usable &= gaps < _RETURN * np.maximum.accumulate(gaps, axis=1)
        gaps = np.where(usable, gaps / self._size, np.inf)
        first = np.flatnonzero(
            gaps.min(axis=1) < _WORST_GAP + _WORST_GAP_PER_SPEED * self._pace * self._rate / self._size
        )
        last, gap = first + lengths[gaps[first].argmin(axis=1)], gaps[first].min(axis=1)

        total = self._covered[last] - self._covered[first]
        seconds = (last - first) / self._rate
        speed = np.hypot(total[:, 0], total[:, 1]) / seconds
        # A jump or a stop also ends in the pose that it starts in, but not at the speed that it has in between.
        paces = np.stack([self._pace[first], self._pace[last], self._pace[(first + last) // 2]]) * self._rate
        steady = np.abs(paces - speed).max(axis=0) < 0.25 * speed + 0.1 * self._size
        height = (self._heights[last] - self._heights[first]) / (last - first)
        rows = [first, last, gap, speed, total[:, YAW] / seconds, np.arctan2(total[:, 1], total[:, 0]), height]
        return np.column_stack(rows)[steady]


def _main_joints(profile: RigProfile, clip: Clip) -> np.ndarray:
    """Return the ends of the body's longest bones, so that fingers and a face do not outvote the limbs."""
    skeleton = clip.skeleton
    nodes = skeleton.body[skeleton.lineage[skeleton.body, profile.hips]]
    nodes = nodes if len(nodes) > 3 else skeleton.body
    heads = skeleton.rest_world[:, :3, 3]
    return nodes[np.argsort(-np.linalg.norm(heads[nodes] - heads[skeleton.parents[nodes]], axis=1))[:_MOST_JOINTS]]


def _glitches(joints: np.ndarray, size: float) -> np.ndarray:
    """Return (frames - 1,) whether a joint jumps there, as after a rest-pose first frame or a swapped marker."""
    moves = np.linalg.norm(np.diff(joints, axis=0), axis=-1).max(axis=1)
    around = np.median(np.lib.stride_tricks.sliding_window_view(np.pad(moves, 4, mode="reflect"), 9), axis=1)
    return moves > 2.5 * around + 0.015 * size
