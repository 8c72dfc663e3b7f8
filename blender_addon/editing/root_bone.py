"""Giving a copy of a rig the root bone that engines want."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Object

from ...core.base.errors import BlendSpaceError
from ..adapter.dependents import relink
from ..adapter.rig import read_skeleton, scene_of
from ..cache import saved_pose
from ..properties import settings
from ..properties.reading import check_version
from .spaces import check_no_timeline_edit


def add_root_bone(rig: Object, name: str = "root") -> Object:
    """Return a copy of `rig`, with its meshes and spaces, whose bones hang from a new one at its origin.

    The rig's actions play the same on the copy. The rig itself is not changed.
    """
    check_version(rig)
    if name in read_skeleton(rig).names:
        raise BlendSpaceError(f'"{rig.name}" already has a bone "{name}". Set Root Motion to Root Bone to use it.')
    check_no_timeline_edit(rig)
    scene: Any = scene_of(rig)
    copies: dict[Any, Any] = {obj: obj.copy() for obj in (rig, *rig.children_recursive)}
    copy = copies[rig]
    copy.name, copy.data, copy.hide_viewport = f"{rig.name} (root)", copy.data.copy(), False
    for obj in copies.values():
        scene.collection.objects.link(obj)
    relink(copies)
    settings(copy).preview = False
    saved_pose.restore(copy)

    layer: Any = bpy.context.view_layer
    active, selected = layer.objects.active, list(layer.objects.selected)
    mode = active.mode if active else "OBJECT"
    if mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    try:
        _select(layer, copy, [copy])
        bpy.ops.object.mode_set(mode="EDIT")
        bones = copy.data.edit_bones
        tops = [bone for bone in bones if bone.parent is None]
        root = bones.new(name)
        # With the armature's own axes, no child's keys change their meaning.
        root.tail = (0.0, 0.2 * max(bone.head.length + bone.length for bone in bones), 0.0)
        for bone in tops:
            bone.parent = root
        bpy.ops.object.mode_set(mode="OBJECT")
    finally:
        _select(layer, active, selected)
        if mode != "OBJECT":
            bpy.ops.object.mode_set(mode=mode)  # type: ignore[arg-type]
    for space in settings(copy).spaces:
        space.root_motion = "root"
    return copy


def _select(layer: Any, active: Object | None, selected: list[Object]) -> None:
    for obj in layer.objects:
        if obj:
            obj.select_set(obj in selected)
    layer.objects.active = active
