"""FBX files whose bones were bound with a scale, as when Maya exports centimetres as metres.

A rest pose cannot hold a scale, and Blender's importer just drops it. The bones below then lie 100 times too far
apart, and tear the skin.
"""

from __future__ import annotations

import importlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from bpy.types import Action, Object
from mathutils import Matrix

from ..adapter import curves, slots
from ..adapter.scratch import editing_bones

BindScales = dict[str, np.ndarray]  # By bone, the (3,) scale along its own axes, with that of the bones above it.
_UNSCALED = 1e-3
_HIDDEN = 1e-4  # A bone is scaled down this far only to hide it.


@contextmanager
def bind_scales() -> Iterator[dict[Object, BindScales]]:
    """Collect, by rig, the scales that the importer drops as it builds each bone. Nothing else shows them."""
    node = importlib.import_module("io_scene_fbx.import_fbx").FbxImportHelperNode
    build, bound = node.build_skeleton, dict[Any, np.ndarray]()
    found = defaultdict[Object, BindScales](dict)

    def watched(self: Any, armature: Any, *more: Any, **options: Any) -> Any:
        own = np.array(self.get_bind_matrix())[:3, :3]
        is_hidden = np.linalg.norm(own, axis=0).min() < _HIDDEN
        bound[self] = bound.get(self.parent, np.eye(3)) @ (np.eye(3) if is_hidden else own)
        bone = build(self, armature, *more, **options)
        found[armature.bl_obj][self.bl_bone] = np.linalg.norm(bound[self], axis=0)
        return bone

    node.build_skeleton = watched
    try:
        yield found
    finally:
        node.build_skeleton = build


def apply_bind_scales(rig: Any, scales: Mapping[str, np.ndarray], actions: Iterable[Action]) -> None:
    """Put the rig's bones where the file has them, and keep its `actions` and what hangs from its bones in step."""
    scaled = {name: scale for name, scale in scales.items() if np.abs(scale - 1).max() > _UNSCALED}
    if not scaled:
        return
    for obj in rig.children:
        if obj.parent_type == "BONE" and obj.parent_bone in scaled:
            obj.matrix_parent_inverse = Matrix.Diagonal([*scaled[obj.parent_bone], 1.0])
    with editing_bones(rig) as bones:
        before, after = {bone.name: (bone.matrix.copy(), bone.length) for bone in bones}, dict[str, Matrix]()
        for bone in sorted(bones, key=lambda bone: len(bone.parent_recursive)):
            (matrix, length), parent = before[bone.name], bone.parent
            if parent:
                offset = before[parent.name][0].inverted() @ matrix.translation
                matrix = matrix.copy()
                matrix.translation = after[parent.name] @ offset
            scale = scaled.get(bone.name, np.ones(3))
            after[bone.name] = matrix @ Matrix.Diagonal([*scale, 1.0])
            bone.matrix, bone.length = matrix, length * scale[1]
    by_path = {f"{slots.bone_path(name)}.location": scale for name, scale in scaled.items()}
    for curve in (curve for action in actions for curve in slots.all_curves(action) if curve.data_path in by_path):
        keys = curves.points(curve, "co") * [1.0, by_path[curve.data_path][curve.array_index]]
        curve.keyframe_points.foreach_set("co", keys.astype(np.float32).ravel())
        curve.update()
