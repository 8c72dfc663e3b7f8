"""Copies of a character's meshes, at rest and skinned to another armature."""

from __future__ import annotations

from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.types import AnimData, Object, Scene
from mathutils import Matrix

from ...core.anim.skeleton import Skeleton
from ...core.base.errors import quoted
from ..adapter.character import carrier_of, holders, is_skinned, rendered_in
from ..adapter.dependents import dependents, relink
from ..adapter.posing import Poser
from ..adapter.slots import all_curves


def skinned_copies(
    rig: Object, skeleton: Skeleton, sources: list[Object], scene: Scene, armature: Any, to_file: np.ndarray
) -> tuple[dict[Object, Object], list[str]]:
    """Put a copy of `rig`'s meshes `sources` in `scene`, skinned to `armature`. Return what each copies, and warnings.

    `to_file` is (4, 4), from the space of `rig` to that of `armature`. What no bone moves goes with the top one.
    """
    copies = copies_at_rest(rig, skeleton, sources, scene)
    root = armature.data.bones[0].name
    layer: Any = scene.view_layers[0]
    layer.update()
    to_armature = Matrix(to_file.tolist()) @ copies[rig].evaluated_get(layer.depsgraph).matrix_world.inverted()
    deforming = {bone.name for bone in rig.data.bones if bone.use_deform}  # type: ignore[union-attr]
    made: dict[Object, Object] = {}
    unapplied: list[str] = []
    for source in sources:
        copy = copies[source]
        if source.type == "EMPTY":
            parts = _instanced(copy, layer.depsgraph)
        else:
            parts = [
                (source, _mesh(copy, layer, unapplied, source.name), copy.evaluated_get(layer.depsgraph).matrix_world)
            ]
        for part, mesh, placement in parts:
            for index, slot in enumerate(part.material_slots):
                if slot.link == "OBJECT" and index < len(mesh.materials):
                    mesh.materials[index] = slot.material
            _transform(mesh, to_armature @ placement)
            obj = bpy.data.objects.new(".Exporting", mesh)
            _bind(obj, armature, deforming if is_skinned(source, rig) else set(), carrier_of(source, rig) or root)
            made[obj] = part
    bpy.data.batch_remove(list(copies.values()))
    for obj in made:
        scene.collection.objects.link(obj)
    warnings = []
    if unapplied:
        warnings.append(
            f"Modifiers give each shape key of {quoted(unapplied)} other vertices, so they were left out. Apply them."
        )
    return made, warnings


def _mesh(obj: Any, layer: Any, unapplied: list[str], name: str) -> Any:
    """Return a new mesh of our own `obj`. If its modifiers cannot be applied, its `name` is added to `unapplied`."""
    data, keys = obj.data, shape_keys_of(obj)
    modified = obj.type != "MESH" or any(one.show_viewport and one.type != "ARMATURE" for one in obj.modifiers)
    mesh = _applied(obj, layer, bool(keys)) if modified else None
    if mesh is None:
        mesh = data.copy()
        unapplied += [name] * modified
    if keys:
        _settle(mesh.shape_keys, keys.animation_data)
    return mesh


def _instanced(empty: Object, depsgraph: Any) -> list[tuple[Any, Any, Matrix]]:
    """Return each mesh object in the collection that `empty` shows, with a new mesh and its world matrix."""
    shown = [
        (one.object.original, one.matrix_world.copy())
        for one in depsgraph.object_instances
        if one.is_instance and one.parent.original == empty and one.object.original.type == "MESH"
    ]
    rendered = rendered_in(empty.instance_collection)
    new_mesh = partial(bpy.data.meshes.new_from_object, preserve_all_data_layers=True, depsgraph=depsgraph)
    return [(obj, new_mesh(obj.evaluated_get(depsgraph)), placement) for obj, placement in shown if obj in rendered]


def shape_keys_of(obj: Any) -> Any:
    return obj.data.shape_keys if obj.type == "MESH" else None


def copies_at_rest(rig: Object, skeleton: Skeleton, meshes: list[Object], scene: Scene) -> dict[Any, Any]:
    """Put copies of `rig` and its `meshes` in `scene`, in the rest pose. Return them by what each copies."""
    between = [holder for obj in meshes for holder, _ in holders(obj) if rig in dict(holders(holder))]
    copies: dict[Any, Any] = {
        obj: obj.copy() for obj in {rig, *dependents(rig), *rig.children_recursive, *between, *meshes}
    }
    relink(copies)
    for copy in copies.values():
        copy.animation_data_clear()
        copy.hide_viewport = False
        scene.collection.objects.link(copy)
    copies[rig].data = rig.data.copy()  # type: ignore[union-attr]
    copies[rig].data.pose_position = "REST"
    Poser(copies[rig], skeleton).apply(copies[rig], skeleton.rest)
    return copies


def _applied(obj: Any, layer: Any, has_keys: bool) -> Any:
    """Return the mesh of our own `obj` with modifiers applied, or None if they give a shape key other vertices."""

    def evaluated(index: int) -> Any:
        if has_keys:
            obj.show_only_shape_key, obj.active_shape_key_index = True, index
            obj.update_tag(refresh={"DATA"})
            layer.update()
        return obj.evaluated_get(layer.depsgraph)

    if has_keys:
        obj.data = obj.data.copy()
    mesh = bpy.data.meshes.new_from_object(evaluated(0), preserve_all_data_layers=True, depsgraph=layer.depsgraph)
    if not has_keys:
        return mesh
    holder, originals = bpy.data.objects.new(".Exporting", mesh), obj.data.shape_keys.key_blocks
    holder.shape_key_clear()
    points = np.empty(3 * len(mesh.vertices), np.float32)
    for index, original in enumerate(originals):
        key = holder.shape_key_add(name=original.name, from_mix=False)
        for name in ("slider_max", "slider_min", "slider_max", "value", "mute"):  # Each limit bounds the other.
            setattr(key, name, getattr(original, name))
        original.mute = False
        vertices = evaluated(index).data.vertices
        if len(vertices) != len(mesh.vertices):
            return None
        vertices.foreach_get("co", points)
        key.data.foreach_set("co", points)
    for key, original in zip(mesh.shape_keys.key_blocks, originals, strict=True):  # type: ignore[union-attr]
        key.relative_key = mesh.shape_keys.key_blocks[original.relative_key.name]  # type: ignore[union-attr]
    return mesh


def _settle(keys: Any, animation: AnimData) -> None:
    """Turn off the shape keys that are animated, or the frame that the user is on would stay in the file."""
    if animation:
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
