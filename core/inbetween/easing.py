"""The filling that needs no training: interpolation that carries velocity in and out, and leaves planted feet alone."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..analysis.anatomy import Anatomy
from ..feet.ik import leg_spans, move_feet
from ..feet.legs import Foot, foot_points
from ..maths import quat
from ..maths.smoothing import ease
from ..pose import Pose, joined

# Seconds within which a velocity that differs from the gap's own dies away. Limbs swing back, but travel goes on.
_TURNING, _TRAVELLING = 0.2, 0.4
_SAME_SPOT = (0.015, 0.04)  # Body sizes within which a foot has surely stayed put, and beyond which it has stepped.
_RESTING = (0.15, 0.4)  # Likewise for its speed at the ends, in body sizes a second.
_NEAR_FLOOR = 0.04  # Body sizes above the lowest foot.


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
    for velocity, frames, sign in (
        (_steps(before[-2], start) if len(before) > 1 else None, np.arange(1, gap + 1), 1),
        (_steps(end, after[1]) if len(after) > 1 else None, np.arange(gap, 0, -1), -1),
    ):
        for kind, seconds in enumerate((_TRAVELLING, _TURNING, _TURNING)) if velocity else ():
            assert velocity is not None
            # With the other end's velocity known too, this end's must leave that alone.
            fading = (1 - frames / (gap + 1)) ** (2 if min(len(before), len(after)) > 1 else 1)
            shape = frames * np.exp(-(frames - 1) / (seconds * fps)) * fading
            bends[kind] += sign * shape[:, None, None] * (velocity[kind] - change[kind] / (gap + 1))
    return _between(start, end, gap, Pose(bends[0], quat.from_rotvec(bends[1]), 1 + bends[2]))


def passing(earlier: Pose, key: Pose, later: Pose, since: int, until: int) -> Pose:
    """Return `key` and the frame after it, for motion from `since` frames before it to `until` frames after.

    A channel that turns back at the key, or rests on one side of it, stops there and does not overshoot.
    """
    velocity = []
    for arriving, leaving in zip(_steps(earlier, key), _steps(key, later), strict=True):
        a, b = arriving / since, leaving / until
        velocity.append(np.divide(2 * a * b, a + b, out=np.zeros_like(a), where=a * b > 0))
    then = Pose(
        key.location + velocity[0], quat.mul(quat.from_rotvec(velocity[1]), key.rotation), key.scale + velocity[2]
    )
    return joined([key[None], then[None]])


def with_feet_kept(anatomy: Anatomy, feet: Sequence[Foot], before: Pose, filled: Pose, after: Pose, fps: float) -> Pose:
    """Return `filled` with each foot held that is down, still and in the same spot on both sides of the gap."""
    skeleton, size = anatomy.skeleton, anatomy.skeleton.size
    ends = [foot_points(skeleton, feet, skeleton.world(pose)) for pose in (before[-2:], after[:2])]
    first, last = ends[0][-1], ends[1][0]
    speed = np.max([np.linalg.norm(points[-1] - points[0], axis=-1) for points in ends], axis=0) * fps
    hold = _fading(np.linalg.norm(last - first, axis=-1) / size, _SAME_SPOT) * _fading(speed / size, _RESTING)
    hold *= first[:, 2] < first[:, 2].min() + _NEAR_FLOOR * size
    if not hold.any():
        return filled
    part = np.linspace(0, 1, len(filled) + 2)[1:-1, None, None]
    toes = foot_points(skeleton, feet, skeleton.world(filled))
    return with_toes_at(
        anatomy, feet, before, filled, after, toes + hold[:, None] * (first + part * (last - first) - toes), fps
    )


def with_toes_at(
    anatomy: Anatomy, feet: Sequence[Foot], before: Pose, filled: Pose, after: Pose, goals: np.ndarray, fps: float
) -> Pose:
    """Return `filled` with its toes at (gap, feet, 3) `goals`, and still leading from `before` to `after`."""
    skeleton, whole = anatomy.skeleton, joined([before[-1:], filled, after[:1]])
    moves = np.pad(goals - foot_points(skeleton, feet, skeleton.world(filled)), ((1, 1), (0, 0), (0, 0)))
    reach = leg_spans(feet, skeleton, whole).max(axis=0)
    moved = move_feet(skeleton, anatomy.hips, feet, whole, moves, np.zeros(len(whole)), reach, False, fps)
    # The hips ease down ahead of need, which must not reach the keys.
    edge = np.minimum(np.arange(len(whole)), np.arange(len(whole))[::-1]) / max(0.1 * fps, 1.0)
    sunk = (moved.location - whole.location)[:, anatomy.hips]
    if np.abs(sunk[[0, -1]]).max() > 1e-9:
        whole.location[:, anatomy.hips] += ease(edge)[:, None] * sunk
        moves[1:-1] = goals - foot_points(skeleton, feet, skeleton.world(whole[1:-1]))
        moved = move_feet(skeleton, anatomy.hips, feet, whole, moves, None, reach, False, fps)
    return moved[1:-1]


def _steps(start: Pose, end: Pose) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the (nodes, 3) changes of location, of rotation in the parent's frame, and of scale."""
    turn = quat.to_rotvec(quat.mul(end.rotation, quat.inverse(start.rotation)))
    return end.location - start.location, turn, end.scale - start.scale


def _between(start: Pose, end: Pose, gap: int, bend: Pose) -> Pose:
    part = np.linspace(0, 1, gap + 2)[1:-1, None, None]
    location, turn, scale = (part * change for change in _steps(start, end))
    rotation = quat.mul(bend.rotation, quat.mul(quat.from_rotvec(turn), start.rotation))
    return Pose(start.location + location + bend.location, rotation, start.scale + scale + bend.scale - 1)


def _fading(values: np.ndarray, limits: tuple[float, float]) -> np.ndarray:
    return ease((limits[1] - values) / (limits[1] - limits[0]))
