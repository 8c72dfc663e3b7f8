"""Mending the ends of loops. Many stop one frame short of their first pose, to play without a hitch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...anim.clip import Clip
from ...anim.pose import Pose
from ...anim.root_bones import carry, find_carriers
from ...maths import ground, quat
from ...maths.ground import UP, YAW
from ..profile import RigProfile
from ..root_motion import RootMotion, find_travel, track

_ONE_FRAME_SHORT = 0.35  # The frame after the last would be this much nearer to the first than the last is.
_LIKE_A_FRAME = 0.5  # Of a frame's move, by which the gap may differ from one.
_JUMP = 3  # Times the next frame's move.
_STALLS = 0.7  # Of the usual move in a frame.


def with_closing_frames(
    profile: RigProfile, clips: Sequence[Clip], wanted: Sequence[bool] | None = None
) -> tuple[list[Clip], list[RootMotion]]:
    """Return the clips and their travel, with the ends of each `wanted` one mended so that it loops."""
    mend = [(wanted is None or wanted[index]) and len(clip) > 5 for index, clip in enumerate(clips)]
    cut = [_without_bind_pose(clip) if own else clip for clip, own in zip(clips, mend, strict=True)]
    travels = find_travel(profile, cut)
    whole = [_completed(profile, c, travel) if own else c for c, travel, own in zip(cut, travels, mend, strict=True)]
    travels = travels if whole == cut else find_travel(profile, whole)
    # A raw take keeps every frame, since its strides are known by their numbers.
    kept = [c if c is not cut[i] and not travels[i].closes else whole[i] for i, c in enumerate(clips)]
    return kept, travels if kept == whole else find_travel(profile, kept)


def _completed(profile: RigProfile, clip: Clip, travel: RootMotion) -> Clip:
    skeleton, size = clip.skeleton, clip.skeleton.size
    raw = track(profile, clip, travel.anchor)
    lap = _next(raw) - raw[0]
    # What is left of a bob or a sway is only the error of guessing the next frame.
    lap[:2] *= np.linalg.norm(lap[:2]) > 0.01 * size
    lap[UP] *= abs(lap[UP]) > 0.01 * size
    lap[YAW] *= abs(lap[YAW]) > max(np.radians(1.5), np.abs(np.diff(raw[:, YAW], 3)).max())
    move = ground.between(raw[0], raw[0] + lap)

    closing = np.where(clip.stirs[:, None, None], move @ clip.world[0], clip.world[0])
    nodes = skeleton.body[clip.stirs[skeleton.body]]
    tips = skeleton.tips(clip.world[[0, 1, 2, -3, -2, -1]])[:, nodes]
    if travel.motion == "in_place" and (mended := _with_first_pose_last(clip, tips)) is not clip:
        return mended
    first, last = ground.seen_from(raw[[0, -1], None], tips[[0, -1]])
    ahead = tips[:3] @ move[:3, :3].T + move[:3, 3]
    between = (4 * (tips[-1] + ahead[1]) - tips[-2] - ahead[2]) / 6  # On the cubic through the frames on either side.
    gap, miss = np.linalg.norm(last - first), np.linalg.norm(between - ahead[0])
    # A sprint changes too much in a frame for the cubic. There it is enough that the gap is like the moves beside it.
    jump, beside = ahead[0] - tips[-1], (tips[-1] - tips[-2] + ahead[1] - ahead[0]) / 2
    carried = (raw[0] + lap - raw[-1])[:3]
    alike = np.linalg.norm(jump - beside) < _LIKE_A_FRAME * np.linalg.norm(beside - carried) and not travel.closes
    if gap < 1e-3 * size * np.sqrt(len(nodes)) or (miss >= _ONE_FRAME_SHORT * gap and not alike):
        return clip

    evidence = [] if travel.motion == "in_place" else [(clip, travel.path)]
    end = carry(skeleton, clip.pose[:1], move[None], find_carriers(skeleton, travel.anchor, evidence))
    location, rotation, scale = (np.concatenate([vars(clip.pose)[part], added]) for part, added in vars(end).items())
    return replace(
        clip,
        duration=clip.duration * len(clip) / (len(clip) - 1),
        pose=Pose(location, quat.unroll(rotation), scale),
        curves={
            key: replace(curve, values=np.append(curve.values, curve.values[0])) for key, curve in clip.curves.items()
        },
        evaluated=None if clip.evaluated is None else np.concatenate([clip.evaluated, closing[None]]),
    )


def _with_first_pose_last(clip: Clip, tips: np.ndarray) -> Clip:
    """Return a clip on the spot with its first pose for its last, if it only stalls on its way there.

    Exporters hold the last key when a range runs past it. `tips` are those of the first and the last three frames.
    """
    before, last_step, gap = (np.linalg.norm(tips[a] - tips[b]) for a, b in ((-2, -3), (-1, -2), (0, -1)))
    usual = (before + np.linalg.norm(tips[1] - tips[0])) / 2
    if not (last_step < _STALLS * usual and 0.1 * usual < gap and np.linalg.norm(tips[0] - tips[-2]) < 2 * usual):
        return clip
    return clip.resampled(np.append(np.arange(len(clip) - 1), 0))


def _without_bind_pose(clip: Clip) -> Clip:
    """Return a clip without a frame at either end that only holds the rest pose, as many from asset stores have."""
    rest = clip.skeleton.rest.rotation
    away = np.linalg.norm(clip.pose.rotation[[0, 1, 2, -3, -2, -1], 1:, 1:] - rest[1:, 1:], axis=(1, 2))
    tips = clip.skeleton.tips(clip.world[[0, 1, 2, -3, -2, -1]])[:, clip.skeleton.body]
    moves = np.linalg.norm(np.diff(tips, axis=0), axis=(1, 2))
    first, last = (
        int(moves[edge] > _JUMP * moves[inner] + 0.1 * clip.skeleton.size and away[end] < 0.5 * away[beside])
        for end, beside, edge, inner in ((0, 1, 0, 1), (-1, -2, -1, -2))
    )
    return clip.resampled(np.arange(first, len(clip) - last)) if first or last else clip


def _next(values: np.ndarray) -> np.ndarray:
    """Return the frame after the last of (frames, ...) `values`, at the same acceleration."""
    return 3 * values[-1] - 3 * values[-2] + values[-3]
