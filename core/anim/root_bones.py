"""Taking travel off a rig's channels and putting it back on.

Carriers are the topmost nodes whose channels hold the travel: one root bone on a game rig, or the torso and each
free IK control on a rig that walks away from its root.
"""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..maths import ground, quat
from .clip import Clip
from .pose import Pose
from .skeleton import OBJECT, Skeleton


def find_carriers(skeleton: Skeleton, anchor: int, evidence: Sequence[tuple[Clip, np.ndarray]]) -> list[int]:
    """Return the carriers when travel is on `anchor`.

    `evidence` holds clips that travel on it, each with its (frames, 4) path. Without any, everything beside the anchor
    comes along unless a constraint already takes it.
    """
    above = skeleton.ancestors(anchor)
    movable = skeleton.movable
    # Rigify's torso hangs from a bone that follows the root. Carrying both would move it twice.
    follows = (skeleton.lineage & skeleton.follows)[:, 1:].any(axis=1) | skeleton.follows
    carriers, waiting = [], [OBJECT]
    while waiting:
        generation, waiting = np.array(waiting), []
        keeps_up = np.zeros(len(generation), bool) if evidence else ~follows[generation]
        doubtful = movable[generation] & ~np.isin(generation, above)
        for clip, path in evidence:
            if not doubtful.any():
                break
            keeps_up[doubtful] = _keeps_up(clip, path, generation[doubtful])
            doubtful &= ~keeps_up
        for node, keeps in zip(generation.tolist(), keeps_up.tolist(), strict=True):
            if node not in above and movable[node] and (keeps or (node == anchor and not follows[node])):
                carriers.append(node)
            elif node in above or evidence:
                waiting += skeleton.children(node)
    return sorted(carriers) or [anchor]


def carry(skeleton: Skeleton, pose: Pose, moves: np.ndarray, carriers: Sequence[int], onto: Pose | None = None) -> Pose:
    """Return the (frames, nodes) `pose` with its carriers moved by (frames, 4, 4) world transforms.

    `onto` is the pose to write them into, if the nodes above them are to stand differently there.
    """
    result = (pose if onto is None else onto).copy()
    turns = (moves[:, :3, :3] != np.eye(3)).any() or onto is not None
    for node in [*carriers, *hinges_under(skeleton, carriers)]:
        moving, turning = skeleton.channel_frames(pose, node)
        new_moving, new_turning = (moving, turning) if onto is None else skeleton.channel_frames(onto, node)
        if node in carriers:
            if np.abs(np.linalg.det(new_moving)).min() == 0:
                continue  # A connected bone, or one under a parent scaled to nothing, cannot be moved.
            shift = np.linalg.solve(new_moving, moves @ moving)
            result.location[:, node] = (shift[:, :3, :3] @ pose.location[:, node, :, None])[..., 0] + shift[:, :3, 3]
        rotation = pose.rotation[:, node]
        if turns:
            rotation = quat.mul(quat.from_matrix(np.linalg.solve(new_turning, moves[:, :3, :3] @ turning)), rotation)
        result.rotation[:, node] = quat.unroll(rotation)
    return result


def hinges_under(skeleton: Skeleton, carriers: Sequence[int]) -> list[int]:
    """Return the bones that do not inherit the carriers' turn, so that it has to be keyed on them as well."""
    if not skeleton.hinged.any():
        return []
    under = skeleton.lineage[:, [node for node in carriers if node != OBJECT]].any(axis=1)
    return [node for node in np.flatnonzero(under & skeleton.hinged).tolist() if node not in carriers]


def _keeps_up(clip: Clip, path: np.ndarray, nodes: np.ndarray) -> np.ndarray:
    """Return whether each of `nodes` is kept by its own channels nearer to `path` than to one spot in the world."""
    every = max(1, len(clip) // 100)
    world = clip.unconstrained[::every, nodes]
    axes = world[..., :3, :3] / np.maximum(np.linalg.norm(world[..., :3, :3], axis=-2, keepdims=True), 1e-30)
    # Points out along each node's axes, so that turning on the spot counts.
    points = world[..., None, :3, 3] + 0.1 * clip.skeleton.size * axes.swapaxes(-1, -2)
    carried = ground.seen_from(path[::every, None, None], points)
    return carried.var(axis=0).sum(axis=(1, 2)) < points.var(axis=0).sum(axis=(1, 2))
