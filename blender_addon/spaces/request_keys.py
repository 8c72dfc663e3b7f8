"""Keyframes on a space's request. They go in an action of their own, never in one that animates the rig."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping
from typing import Any

import bpy
from bpy.types import Action, FCurve, Object

from ...core.errors import BlendSpaceError
from ..actions import slots
from .properties import settings

_PREFIX = "blend_spaces."


def request_curves(space: Any) -> dict[int, FCurve]:
    """Return the curves of the rig's action that key the request, by the index of their axis."""
    animation = space.id_data.animation_data
    if not animation or not animation.action:
        return {}
    holders = slots.bags(animation.action)
    if slots.SLOTTED:
        holders = [bag for bag in holders if bag.slot == animation.action_slot]
    paths = [axis.path_from_id("value") for axis in space.axes] if holders else []
    found = ((index, holder.fcurves.find(path)) for holder in holders for index, path in enumerate(paths))
    return {index: curve for index, curve in found if curve and len(curve.keyframe_points) and not curve.mute}


def auto_keyed(space: Any, axes: Collection[int], scene: Any) -> list[int]:
    """Return those of `axes` that Blender's auto-key settings want a key on."""
    tools = scene.tool_settings
    if not tools.use_keyframe_insert_auto:
        return []
    curves, frame = request_curves(space), scene.frame_current
    if tools.auto_keying_mode == "REPLACE_KEYS":
        return [i for i in axes if i in curves and any(key.co.x == frame for key in curves[i].keyframe_points)]
    preferences: Any = bpy.context.preferences
    return [index for index in axes if index in curves or not preferences.edit.use_keyframe_insert_available]


def key_request(space: Any, keys: Mapping[float, Mapping[int, float]]) -> str:
    """Key values, by frame and index of axis, and return what the user should be told, if anything."""
    rig = space.id_data
    notice = _use_own_action(rig)
    before = [axis.value for axis in space.axes]
    for frame, values in keys.items():
        for index, value in values.items():
            _set_quietly(space, [*before[:index], value, *before[index + 1 :]])
            rig.keyframe_insert(space.axes[index].path_from_id("value"), frame=frame, group=space.name)
    _set_quietly(space, before)
    return notice


def forget_keys(item: Any) -> None:
    """Call before removing a space or an axis. Keys address them by index, and would pass to the next one."""
    rig, (collection, _, number) = item.id_data, item.path_from_id()[:-1].rpartition("[")
    animation = rig.animation_data
    if not animation:
        return
    pattern = re.compile(re.escape(collection) + r"\[(\d+)\](.*)")
    actions = {animation.action, *(strip.action for track in animation.nla_tracks for strip in track.strips)}
    actions.add(bpy.data.actions.get(_own_name(rig)))  # It may be set aside for now.
    holders = [bag.fcurves for action in actions if action and _is_ours(action, rig) for bag in slots.bags(action)]
    for curves in (*holders, animation.drivers):
        for curve in list(curves):
            found = pattern.fullmatch(curve.data_path)
            if found and int(found[1]) == int(number):
                curves.remove(curve)
            elif found and int(found[1]) > int(number):
                curve.data_path = f"{collection}[{int(found[1]) - 1}]{found[2]}"


def _set_quietly(space: Any, values: list[float]) -> None:
    space.axes.foreach_set("value", values)  # It fires no update, so the preview does not solve each key.


def _own_name(rig: Object) -> str:
    return f"{rig.name} Requests"


def _is_ours(action: Action, rig: Object) -> bool:
    """Return whether `action` keys nothing but requests, and is nobody's example."""
    examples = (example for space in settings(rig).spaces for example in space.examples)
    return (
        not action.library
        and all(curve.data_path.startswith(_PREFIX) for curve in slots.all_curves(action))
        and all(example.action != action for example in examples)
    )


def _use_own_action(rig: Any) -> str:
    if rig.library:
        raise BlendSpaceError(f'"{rig.name}" is linked from another file. Make it local to key its request.')
    animation = rig.animation_data or rig.animation_data_create()
    before = animation.action
    if before and _is_ours(before, rig):
        return ""
    if animation.use_tweak_mode:
        raise BlendSpaceError(f'"{rig.name}" is in the NLA\'s Tweak Mode. Leave it to key the request.')
    name = _own_name(rig)
    action = bpy.data.actions.get(name)
    if action is None or not _is_ours(action, rig):
        action = bpy.data.actions.new(name)
        slots.empty_bag(action, rig)
    action.use_fake_user = True
    slots.assign(rig, action)
    if before and not before.users:
        before.use_fake_user = True
    instead = f' in place of "{before.name}", which is unchanged' if before else ""
    return f'The request is keyed in "{action.name}", now the rig\'s action{instead}.'
