"""Where the toes of a whole take belong. It needs no poses, so it is quick, and poses can then be made in any order."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from ..feet import firmness, lock
from ..feet.contacts import depth, heights_over_ground
from ..feet.ik import Legs, envelope
from ..maths import ground
from ..maths.ground import UP, YAW
from ..maths.smoothing import ease
from ..space.cast import Cast
from ..space.footwork import MOST_BOB_GAIN
from ..space.mixing import Part
from ..space.tracks import Track
from .player import Stream
from .reaching import Tether, held_in_reach
from .tilting import crouch, leans

Heights = Callable[[np.ndarray], np.ndarray]  # The (count,) heights of the ground at (count, 3) points near it.
_IDLE_VOTE = 1e-6  # An idle's feet say nothing of when a slow walk lifts them.
_CLEARANCE, _BRISK = 0.01, 0.3  # Body sizes by which a low toe is lifted, once it is well past that many a second.
_OUTWEIGHS = 0.7  # The weight from which a clip starts to keep its own slide.
_SLIDING = 0.005  # Body sizes a second. A foot that keeps more of its own slide than this is not held.
_RAISED = 0.02  # Body sizes over the lowest of its contact at which a toe is no longer down.
_CLEARING = 0.1  # Seconds after leaving and before landing over which a foot starts and ends clearing the ground.
_STRIDE = 1.0  # Seconds around a frame within which a foot's top speed is looked for.


@dataclass(frozen=True, eq=False)
class Footing:
    toes: np.ndarray  # (frames, feet, 3) in the world
    planted: np.ndarray  # (frames, feet)
    reach: np.ndarray  # (frames, feet) from hip to ankle at the most
    lift: np.ndarray  # (frames,) that gives the hips back their bob
    slope: np.ndarray  # (frames, 2) how the clips' own ground rises, forward and left


class Feet:
    """Sums what the feet of a take's parts do."""

    def __init__(self, cast: Cast, frames: int) -> None:
        self._cast, feet = cast, len(cast.feet)
        self._toes = np.zeros((frames, feet, 3))  # forward, left, and above the ground
        self._slip = np.zeros((frames, feet, 2))  # the slide that a clip keeps while it outweighs the others
        self._votes, self._voters, self._duty = np.zeros((3, frames, feet))
        self._hung = np.zeros((frames, feet, 3))  # where the toes would be with the ankles at the hips
        self._spans, self._reach, self._floor = np.zeros((3, frames, feet))
        self._disputed = np.zeros((frames, feet), bool)
        self._pull, self._bob_size, self._bob = np.zeros((frames, 1)), np.zeros(frames), np.zeros(frames, complex)
        self._slope = np.zeros((frames, 2))

    def add(self, parts: Sequence[Part], stream: Stream) -> None:
        span, level, loop = slice(stream.first, stream.first + len(stream)), stream.level, stream.space.spec.loop
        for part in parts:
            assert part.by_frame is not None
            track, weight = part.track, (part.by_frame * level)[:, None]
            toes, hips, heels, bob = _by_frame(self._cast, track, int(part.strides))
            slip = stream.space.footwork.slip(track)
            pull, last = np.maximum(weight, 0.0), len(track.pose) - 1
            stride = max(last, 1) / part.strides
            for foot, contacts in enumerate(track.contacts):
                leg = part.leg(foot)
                toe = leg.sample(toes[:, foot])
                if stream.swing is not None:
                    middle = np.append(toes[:, foot, :2].mean(axis=0), track.floor[foot])
                    toe = middle + stream.swing * (toe - middle)
                self._toes[span, foot] += weight * toe
                self._slip[span, foot] += ease((weight - _OUTWEIGHS) / (1 - _OUTWEIGHS)) * leg.sample(slip[:, foot])
                self._hung[span, foot] -= weight * leg.sample(heels[:, foot])
                inside = (
                    depth(contacts, leg.frames % last if loop and last else leg.frames, last, track.cyclic) / stride
                )
                say = np.abs(weight[:, 0]) * ~np.isposinf(inside) * (_IDLE_VOTE if track.travel.stands else 1.0)
                self._votes[span, foot] += say * np.clip(inside, -0.5, 0.5)
                self._voters[span, foot] += say
                self._duty[span, foot] += say * sum(up - down for down, up in contacts) / max(last, 1)
                self._disputed[span, foot] |= (inside < 0) & (say > 0.01)
            self._hung[span] += weight[..., None] * part.sample(hips)
            self._spans[span] += weight * part.sample(np.linalg.norm(toes + heels - hips, axis=-1))
            self._reach[span] += pull * track.reach
            self._floor[span] += pull * track.floor
            self._pull[span] += pull
            self._slope[span] -= weight * heights_over_ground(np.eye(3)[:2], track.covered[-1])
            self._bob[span] += weight[:, 0] * part.sample(bob)
            self._bob_size[span] += weight[:, 0] * abs(bob[0])

    def footing(self, path: np.ndarray, incline: np.ndarray, heights: Heights | None, fps: float) -> Footing:
        """Return the footing along the (frames, 4) `path`. Without `heights`, the ground under each frame is a plane
        that rises by its (frames, 2) `incline` for each metre forward and left."""
        size, pull, voters = self._cast.skeleton.size, np.maximum(self._pull, 1e-30), np.maximum(self._voters, 1e-30)
        floor = self._floor / pull
        above = np.maximum(self._toes[..., UP], floor)
        rise = np.einsum("ftd,fd->ft", self._toes[..., :2], incline)
        toes = ground.placed_at(path[:, None], np.dstack([self._toes[..., :2], rise]))  # On the ground, for now.
        planted = firmness.firmly_down_along(
            self._votes / voters, self._duty / voters, self._disputed, toes, round(_STRIDE * fps / 2)
        )
        # Where a run is mixed in, its heel is well up before the walk lets go, and would raise the whole contact.
        lowest = floor + _lowest_of_contacts(above - floor, planted)
        planted &= above < lowest + _RAISED * size
        reach = self._reach / pull
        strain = lock.strain(reach, self._spans, size)
        tether = self._tether(path, incline, lowest, reach)
        slip = ground.rotated(self._slip, path[:, None, YAW])
        held, planted = held_in_reach(toes[..., :2] + slip, planted, strain, tether, fps, size)
        toes[..., :2] = held - slip
        slides = np.linalg.norm(np.diff(slip, axis=0, append=slip[-1:]), axis=-1) * fps > _SLIDING * size
        if heights:
            under = heights(toes.reshape(-1, 3)).reshape(above.shape)
            for foot in range(toes.shape[1]):
                toes[:, foot, UP] = _cleared(toes[:, foot, :2], under[:, foot], planted[:, foot], fps)
        # Close to an idle a step keeps its length longer than its height, and would drag along the floor.
        speeds = np.linalg.norm(np.gradient(toes[..., :2], axis=0), axis=-1) * fps
        clearance = _CLEARANCE * size * np.sqrt(speeds / (speeds + _BRISK * size))
        level = lock.held_still((toes[..., UP] + above)[..., None], planted, strain, fps, size, pin_ends=True)[..., 0]
        over = np.maximum(level - toes[..., UP] - floor, 0.0)
        swinging = toes[..., UP] + floor + over + clearance * np.exp(-over / (_CLEARANCE * size))
        toes[..., UP] = np.where(planted, level, swinging)
        gain = np.clip(self._bob_size / np.maximum(np.abs(self._bob), 1e-30), 1.0, MOST_BOB_GAIN)
        return Footing(toes, planted & ~slides, reach, (gain - 1) * (self._bob.real - np.abs(self._bob)), self._slope)

    def _tether(self, path: np.ndarray, incline: np.ndarray, lowest: np.ndarray, reach: np.ndarray) -> Tether:
        """Return where toes that are (frames, feet) `lowest` over the ground can be."""
        cast, hung = self._cast, self._hung.copy()
        hung[..., UP] += np.einsum("ftd,fd->ft", self._toes[..., :2], self._slope) - lowest
        hung[..., UP] -= crouch(cast, incline - self._slope)[:, None]
        return Tether.of(hung, reach, self._slope if leans(cast) else incline, path, cast.skeleton.size)


def _lowest_of_contacts(heights: np.ndarray, planted: np.ndarray) -> np.ndarray:
    """Return, on each frame, the least of the (frames, feet) `heights` in its contact or swing."""
    flat, down = heights.T.ravel(), planted.T.ravel()
    starts = np.union1d(np.flatnonzero(down[1:] != down[:-1]) + 1, np.arange(0, len(down), len(planted)))
    return np.minimum.reduceat(flat, starts).repeat(np.diff(starts, append=len(down))).reshape(planted.T.shape).T


def _cleared(toe: np.ndarray, under: np.ndarray, planted: np.ndarray, fps: float) -> np.ndarray:
    """Return the (frames,) height that the (frames, 2) `toe` swings over: straight from one contact to the next, and
    up in good time for whatever of the ground `under` it is in the way."""
    rows = np.arange(len(toe))
    down = np.union1d(np.flatnonzero(planted), rows[[0, -1]])
    gone = ground.accumulated(np.linalg.norm(np.diff(toe, axis=0), axis=1) + 1e-9)
    straight = np.interp(gone, gone[down], under[down])
    free = np.minimum(rows - down[np.searchsorted(down, rows, "right") - 1], down[np.searchsorted(down, rows)] - rows)
    over = envelope(np.maximum(under - straight, 0.0), max(round(_CLEARING * fps / 2), 1), False)
    return np.maximum(straight + over * ease(free / (_CLEARING * fps)), under)


@lru_cache(maxsize=512)
def _by_frame(cast: Cast, track: Track, strides: int) -> tuple[np.ndarray, ...]:
    """Return a track's (frames, feet, 3) toes over its own ground, its hip joints, and the ways from toes to ankles.
    Last is its hips' (frames,) bob, twice a stride, as a turning complex number."""
    toes = np.dstack([track.toes[..., :2], heights_over_ground(track.toes, track.covered[-1])])
    count, bob = len(toes) - 1, np.zeros(len(toes), complex)
    if track.cyclic and not track.travel.stands:
        hips = cast.skeleton.world(track.pose, [cast.profile.hips])[:-1, 0, 2, 3]
        turns = np.exp(4j * np.pi * strides * np.arange(count + 1) / count)
        bob = 2 / count * np.vdot(turns[:-1], hips - hips.mean()) * turns
    joints = ground.seen_from(cast.home, Legs.of(cast.skeleton, cast.feet, track.pose).joints[..., :3, 3])
    return toes, joints[:, :, 0], joints[:, :, 2] - toes, bob
