"""Which rig and space the user is working on, and the few changes to the scene that they ask for by name."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Action, Context, Object

from ...core.analysis.profile import RigProfile
from .. import cache
from ..adapter import shape_keys
from ..adapter.slots import assign, check_assignable
from ..cache import profiles
from ..properties import BlendSpaceSettings, settings
from .request_keys import remember_keys
from .spaces import keep_on_save


def active_rig(context: Context) -> Object | None:
    """Return the active armature, or that of the active mesh, or else the scene's only one."""
    obj = context.view_layer.objects.active if context.view_layer else None
    if obj and obj.type == "ARMATURE":
        return obj
    owner = obj and (obj.find_armature() or obj.parent)
    if owner and owner.type == "ARMATURE":
        return owner
    rigs = [other for other in context.scene.objects if other.type == "ARMATURE"] if context.scene else []
    return rigs[0] if len(rigs) == 1 else None


def active_space(context: Context) -> BlendSpaceSettings | None:
    rig = active_rig(context)
    return settings(rig).active if rig and not settings(rig).is_newer else None


def shown_profile(context: Context) -> tuple[RigProfile | None, str]:
    """Return the profile that the active space uses, or else the one last found for the rig; or why there is none."""
    rig, space = active_rig(context), active_space(context)
    if space and (built := cache.peek(space).space):
        return built.profile, ""
    last = profiles.shown(rig) if rig else profiles.Shown()
    return last.profile, last.error


def select_only(context: Context, rig: Object) -> None:
    layer: Any = context.view_layer
    # Blender refuses to change a hidden object's mode, so that one is left as it is.
    if context.mode != "OBJECT" and context.active_object and context.active_object.visible_get():
        bpy.ops.object.mode_set(mode="OBJECT")
    for obj in list(layer.objects.selected):
        obj.select_set(False)
    rig.select_set(True)
    layer.objects.active = rig


def play_action(rig: Any, action: Action, slot: Any = None) -> None:
    """Stop the preview and assign `action`. The one that the rig had stays in the file."""
    check_assignable(rig)
    if settings(rig).preview:
        settings(rig).preview = False
    remember_keys(rig)
    before = rig.animation_data and rig.animation_data.action
    assign(rig, action, slot)
    keep_on_save([before, *shape_keys.assign(rig, action)])


def show_action(rig: Object, action: Action) -> None:
    """Stop the preview and let `rig` play `action`, from rest wherever it has no keys."""
    play_action(rig, action)
    for bone in rig.pose.bones:  # type: ignore[union-attr]
        bone.matrix_basis.identity()
    rig.update_tag(refresh={"OBJECT", "TIME"})
