"""Loops that stop one frame short of their first pose, as many are keyed so that Blender plays them without a hitch."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..analysis.carriers import carry, find_carriers
from ..analysis.profile import RigProfile
from ..analysis.travel import Travel, find_travel, track
from ..clip import Clip
from ..maths import ground, quat
from ..maths.ground import UP, YAW
from ..pose import Pose

_ONE_FRAME_SHORT = 0.35  # The frame after the last would be this much nearer to the first than the last is.


def with_closing_frames(
    profile: RigProfile, clips: Sequence[Clip], root: str, wanted: Sequence[bool] | None = None
) -> tuple[list[Clip], list[Travel]]:
    """Return the clips and their travel, with the closing frame added to each `wanted` one that only lacks that."""
    travels = find_travel(profile, clips, root)
    whole = [
        _completed(profile, clip, travel) if (wanted is None or wanted[index]) and len(clip) > 5 else clip
        for index, (clip, travel) in enumerate(zip(clips, travels, strict=True))
    ]
    return whole, travels if whole == list(clips) else find_travel(profile, whole, root)


def _completed(profile: RigProfile, clip: Clip, travel: Travel) -> Clip:
    skeleton, size = clip.skeleton, clip.skeleton.size
    raw = track(profile, clip, travel.anchor)
    lap = _next(raw) - raw[0]
    # What is left of a bob or a sway is only the error of guessing the next frame.
    lap[:2] *= np.linalg.norm(lap[:2]) > 0.01 * size
    lap[UP] *= abs(lap[UP]) > 0.01 * size
    lap[YAW] *= abs(lap[YAW]) > np.radians(1.5)
    move = ground.between(raw[0], raw[0] + lap)

    closing = np.where(clip.stirs[:, None, None], move @ clip.world[0], clip.world[0])
    nodes = skeleton.body[clip.stirs[skeleton.body]]
    tips = skeleton.tails(clip.world[[0, 1, 2, -2, -1]])[:, nodes]
    first, last = ground.seen_from(raw[[0, -1], None], tips[[0, -1]])
    ahead = tips[:3] @ move[:3, :3].T + move[:3, 3]
    between = (4 * (tips[-1] + ahead[1]) - tips[-2] - ahead[2]) / 6  # On the cubic through the frames on either side.
    gap, miss = np.linalg.norm(last - first), np.linalg.norm(between - ahead[0])
    if gap < 1e-3 * size * np.sqrt(len(nodes)) or miss >= _ONE_FRAME_SHORT * gap:
        return clip

    evidence = [] if travel.motion == "in_place" else [(clip, travel.path)]
    end = carry(skeleton, clip.pose[:1], move[None], find_carriers(skeleton, travel.anchor, evidence))
    location, rotation, scale = (np.concatenate([vars(clip.pose)[part], added]) for part, added in vars(end).items())
    return replace(
        clip,
        duration=clip.duration * len(clip) / (len(clip) - 1),
        pose=Pose(location, quat.unroll(rotation), scale),
        extras={
            key: replace(extra, values=np.append(extra.values, extra.values[0])) for key, extra in clip.extras.items()
        },
        evaluated=None if clip.evaluated is None else np.concatenate([clip.evaluated, closing[None]]),
    )


def _next(values: np.ndarray) -> np.ndarray:
    """Return the frame after the last of (frames, ...) `values`, at the same acceleration."""
    return 3 * values[-1] - 3 * values[-2] + values[-3]
