"""The clips that are made of another: the clip backwards, and a gait with no stride at all."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..analysis.contacts import heights_over_ground
from ..anim.pose import interpolate, mix
from ..modifiers.body_tops import body_tops
from .analyzed_clip import AnalyzedClip
from .mixing import WeightedClip

if TYPE_CHECKING:
    from .clip_set import ClipSet

_EVENING = 0.1  # Strides from the middle of its stance, at the most, at which a foot is taken to stand.
_IN_STEP = 0.05  # Strides by which a leg may be out before it gets a time of its own.


def backwards(clip: AnalyzedClip) -> AnalyzedClip:
    last = len(clip.steps)
    return replace(
        clip,
        steps=-clip.steps[::-1],
        pose=clip.pose[::-1].copy(),
        curves={channel: replace(curve, values=curve.values[::-1]) for channel, curve in clip.curves.items()},
        toes=clip.toes[::-1],
        contacts=tuple(sorted((-up % last, -up % last + up - down) for down, up in spans) for spans in clip.contacts),
        markers={name: sorted(-frame % last for frame in frames) for name, frames in clip.markers.items()},
        events={name: sorted(-frame % last for frame in frames) for name, frames in clip.events.items()},
    )


def reversed_example(clip: AnalyzedClip) -> AnalyzedClip:
    """As `backwards`, for any clip. The start of one that plays once becomes its end."""
    last = len(clip.steps)
    if not last:
        return clip

    def flipped(named: Mapping[str, list[float]]) -> dict[str, list[float]]:
        lap = last if clip.cyclic else np.inf
        return {name: sorted((last - frame) % lap for frame in frames) for name, frames in named.items()}

    return replace(backwards(clip), markers=flipped(clip.markers), events=flipped(clip.events))


def in_step_with(part: WeightedClip, backward: AnalyzedClip) -> WeightedClip:
    """Return `part` playing its clip `backward`, with each foot down when it was down before."""
    stride = len(backward.steps) / part.strides
    shifts = -2 * part.clip.mid_stances
    apart = (shifts - shifts[0] + stride / 2) % stride - stride / 2
    if len(shifts) <= 2:  # Two legs would limp if one were shifted, so they split the difference.
        shifts, apart = shifts + apart.mean(), 0 * apart
    legs = {
        foot: replace(part, clip=backward, frames=part.leg(foot).frames + shifts[0] + apart[foot], legs={})
        for foot in range(len(shifts))
        if foot in part.legs or abs(apart[foot]) > _IN_STEP * stride
    }
    return replace(part, clip=backward, frames=part.frames + shifts[0], legs=legs)


def standing(clip_set: ClipSet, clip: AnalyzedClip) -> AnalyzedClip:
    """Return a gait's one-frame pose with both feet under it. Mixed in, it shortens the steps without a limp."""
    skeleton, hips, last = clip_set.skeleton, clip_set.profile.hips, len(clip.steps)
    pose = mix([clip.pose[frame : frame + 1] for frame in range(last)], np.full(last, 1 / last))
    frames = _side_by_side(clip)
    over_feet = clip.pose.sample(frames)
    for foot, leg in enumerate(clip_set.legs):
        pose[0, leg] = over_feet[foot, leg]
    # A walk is highest over the standing foot, and short steps stay up there. A run is lowest.
    heights = skeleton.world(over_feet, [hips])[:, 0, 2, 3].mean(), skeleton.world(pose, [hips])[0, 0, 2, 3]
    if heights[0] > heights[1]:
        tops = list(body_tops(clip_set.profile))
        pose.location[0, tops] = over_feet.location[:, tops].mean(axis=0)
    toes = np.einsum("ffd->fd", interpolate(clip.toes, frames)).copy()
    toes[:, 2] = heights_over_ground(toes, clip.covered[-1])
    return replace(
        clip,
        duration=0.0,
        travel=replace(clip.travel, motion="in_place", stride=None, seam=0.0),
        steps=np.zeros((0, 4)),
        pose=pose,
        curves={key: replace(c, values=np.quantile(c.values, [0.5], method="lower")) for key, c in clip.curves.items()},
        toes=toes[None],
        contacts=tuple([(0.0, 0.0)] for _ in clip.contacts),
        markers={},
        events={},
        cyclic=False,
        keeps_look=False,
    )


def _side_by_side(clip: AnalyzedClip) -> np.ndarray:
    """Return the (feet,) frames near the middles of their stances at which two feet are equally far forward."""
    frames, last, (forward, left) = clip.mid_stances, len(clip.steps), clip.covered[-1, :2]
    if len(frames) != 2:
        return frames
    ahead = interpolate(clip.toes[..., 0], frames).diagonal()
    later, most = (ahead - ahead.mean()) * forward / (forward**2 + left**2 + 1e-30), _EVENING / clip.strides
    return (frames + last * np.clip(later, -most, most)) % last
