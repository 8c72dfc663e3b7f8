"""A transition's frames without a model: the second clip's own lead-in, bent to start where the first clip left off."""

from __future__ import annotations

import numpy as np

from ..analysis.profile import foot_points
from ..analysis.root_motion import RootMotion
from ..anim.clip import Clip
from ..anim.pose import Pose, added, difference, interpolate
from ..anim.root_bones import carry
from ..maths import ground
from ..maths.smoothing import ease, envelope, smooth
from ..maths.vectors import length
from . import easing
from .filling import Filler

_DECAY = 3.0  # The lead-in has motion of its own, so what is left of the first clip's dies away this much sooner.
_SWINGING = (0.1, 0.6)  # Body sizes a second at which a foot is surely down, and surely up.
_HANDOVER = 0.15  # Seconds in which the second clip's contacts take over from the first's.
_LANDING = 0.25  # Seconds: the last moments of a swing.
_SHORTEST_SWING = 0.06  # Seconds. A foot with less in which to make up its way slides instead.
_SPRING = 0.04  # Body sizes by which a foot swings higher when the body goes far faster than the clip.
_TOE_OFF = 0.12  # Seconds over which a hurried foot changes pace.
_HURRIED = 0.2  # The part of its speed that the body has yet to lose, from which feet leave early in full.
_LEAVING = 0.3  # The last part of its way back, over which such a foot leaves.
_CATCHING_UP = 0.13  # Seconds in the air in which a trailing toe is pulled forward.
_ROUNDS, _RELAXATION = 24, 0.4  # Of the fixed-point iteration for each foot's samples.
_LEEWAY = 0.5  # Of the way covered in the gap.
_CLEARANCE = 0.7  # Of a swinging toe's height in the second clip.


def leg_samples(filler: Filler, second: Clip, travel: RootMotion, rows: np.ndarray, loops: bool) -> np.ndarray:
    """Return each foot's (frames, feet) samples of `second`, when the rest of the body plays it at (frames,) `rows`.

    Played faster, its steps are longer too. A foot then hurries through its stance and takes longer in the air, as a
    runner's does, so that it does not trail far behind.
    """
    own = np.repeat(rows[:, None], len(filler.feet), axis=1)
    step, last = travel.steps[:, :2].mean(axis=0) if len(second) > 1 else np.zeros(2), len(second) - 1
    if travel.motion == "in_place" or not filler.feet or not step.any():
        return own
    toes = ground.seen_from(travel.path[:, None], foot_points(filler.feet, second.world))
    # How far each toe is ahead of its usual place, in samples' worth of travel. It falls by 1 a sample in a stance.
    ahead = (toes - toes.mean(axis=0))[..., :2] @ step / (step @ step)
    around = np.concatenate([ahead[:-1], ahead, ahead[1:]]) if loops else ahead
    ahead = smooth(around, _TOE_OFF * filler.fps, 1)[last * loops :]
    play_rate = 1 - 1 / np.maximum(np.r_[np.diff(rows), 1.0], 1.0)[:, None]
    for _ in range(_ROUNDS):
        own += _RELAXATION * (rows[:, None] - own - play_rate * _each_at(ahead, own % last if loops else own))
    return own


def with_legs_at(filler: Filler, clip: Pose, rows: np.ndarray, own: np.ndarray) -> Pose:
    """Return `clip` at (frames,) `rows`, but with each leg at its (frames, feet) `own` samples."""
    pose, lineage = clip.sample(rows), filler.skeleton.lineage
    for foot, samples in zip(filler.feet, own.T, strict=True):
        tops = [] if foot.obstacle else foot.tops
        leg = lineage[:, tops].any(axis=1)
        pose[:, leg] = clip[:, leg].sample(samples)
    return pose


def led_in(
    filler: Filler, before: Pose, placed: Pose, second: Clip, rows: np.ndarray, path: np.ndarray, carriers: list[int]
) -> Pose:
    """Return `placed`, the `second` clip on its (frames, 4) `path`, leading on from `before` at its third frame.

    `rows` are each foot's samples for the gap and a frame on either side. `carriers` hold its travel, if it has any.
    """
    skeleton, steps, fps = filler.skeleton, len(rows) - 1, filler.fps
    whole, gap, pose = slice(1, steps + 2), slice(2, steps + 1), placed.copy()
    fading = easing.eased(difference(before[-2:], placed[:2]), Pose.identity(2, len(skeleton)), steps - 1, fps / _DECAY)
    pose[1], pose[gap] = before[-1], added(placed[gap], fading, np.ones((steps - 1, len(skeleton))))

    def toes_of(poses: Pose) -> np.ndarray:
        return foot_points(filler.feet, skeleton.world(poses))

    def moves_of(poses: Pose) -> np.ndarray:
        return np.diff(toes_of(poses)[..., :2], axis=0)

    def swinging(paces: np.ndarray) -> np.ndarray:
        return ease((paces * fps / skeleton.size - _SWINGING[0]) / (_SWINGING[1] - _SWINGING[0]))

    own = _each_at(length(moves_of(second.pose)), rows[:-1]) if filler.feet and carriers else np.zeros((steps, 1))
    if swinging(own[steps // 2 :]).max() < 0.5:  # It takes no step of its own.
        pose[gap] = filler.with_steps(before, pose[gap], pose[steps + 1 : steps + 3])
        return pose
    part = (np.arange(steps)[:, None] + 0.5) / steps
    handed = ease(part * max(steps / (_HANDOVER * fps), 1.0))
    was_up, lands = swinging(length(moves_of(before[-2:]))), (swinging(own) < 0.5).argmax(axis=0)
    # A foot that is down already does not lift for the last moments of a swing.
    early = (np.arange(steps)[:, None] <= lands) & (lands > 0) & (lands < _LANDING * fps) & (was_up < 0.5)
    own[early] = 0.0
    up = (1 - handed) * was_up + handed * swinging(own)

    # The body goes a little further, or less far, rather than drag a foot that stays down nearly all the while.
    stuck = (1 - up).mean(axis=0)[:, None] ** 4
    shift = -(_slips(toes_of(pose[whole]), up, own).sum(axis=0) * stuck).sum(axis=0) / max(stuck.sum(), 0.5)
    shift *= min(1.0, _LEEWAY * float(length(path[steps + 1, :2] - path[1, :2]) / (length(shift) + 1e-12)))
    shifts = np.zeros((len(pose), 4))
    shifts[:, :2] = ease((np.arange(len(pose)) - 1) / steps)[:, None] * shift
    pose = carry(skeleton, pose, ground.to_matrix(shifts), carriers)

    paces = length(np.diff(path[1:, :2], axis=0))
    hurry = np.maximum(1 - paces[steps:].mean() / np.maximum(paces[:steps], 1e-12), 0.0)[:, None]
    loose, lifted = toes_of(pose[whole]), handed * swinging(own / 3)
    toes = _made_up(loose, up, own, fps)
    if hurry.any():
        # A walk's stance lasts too long for a body that still runs. The foot leaves before it trails too far.
        trail, hurried = _Trail(toes_of(placed[1:]), path[1:], (path + shifts)[whole]), np.minimum(hurry / _HURRIED, 1)
        left = trail.leaving(toes, swinging(own) < 0.5) * hurried
        up, lifted = np.maximum(up, left), np.maximum(lifted, left)
        toes = _made_up(loose, up, own, fps)
        toes[..., :2] += trail.catching_up(toes, up, fps) * hurried.max()
    heights = [points[..., 2] - path[whole, None, ground.UP] for points in (toes, toes_of(placed[whole]))]
    floor = min(heights[0][[0, -1]].min(), heights[1].min())
    lowest = floor + _CLEARANCE * handed * ~early * (heights[1][1:] - floor)
    lowest += _SPRING * skeleton.size * hurry * lifted * np.minimum(4 * (1 - part), 1)
    toes[1:, :, 2] += np.maximum(lowest - heights[0][1:], 0.0)
    # Hips that sank to reach a long step would make it a lunge.
    pose[gap] = filler.with_toes_at(pose[whole], toes, sink=False)
    return pose


def _slips(toes: np.ndarray, up: np.ndarray, own: np.ndarray) -> np.ndarray:
    """Return the (steps, feet, 2) moves of `toes` that are not `up`, beyond the (steps, feet) clip's `own`."""
    moves = np.diff(toes[..., :2], axis=0)
    return moves * ((1 - up) * np.maximum(1 - own / (length(moves) + 1e-12), 0.0))[..., None]


def _made_up(toes: np.ndarray, up: np.ndarray, own: np.ndarray, fps: float) -> np.ndarray:
    """Return (frames, feet, 3) `toes` that make up in the air for what they may not slip on the floor."""
    slips, middle = _slips(toes, up, own), np.sin(np.pi * (np.arange(len(up))[:, None] + 0.5) / len(up))
    shares = middle * (up + np.maximum(_SHORTEST_SWING * fps - (up * middle).sum(axis=0), 1e-3) / middle.sum())
    moves = ground.accumulated((shares / shares.sum(axis=0))[..., None] * slips.sum(axis=0) - slips)
    return np.dstack([toes[..., :2] + moves, toes[..., 2]])


class _Trail:
    """How far behind the body a gap's toes are, against the second clip's own."""

    def __init__(self, toes: np.ndarray, path: np.ndarray, through_gap: np.ndarray) -> None:
        """The second clip has (frames, feet, 3) `toes` on the (frames, 4) `path`. The body goes `through_gap`."""
        way = ground.to_steps(through_gap)[:, :2].sum(axis=0)
        self._way, self._path = way / (length(way) + 1e-12), through_gap
        own = self._behind(toes, path)
        self._farthest, self._swing = own.max(axis=0), np.ptp(own, axis=0) + 1e-12

    def leaving(self, toes: np.ndarray, stance: np.ndarray) -> np.ndarray:
        """Return (steps, feet) how far each toe has left the floor early. It stays up for the rest of that `stance`."""
        over = (self._behind(toes, self._path) - self._farthest) / self._swing
        left, stances = ease(1 + over[1:] / _LEAVING) * (np.diff(over, axis=0) > 0), np.cumsum(~stance, axis=0)
        return np.maximum.accumulate(left + stances, axis=0) - stances

    def catching_up(self, toes: np.ndarray, up: np.ndarray, fps: float) -> np.ndarray:
        """Return the (frames, feet, 2) moves that keep toes which are (steps, feet) `up` from trailing further."""
        behind, pulls = self._behind(toes, self._path), []
        for excess, flags in zip(np.maximum(behind - np.maximum(self._farthest, behind[0]), 0.0).T, up.T, strict=True):
            aloft = ground.accumulated(flags)
            down = np.r_[0.0, aloft[1:][flags < 0.05], aloft[-1]]
            after = np.searchsorted(down, aloft).clip(1)
            free = ease(np.minimum(aloft - down[after - 1], down[after] - aloft) / (_CATCHING_UP * fps))
            pulls.append(free * envelope(excess, max(round(_CATCHING_UP * fps / 2), 1), False))
        return ground.rotated(np.transpose(pulls)[..., None] * self._way, self._path[:, None, ground.YAW])

    def _behind(self, toes: np.ndarray, path: np.ndarray) -> np.ndarray:
        return -ground.seen_from(path[:, None], toes)[..., :2] @ self._way


def _each_at(values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each column of (samples, feet) `values` at its own (frames, feet) fractional `rows`."""
    return np.column_stack([interpolate(column, at) for column, at in zip(values.T, rows.T, strict=True)])
