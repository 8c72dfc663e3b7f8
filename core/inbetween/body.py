"""A rig as the network sees it: rigid joints, in metres, whose moving channels make one vector a frame.

A top joint, which has no parent that moves, is given in the world. Every other joint is given in its parent's frame. A
frame's vector holds the rotations of the joints that turn, and then the places of those that slide.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..analysis.profile import RigProfile
from ..anim.clip import Clip
from ..anim.pose import LOCATION, ROTATION, Pose
from ..anim.skeleton import Skeleton
from ..base.errors import BlendSpaceError, quoted
from ..maths import ground, quat

_STILL = 1e-4  # Radians, or body sizes.
_SAME_BUILD = 0.05  # Body sizes by which a joint may lie elsewhere than the model's.


@dataclass(frozen=True, eq=False)
class Body:
    names: tuple[str, ...]
    parents: np.ndarray  # (joints,) with -1 at the top
    turns: np.ndarray  # (joints,) whether its rotation is a channel
    slides: np.ndarray  # (joints,) whether its place is
    rotations: np.ndarray  # (joints, 4) the usual ones
    places: np.ndarray  # (joints, 3)
    hips: int
    left: np.ndarray  # (3,) the character's left, in the hips' frame
    size: float

    @classmethod
    def of(cls, profile: RigProfile, clips: Sequence[Clip]) -> Body:
        skeleton = profile.skeleton
        every = np.concatenate([clip.unconstrained[:: 1 + len(clip) // 500] for clip in clips])
        rotations, places = _local(every, skeleton.parents)
        rotations *= np.copysign(1.0, quat.dot(rotations, rotations[0]))
        turns = np.ptp(rotations, axis=0).max(axis=-1) > _STILL
        slides = np.ptp(places, axis=0).max(axis=-1) > _STILL * skeleton.size
        turns[profile.hips] = True
        nodes = np.flatnonzero((skeleton.lineage & (turns | slides)).any(axis=1)).tolist()
        parents = np.array([nodes.index(parent) if parent in nodes else -1 for parent in skeleton.parents[nodes]])
        rotations, places = _local(every[:, nodes], parents)
        usual = np.linalg.eigh(np.einsum("fji,fjk->jik", rotations, rotations))[1][..., -1]
        at_rest = quat.from_matrix(skeleton.rest_world[profile.hips])
        left = skeleton.rest_world[profile.hips, :3, :3] @ profile.lefts[profile.hips]
        return cls(
            names=tuple(skeleton.names[node] for node in nodes),
            parents=parents,
            turns=turns[nodes] | (parents < 0),
            slides=slides[nodes] | (parents < 0),
            rotations=usual,
            places=places.mean(axis=0),
            hips=nodes.index(profile.hips),
            left=quat.mul_vec(quat.inverse(at_rest), left / np.linalg.norm(left)),
            size=skeleton.size,
        )

    @cached_property
    def split(self) -> int:
        """Where a frame's vector turns from rotations to places."""
        return 4 * int(self.turns.sum())

    @cached_property
    def width(self) -> int:
        return self.split + 3 * int(self.slides.sum())

    def nodes(self, skeleton: Skeleton) -> list[int]:
        """Return each joint's node in `skeleton`, or say why that is another skeleton."""
        fix = "Train a model on this rig's own clips, or fill without one."
        missing = [name for name in self.names if name not in skeleton.names]
        if missing:
            raise BlendSpaceError(f"The model is for another skeleton: this rig has no {quoted(missing)}. {fix}")
        nodes = [skeleton.names.index(name) for name in self.names]
        rests = _local(skeleton.rest_world[nodes], self.parents)[1]
        moved = (np.linalg.norm(rests - self.places, axis=-1) > _SAME_BUILD * self.size) & ~self.slides
        moved |= (skeleton.parents[nodes] != np.array(nodes)[self.parents]) & (self.parents >= 0)
        if moved.any():
            names = quoted(np.array(self.names)[moved])
            raise BlendSpaceError(
                f"The model is for another skeleton: {names} hang elsewhere, or at another scale. {fix}"
            )
        return nodes

    def channels(self, world: np.ndarray) -> np.ndarray:
        """Return (frames, width) channels from the joints' (frames, joints, 4, 4) world matrices."""
        rotations, places = _local(world, self.parents)
        return self._joined(quat.unroll(rotations[:, self.turns]), places[:, self.slides])

    def placements(self, world: np.ndarray) -> np.ndarray:
        """Return (frames, 4) where the hips stand over the floor at 0, and which way they face."""
        left = quat.mul_vec(quat.from_matrix(world[:, self.hips]), self.left)
        return np.column_stack([world[:, self.hips, :2, 3], np.zeros(len(world)), np.arctan2(-left[:, 0], left[:, 1])])

    def seen_from(self, channels: np.ndarray, placements: np.ndarray, now: int) -> np.ndarray:
        """Return (count, frames, width) channels as seen from (count, 4) placements, signed as usual at frame `now`."""
        rotations, places = self._moved(channels, -placements[:, 3], placements[:, :3], np.zeros((len(channels), 3)))
        usual = np.where((self.parents < 0)[:, None], self._top_sign, self.rotations)[self.turns]
        return self._joined(rotations * np.copysign(1.0, quat.dot(rotations[:, now, None], usual)), places)

    def placed_at(self, channels: np.ndarray, placements: np.ndarray) -> np.ndarray:
        """The inverse of `seen_from`."""
        return self._joined(*self._moved(channels, placements[:, 3], np.zeros((len(channels), 3)), placements[:, :3]))

    def nearest(self, channels: np.ndarray, to: np.ndarray) -> np.ndarray:
        """Return (..., width) `channels` with each rotation signed to lie nearest that in `to`."""
        rotations, places = self._parts(channels)
        return self._joined(rotations * np.copysign(1.0, quat.dot(rotations, self._parts(to)[0])), places)

    def world(self, channels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the (..., joints, 4) world rotations and (..., joints, 3) places of (..., width) channels."""
        rotations, places = (np.tile(usual, (*channels.shape[:-1], 1, 1)) for usual in (self.rotations, self.places))
        rotations[..., self.turns, :], places[..., self.slides, :] = self._parts(channels)
        rotations = quat.normalize(rotations)
        for joint in np.flatnonzero(self.parents >= 0).tolist():
            parent = rotations[..., self.parents[joint], :]
            places[..., joint, :] = places[..., self.parents[joint], :] + quat.mul_vec(parent, places[..., joint, :])
            rotations[..., joint, :] = quat.mul(parent, rotations[..., joint, :])
        return rotations, places

    def posed(self, skeleton: Skeleton, channels: np.ndarray, onto: Pose) -> Pose:
        """Return the (frames, nodes) pose `onto` with the joints' (frames, width) channels in it."""
        pose, (rotations, places) = onto.copy(), self.world(channels)
        for joint, node in enumerate(self.nodes(skeleton)):
            if self.turns[joint] or self.slides[joint]:
                moving, turning = skeleton.channel_frames(pose, node)
                pose.rotation[:, node] = quat.mul(quat.inverse(quat.from_matrix(turning)), rotations[:, joint])
            if self.slides[joint] and skeleton.location_axes[node].any():
                away = places[:, joint] - moving[:, :3, 3]
                pose.location[:, node] = (np.linalg.pinv(moving[:, :3, :3]) @ away[..., None])[..., 0]
        return pose

    def keyed(self, skeleton: Skeleton) -> np.ndarray:
        """Return the (nodes, 3) mask of what `posed` changes."""
        keyed = np.zeros((len(skeleton), 3), bool)
        keyed[self.nodes(skeleton), ROTATION], keyed[self.nodes(skeleton), LOCATION] = self.turns, self.slides
        return keyed

    @cached_property
    def _top_sign(self) -> np.ndarray:
        """(joints, 4) usual rotations without their heading, which says nothing about a top joint."""
        left = quat.mul_vec(
            self.world(self._joined(self.rotations[self.turns], self.places[self.slides]))[0][self.hips], self.left
        )
        return quat.mul(quat.about([0, 0, 1], -np.arctan2(-left[0], left[1])), self.rotations)

    def _moved(
        self, channels: np.ndarray, yaw: np.ndarray, old: np.ndarray, new: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the parts of (count, frames, width) channels, turned by (count,) `yaw` about `old`, now at `new`."""
        rotations, places = (part.copy() for part in self._parts(channels))
        top, yaw = self.parents < 0, yaw[:, None, None]
        rotations[:, :, top[self.turns]] = quat.mul(quat.about([0, 0, 1], yaw), rotations[:, :, top[self.turns]])
        away = places[:, :, top[self.slides]] - old[:, None, None]
        away[..., :2] = ground.rotated(away[..., :2], yaw)
        places[:, :, top[self.slides]] = away + new[:, None, None]
        return rotations, places

    def _parts(self, channels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        shape = channels.shape[:-1]
        return channels[..., : self.split].reshape(*shape, -1, 4), channels[..., self.split :].reshape(*shape, -1, 3)

    def _joined(self, rotations: np.ndarray, places: np.ndarray) -> np.ndarray:
        return np.concatenate([part.reshape(*part.shape[:-2], -1) for part in (rotations, places)], axis=-1)


def _local(world: np.ndarray, parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return (..., joints, 4) rotations and (..., joints, 3) places in the parents' frames, without scale."""
    rotations, places, top = quat.from_matrix(world), world[..., :3, 3], (parents < 0)[:, None]
    back = np.where(top, quat.IDENTITY, quat.inverse(rotations[..., parents, :]))
    return quat.mul(back, rotations), quat.mul_vec(back, places - places[..., parents, :] * ~top)
