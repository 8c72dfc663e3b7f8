"""The slide that an animator left in a cycle. Where planting its feet would change its look, the look wins."""

from __future__ import annotations

import numpy as np

from ..maths import ground
from ..maths.ground import YAW
from ..modifiers import toe_hold
from ..modifiers.foot_lock import FootTargets
from ..modifiers.leg_ik import Legs, move_feet, pelvis_rise
from .analyzed_clip import AnalyzedClip
from .clip_set import ClipSet

_UNSEEN = 0.028  # Body sizes by which a joint can move without changing a pose that its animator would know.
_BULK = 1.5  # A body counts for up to this many times what its legs say, as short legs under it are less seen.
_TO_LAND = 2.0  # Times that, which it is worth for a foot to be still at all.
_SAFE = 0.2  # Of that: no knee moves five times as far as its foot.
# From all to nothing: the part of a foot's fastest slide up to which it is taken out, and the part of its slowest.
_LEVELS = np.array([*((0.75**power, 1.0) for power in range(11)), (0.0, 1.0), (0.0, 0.5), (0.0, 0.25), (0.0, 0.0)])


def authored_slip(clip_set: ClipSet, clip: AnalyzedClip, targets: FootTargets, strain: np.ndarray) -> np.ndarray:
    """Return the (frames, feet, 2) part of what would plant a cycle's three laps of `targets` that is too much to do.

    The lock leaves that part undone. So it takes out what blending adds, and the clip's own slide up to some speed:
    the highest at which no joint moves too far.
    """
    profile, last, rate = clip_set.profile, len(clip.steps), len(clip.steps) / clip.duration
    limit, lap = _UNSEEN * min(clip_set.skeleton.size, _BULK * profile.size), slice(last, 2 * last + 1)
    toes = targets.world[..., :2]

    def held(toes: np.ndarray) -> np.ndarray:
        spots = toe_hold.footprints(toes, targets.intervals, strain)
        moves = toe_hold.hold_offsets(toes, targets.intervals, spots, rate, targets.farthest)
        return ground.rotated(moves[lap], -targets.root[lap, None, YAW])

    def are_unseen(moves: np.ndarray, most: np.ndarray | float) -> np.ndarray:
        moves = np.pad(ground.rotated(moves, clip_set.home[YAW]), ((0, 0), (0, 0), (0, 1)))
        rise = pelvis_rise(profile, clip_set.feet, legs.hip_to_ankle + moves, clip.reach, fps=rate, loop=True)
        pose = move_feet(profile, clip_set.feet, clip.pose, moves, clip.reach, rise=rise, legs=legs)
        bent = Legs.of(clip_set.skeleton, clip_set.feet, pose).joints[..., :3, 3] - legs.joints[..., :3, 3]
        return np.linalg.norm(np.concatenate([bent, moves[:, :, None]], axis=2), axis=-1).max(axis=(0, 2)) <= most

    whole = held(toes)
    if np.linalg.norm(whole, axis=-1).max() < _SAFE * limit:
        return np.zeros_like(whole)
    legs = Legs.of(clip_set.skeleton, clip_set.feet, clip.pose, profile.hips)
    if (plantable := are_unseen(whole, limit)).all():
        return np.zeros_like(whole)

    slides, down = np.diff(toes, axis=0), targets.down
    speeds, touching, standing = np.linalg.norm(slides, axis=-1), down[1:] | down[:-1], down[1:] & down[:-1]
    fastest = (speeds * touching)[lap].max(axis=0)
    # A foot that is never still has not landed, so the last to be given up are its slowest two frames in a row.
    costs = (speeds + fastest * (9 * ~touching + ~standing))[last : 2 * last]
    stillest = (np.arange(len(slides))[:, None] - (costs + np.roll(costs, -1, axis=0)).argmin(axis=0)) % last < 2

    def moves(levels: np.ndarray) -> np.ndarray:
        up_to, of_stillest = _LEVELS[levels].T
        taken = np.maximum(np.minimum(up_to * fastest / (speeds + 1e-30), 1.0), stillest * of_stillest)
        return held(ground.accumulated(slides * taken[..., None]))

    too_far, near = np.zeros(len(plantable), int), np.where(plantable, 0, len(_LEVELS) - 1)
    while (near - too_far > 1).any():
        middle = (too_far + near + 1) // 2
        fits = are_unseen(moves(middle), limit * np.where(_LEVELS[middle, 0], 1.0, _TO_LAND)) | (middle == near)
        too_far, near = np.where(fits, too_far, middle), np.where(fits, middle, near)
    return np.where(plantable[:, None], 0.0, whole - moves(near))
