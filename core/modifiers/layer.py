"""Additive layers, in each bone's own frame or in mesh space."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..anim.motion import Motion
from ..anim.pose import Pose, added, difference
from ..anim.skeleton import OBJECT, Skeleton
from ..maths import quat

_NO_TURN = np.radians(1)  # A bone that the poses turn less than this is aimed by a constraint, if at all.


@dataclass(frozen=True, eq=False)
class MeshSpaceAim:
    skeleton: Skeleton
    bone: int  # that aims
    shares: np.ndarray  # (nodes,) of the aim that each takes, with all that it hangs from: 0 at the hips, 1 at `bone`

    @classmethod
    def of(cls, skeleton: Skeleton, poses: Pose, mask: np.ndarray, bone: int) -> MeshSpaceAim:
        """Return how (count, nodes) aim `poses` spread their turn over the bones of the (nodes,) `mask`."""
        rotations = mesh_rotations(skeleton, _within(mask, poses, poses[0]))
        turns = np.linalg.norm(quat.to_rotvec(quat.mul(rotations, quat.inverse(rotations[:1]))), axis=-1).sum(axis=0)
        return cls(skeleton, bone, np.minimum(turns / max(turns[bone], _NO_TURN), 1.0) * (turns[bone] > _NO_TURN))


def add_layer(
    motion: Motion, *, layer: Pose, reference: Pose, weights: np.ndarray, aim: MeshSpaceAim | None = None
) -> Motion:
    """Add what `layer` differs by from its `reference`, by (frames, nodes) `weights`.

    With an `aim`, rotations are added in mesh space, and its bone points as in `layer` however `motion` is turned.
    """
    pose = added(motion.pose, difference(layer, reference), weights)
    if aim:
        pose = replace(pose, rotation=_aimed(aim, motion.pose, layer, reference, weights))
    return replace(motion, pose=pose)


def mesh_rotations(skeleton: Skeleton, pose: Pose) -> np.ndarray:
    """Return the (frames, nodes, 4) rotations of a pose in the armature's own space."""
    world = skeleton.world(pose)[..., :3, :3]
    axes = np.linalg.pinv(world[:, [OBJECT]]) @ world
    return quat.from_matrix(axes / np.maximum(np.linalg.norm(axes, axis=-2, keepdims=True), 1e-30))


def _aimed(aim: MeshSpaceAim, base: Pose, layer: Pose, reference: Pose, weights: np.ndarray) -> np.ndarray:
    """Return the (frames, nodes, 4) rotation channels."""
    skeleton, mask = aim.skeleton, np.asarray(weights.any(axis=0))
    own, wanted, neutral = (
        mesh_rotations(skeleton, pose) for pose in (base, _within(mask, layer, reference), reference.repeated(1))
    )
    offset = quat.to_rotvec(quat.mul(wanted, quat.inverse(neutral))) * weights[..., None]
    # What the base has turned the aiming bone by is taken back, spread up the spine as the aim itself is.
    drift = quat.to_rotvec(quat.mul(neutral[:, [aim.bone]], quat.inverse(own[:, [aim.bone]])))
    hold = drift * (aim.shares * np.clip(weights, 0, 1))[..., None]
    turns = quat.mul(quat.from_rotvec(offset), quat.from_rotvec(hold))
    turns[:, OBJECT] = quat.IDENTITY
    above = np.where(skeleton.hinged, OBJECT, np.maximum(skeleton.parents, OBJECT))
    for node in np.flatnonzero(~mask).tolist():  # These ride along.
        turns[:, node] = turns[:, above[node]]
    relative = quat.mul(quat.inverse(turns[:, above]), turns)
    return quat.mul(base.rotation, quat.mul(quat.inverse(own), quat.mul(relative, own)))


def _within(mask: np.ndarray, poses: Pose, elsewhere: Pose) -> Pose:
    """Return (frames, nodes) `poses` on the (nodes,) `mask`, and the one pose `elsewhere` on the other nodes."""
    masked = elsewhere.repeated(len(poses))
    masked[:, mask] = poses[:, mask]
    return masked
