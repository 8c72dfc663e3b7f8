"""The channels that an animator keys, as arrays."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..maths import quat

LOCATION, ROTATION, SCALE = range(3)  # The columns of a (nodes, 3) "keyed" mask.


@dataclass(frozen=True, eq=False)
class Pose:
    """Each node's transform from its rest, in the rig's own units: Blender's `matrix_basis`, taken apart.

    Leading axes are free; most poses are (frames, nodes, ...). See `Skeleton` for what the nodes are.
    """

    location: np.ndarray  # (..., nodes, 3)
    rotation: np.ndarray  # (..., nodes, 4) wxyz
    scale: np.ndarray  # (..., nodes, 3)

    @classmethod
    def identity(cls, *shape: int) -> Pose:
        return cls(np.zeros((*shape, 3)), np.tile(quat.IDENTITY, (*shape, 1)), np.ones((*shape, 3)))

    def __len__(self) -> int:
        return len(self.location)

    def __getitem__(self, index: Any) -> Pose:
        return Pose(self.location[index], self.rotation[index], self.scale[index])

    def __setitem__(self, index: Any, other: Pose) -> None:
        self.location[index], self.rotation[index], self.scale[index] = other.location, other.rotation, other.scale

    def copy(self) -> Pose:
        return Pose(self.location.copy(), self.rotation.copy(), self.scale.copy())

    def varying(self) -> np.ndarray:
        """Return (nodes,) whether any channel of this (frames, nodes) pose changes."""
        changes = [(part != part[0]).any(axis=0) for part in (self.location, self.rotation, self.scale)]
        return np.logical_or.reduce(np.concatenate(changes, axis=1), axis=1)

    def unrolled(self) -> Pose:
        """Return these (frames, nodes) poses with no flips of sign between their quaternions."""
        return Pose(self.location, quat.unroll(self.rotation), self.scale)

    def repeated(self, frames: int) -> Pose:
        """Return this single pose, held for `frames`."""
        return Pose(*(part[None].repeat(frames, axis=0) for part in (self.location, self.rotation, self.scale)))

    def sample(self, frames: np.ndarray) -> Pose:
        """Return the poses at (count,) fractional frame indices. The rotations must be unrolled."""
        if not (frames % 1).any():
            return self[np.clip(frames, 0, len(self) - 1).astype(int)]
        location, rotation, scale = (interpolate(part, frames) for part in (self.location, self.rotation, self.scale))
        return Pose(location, quat.normalize(rotation), scale)


def interpolate(values: np.ndarray, frames: np.ndarray) -> np.ndarray:
    """Return (frames, ...) `values` at (count,) fractional indices, held beyond the ends."""
    frames = np.minimum(np.maximum(frames, 0), len(values) - 1)
    index = frames.astype(int)
    before, after = values.take(index, axis=0), values.take(index + 1, axis=0, mode="clip")
    return before + (frames - index).reshape(-1, *[1] * (values.ndim - 1)) * (after - before)


def joined(poses: Sequence[Pose]) -> Pose:
    """Return (frames, nodes) poses one after another."""
    return Pose(
        *(np.concatenate([getattr(pose, name) for pose in poses]) for name in ("location", "rotation", "scale"))
    )


def in_parents(rests: Pose, pose: Pose) -> Pose:
    """Return `pose` as games have it: each node in its parent's frame, where it has unscaled (nodes,) `rests`."""
    location = rests.location + quat.mul_vec(rests.rotation, pose.location)
    return Pose(location, quat.unroll(quat.normalize(quat.mul(rests.rotation, pose.rotation))), pose.scale)


def difference(pose: Pose, reference: Pose) -> Pose:
    """Return what `added` puts on `reference` to give `pose`."""
    scale = pose.scale / np.where(reference.scale == 0, 1.0, reference.scale)
    return Pose(pose.location - reference.location, quat.mul(quat.inverse(reference.rotation), pose.rotation), scale)


def added(pose: Pose, change: Pose, weights: np.ndarray) -> Pose:
    """Return `pose` with a `difference` on top, by (..., nodes) `weights`."""
    amount = weights[..., None]
    turn = quat.from_rotvec(amount * quat.to_rotvec(change.rotation))
    scale = pose.scale * (1 + amount * (change.scale - 1))
    return Pose(pose.location + amount * change.location, quat.mul(pose.rotation, turn), scale)


def mix(poses: Sequence[Pose], weights: np.ndarray) -> Pose:
    """Return the mean of equally shaped `poses`; (count,) or (count, frames) weights sum to one, of any sign."""
    return Pose(
        quat.weighted(weights, np.array([pose.location for pose in poses])),
        quat.average(np.array([pose.rotation for pose in poses]), weights),
        quat.weighted(weights, np.array([pose.scale for pose in poses])),
    )
