"""Finding a set of aim poses, the bone that they aim with, and where each points it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..anim.clip import Clip
from ..maths import ground, quat
from .profile import RigProfile

_HELD, _SAME_FEET, _SAME_HIPS = 0.01, 0.02, 0.08  # Body sizes.
_ROLL = 3.0  # How much more rolling about an axis counts against it than swinging counts for it.
LEAST_AIM = np.radians(5)


@dataclass(frozen=True, eq=False)
class Aims:
    neutral: int  # among the poses
    bone: int
    angles: np.ndarray  # (poses, 2) yaw to the left and pitch up, in radians from the neutral pose


def find_poses(profile: RigProfile, clips: Sequence[Clip], feet: Sequence[int]) -> list[int]:
    """Return the indices of the largest group of held poses that stand alike on the nodes `feet`, each pose once."""
    skeleton, size = profile.skeleton, profile.skeleton.size
    places = [np.concatenate([clip.world[..., :3, 3], skeleton.tips(clip.world)], axis=1) for clip in clips]
    held: list[int] = []
    for index in sorted(range(len(clips)), key=lambda index: len(clips[index])):
        new = all(np.abs(places[index][0] - places[other][0]).max() > _HELD * size for other in held)
        if new and np.ptp(places[index], axis=0).max() < _HELD * size:
            held.append(index)
    stances = np.array([places[index][0, [profile.hips, *feet]] for index in held]).reshape(len(held), 1 + len(feet), 3)
    gaps = np.linalg.norm(stances[:, None] - stances, axis=-1) / size
    alike = (gaps < [_SAME_HIPS, *[_SAME_FEET] * len(feet)]).all(axis=-1)
    return sorted(np.compress(alike[alike.sum(axis=1).argmax()], held).tolist()) if held else []


def measure_aims(profile: RigProfile, poses: Sequence[Clip], bone: str = "") -> Aims:
    """Return where each pose turns what points ahead in the middle one. Without `bone`, the one that turns most."""
    skeleton = profile.skeleton
    axes = np.array([pose.world[0, :, :3, :3] for pose in poses])
    axes /= np.maximum(np.linalg.norm(axes, axis=-2, keepdims=True), 1e-12)
    nodes = np.array([skeleton.index(bone)]) if bone else skeleton.body
    turns = axes[None, :, nodes] @ axes[:, None, nodes].swapaxes(-1, -2)  # (from, to, nodes, 3, 3)
    angles = np.arccos(np.clip((np.trace(turns, axis1=-2, axis2=-1) - 1) / 2, -1, 1))
    neutral = int(np.square(angles).sum(axis=(1, 2)).argmin())
    pointing = turns[neutral] @ [np.cos(profile.forward), np.sin(profile.forward), 0.0]  # (poses, nodes, 3)
    ahead, left = np.moveaxis(ground.rotated(pointing[..., :2], -profile.forward), -1, 0)
    swings = np.arccos(np.clip(ahead, -1, 1)).sum(axis=0)
    # An arm may turn further than the hand that aims, but it rolls as it does so.
    rolls = np.abs(turns[neutral][..., 2, :2] @ [-np.sin(profile.forward), np.cos(profile.forward)]).sum(axis=0)
    worth = swings - _ROLL * rolls
    best = int(np.flatnonzero(worth >= worth.max() - 1e-3)[0])
    yaw, pitch = np.arctan2(left[:, best], ahead[:, best]), np.arcsin(np.clip(pointing[:, best, 2], -1, 1))
    if np.ptp(pitch) > np.radians(160):  # Straight up or down has no yaw, and may tip over the top.
        steep = np.abs(pitch) > np.radians(80)
        yaw[steep], pitch[steep] = 0.0, np.arctan2(pointing[steep, best, 2], ahead[steep, best])
    return Aims(neutral, int(nodes[best]), np.column_stack([yaw, pitch]))


def differing_bones(poses: Sequence[Clip]) -> list[str]:
    """Return the names of the bones whose channels are not the same in all of `poses`."""
    skeleton, first = poses[0].skeleton, poses[0].pose[0]
    differs = np.zeros(len(skeleton), bool)
    for pose in (clip.pose[0] for clip in poses[1:]):
        differs |= np.abs(quat.dot(pose.rotation, first.rotation)).ravel() < 1 - 1e-6
        differs |= (np.abs(pose.location - first.location) + np.abs(pose.scale - first.scale)).max(axis=-1) > 1e-4
    return [name for name, wanted in zip(skeleton.names, differs, strict=True) if wanted and name]
