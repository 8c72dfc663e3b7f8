"""Legacy actions (Blender 4.2, 4.3) and slotted ones (4.4 on) behind one set of functions."""

from __future__ import annotations

import re
from typing import Any

import bpy
from bpy.types import Action, FCurve, NlaStrip, Object

from ...core.base.errors import BlendSpaceError, quoted, unknown_name

SLOTTED = bpy.app.version >= (4, 4)
PREVIEW_MARK = "blend_spaces_preview"
_FARTHEST = 1_000_000  # Frames: just inside the ends of Blender's timeline.
_BONE = re.compile(r'pose\.bones\["(?:[^"\\]|\\.)*"\]')


def slot_curves(action: Action, slot: Any) -> list[FCurve]:
    """Return the curves of `slot`, as `choose_slot` gave it."""
    if not SLOTTED:
        return list(action.fcurves)  # type: ignore[attr-defined]
    return [curve for bag in bags(action) if bag.slot == slot for curve in bag.fcurves.values()]


def all_curves(action: Action) -> list[FCurve]:
    return [curve for bag in bags(action) for curve in bag.fcurves.values()]


def frame_range(action: Action, slot: Any) -> tuple[float, float]:
    """Return the manual range of `action`, or else that of `slot`'s keys: `Action.frame_range` spans every slot."""
    if action.use_frame_range:
        return action.frame_start, action.frame_end
    first, last = action.curve_frame_range[:]
    # Blender's own figure is far quicker, but some versions widen a single pose, and all clamp it to the timeline.
    if -_FARTHEST < first < last - 1 < _FARTHEST and (not SLOTTED or [bag.slot for bag in bags(action)] == [slot]):
        return first, last
    keyed = [curve for curve in slot_curves(action, slot) if len(curve.keyframe_points) or len(curve.sampled_points)]
    ranges = [curve.range().to_tuple() for curve in keyed] or [(0.0, 0.0)]
    return min(first for first, _ in ranges), max(last for _, last in ranges)


def choose_slot(action: Action, rig: Object, name: str = "") -> Any:
    """Return the slot called `name`, or else the only one that can be meant for `rig`. Legacy actions have none."""
    if not SLOTTED:
        return None
    slots = object_slots(action)
    if name:
        named = [slot for slot in slots if slot.name_display == name]
        if not named:
            raise unknown_name(f'slot in "{action.name}"', name, [slot.name_display for slot in slots])
        return named[0]
    if len(slots) > 1:
        slots = [slot for slot in slots if keys_bones(slot_curves(action, slot), rig)] or slots
    if len(slots) <= 1:
        return slots[0] if slots else None
    animation = rig.animation_data
    if animation and animation.action == action and animation.action_slot in slots:
        return animation.action_slot
    for slot in slots:
        if slot.name_display == rig.name:
            return slot
    raise BlendSpaceError(
        f'"{action.name}" has several slots that could animate "{rig.name}": '
        f"{quoted(slot.name_display for slot in slots)}. Choose one in the example's Slot field, or with --slot."
    )


def by_handle(action: Action | None, handle: int | None) -> Any:
    """Return the slot with this `handle`, which lasts through renaming and copying, or None."""
    return next((slot for slot in getattr(action, "slots", ()) if slot.handle == handle), None)


def object_slots(action: Action) -> list[Any]:
    return [slot for slot in getattr(action, "slots", ()) if slot.target_id_type in {"OBJECT", "UNSPECIFIED"}]


def keys_bones(curves: list[FCurve], rig: Object) -> bool:
    """Return whether any of `curves` belongs to a bone of `rig`."""
    owners = {bone_path(name) for name in rig.data.bones.keys()}  # type: ignore[union-attr]  # noqa: SIM118
    return any(bone_of(curve.data_path) in owners for curve in curves)


def rig_actions(rig: Object) -> list[Action]:
    """Return the file's actions that animate `rig`: those that key its bones, or that move the object itself."""
    actions = [action for action in bpy.data.actions if not is_preview_copy(action)]
    return [action for action in actions if keys_bones(all_curves(action), rig) or _moves_object(action, rig)]


def nla_strips(obj: Object) -> list[NlaStrip]:
    animation = obj.animation_data
    return [strip for track in animation.nla_tracks for strip in track.strips] if animation else []


def played_actions(obj: Object) -> list[Action]:
    """Return the assigned action, and those of the NLA strips."""
    return [holder.action for holder in (obj.animation_data, *nla_strips(obj)) if holder and holder.action]


def made_for(action: Action, rig: Any) -> bool:
    """Return whether one of `rig_actions` is the rig's own, and not that of a rig with some of its bones' names."""
    named_for = {slot.name_display for slot in object_slots(action)}
    others = [obj for obj in bpy.data.objects if obj.name in named_for and obj.type == "ARMATURE"]
    if others and rig.name not in named_for and all(obj.data != rig.data for obj in others):
        return False
    keyed = {bone_of(curve.data_path) for curve in all_curves(action)} - {""}
    return len(keyed - {bone_path(bone.name) for bone in rig.data.bones}) <= 0.1 * len(keyed)


def is_preview_copy(action: Action) -> bool:
    """Return whether `action` stands in for an example during a preview. Renamed or copied, it is the user's."""
    return action.get(PREVIEW_MARK) == action.name


def bone_path(name: str) -> str:
    return f'pose.bones["{bpy.utils.escape_identifier(name)}"]'


def bone_of(path: str) -> str:
    """Return the `pose.bones["..."]` that a data path starts with, or "" if it is the object's own."""
    found = _BONE.match(path)
    return found[0] if found else ""


def check_assignable(rig: Object) -> None:
    if rig.animation_data and rig.animation_data.use_tweak_mode:
        raise BlendSpaceError(f'"{rig.name}" is in the NLA\'s Tweak Mode. Press Tab in the NLA editor to leave it.')


def assign(rig: Object, action: Action | None, slot: Any = None) -> None:
    """Make `action` the one that `rig` plays."""
    animation = rig.animation_data or rig.animation_data_create()
    assert animation is not None
    check_assignable(rig)
    animation.action = action
    if SLOTTED and action is not None:
        # Blender only picks a slot by itself when it is named for the object.
        animation.action_slot = slot or choose_slot(action, rig)


def empty_bag(action: Action, rig: Object) -> Any:
    """Return what holds `action`'s `fcurves` and `groups` for `rig`, emptied. An existing slot stays assigned."""
    bag: Any = action
    if SLOTTED:
        slot = choose_slot(action, rig) or action.slots.new("OBJECT", rig.name)
        layer = action.layers[0] if action.layers else action.layers.new("Layer")
        strip: Any = layer.strips[0] if layer.strips else layer.strips.new(type="KEYFRAME")
        bag = strip.channelbag(slot, ensure=True)
    bag.fcurves.clear()
    for group in list(bag.groups):
        bag.groups.remove(group)
    return bag


def keep_slot(action: Action, slot: Any, rig: Object) -> None:
    """Strip an imported `action` of all but `slot` and shape keys, and name it so that Blender picks it for `rig`."""
    if slot is not None:
        for other in [other for other in action.slots if other != slot and other.target_id_type != "KEY"]:
            action.slots.remove(other)
        slot.name_display = rig.name


def bags(action: Action) -> list[Any]:
    """Return whatever holds the `fcurves` of `action`: one for each slot."""
    if not SLOTTED:
        return [action]
    strips: list[Any] = [strip for layer in action.layers for strip in layer.strips]
    # A bag from the list remembers the way to it, which Blender then copies for every key. That triples the time.
    return [strip.channelbag(bag.slot) for strip in strips for bag in strip.channelbags]


def _moves_object(action: Action, rig: Object) -> bool:
    """An action without bones could be any object's, so it counts only if the rig uses it or no one else does."""
    curves = all_curves(action)
    if any(curve.data_path.startswith("pose.") for curve in curves):
        return False
    if not any(curve.data_path.startswith(("location", "rotation_")) for curve in curves):
        return False
    users = [user for user in bpy.data.user_map(subset=[action])[action] if isinstance(user, Object)]
    named_for = {slot.name_display for slot in object_slots(action)}
    return rig in users or not (users or (named_for - {rig.name}) & set(bpy.data.objects.keys()))
