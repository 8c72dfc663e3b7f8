"""Which rig and space the user is working on, and the few changes to the scene that they ask for by name."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Action, Context, Object

from ...core.analysis.profile import RigProfile
from ...core.base.stored_json import fits
from .. import cache
from ..adapter import shape_keys
from ..adapter.slots import all_curves, assign, bone_of, bone_path, check_assignable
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


def enter_pose_mode(context: Any, rig: Any, action: Action) -> list[Any]:
    """Get ready to key `action`, and return what `leave_pose_mode` takes back.

    The Dope Sheet lists only selected bones. So if none that it keys is selected, they all are.
    """
    if not rig.visible_get():
        return []
    active, switched = context.view_layer.objects.active, rig.mode != "POSE"
    if switched:
        select_only(context, rig)
        bpy.ops.object.mode_set(mode="POSE")
    paths = {bone_of(curve.data_path) for curve in all_curves(action)}
    keyed = [bone for bone in rig.pose.bones if bone_path(bone.name) in paths]
    added = [] if any(selectable(bone).select for bone in keyed) else keyed
    for bone in added:
        selectable(bone).select = True
    return [switched, active.name if active else "", [bone.name for bone in added]]


def leave_pose_mode(context: Any, rig: Any, entered: object) -> None:
    if not (isinstance(entered, list) and fits(entered, (bool, str, [str]))):
        return
    switched, active, added = entered
    for bone in filter(None, map(rig.pose.bones.get, added)):
        selectable(bone).select = False
    if switched and rig.mode == "POSE":
        before = context.view_layer.objects.get(active)
        select_only(context, before if before and (before.find_armature() or before.parent) == rig else rig)


def selectable(bone: Any) -> Any:
    """Return what holds a pose bone's `select`. Blender 5 moved it from bones to pose bones."""
    return bone if hasattr(bone, "select") else bone.bone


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
