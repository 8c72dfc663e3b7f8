"""Keyframes on a space's request. They go in an action of their own, never in one that animates the rig."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object, Scene

from ...core.base.errors import BlendSpaceError
from ..adapter import slots
from ..properties import file_rigs, settings, space_of
from ..properties.reading import check_version
from ..properties.spaces import BlendSpaceSettings
from . import preview_copy

_PREFIX = "blend_spaces."


def request_curves(space: BlendSpaceSettings) -> dict[int, FCurve]:
    """Return the curves of the rig's action that key the request, by the index of their axis."""
    holders = _assigned_bags(space.id_data)
    paths = [axis.path_from_id("value") for axis in space.axes] if holders else []
    found = ((index, holder.fcurves.find(path)) for holder in holders for index, path in enumerate(paths))
    return {index: curve for index, curve in found if curve and len(curve.keyframe_points) and not curve.mute}


def auto_keyed(space: BlendSpaceSettings, axes: Collection[int], scene: Scene) -> list[int]:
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
    notice = use_own_action(rig)
    before = [axis.value for axis in space.axes]
    for frame, values in keys.items():
        for index, value in values.items():
            _set_quietly(space, [*before[:index], value, *before[index + 1 :]])
            rig.keyframe_insert(space.axes[index].path_from_id("value"), frame=frame, group=space.name)
    _set_quietly(space, before)
    return notice


def replace_keys(space: Any, keys: Mapping[int, np.ndarray], keep_earlier: bool) -> str:
    """Give axes, by index, linear (keys, 2) frames and values in place of their own keys, or of those from then on."""
    notice = use_own_action(space.id_data)
    curves = request_curves(space)
    if any(not keep_earlier or curves[i].range()[1] >= keys[i][0, 0] for i in keys.keys() & curves.keys()):
        kept = space.id_data.animation_data.action.copy()
        kept.name, kept.use_fake_user = f"{space.id_data.name} Earlier Requests", True
        notice = f'{notice} The keys that it replaces are kept in "{kept.name}".'.lstrip()
    for index, points in keys.items():
        path, start = space.axes[index].path_from_id("value"), points[0, 0]
        for bag in () if keep_earlier else _assigned_bags(space.id_data):
            if old := bag.fcurves.find(path):
                bag.fcurves.remove(old)
        if earlier := request_curves(space).get(index):
            _cut(earlier, start)
        else:
            key_request(space, {start: {index: points[0, 1]}})
        curve = next(found for bag in _assigned_bags(space.id_data) if (found := bag.fcurves.find(path)))
        curve.mute, curve.extrapolation = False, "CONSTANT"
        for frame, value in points.tolist():
            curve.keyframe_points.insert(frame, value, options={"FAST"}).interpolation = "LINEAR"
        curve.update()
    return notice


def is_keyed_apart(space: Any) -> bool:
    """Return whether the request has keys, in an action to which more can be added."""
    return bool(request_curves(space)) and _is_ours(space.id_data.animation_data.action, space.id_data)


def keys_set_aside(rig: Object) -> Action | None:
    """Return the requests' own action, if the rig plays another."""
    own, playing = _own_action(rig), rig.animation_data and rig.animation_data.action
    return own if own and playing and own != playing else None


def resume_keys(rig: Object) -> None:
    """Make the requests' own action the rig's again."""
    if not keys_set_aside(rig):
        raise BlendSpaceError(f'"{rig.name}" has no request keys set aside. Key the request, or take a test drive.')
    use_own_action(rig)


def forget_keys(item: Any) -> None:
    """Call before removing a space or an axis. Keys address them by index, and would pass to the next one."""
    rig, (collection, _, number) = item.id_data, item.path_from_id()[:-1].rpartition("[")
    later = range(int(number) + 1, len(rig.path_resolve(collection)))
    lists = [example.path_from_id("positions") for example in space_of(item).examples if collection.endswith("axes")]
    renumber_keys(rig, [collection, *lists], {int(number): None, **{row: row - 1 for row in later}})


def renumber_keys(rig: Object, lists: Sequence[str], rows: Mapping[int, int | None]) -> None:
    """Send the keys and drivers on the `lists` at these paths, and the drivers that read them, to their items' new
    `rows`. Those whose row is None are removed, or read nothing."""
    pattern = re.compile(f"({'|'.join(map(re.escape, lists))})" + r"\[(\d+)\](.*)")

    def moved(path: str) -> str:
        found = pattern.fullmatch(path)
        row = rows.get(int(found[2]), found[2]) if found else None
        return path if not found else "" if row is None else f"{found[1]}[{row}]{found[3]}"

    unshare(rig)
    for curves in _keyed_lists(rig):
        for curve in list(curves):
            if not (path := moved(curve.data_path)):
                curves.remove(curve)
            elif path != curve.data_path:
                curve.data_path = path
    users = {rig, *bpy.data.user_map(subset=[rig])[rig]}
    for user in (*users, *(getattr(user, "node_tree", None) for user in users)):
        for curve in getattr(getattr(user, "animation_data", None), "drivers", ()):
            for target in (target for variable in curve.driver.variables for target in variable.targets):
                if target.id == rig and moved(target.data_path) != target.data_path:
                    target.data_path = moved(target.data_path)
    rig.update_tag()


def unshare(rig: Any) -> None:
    """Call before changing keys. A duplicate or an override plays its original's action, and gets a copy of it."""
    animation, stored = rig.animation_data, settings(rig)
    slot = getattr(animation, "action_slot", None)
    examples = {example.action for space in stored.spaces for example in space.examples}
    others = [other for other in file_rigs() if other != rig]
    if slot:  # With another slot of the same action, it has keys of its own.
        others = [other for other in others if _slot_in(other, animation.action) in (None, slot)]
    theirs = {getattr(*held) for other in others for held in _holders(other)}
    for action in dict.fromkeys(getattr(*held) for held in _holders(rig)):
        if not action or action in examples or not (action.library or action in theirs):
            continue
        if any(curve.data_path.startswith(_PREFIX) for curve in slots.all_curves(action)):
            copy = action.copy()
            if _is_ours(copy, rig):
                copy.name, copy.use_fake_user = _own_name(rig), True
            for holder, name in (held for held in _holders(rig) if getattr(*held) == action):
                chosen = getattr(holder, "action_slot", None)
                setattr(holder, name, copy)
                if chosen:
                    holder.action_slot = copy.slots[chosen.identifier]


def remember_keys(rig: Object) -> None:
    """Call before assigning another action, so that the request's keys can be found again under any name."""
    playing = rig.animation_data and rig.animation_data.action
    if playing and slots.all_curves(playing) and _keys_only_requests(playing):
        settings(rig).request_keys = playing


def check_local(rig: Object) -> None:
    if rig.library:
        raise BlendSpaceError(f'"{rig.name}" is linked from another file. Make it local, or override it, to key it.')


def check_keyable(rig: Object) -> None:
    check_version(rig)
    check_local(rig)
    animation = rig.animation_data
    if animation and animation.use_tweak_mode and not (animation.action and _is_ours(animation.action, rig)):
        raise BlendSpaceError(f'"{rig.name}" is in the NLA\'s Tweak Mode. Leave it to key the request.')


def _holders(rig: Any) -> list[tuple[Any, str]]:
    """Return what may hold an action with keys on the rig's settings, and in which property."""
    animation = rig.animation_data
    free = animation and not animation.use_tweak_mode
    playing = [animation, *slots.nla_strips(rig)] if free else []
    return [(settings(rig), "request_keys"), (settings(rig), "graph_keys"), *((held, "action") for held in playing)]


def _slot_in(rig: Object, action: Action) -> Any:
    animation = rig.animation_data
    return animation.action_slot if animation and animation.action == action else None


def _keyed_lists(rig: Object) -> list[Any]:
    """Return the rig's drivers, and the curves of each action that it plays, other than its examples."""
    animation = rig.animation_data
    if not animation:
        return []
    actions = {*slots.played_actions(rig), _own_action(rig)}  # Its own may be set aside for now.
    actions -= {example.action for space in settings(rig).spaces for example in space.examples}
    bags = [bag for action in actions if action and not action.library for bag in slots.bags(action)]
    own = [bag for bag in bags if not slots.SLOTTED or rig in (bag.slot.users() or [rig])]
    return [*(bag.fcurves for bag in own), animation.drivers]


def _assigned_bags(rig: Any) -> list[Any]:
    animation = rig.animation_data
    bags = slots.bags(animation.action) if animation and animation.action else []
    return [bag for bag in bags if not slots.SLOTTED or bag.slot == animation.action_slot]


def _cut(curve: FCurve, frame: float) -> None:
    """End `curve` with a key on `frame`, and keep its shape until then."""
    points = curve.keyframe_points
    for key in points:
        key.handle_left_type = key.handle_right_type = "FREE"
    before = [key.interpolation for key in points if key.co.x < frame]
    points.insert(frame, curve.evaluate(frame))  # Blender splits a segment whose handles are free.
    if before and len(before) == len(points) - 1:
        points[-2].interpolation = "LINEAR"
    while points[-1].co.x > frame:
        points.remove(points[-1], fast=True)
    points[-1].handle_left_type = "FREE"


def _set_quietly(space: BlendSpaceSettings, values: list[float]) -> None:
    space.axes.foreach_set("value", values)  # It fires no update, so the preview does not solve each key.


def _own_name(rig: Object) -> str:
    return f"{rig.name} Requests"


def _own_action(rig: Object) -> Action | None:
    return settings(rig).request_keys or bpy.data.actions.get((_own_name(rig), None))


def _keys_only_requests(action: Action) -> bool:
    return all(curve.data_path.startswith(_PREFIX) for curve in slots.all_curves(action))


def _is_ours(action: Action, rig: Object) -> bool:
    """Return whether `action` keys nothing but requests, and is nobody's example."""
    examples = (example for space in settings(rig).spaces for example in space.examples)
    return not action.library and _keys_only_requests(action) and all(example.action != action for example in examples)


def use_own_action(rig: Object) -> str:
    check_keyable(rig)
    unshare(rig)
    before = preview_copy.assigned(rig)
    if before and _is_ours(before, rig):
        settings(rig).request_keys = before
        return ""
    action = _own_action(rig)
    if action is None or not _is_ours(action, rig):
        action = bpy.data.actions.new(_own_name(rig))
        slots.empty_bag(action, rig)
    action.use_fake_user, settings(rig).request_keys = True, action
    slots.assign(rig, action)
    if before and not before.users:
        before.use_fake_user = True
    instead = f' in place of "{before.name}", which is unchanged' if before else ""
    return f'The request is keyed in "{action.name}", now the rig\'s action{instead}.'
