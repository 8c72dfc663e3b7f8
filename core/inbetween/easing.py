"""The filling that needs no training: interpolation that carries velocity in and out."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.profile import Foot, RigProfile, foot_points
from ..anim.pose import Pose, joined
from ..anim.skeleton import Skeleton
from ..maths import quat
from ..maths.ground import accumulated
from ..maths.smoothing import ease, hermite, monotone_slopes
from ..maths.vectors import length, unit
from ..modifiers.leg_ik import Legs, leg_spans, move_feet, pelvis_rise
from . import periodic_motion

# Seconds within which a velocity that differs from the gap's own dies away. Limbs swing back, but travel goes on.
_TURNING, _TRAVELLING = 0.2, 0.4
_STILL = 1e-9
_SOFT, _FAR = 0.4, 0.03  # Radians that a knee is bent, at least, before its foot is moved by that many body sizes.
_LANDING = 0.15  # Seconds before the end of a gap in which its velocity is matched to what follows.


def interpolated(start: Pose, end: Pose, gap: int) -> Pose:
    """Return the (gap, nodes) poses that lie evenly between two single ones."""
    return _between(start, end, gap, Pose.identity(gap, len(start)))


def eased(before: Pose, after: Pose, gap: int, fps: float) -> Pose:
    """Return the (gap, nodes) poses between the last of `before` and the first of `after`.

    Where either holds two frames or more, its velocity carries into the gap.
    """
    start, end = before[-1], after[0]
    change = _steps(start, end)
    bends = [np.zeros((gap, *part.shape)) for part in change]
    for side, frames, sign in ((before[-2:], np.arange(1, gap + 1), 1), (after[:2], np.arange(gap, 0, -1), -1)):
        velocity = _steps(side[0], side[-1])
        for kind, seconds in enumerate((_TRAVELLING, _TURNING, _TURNING) if len(side) > 1 else ()):
            # With the other end's velocity known too, this end's must leave that alone.
            fading = (1 - frames / (gap + 1)) ** (2 if min(len(before), len(after)) > 1 else 1)
            shape = frames * np.exp(-(frames - 1) / (seconds * fps)) * fading
            bends[kind] += sign * shape[:, None, None] * (velocity[kind] - change[kind] / (gap + 1))
    return _between(start, end, gap, Pose(bends[0], quat.from_rotvec(bends[1]), 1 + bends[2]))


def continued(skeleton: Skeleton, before: Pose, filled: Pose, after: Pose, fps: float) -> Pose:
    """Return `filled` with its places and rotations in the rhythm that the frames on either side show."""
    gap, whole = len(filled), joined([before, after])
    bend = Pose.identity(gap, len(skeleton))
    moves, turns, _ = (accumulated(steps) for steps in _steps(whole[:-1], whole[1:]))
    part = np.linspace(0, 1, gap + 2)[1:-1, None, None]

    def bends(values: np.ndarray) -> np.ndarray:
        start, end = values[len(before) - 1 : len(before) + 1]
        return periodic_motion.carried(values, len(before), gap, fps) - start - part * (end - start)

    # Height has a rhythm that travel lacks, so places are taken along the world's axes, each alone.
    moving, turning = (np.flatnonzero(np.abs(values).max(axis=(0, 2)) > _STILL) for values in (moves, turns))
    if len(moving):
        axes = np.array([quat.from_matrix(skeleton.channel_frames(before[-1], node)[0]) for node in moving.tolist()])
        found = bends(quat.mul_vec(axes, moves[:, moving]).reshape(len(whole), -1, 1))
        bend.location[:, moving] = quat.mul_vec(quat.inverse(axes), found.reshape(gap, -1, 3))
    if len(turning):
        bend.rotation[:, turning] = quat.from_rotvec(bends(turns[:, turning]))
    made = _between(before[-1], after[0], gap, bend)
    return Pose(made.location, made.rotation, filled.scale)


def landed(filled: Pose, after: Pose, fps: float) -> Pose:
    """Return `filled` with its last moments bent, so that it arrives with the velocity that `after` leaves with."""
    if len(after) < 2:
        return filled
    frames = np.arange(len(filled), 0, -1)
    shape = frames * np.exp(-(frames - 1) / (_LANDING * fps)) * ease(2 - 2 * frames / (len(filled) + 1))
    move, turn, _ = (
        shape[:, None, None] * (arriving - leaving)
        for arriving, leaving in zip(_steps(filled[-1], after[0]), _steps(after[0], after[1]), strict=True)
    )
    return Pose(filled.location + move, quat.mul(quat.from_rotvec(turn), filled.rotation), filled.scale)


def resampled(values: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Return (frames, channels) `values` at (count,) fractional indices, on a curve without corners."""
    index, slopes = np.minimum(frames.astype(int), len(values) - 2), np.gradient(values, axis=0)
    change = values[index + 1] - values[index]
    return values[index] + hermite((frames - index)[:, None], change, slopes[index], slopes[index + 1])


def passing(earlier: Pose, key: Pose, later: Pose, since: int, until: int) -> Pose:
    """Return `key` and the frame after it, for motion from `since` frames before it to `until` frames after.

    A channel that turns back at the key, or rests on one side of it, stops there and does not overshoot.
    """
    move, turn, growth = (
        monotone_slopes(arriving / since, leaving / until)
        for arriving, leaving in zip(_steps(earlier, key), _steps(key, later), strict=True)
    )
    then = Pose(key.location + move, quat.mul(quat.from_rotvec(turn), key.rotation), key.scale + growth)
    return joined([key[None], then[None]])


def eased_values(values: np.ndarray, gaps: Sequence[tuple[int, int]], discrete: bool) -> np.ndarray:
    """Return a property's (frames,) `values` with `gaps` filled. It has limits of its own, so it never overshoots."""
    values, known = values.copy(), np.ones(len(values) + 1, bool)
    known[-1] = False
    for first, last in gaps:
        known[first : last + 1] = False
    for first, last in gaps:
        start, change, frames = values[first - 1], values[last + 1] - values[first - 1], last + 2 - first
        values[first : last + 1] = start
        if change and not discrete:
            leaving = start - values[first - 2] if known[first - 2] else 0.0
            arriving = values[last + 2] - values[last + 1] if known[last + 2] else 0.0
            # Fritsch and Carlson: a cubic is monotone while its slopes are at most three times the mean slope.
            leaving, arriving = np.clip(np.array([leaving, arriving]) * frames / change, 0, 3)
            values[first : last + 1] += change * hermite(np.arange(1, frames) / frames, 1.0, leaving, arriving)
    return values


def with_toes_at(
    profile: RigProfile, feet: Sequence[Foot], whole: Pose, goals: np.ndarray, fps: float, hips_sink: bool
) -> Pose:
    """Return a gap's poses with their toes at (gap, feet, 3) `goals`. `whole` holds them and a frame on either side."""
    skeleton, whole = profile.skeleton, whole.copy()
    moves = np.pad(goals - foot_points(feet, skeleton.world(whole[1:-1])), ((1, 1), (0, 0), (0, 0)))
    reach = leg_spans(feet, skeleton, whole).max(axis=0)
    _soften_knees(skeleton, feet, whole, ease(length(moves) / (_FAR * skeleton.size)))
    moves[1:-1] = goals - foot_points(feet, skeleton.world(whole[1:-1]))
    legs = Legs.of(skeleton, feet, whole, profile.hips)
    rise = pelvis_rise(profile, feet, legs.hip_to_ankle + moves, reach, fps=fps) if hips_sink else None
    if rise is not None and rise[[0, -1]].any():  # The hips ease down ahead of need, which must not reach the keys.
        frames = np.arange(len(whole))
        rise *= ease(np.minimum(frames, frames[::-1]) / max(0.1 * fps, 1.0))
    return move_feet(profile, feet, whole, moves, reach, rise=rise, legs=legs)[1:-1]


def _soften_knees(skeleton: Skeleton, feet: Sequence[Foot], pose: Pose, amounts: np.ndarray) -> None:
    """Bend straight knees in `pose` a little, by (frames, feet) `amounts`, and keep the feet turned as they are.

    A leg folds further in the plane that it is bent in, which for a straight one may be sideways.
    """
    for foot, amount in zip(feet, amounts.T, strict=True):
        if not foot.joints or foot.hinge is None or foot.ankle is not None or not amount.any():
            continue
        world = skeleton.world(pose, foot.joints)
        axes, (thigh, shin) = world[..., :3, :3], np.diff(world[..., :3, 3], axis=1).swapaxes(0, 1)
        hinge = unit(axes[:, 0] @ foot.hinge * np.sign(np.linalg.det(axes[0, 0])))
        bent = np.arctan2(quat.dot(quat.cross(thigh, shin), hinge), quat.dot(thigh, shin))
        turn = hinge * amount[:, None] * np.clip(_SOFT - bent, 0, 2 * _SOFT)
        for row, sign in ((1, 1), (2, 0 if skeleton.hinged[foot.joints[2]] else -1)):
            turn_joint(pose, foot.joints[row], axes[:, row], sign * turn)


def turn_joint(pose: Pose, node: int, axes: np.ndarray, turns: np.ndarray) -> None:
    """Turn a node of `pose`, whose (frames, 3, 3) world `axes` are given, by (frames, 3) world rotation vectors."""
    own = np.linalg.solve(axes, quat.to_matrix(quat.from_rotvec(turns)) @ axes)
    pose.rotation[:, node] = quat.mul(pose.rotation[:, node], quat.from_matrix(own))


def _steps(start: Pose, end: Pose) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (nodes, 3) changes of location, of rotation in the parent's frame, and of scale."""
    turn = quat.to_rotvec(quat.mul(end.rotation, quat.inverse(start.rotation)))
    return end.location - start.location, turn, end.scale - start.scale


def _between(start: Pose, end: Pose, gap: int, bend: Pose) -> Pose:
    part = np.linspace(0, 1, gap + 2)[1:-1, None, None]
    location, turn, scale = (part * change for change in _steps(start, end))
    rotation = quat.mul(bend.rotation, quat.mul(quat.from_rotvec(turn), start.rotation))
    return Pose(start.location + location + bend.location, rotation, start.scale + scale + bend.scale - 1)
