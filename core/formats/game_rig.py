"""A rig as engines take it: plain bones with no scale at rest, standing at the origin, under a root if one is added."""

from __future__ import annotations

import numpy as np

from ..anim.pose import Pose
from ..anim.skeleton import Skeleton
from ..maths import quat


class GameRig:
    def __init__(self, source: Skeleton, to_file: np.ndarray, new_root: str = "") -> None:
        """`to_file` is the (4, 4) matrix from the world, in metres, to the new armature's space."""
        self.to_file, self.adds_root = to_file, bool(new_root)
        placed = to_file @ source.rest_world[1:]
        tips = source.tails(to_file @ source.rest_world)[1:]
        self.size = source.size * float(np.cbrt(np.linalg.det(to_file)))
        lengths = np.maximum(np.linalg.norm(tips - placed[:, :3, 3], axis=-1), 1e-3 * self.size)
        self.rests = _rigid(placed)  # (bones, 4, 4)
        self._unscale = np.linalg.inv(placed) @ self.rests
        names, parents = list(source.names[1:]), source.parents[1:] - 1 + self.adds_root
        if new_root:
            self.rests = np.concatenate([np.eye(4)[None], self.rests])
            names, parents, lengths = [new_root, *names], np.append(-1, parents), np.append(0.2 * self.size, lengths)
        self.skeleton = Skeleton.from_rest(names, parents.tolist(), self.rests, lengths)

    def pose(self, world: np.ndarray, moves: np.ndarray) -> Pose:
        """Return the (frames, nodes) channels that put the bones where the source's are.

        `world` is (frames, source nodes, 4, 4). A new root makes the (frames, 4, 4) `moves`, given in the world.
        """
        wanted = self.to_file @ world[:, 1:] @ self._unscale
        if self.adds_root:
            wanted = np.concatenate([(self.to_file @ moves @ np.linalg.inv(self.to_file))[:, None], wanted], axis=1)
        skeleton = self.skeleton
        pose = skeleton.rest.repeated(len(world))
        reached = np.tile(np.eye(4), (len(skeleton), len(world), 1, 1))
        # Channels cannot shear. Each bone starts from where its parent really got to, so that the loss does not add up.
        for node in range(1, len(skeleton)):
            frame = reached[skeleton.parents[node]] @ skeleton.offsets[node]
            basis = np.linalg.solve(frame, wanted[:, node - 1])
            turn = _rigid(basis)[:, :3, :3]
            scale = np.sum(turn * basis[:, :3, :3], axis=1)
            scale[np.abs(scale) < 1e-4] = 1e-4  # A bone that is scaled away still has to carry its children.
            pose.location[:, node], pose.scale[:, node] = basis[:, :3, 3], scale
            pose.rotation[:, node] = quat.unroll(quat.from_matrix(turn))
            basis[:, :3, :3] = turn * scale[:, None]
            reached[node] = frame @ basis
        return pose


def _rigid(matrices: np.ndarray) -> np.ndarray:
    """Return (..., 4, 4) matrices without scale, shear or reflection."""
    axes = matrices[..., :3, :3].copy()
    axes[..., 0] *= np.where(np.linalg.det(axes) < 0, -1.0, 1.0)[..., None]
    left, _, right = np.linalg.svd(axes)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    result = matrices.copy()
    result[..., :3, :3] = left @ right
    return result
