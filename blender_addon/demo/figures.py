"""A rig at chosen frames of an action, frozen into plain meshes."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Mesh, Object
from mathutils import Matrix

from ...core.anim.skeleton import Skeleton
from ..adapter import slots
from ..adapter.dependents import dependents, relink
from ..adapter.rig import scene_of, to_metres

_STICK_FACES = np.array([[0, 2, 3], [0, 3, 4], [0, 4, 5], [0, 5, 2], [1, 3, 2], [1, 4, 3], [1, 5, 4], [1, 2, 5]])


@contextmanager
def scratch() -> Iterator[list[Any]]:
    """Yield a list for data-blocks that are removed afterwards, whatever happens."""
    made: list[Any] = []
    try:
        yield made
    finally:
        bpy.data.batch_remove(made)


class Double:
    """Copies of a rig and its skins in a scene of their own, so that posing them changes nothing of the user's."""

    def __init__(self, rig: Object, skins: list[Object], made: list[Any]) -> None:
        self._made = made
        self._to_metres = Matrix(to_metres(scene_of(rig)).tolist())
        self._scene: Any = bpy.data.scenes.new(".Blend Spaces Double")
        made.append(self._scene)
        between = [obj for obj in rig.children_recursive if set(obj.children_recursive) & set(skins)]
        copies: dict[Any, Any] = {obj: obj.copy() for obj in dict.fromkeys([rig, *skins, *between, *dependents(rig)])}
        made.extend(copies.values())
        relink(copies)
        for copy in copies.values():
            copy.hide_viewport = False
            self._scene.collection.objects.link(copy)
        self._rig, self._skins = copies[rig], [copies[skin] for skin in skins]
        if self._rig.data.pose_position == "REST":
            self._rig.data = self._rig.data.copy()
            made.append(self._rig.data)
            self._rig.data.pose_position = "POSE"
        animation = self._rig.animation_data_create()
        animation.use_tweak_mode = animation.use_nla = False
        animation.action_influence, animation.action_blend_type = 1.0, "REPLACE"
        self._placed = rig.matrix_basis.copy()

    def freeze(self, action: Action, slot: Any, frames: np.ndarray) -> list[list[Mesh]]:
        """Return the skins at each of the (count,) `frames`, in the world, in metres."""
        self._rig.matrix_basis = self._placed
        for bone in self._rig.pose.bones:
            bone.matrix_basis.identity()
        slots.assign(self._rig, action, slot)
        return [self._frozen_at(frame) for frame in frames.tolist()]

    def _frozen_at(self, frame: float) -> list[Mesh]:
        self._scene.frame_set(int(frame // 1), subframe=frame % 1)
        meshes = []
        for skin in self._skins:
            posed = skin.evaluated_get(self._scene.view_layers[0].depsgraph)
            mesh = bpy.data.meshes.new_from_object(posed)
            self._made.append(mesh)
            mesh.transform(self._to_metres @ posed.matrix_world)
            meshes.append(mesh)
        return meshes


def sticks(skeleton: Skeleton, world: np.ndarray, top: int) -> Mesh:
    """Return a pointed stick for each bone from `top` down, given (nodes, 4, 4) world matrices."""
    nodes = [node for node in skeleton.body if skeleton.lineage[node, top]] or list(range(1, len(skeleton)))
    heads, tails = world[:, :3, 3], skeleton.tails(world)
    # Importers guess at bones' tails, so a stick runs to each child wherever there is one.
    ends = [(node, heads[child]) for node in nodes for child in skeleton.children(node) if child in nodes]
    ends += [(node, tails[node]) for node in set(nodes) - {node for node, _ in ends}]
    start, end = heads[[node for node, _ in ends]], np.array([point for _, point in ends])
    along = end - start
    length = np.linalg.norm(along, axis=-1, keepdims=True)
    first = np.cross(along, np.eye(3)[np.abs(along).argmin(axis=-1)])
    across = np.stack([first, np.cross(along, first)], axis=1)
    across *= np.minimum(0.25 * length, 0.02 * skeleton.size)[:, None] / np.maximum(
        np.linalg.norm(across, axis=-1, keepdims=True), 1e-30
    )
    waist = (start + 0.2 * along)[:, None]
    points = np.concatenate([start[:, None], end[:, None], waist + across, waist - across], axis=1)
    faces = _STICK_FACES + 6 * np.arange(len(points))[:, None, None]
    mesh = bpy.data.meshes.new(".Sticks")
    mesh.from_pydata(points.reshape(-1, 3).tolist(), [], faces.reshape(-1, 3).tolist())
    return mesh


def points_of(meshes: list[Mesh]) -> np.ndarray:
    """Return the (points, 3) vertices of `meshes`."""
    blocks = [np.empty(3 * len(mesh.vertices), np.float32) for mesh in meshes]
    for mesh, block in zip(meshes, blocks, strict=True):
        mesh.vertices.foreach_get("co", block)
    return np.concatenate(blocks).reshape(-1, 3).astype(float)
