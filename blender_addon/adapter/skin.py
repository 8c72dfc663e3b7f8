"""A sample of the vertices that each bone moves."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np
from bpy.types import Object
from mathutils import Matrix

from ...core.anim.skeleton import Skeleton, Skin
from .character import is_skinned

_SAMPLES = 1200  # Vertices of a character. Blender gives weights one vertex at a time.
_FEWEST = 40  # Of each mesh, so that a small shoe is not lost beside a dense face.
_LEAST_WEIGHT = 0.3  # Below this a bone only nudges a vertex.


def read_skin(rig: Object, skeleton: Skeleton, samples: int = _SAMPLES) -> Skin:
    """Return about `samples` vertices of the meshes that `rig` deforms, and of those that hang from its bones."""
    nodes = {name: node for node, name in enumerate(skeleton.names) if node}
    meshes: list[Any] = [obj for obj in bpy.data.objects if obj.type == "MESH"]
    placed = [(obj, *_placement(obj, rig)) for obj in meshes]
    placed = [(obj, bone, matrix) for obj, bone, matrix in placed if bone in nodes or is_skinned(obj, rig)]
    placed = [row for row in placed if not row[0].hide_render] or placed
    total = sum(len(obj.data.vertices) for obj, *_ in placed)
    to_bones = np.linalg.inv(skeleton.rest_world) @ skeleton.rest_world[0]
    owners, points = [], []
    for obj, bone, matrix in placed:
        to_parent = np.array(matrix)
        for name, place in _vertices(obj, bone, samples / max(total, 1)):
            if name in nodes:
                owners.append(nodes[name])
                points.append(to_parent @ place if bone else to_bones[nodes[name]] @ (to_parent @ place))
    skin = Skin(np.array(owners, int), np.array(points).reshape(-1, 4)[:, :3])
    # A mesh that was bound somewhere else, or that an import misplaced, says nothing of the body.
    offsets = np.linalg.norm(skeleton.rest_world[skin.nodes, :3, :3] @ skin.points[..., None], axis=1)
    return skin if owners and np.quantile(offsets, 0.1) < 2 * skeleton.size else Skin()


def _placement(obj: Object, rig: Any) -> tuple[str, Matrix]:
    """Return the bone that `obj` hangs from, or "", and its matrix in the frame of that bone or else of the rig."""
    matrix, holder = Matrix.Identity(4), obj
    while holder.parent:
        matrix = holder.matrix_parent_inverse @ holder.matrix_basis @ matrix
        if holder.parent == rig:
            bone = rig.data.bones.get(holder.parent_bone) if holder.parent_type == "BONE" else None
            return (bone.name, Matrix.Translation((0, bone.length, 0)) @ matrix) if bone else ("", matrix)
        holder = holder.parent
    return "", rig.matrix_world.inverted_safe() @ obj.matrix_world


def _vertices(obj: Any, bone: str, share: float) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Yield a bone's name and a homogeneous place in the mesh, for a `share` of its vertices."""
    vertices, groups = obj.data.vertices, obj.vertex_groups.keys()
    count = min(len(vertices), max(_FEWEST, int(share * len(vertices) + 1e-9)))
    halved = any(one.type == "MIRROR" and one.use_axis[0] for one in obj.modifiers)
    for index in np.linspace(0, len(vertices) - 1, count).astype(int).tolist():
        vertex = vertices[index]
        x, y, z = vertex.co
        held = (groups[one.group] for one in vertex.groups if one.weight >= _LEAST_WEIGHT and one.group < len(groups))
        for name in [bone] if bone else held:
            yield name, (x, y, z, 1.0)
            if halved and not bone:
                yield bpy.utils.flip_name(name), (-x, y, z, 1.0)
