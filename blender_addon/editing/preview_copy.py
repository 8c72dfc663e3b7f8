"""Keeping keys out of the examples while the preview poses a rig.

Blender puts a key in the assigned action, and tells no one first. So while that is an example, a copy is assigned in
its place. It plays the same, and afterwards is kept only if it was changed.
"""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Action, Object

from ...core.base.errors import BlendSpaceError
from ..adapter import action_checksums, slots
from ..cache import saved_pose
from ..properties import file_rigs, quietly, settings

TWEAKING = "An example is open in the NLA's Tweak Mode, and would get the preview's pose. Press Tab there to leave it."


def is_source(action: Action | None) -> bool:
    """Return whether `action` can be keyed, and some space or graph of the file blends it."""
    if action is None or action.library:
        return False
    for stored in (settings(rig) for rig in file_rigs()):
        nodes = stored.graph.nodes if stored.graph else ()
        if any(example.action == action for space in stored.spaces for example in space.examples):
            return True
        if any(getattr(node, "clip", None) == action for node in nodes):
            return True
    return False


def is_tweaking_source(rig: Object) -> bool:
    """In the NLA's Tweak Mode no other action can be assigned, so the preview has to wait."""
    animation = rig.animation_data
    return bool(animation and animation.use_tweak_mode and is_source(animation.action))


def check_not_tweaking(rig: Object) -> None:
    if is_tweaking_source(rig):
        raise BlendSpaceError(TWEAKING)


def is_assigned(rig: Object) -> bool:
    copy = settings(rig).preview_copy
    return bool(copy and rig.animation_data and rig.animation_data.action == copy)


def assigned(rig: Any) -> Action | None:
    """Return the rig's action as the user knows it: the example, for as long as its copy is unchanged."""
    if is_assigned(rig) and _is_unchanged(rig):
        return settings(rig).preview_original
    return rig.animation_data and rig.animation_data.action


def swap_in(rig: Any) -> bool:
    """If the rig's action is an example, assign a copy of it instead. Return whether it was."""
    animation, stored = rig.animation_data, settings(rig)
    if not animation or animation.use_tweak_mode or rig.library or not is_source(action := animation.action):
        return False
    if action != stored.preview_original or not stored.preview_copy:
        _let_go(rig)
        copy = action.copy()
        copy.name, copy.use_fake_user = f"{action.name.encode()[:48].decode(errors='ignore')} (preview)", False
        copy[slots.PREVIEW_MARK] = copy.name
        stored.preview_original, stored.preview_copy = action, copy
        stored.preview_checksum = str(action_checksums.of_everything(copy, rig))
    _swap(rig, stored.preview_copy)
    return True


def give_back(rig: Object, for_now: bool = False) -> None:
    """Assign the example again, unless the user has chosen another action. `for_now`, a changed copy will return."""
    animation, stored = rig.animation_data, settings(rig)
    if not stored.preview_checksum or rig.library or (animation and animation.use_tweak_mode):
        return
    if is_assigned(rig) and stored.preview_original:
        _swap(rig, stored.preview_original)
    if not (for_now and stored.preview_copy and not _is_unchanged(rig)):
        _let_go(rig)


def _let_go(rig: Object) -> None:
    stored = settings(rig)
    copy, original = stored.preview_copy, stored.preview_original
    unchanged = copy and _is_unchanged(rig)
    for name in ("preview_copy", "preview_original", "preview_checksum"):
        stored.property_unset(name)
    if original and not original.users:  # It has stopped being an example, and would be dropped on saving.
        original.use_fake_user = True
    # A duplicate of the rig may still need it.
    if not copy or copy.library or any(settings(other).preview_copy == copy for other in file_rigs()):
        return
    if unchanged:
        copy.user_remap(original)  # It may have been pushed down to the NLA.
        bpy.data.actions.remove(copy)
    else:
        copy.pop(slots.PREVIEW_MARK, None)
        copy.use_fake_user = True


def _is_unchanged(rig: Object) -> bool:
    stored = settings(rig)
    copy, original = stored.preview_copy, stored.preview_original
    if not original or not slots.is_preview_copy(copy) or copy.use_fake_user or copy.asset_data or is_source(copy):
        return False
    # Renaming a bone, or a change of frame rate, can change both alike.
    checksum = action_checksums.of_everything(copy, rig)
    return str(checksum) == stored.preview_checksum or checksum == action_checksums.of_everything(original, rig)


def _swap(rig: Any, action: Action) -> None:
    """Assign an action that has the same slots, and keep the pose, whether or not it is keyed."""
    animation = rig.animation_data
    keyed = [(curve.data_path, curve.array_index) for curve in slots.all_curves(animation.action)]
    pose, slot = saved_pose.snapshot(rig, channels=keyed), getattr(animation, "action_slot", None)
    animation.action = action
    if slots.SLOTTED:
        animation.action_slot = slot and slots.by_handle(action, slot.handle)
    bpy.context.view_layer.update()  # type: ignore[union-attr]  # Blender plays a new action once.
    with quietly():
        saved_pose.apply(rig, pose)
