"""Which objects are part of a character, and the bone that holds each."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import bpy
from bpy.types import Collection, Object

from .rig import scene_of

_HOLDING = {"ARMATURE", "CHILD_OF", "COPY_TRANSFORMS"}  # Constraints that do the job of a parent.


def meshes_of(rig: Object) -> list[Object]:
    """Return the surfaces that `rig` deforms or carries, without those that a render of it leaves out."""
    shown = _rendered_collections(rig)
    return [obj for obj in all_meshes_of(rig) if not obj.hide_render and _is_in(obj, shown, rig)]


def all_meshes_of(rig: Any) -> list[Object]:
    """Return the surfaces in its scenes that `rig` deforms or carries, without its controls' shapes."""
    shapes, scenes = {bone.custom_shape for bone in rig.pose.bones}, set(rig.users_scene)
    found = [
        obj
        for obj in bpy.data.objects
        if _has_faces(obj) and obj not in shapes and (is_skinned(obj, rig) or rig in dict(holders(obj)))
    ]
    return [obj for obj in found if not scenes or scenes & set(obj.users_scene)]


def dropped_props(rig: Object) -> list[Object]:
    """Return the surfaces that `rig` has a constraint to hold, but does not hold on the current frame."""
    shown, held = _rendered_collections(rig), all_meshes_of(rig)
    found = (obj for obj in bpy.data.objects if _has_faces(obj) and any(grip[1] == rig for grip in _grips(obj)))
    return [obj for obj in found if obj not in held and not obj.hide_render and _is_in(obj, shown, rig)]


def rendered_in(collection: Any) -> set[Object]:
    """Return the objects that a render shows in an instance of `collection`, which may be None."""
    reached = [collection] if collection else []
    for above in reached:
        reached += [child for child in above.children if not child.hide_render]
    return {obj for one in reached for obj in one.objects if not obj.hide_render}


def is_skinned(obj: Any, rig: Object) -> bool:
    by_parent = obj.parent == rig and obj.parent_type == "ARMATURE"
    return by_parent or any(one.type == "ARMATURE" and one.object == rig for one in obj.modifiers)


def carrier_of(obj: Object, rig: Any) -> str:
    """Return the bone that `obj` hangs from, if it does."""
    bone = dict(holders(obj)).get(rig, "")
    return bone if bone in rig.pose.bones else ""


def holders(obj: Object) -> Iterator[tuple[Object, str]]:
    """Yield the object that `obj` hangs from with the name of its bone, or "", then what that hangs from, and so on."""
    seen = {obj}
    while (holder := _holder(obj))[0] and (obj := holder[0]) not in seen:
        seen.add(obj)
        yield holder


def _holder(obj: Object) -> tuple[Any, str]:
    """A constraint comes before the parent. Of several, as for a prop that changes hands, it is the strongest now."""
    strength, target, bone = max(reversed(_grips(obj)), key=lambda grip: grip[0], default=(0, None, ""))
    return (target, bone) if strength else (obj.parent, obj.parent_bone if obj.parent_type == "BONE" else "")


def _grips(obj: Object) -> list[tuple[float, Object, str]]:
    """Return the strength, object and bone of each constraint that may hold `obj`."""
    return [
        (one.influence * getattr(grip, "weight", 1.0), grip.target, grip.subtarget)
        for one in obj.constraints
        if one.type in _HOLDING and one.enabled
        for grip in getattr(one, "targets", [one])
        if grip.target
    ]


def _has_faces(obj: Any) -> bool:
    if obj.type == "CURVE":  # A bare one is a path or a guide.
        curve = obj.data
        is_filled = curve.dimensions == "2D" and curve.fill_mode != "NONE"
        return bool(is_filled or curve.bevel_depth or curve.bevel_object or curve.extrude)
    return obj.type in ("MESH", "SURFACE", "FONT") or (obj.type == "EMPTY" and obj.instance_type == "COLLECTION")


def _rendered_collections(rig: Object) -> set[Collection]:
    """Return those of the view layer that shows `rig`, the current one if it does."""
    scene: Any = scene_of(rig)
    layer = min(scene.view_layers, key=lambda one: (rig not in one.objects.values(), one != bpy.context.view_layer))
    reached = [layer.layer_collection]
    for above in reached:
        reached += [child for child in above.children if not child.collection.hide_render]
    # Excluding a collection excludes those in it too, but each of them can be ticked again.
    return {one.collection for one in reached if not one.exclude}


def _is_in(obj: Object, shown: set[Collection], rig: Object) -> bool:
    if scene_of(rig) in obj.users_scene:
        return not shown.isdisjoint(obj.users_collection)
    return not obj.users_collection or not all(one.hide_render for one in obj.users_collection)
