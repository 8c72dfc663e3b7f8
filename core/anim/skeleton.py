"""A rig's hierarchy and rest pose, and forward kinematics without constraints."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.errors import unknown_name
from ..maths import quat
from ..maths.matrices import solved
from .pose import Pose

OBJECT = 0
_AT_ONCE = 20_000  # Matrices. A long take goes in parts, which stay in the processor's cache.
_FEW_FRAMES = 4  # For no more frames, finding the bones that never move costs more than it saves.
_PAST_THE_JOINTS = 1.12  # A person is this much taller than their highest joint, at the base of the skull.
_FAR = 4  # Times as far from the middle as most joints are.
_LEAF, _LONGEST_TIP = 0.1, 0.25  # Body sizes from a joint to its tip: with no joint beyond it, and at the most.


class Skin(NamedTuple):
    """A sample of the character's vertices."""

    nodes: np.ndarray = np.empty(0, int)  # (vertices,) the bone that moves each
    points: np.ndarray = np.empty((0, 3))  # (vertices, 3) in that bone's frame


class _Chain(NamedTuple):
    """What it takes to place some nodes."""

    needed: np.ndarray  # those, and all that they hang from
    parents: list[int]  # as rows of `needed`
    rows: np.ndarray | slice  # of the wanted nodes in `needed`
    terms: np.ndarray


@dataclass(frozen=True, eq=False)
class Skeleton:
    """Read-only parallel arrays over nodes, parents first.

    Node 0 (`OBJECT`, named "") is the armature object and the parent of the top bones, so that travel on the object
    needs no code of its own. World matrices are in metres, Z up.
    """

    names: tuple[str, ...]
    parents: np.ndarray  # (nodes,) with -1 for the object
    offsets: np.ndarray  # (nodes, 4, 4) rest frame in the parent's frame; the object's is in the world
    location_axes: np.ndarray  # (nodes, 3, 3) from the location channel to the rest frame; zero if connected
    lengths: np.ndarray  # (nodes,) to the tail, along Y, in the rig's units; importers only guess them
    hinged: np.ndarray  # (nodes,) does not inherit its parent's rotation
    deforms: np.ndarray  # (nodes,) moves the mesh
    follows: np.ndarray  # (nodes,) placed by a constraint, so it keeps up with the body without keys
    object_rest: Pose  # the object's channels where no clip keys them
    delta_scale: np.ndarray  # (3,) multiplies the object's scale
    skin: Skin = field(default_factory=Skin)

    @classmethod
    def from_rest(
        cls, names: Iterable[str], parents: Iterable[int], matrices: np.ndarray, lengths: np.ndarray
    ) -> Skeleton:
        """Return a plain rig at the origin from its bones alone: parents (-1 at the top) and (bones, 4, 4) rests."""
        parent_nodes = np.array([-1, *(parent + 1 for parent in parents)])
        rests = np.concatenate([np.eye(4)[None], matrices])
        count = len(rests)
        return cls(
            names=("", *names),
            parents=parent_nodes,
            offsets=np.linalg.inv(rests[np.maximum(parent_nodes, 0)]) @ rests,
            location_axes=np.tile(np.eye(3), (count, 1, 1)),
            lengths=np.concatenate([[0.0], lengths]),
            hinged=np.zeros(count, bool),
            deforms=np.arange(count) != OBJECT,
            follows=np.zeros(count, bool),
            object_rest=Pose.identity(),
            delta_scale=np.ones(3),
        )

    def __len__(self) -> int:
        return len(self.names)

    def index(self, bone: str) -> int:
        if not bone or bone not in self.names:
            raise unknown_name("bone", bone, self.names[1:])
        return self.names.index(bone)

    def children(self, node: int) -> list[int]:
        return np.flatnonzero(self.parents == node).tolist()

    def ancestors(self, node: int) -> list[int]:
        """Return the nodes above `node`, the object first."""
        return np.flatnonzero(self.lineage[node]).tolist()[:-1]

    @cached_property
    def lineage(self) -> np.ndarray:
        """(nodes, nodes): whether the column is the row's node or one of its ancestors."""
        table = np.eye(len(self), dtype=bool)
        for node in range(1, len(self)):
            table[node] |= table[self.parents[node]]
        return table

    @cached_property
    def movable(self) -> np.ndarray:
        """(nodes,) whether each one's location channel moves it. That of a connected bone does not."""
        return np.asarray(self.location_axes.any(axis=(1, 2)))

    @cached_property
    def rest(self) -> Pose:
        pose = Pose.identity(len(self))
        pose[OBJECT] = self.object_rest
        return pose

    @cached_property
    def rest_world(self) -> np.ndarray:
        return self.world(self.rest)

    @cached_property
    def body(self) -> np.ndarray:
        """The nodes that stand for the character's shape, without far-flung controls where the rig tells them apart."""
        flesh = self.deforms if self.deforms.any() else np.arange(len(self)) != OBJECT
        nodes = np.flatnonzero(flesh & ~self.marks_a_tail if (flesh & ~self.marks_a_tail).any() else flesh)
        # In glTF and FBX every bone deforms, even a camera's or an aim target that lies metres from all the others.
        heads = self.rest_world[:, :3, 3]
        spread = np.linalg.norm(heads - np.median(heads[nodes], axis=0), axis=1)
        leaps = np.linalg.norm(heads - heads[np.maximum(self.parents, 0)], axis=1)
        far = (
            (spread > _FAR * np.quantile(spread[nodes], 0.8)) & (leaps > 0.8 * spread) & (self.lineage.sum(axis=0) < 4)
        )
        return nodes[~self.lineage[nodes][:, far].any(axis=1)]

    @cached_property
    def marks_a_tail(self) -> np.ndarray:
        """(nodes,) whether each is one of the leaf bones that Blender's FBX exporter puts on the tails."""
        ends = np.array([name == f"{self.names[p]}_end" for name, p in zip(self.names, self.parents, strict=True)])
        ends[self.skin.nodes] = False
        return ends & ~(self.lineage[~ends].any(axis=0))

    @cached_property
    def size(self) -> float:
        """The body's longest extent at rest, in metres, however the object is turned. Tolerances scale with it."""
        axes = self.rest_world[OBJECT, :3, :3]
        extent = np.ptp(self.rest_world[self.body, :3, 3] @ (axes / np.linalg.norm(axes, axis=0)), axis=0).max()
        # A rig of one joint has only its tail to go by.
        return max(float(_PAST_THE_JOINTS * extent or self.lengths.max() * np.linalg.norm(axes, axis=0).max()), 1e-9)

    @cached_property
    def is_stretched(self) -> bool:
        """Whether the object is scaled more one way than another, so that a bone changes length as it turns."""
        scales = np.linalg.svd(self.rest_world[OBJECT, :3, :3], compute_uv=False)
        return bool(scales[0] > 1.0001 * scales[-1])

    def tails(self, world: np.ndarray) -> np.ndarray:
        """Return (..., nodes, 3) tails, as Blender draws them, from (..., nodes, 4, 4) world matrices."""
        return world[..., :3, 3] + world[..., :3, 1] * self.lengths[:, None]

    def tips(self, world: np.ndarray) -> np.ndarray:
        """As `tails`, for a point on each bone that shows how it is turned, and that depends on joints alone."""
        return world[..., :3, 3] + np.einsum("...nij,nj->...ni", world[..., :3, :3], self._tips)

    @cached_property
    def _tips(self) -> np.ndarray:
        """(nodes, 3) in each node's frame: amid its children, or else straight on from its parent."""
        heads = self.rest_world[:, :3, 3]
        onward = heads - heads[np.maximum(self.parents, 0)]
        is_child = self.parents == np.arange(len(self))[:, None]
        ways = is_child @ onward / np.maximum(is_child.sum(axis=1, keepdims=True), 1)
        ends = np.linalg.norm(ways, axis=1) < 1e-4 * self.size
        ways[ends] = onward[ends]
        ways[np.linalg.norm(ways, axis=1) < 1e-4 * self.size] = 0.0, 0.0, self.size
        lengths = np.linalg.norm(ways, axis=1)
        wanted = np.where(ends, _LEAF * self.size, np.minimum(lengths, _LONGEST_TIP * self.size))
        return solved(self.rest_world[:, :3, :3], ways * (wanted / lengths)[:, None])

    def world(self, pose: Pose, nodes: Iterable[int] | None = None) -> np.ndarray:
        """Return (..., nodes, 4, 4) world matrices, of every node or of just `nodes`."""
        shape = pose.location.shape[:-2]
        if len(shape) != 1:
            pose = Pose(*(part.reshape(-1, *part.shape[-2:]) for part in (pose.location, pose.rotation, pose.scale)))
        if nodes is None and len(pose) > _FEW_FRAMES:
            world = self._whole(pose)
        else:
            world = self._in_parts(pose, self._chain(None if nodes is None else tuple(nodes)))
        return world.swapaxes(0, 1).reshape(*shape, len(world), 4, 4)

    def _whole(self, pose: Pose) -> np.ndarray:
        """As `_in_parts`, for every node. Fingers, faces and helpers often never move, and only ride along."""
        leads = self.lineage[pose.varying() | self.hinged].any(axis=0)
        leads[OBJECT] = True
        if leads.mean() > 0.8:  # So few ride along that setting them apart would cost more.
            return self._in_parts(pose, self._chain(None))
        world = np.empty((len(self), len(pose), 4, 4))
        world[leads] = self._in_parts(pose, self._chain_to(np.flatnonzero(leads)))
        rows = list(world.reshape(len(self), -1, 4))
        own = self._local(pose[:1], np.flatnonzero(~leads), self._terms[~leads])[:, 0]
        for node, parent, matrix in zip(
            np.flatnonzero(~leads).tolist(), self.parents[~leads].tolist(), own, strict=True
        ):
            np.dot(rows[parent], matrix, out=rows[node])
        return world

    def _in_parts(self, pose: Pose, chain: _Chain) -> np.ndarray:
        """Return the (wanted nodes, frames, 4, 4) world matrices of a (frames, nodes) pose."""
        most = max(_AT_ONCE // len(chain.needed), 64)
        if len(pose) <= most:
            return self._placed(pose, chain)[chain.rows]
        world = np.empty((len(chain.needed[chain.rows]), len(pose), 4, 4))
        for first in range(0, len(pose), most):
            world[:, first : first + most] = self._placed(pose[first : first + most], chain)[chain.rows]
        return world

    def _placed(self, pose: Pose, chain: _Chain) -> np.ndarray:
        """As `_in_parts`, for all the needed nodes."""
        needed, parents, _, terms = chain
        matrices = self._local(pose, needed, terms)
        listed = list(matrices)
        for row, hinged in enumerate(self.hinged[needed[1:]].tolist(), 1):
            own = listed[row]
            placed = listed[parents[row]] @ own
            if hinged:
                placed[:, :3, :3] = listed[OBJECT][:, :3, :3] @ self._in_object[needed[parents[row]]] @ own[:, :3, :3]
            own[:] = placed
        return matrices

    @staticmethod
    def _local(pose: Pose, needed: np.ndarray, terms: np.ndarray) -> np.ndarray:
        """Return the (needed nodes, frames, 4, 4) matrices in their parents' frames."""
        # With frames as the last axis, each product is one long loop; with nodes first, each one's values lie together.
        location, rotation, scale = (
            values.take(needed, axis=1).transpose(1, 2, 0) for values in (pose.location, pose.rotation, pose.scale)
        )
        rotation = np.ascontiguousarray(rotation)
        factors = np.empty((len(needed), 5, *rotation.shape[1:]))
        np.multiply(rotation[:, :, None], rotation[:, None], out=factors[:, :4])
        factors[:, 4, :3], factors[:, 4, 3] = location, 1.0
        frames = rotation.shape[-1]
        matrices = (factors.reshape(len(needed), 20, frames).swapaxes(1, 2) @ terms).reshape(len(needed), frames, 4, 4)
        if np.count_nonzero(scale != 1):
            matrices[..., :3, :3] *= scale.swapaxes(1, 2)[:, :, None]
        return matrices

    @cached_property
    def _terms(self) -> np.ndarray:
        """(nodes, 20, 16): each node's matrix in its parent's frame, short of scale, as a sum over the products of its
        rotation's parts, its location, and one."""
        basis = np.zeros((len(self), 20, 4, 4))
        basis[:, :16, :3, :3] = quat.MATRIX_TERMS.reshape(16, 3, 3)
        basis[:, 16:19, :3, 3] = self.location_axes.swapaxes(1, 2)
        basis[:, 19] = np.eye(4)
        basis[OBJECT, :, :3, :3] *= self.delta_scale
        return (self.offsets[:, None] @ basis).reshape(len(self), 20, 16)

    def _chain(self, wanted: tuple[int, ...] | None) -> _Chain:
        if wanted not in self._chains:
            self._chains[wanted] = self._chain_to(np.arange(len(self)) if wanted is None else np.array(wanted, int))
        return self._chains[wanted]

    def _chain_to(self, nodes: np.ndarray) -> _Chain:
        needed = np.flatnonzero(self.lineage[[OBJECT, *nodes]].any(axis=0))
        rows = slice(None) if np.array_equal(needed, nodes) else needed.searchsorted(nodes)
        return _Chain(needed, needed.searchsorted(self.parents[needed]).tolist(), rows, self._terms[needed])

    @cached_property
    def _chains(self) -> dict[tuple[int, ...] | None, _Chain]:
        return {}

    def channel_frames(self, pose: Pose, node: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the world frames in which `node`'s location, (..., 4, 4), and rotation, (..., 3, 3), are keyed."""
        if node == OBJECT:
            frame = np.broadcast_to(self.offsets[OBJECT], (*pose.location.shape[:-2], 4, 4))
            turning = frame[..., :3, :3]
        else:
            above = self.world(pose, [OBJECT, self.parents[node]])
            frame = above[..., 1, :, :] @ self.offsets[node]
            turning = above[..., 0, :3, :3] @ self._in_object[node] if self.hinged[node] else frame[..., :3, :3]
        moving = frame.copy()
        moving[..., :3, :3] = frame[..., :3, :3] @ self.location_axes[node]
        return moving, turning

    @cached_property
    def _in_object(self) -> np.ndarray:
        """(nodes, 3, 3) rest orientations in the armature's own space."""
        axes = np.tile(np.eye(3), (len(self), 1, 1))
        for node in range(1, len(self)):
            axes[node] = axes[self.parents[node]] @ self.offsets[node, :3, :3]
        return axes
