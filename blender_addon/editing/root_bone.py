"""Giving a copy of a rig the root bone that engines want."""

from __future__ import annotations

from typing import Any

from bpy.types import Object

from ...core.base.errors import BlendSpaceError
from ..adapter.dependents import relink
from ..adapter.rig import read_skeleton, scene_of
from ..adapter.scratch import editing_bones, scratch_scene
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
    relink(copies)
    settings(copy).preview = False
    saved_pose.restore(copy)
    with scratch_scene() as scratch:  # So that the user's mode and selection stay.
        scratch.collection.objects.link(copy)
        with editing_bones(copy) as bones:
            tops = [bone for bone in bones if bone.parent is None]
            root = bones.new(name)
            # With the armature's own axes, no child's keys change their meaning.
            root.tail = (0.0, 0.2 * max(bone.head.length + bone.length for bone in bones), 0.0)
            for bone in tops:
                bone.parent = root
    for obj in copies.values():
        scene.collection.objects.link(obj)
    for space in settings(copy).spaces:
        space.root_motion = "root"
    return copy
