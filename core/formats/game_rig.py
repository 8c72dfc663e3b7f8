"""A rig as engines take it: plain bones with no scale at rest, standing at the origin, under a root if one is added."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from ..analysis.profile import Foot
from ..anim.pose import Pose
from ..anim.skeleton import OBJECT, Skeleton
from ..fitting.engine_playback import Toes
from ..maths import ground, quat
from ..maths.vectors import unit

_TOUCHING = 2e-3  # Body sizes.
_LONG = 5.0  # A limb's length over its radius. What shear loses is then shared evenly between its tail and its sides.
_SQUARE = 2e-6  # The cosine between two axes that single precision leaves of a right angle.
_UNSEEN = 2e-5  # The same, of a shear that moves no skin.
_GIVEN_TO_GIRTH = 0.4  # Of a child's shear. Its skin and its parent's are then about as far off.
_LEAST_SCALE = 1e-4  # A bone that is scaled away still has to carry its children.
_ALONG = 0.99  # The cosine between two bones that point the same way.


def clean_hierarchy(source: Skeleton, kept: np.ndarray, root: int) -> dict[int, int]:
    """Return the parent of each of the (nodes,) `kept` bones, parents first.

    Control rigs hang a deforming bone from a mechanism, which lies on top of the deforming bone that it drives. Engines
    blend each bone in its parent's frame, so it goes under that one, or else under the one whose tail it touches.
    """
    heads, tails = source.rest_world[:, :3, 3], source.tails(source.rest_world)
    ways = (tails - heads) / np.maximum(quat.length(tails - heads), 1e-30)
    nodes, near = np.flatnonzero(kept), _TOUCHING * source.size
    parents = {node: int(source.parents[node]) for node in nodes.tolist() if source.parents[node] in (OBJECT, *nodes)}

    def in_place_of(node: int) -> list[int]:
        twins = nodes[(np.linalg.norm(heads[nodes] - heads[node], axis=1) < near) & (ways[nodes] @ ways[node] > _ALONG)]
        return [node] if kept[node] else twins.tolist()

    def hangs_from(node: int, top: int) -> bool:
        while node != top and node in parents:
            node = parents[node]
        return node == top

    for node in (node for node in nodes.tolist() if node not in parents):
        above = [other for ancestor in source.ancestors(node)[:0:-1] for other in in_place_of(ancestor)]
        touched = nodes[np.linalg.norm(tails[nodes] - heads[node], axis=1) < near].tolist()
        options = [] if node == root else [*(other for other in above if other != root), *touched, root]
        parents[node] = next((other for other in options if not hangs_from(other, node)), OBJECT)
    ordered: dict[int, int] = {}
    while len(ordered) < len(parents):
        for node, parent in sorted(parents.items()):
            if parent == OBJECT or parent in ordered:
                ordered.setdefault(node, parent)
    return ordered


class GameRig:
    def __init__(
        self,
        source: Skeleton,
        parents: Mapping[int, int],
        to_file: np.ndarray,
        new_root: str = "",
        rest_moved: np.ndarray | None = None,
    ) -> None:
        """`parents` has the bones to keep. `to_file` is (4, 4) from the world, in metres, to the armature's space.

        The rest pose is first `rest_moved` in the world.
        """
        self.rest_to_file = to_file if rest_moved is None else to_file @ rest_moved
        self.to_file, self.adds_root, self._source, self._kept = to_file, bool(new_root), source, list(parents)
        placed = self.rest_to_file @ source.rest_world[self._kept]
        tips = source.tails(self.rest_to_file @ source.rest_world)[self._kept]
        self.size = source.size * float(np.cbrt(np.linalg.det(to_file)))
        lengths = np.maximum(np.linalg.norm(tips - placed[:, :3, 3], axis=-1), 1e-3 * self.size)
        self.rests = rigid(placed)  # (bones, 4, 4)
        self._unscale = np.linalg.inv(placed) @ self.rests
        rows = {node: row + self.adds_root for row, node in enumerate([OBJECT, *self._kept], -1)}
        names, above = [source.names[node] for node in parents], [rows[parent] for parent in parents.values()]
        if new_root:
            self.rests = np.concatenate([np.eye(4)[None], self.rests])
            names, above, lengths = [new_root, *names], [-1, *above], np.append(0.2 * self.size, lengths)
        self.skeleton = Skeleton.from_rest(names, above, self.rests, lengths)

    def pose(self, world: np.ndarray) -> Pose:
        """Return the (frames, nodes) channels that put the bones at the source's (frames, nodes, 4, 4) `world`."""
        skeleton, first = self.skeleton, 1 + self.adds_root
        pose, bones = skeleton.rest.repeated(len(world)), np.arange(first, len(skeleton))
        reached = np.tile(np.eye(4), (len(world), len(skeleton), 1, 1))
        reached[:, bones] = self.to_file @ world[:, self._kept] @ self._unscale
        # Channels cannot shear. Each bone then starts from where its parent really got to, so that no loss adds up.
        depths = skeleton.lineage.sum(axis=1)[bones]
        in_turn = [bones[depths == depth] for depth in np.unique(depths)]
        if np.abs(np.linalg.det(reached)).min() > _LEAST_SCALE**2:
            shears = _shear(
                np.linalg.solve(reached[:, skeleton.parents[bones]] @ skeleton.offsets[bones], reached[:, bones])
            )
            if shears.max(initial=0.0) < _UNSEEN:
                in_turn = [bones]
            else:
                _even_out(reached, skeleton.parents[bones], shears)
        for nodes in in_turn:
            frames = reached[:, skeleton.parents[nodes]] @ skeleton.offsets[nodes]
            basis = np.linalg.solve(frames, reached[:, nodes])
            turn = rigid(basis * [1, _LONG, 1, 1])[..., :3, :3]
            scale = np.sum(turn * basis[..., :3, :3], axis=-2)
            scale[np.abs(scale) < _LEAST_SCALE] = _LEAST_SCALE
            pose[:, nodes] = Pose(basis[..., :3, 3], quat.unroll(quat.from_matrix(turn)), scale)
            basis[..., :3, :3] = turn * scale[..., None, :]
            reached[:, nodes] = frames @ basis
        return pose

    def carried(self, pose: Pose, moves: np.ndarray, on_object: bool = False) -> Pose:
        """Return `pose` with its top bones, or else the object, making the world's (frames, 4, 4) `moves`."""
        carried, moves = pose.copy(), self.to_file @ moves @ np.linalg.inv(self.to_file)
        for node in [OBJECT] if on_object else self.skeleton.children(OBJECT):
            own = np.linalg.inv(self.skeleton.offsets[node]) @ moves @ self.skeleton.offsets[node]
            carried.location[:, node] = np.einsum("fij,fj->fi", own[:, :3, :3], pose.location[:, node]) + own[:, :3, 3]
            carried.rotation[:, node] = quat.unroll(quat.mul(quat.from_matrix(own), pose.rotation[:, node]))
        return carried

    def toes(self, feet: Sequence[Foot], home: np.ndarray) -> Toes:
        """Return where the source's `feet` are on it. One on a bone that is left out goes with the nearest joint."""
        rests, places = self.skeleton.rest_world, self.rest_to_file @ self._source.rest_world
        first, nodes, points = 1 + self.adds_root, [], []
        for foot in feet:
            apart = np.linalg.norm(rests[first:, :3, 3] - places[foot.node, :3, 3], axis=1)
            nodes.append(first + (self._kept.index(foot.node) if foot.node in self._kept else int(apart.argmin())))
            points.append(np.linalg.solve(rests[nodes[-1]], places[foot.node] @ [*foot.point, 1.0])[:3])
        to_ground = np.linalg.inv(self.to_file @ ground.to_matrix(home))
        return Toes(self.skeleton, nodes, np.reshape(points, (-1, 3)), to_ground)


def _shear(matrices: np.ndarray) -> np.ndarray:
    """Return the (...) largest cosines between the axes of (..., 4, 4) matrices."""
    axes = unit(matrices[..., :3, :3], axis=-2)
    return np.abs(np.einsum("...ij,...ij->...j", axes, np.roll(axes, 1, axis=-1))).max(axis=-1)


def _even_out(world: np.ndarray, parents: np.ndarray, shears: np.ndarray) -> None:
    """Scale the girth of (frames, nodes, 4, 4) bones more as their length, for children with (frames, bones) `shears`.

    A bone that is stretched only along itself shears whatever is bent against it, as a forearm does a hand.
    """
    worst = np.zeros(world.shape[:2])
    np.maximum.at(worst.T, parents, shears.T)
    scales, most = np.linalg.norm(world[..., :3, :3], axis=-2), _GIVEN_TO_GIRTH * worst[..., None]
    world[..., :3, :3] *= np.exp(np.clip(np.log(scales[..., 1:2] / scales), -most, most))[..., None, :]


def rigid(matrices: np.ndarray) -> np.ndarray:
    """Return (..., 4, 4) matrices without scale, shear or reflection."""
    axes = matrices[..., :3, :3].copy()
    axes[..., 0] *= np.where(np.linalg.det(axes) < 0, -1.0, 1.0)[..., None]
    turns = unit(axes, axis=-2)
    skew = turns.swapaxes(-1, -2) @ turns - np.eye(3)
    turns -= turns @ skew / 2  # One step of Newton's method takes out what rounding left.
    # The nearest rotation takes an SVD, which is too slow for the many that are only scaled.
    if (sheared := np.abs(skew).max(axis=(-1, -2)) > _SQUARE).any():
        left, _, right = np.linalg.svd(axes[sheared])
        left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
        turns[sheared] = left @ right
    result = matrices.copy()
    result[..., :3, :3] = turns
    return result
