"""Clips as channels and contacts, and windows of them as the network sees them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..analysis.profile import Foot, RigProfile, foot_points
from ..anim.clip import Clip
from ..anim.pose import LOCATION
from ..anim.root_bones import carry
from ..anim.skeleton import OBJECT, Skeleton
from ..base.errors import BlendSpaceError
from ..maths import ground
from ..space.mirror import Mirror
from .body import Body
from .network import PAST

_PLANTED = 0.15  # Body sizes a second.
_SAME_MOTION = 0.03  # Body sizes by which mirroring may change a joint's mean distance from the hips.


@dataclass(frozen=True, eq=False)
class Windows:
    """Each is seen from where the character stands on its last past frame."""

    channels: np.ndarray  # (count, frames, width)
    down: np.ndarray  # (count, frames, feet)


class Corpus:
    """The frames of all clips, one after another."""

    def __init__(self, body: Body, feet: Sequence[Foot], clips: Sequence[Clip], fps: float) -> None:
        self.body, self.skeleton = body, clips[0].skeleton
        skeleton = self.skeleton
        nodes, channels, placements, down = body.nodes(skeleton), [], [], []
        for clip in clips:
            world = skeleton.world(clip.pose)
            channels.append(body.channels(world[:, nodes]))
            placements.append(body.placements(world[:, nodes]))
            down.append(planted(skeleton, feet, world, fps))
        self._channels, self._placements, self._down = map(np.concatenate, (channels, placements, down))
        self.lengths = np.array([len(clip) for clip in clips])

    def starts(self, frames: int) -> np.ndarray:
        """Return the first frames of windows of that many `frames`, which each lie within one clip."""
        remaining = np.concatenate([np.arange(length, 0, -1) for length in self.lengths])
        return np.flatnonzero(remaining >= frames)

    def windows(self, starts: np.ndarray, frames: int, past: int = PAST) -> Windows:
        rows = starts[:, None] + np.arange(frames)
        return Windows(
            self.body.seen_from(self._channels[rows], self._placements[rows[:, past - 1]], past - 1), self._down[rows]
        )


def planted(skeleton: Skeleton, feet: Sequence[Foot], world: np.ndarray, fps: float) -> np.ndarray:
    """Return (frames, feet) whether each foot is still, from (frames, nodes, 4, 4) matrices. It never looks ahead."""
    if len(world) < 2:
        return np.ones((len(world), len(feet)), bool)
    speeds = np.linalg.norm(np.diff(foot_points(feet, world), axis=0), axis=-1) * fps
    return np.vstack([speeds[:1], speeds]) < _PLANTED * skeleton.size


def at_rate(clip: Clip, fps: float) -> Clip:
    """Return `clip` with a sample every 1 / `fps` seconds, and without what constraints add."""
    count = int(clip.duration * fps + 1e-3)
    if count == len(clip) - 1:
        return replace(clip, evaluated=None)
    frames = np.arange(count + 1) / fps * (len(clip) - 1) / max(clip.duration, 1e-9)
    return replace(clip, pose=clip.pose.sample(frames), duration=count / fps, evaluated=None, curves={})


def mirrored(profile: RigProfile, body: Body, clips: Sequence[Clip]) -> list[Clip]:
    """Return the clips with left and right swapped, or say why that would teach wrong motion."""
    skeleton, nodes = profile.skeleton, np.array(body.nodes(profile.skeleton))
    if OBJECT in nodes:
        raise BlendSpaceError("The clips are not mirrored, because they move the object itself.")
    home, standing = np.array([0.0, 0.0, 0.0, profile.forward]), []
    for clip in clips:  # A lopsided rest pose is replaced by the clips' mean, which needs them to stand in one place.
        pose = clip.pose[:: 1 + len(clip) // 100]
        moves = ground.between(body.placements(skeleton.world(pose, nodes)), home)
        standing.append(replace(clip, pose=carry(skeleton, pose, moves, nodes[body.parents < 0].tolist())))
    mirror = Mirror(profile, (), standing)
    made = [replace(clip, pose=mirror.pose(clip.pose, clip.keyed[:, LOCATION])) for clip in clips]
    heads = [skeleton.world(clip.pose[:: 1 + len(clip) // 100], nodes)[..., :3, 3] for clip in (clips[0], made[0])]
    own, swapped = (np.sort(np.linalg.norm(at - at[:, body.hips, None], axis=-1), axis=1) for at in heads)
    if np.abs(own - swapped).mean() > _SAME_MOTION * skeleton.size:
        raise BlendSpaceError("The clips are not mirrored, because the rig's two sides differ too much.")
    return made
