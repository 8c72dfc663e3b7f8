"""Copies of a character's meshes, at rest and skinned to another armature."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object, Scene
from mathutils import Matrix

from ...core.errors import quoted
from ...core.skeleton import Skeleton
from ..actions.followers import followers, relink
from ..actions.posing import Poser
from ..actions.slots import all_curves


def meshes_of(rig: Object) -> list[Object]:
    """Return the meshes that `rig` deforms or carries, without its controls' shapes and what renders leave out."""
    shapes = {bone.custom_shape for bone in rig.pose.bones}  # type: ignore[union-attr]
    children, scenes = set(rig.children_recursive), set(rig.users_scene)
    found = [
        obj
        for obj in bpy.data.objects
        if obj.type == "MESH" and obj not in shapes and (obj in children or _is_skinned(obj, rig))
    ]
    found = [obj for obj in found if not scenes or scenes & set(obj.users_scene)]
    return [obj for obj in found if not obj.hide_render] or found


def skinned_copies(
    rig: Object, skeleton: Skeleton, scene: Scene, armature: Object, to_file: np.ndarray, root: str
) -> tuple[dict[Object, Object], list[str]]:
    """Put a copy of each of `rig`'s meshes in `scene`, skinned to `armature`. Return them by original, and warnings.

    `to_file` is (4, 4), from the space of `rig` to that of `armature`. What no bone moves goes with `root`.
    """
    sources = meshes_of(rig)
    copies = _at_rest(rig, skeleton, sources, scene)
    layer: Any = scene.view_layers[0]
    layer.update()
    to_armature = Matrix(to_file.tolist()) @ copies[rig].evaluated_get(layer.depsgraph).matrix_world.inverted()
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}  # type: ignore[union-attr]
    made, unapplied, with_keys = {}, [], []
    for source in sources:
        posed, data = copies[source].evaluated_get(layer.depsgraph), source.data
        modified = any(one.show_viewport and one.type != "ARMATURE" for one in source.modifiers)
        if (keys := data.shape_keys) or not modified:  # type: ignore[union-attr]
            mesh: Any = data.copy()  # type: ignore[union-attr]
            unapplied += [source.name] * modified
            with_keys += [source.name] * bool(keys and keys.animation_data)
        else:
            mesh = bpy.data.meshes.new_from_object(posed, preserve_all_data_layers=True, depsgraph=layer.depsgraph)
        if mesh.shape_keys:
            _settle(mesh.shape_keys)
        for index, slot in enumerate(source.material_slots):
            if slot.link == "OBJECT" and index < len(mesh.materials):
                mesh.materials[index] = slot.material
        _transform(mesh, to_armature @ posed.matrix_world)
        made[source] = bpy.data.objects.new(".Exporting", mesh)
        _bind(made[source], armature, deforming if _is_skinned(source, rig) else set(), _carrier(source, rig) or root)
    bpy.data.batch_remove(list(copies.values()))
    for obj in made.values():
        scene.collection.objects.link(obj)
    warnings = []
    if unapplied:
        warnings.append(f"To keep the shape keys of {quoted(unapplied)}, modifiers were left out. Apply them first.")
    if with_keys:
        warnings.append(f"The shape keys of {quoted(with_keys)} are in the file, but not their keys or drivers.")
    return made, warnings


def _at_rest(rig: Object, skeleton: Skeleton, meshes: list[Object], scene: Scene) -> dict[Any, Any]:
    copies: dict[Any, Any] = {obj: obj.copy() for obj in {rig, *followers(rig), *rig.children_recursive, *meshes}}
    relink(copies)
    for copy in copies.values():
        copy.animation_data_clear()
        copy.hide_viewport = False
        scene.collection.objects.link(copy)
    copies[rig].data = rig.data.copy()  # type: ignore[union-attr]
    copies[rig].data.pose_position = "REST"
    Poser(copies[rig], skeleton).apply(copies[rig], skeleton.rest)
    return copies


def _settle(keys: Any) -> None:
    """Turn off the shape keys that are animated, or the frame that the user is on would stay in the file."""
    if animation := keys.animation_data:
        paths = {curve.data_path for curve in animation.drivers}
        paths |= {curve.data_path for curve in all_curves(animation.action)} if animation.action else set()
        keys.animation_data_clear()
        for key in keys.key_blocks:
            if key.path_from_id("value") in paths:
                key.value = 0.0


def _transform(mesh: Any, matrix: Matrix) -> None:
    mesh.transform(matrix, shape_keys=True)
    if matrix.determinant() < 0:
        mesh.flip_normals()


def _bind(obj: Any, armature: Object, deforming: set[str], carrier: str) -> None:
    for group in [group for group in obj.vertex_groups if group.name not in deforming]:
        obj.vertex_groups.remove(group)
    loose = [vertex.index for vertex in obj.data.vertices if not any(one.weight > 1e-4 for one in vertex.groups)]
    if loose:
        (obj.vertex_groups.get(carrier) or obj.vertex_groups.new(name=carrier)).add(loose, 1.0, "REPLACE")
    obj.parent = armature
    obj.modifiers.new("Armature", "ARMATURE").object = armature


def _is_skinned(obj: Any, rig: Object) -> bool:
    by_parent = obj.parent == rig and obj.parent_type == "ARMATURE"
    return by_parent or any(one.type == "ARMATURE" and one.object == rig for one in obj.modifiers)


def _carrier(obj: Any, rig: Object) -> str:
    """Return the bone that `obj` hangs from, if it does."""
    while obj and obj.parent != rig:
        obj = obj.parent
    return obj.parent_bone if obj and obj.parent_type == "BONE" and obj.parent_bone in rig.pose.bones else ""  # type: ignore[union-attr]
