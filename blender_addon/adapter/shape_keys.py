"""The shape keys that go with a rig's action.

They are keyed on each mesh's Key data-block: in a slot of the same action from Blender 4.4, or in another action.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from ...core.analysis.sides import other_side
from ...core.anim.clip import Channel, ValueCurve
from ...core.anim.shape_keys import shape_channel, shape_key_of, unescaped
from . import curves, slots
from .character import all_meshes_of

COMPANIONS = "blend_spaces_shape_keys"  # Before 4.4, a bake points to the action of each Key, by that Key's name.
_VALUE = re.compile(r'key_blocks\["(.*)"\]\.value')
_FILLER = re.compile(r"[\W_]+|shape|keys?|face|facial|morphs?|action", re.IGNORECASE)


def keys_of(rig: Object) -> dict[Any, list[Object]]:
    """Return the Key data-blocks of the rig's meshes, and the objects that have each."""
    found: dict[Any, list[Object]] = {}
    for obj in all_meshes_of(rig) if bpy.data.shape_keys else ():
        if obj.type == "MESH" and (key := obj.data.shape_keys):  # type: ignore[union-attr]
            found.setdefault(key, []).append(obj)
    return found


def key_block(path: str) -> Any:
    """Return the shape key that a channel's path stands for, or None."""
    names = shape_key_of(path)
    key = names and bpy.data.shape_keys.get(names[0])
    return key.key_blocks.get(names[1]) if names and key else None


def curves_with(action: Action, rig: Object) -> dict[Channel, FCurve]:
    """Return the curves of shape keys that play together with `action`."""
    found = {}
    for key, bag in _bags(action, rig):
        driven = {curve.data_path for curve in key.animation_data.drivers} if key.animation_data else ()
        for curve in bag.fcurves:
            name = _block_name(curve)
            if name in key.key_blocks and not (curve.is_empty or curves.is_muted(curve) or curve.data_path in driven):
                found[shape_channel(key.name, name)] = curve
    return found


def read(action: Action, rig: Object, frames: np.ndarray) -> dict[Channel, ValueCurve]:
    """Return them at `frames`. Where a clip does not key one that another does, it is off."""
    found: dict[Channel, ValueCurve] = {}
    for channel, curve in curves_with(action, rig).items():
        block = key_block(channel[0])
        found[channel] = ValueCurve(np.clip(curves.ask_blender(curve, frames), block.slider_min, block.slider_max), 0.0)
        twin = other_side(block.name, block.id_data.key_blocks.keys())  # A mirrored example winks with the other eye.
        found.setdefault(shape_channel(block.id_data.name, twin), ValueCurve(np.zeros(len(frames)), 0.0))
    return found


def write(action: Action, frames: np.ndarray, values: Mapping[Channel, np.ndarray]) -> None:
    """Key the (frames,) `values` of shape keys with `action`, in place of any that it has."""
    for slot in [slot for slot in getattr(action, "slots", ()) if slot.target_id_type == "KEY"]:
        action.slots.remove(slot)
    bags: dict[str, Any] = {}
    for (path, _), own in values.items():
        if block := key_block(path):
            owner = block.id_data.name
            bags[owner] = bags.get(owner) or _new_bag(action, owner)
            curves.set_keys(bags[owner].fcurves.new(block.path_from_id("value")), frames, own)
    action.pop(COMPANIONS, None)
    if bags and not slots.SLOTTED:
        action[COMPANIONS] = bags


def companions(action: Action) -> dict[str, Action]:
    """Return the actions that `write` made beside `action`, by the name of their Key."""
    held: Any = action.get(COMPANIONS)
    return {name: one for name, one in held.items() if isinstance(one, Action)} if hasattr(held, "items") else {}


def assign(rig: Object, action: Action) -> list[Action]:
    """Let the rig's meshes play the shape keys that go with `action`. Return the actions that they had."""
    before: list[Action] = []
    for key, bag in _bags(action, rig):
        if not key.library and not (animation := key.animation_data_create()).use_tweak_mode:
            before += filter(None, [animation.action])
            animation.action = bag.id_data
            if slots.SLOTTED:
                animation.action_slot = bag.slot
    return before


def play(key: Any, action: Action) -> None:
    """Assign what `write` has keyed for `key`."""
    key.animation_data_create().action = companions(action).get(key.name, action)
    if slots.SLOTTED:
        key.animation_data.action_slot = action.slots[f"KE{key.name}"]


def hand_over(old: Action, new: Action) -> None:
    """Let whatever plays the shape keys of `old` play those of `new`. Slots' handles differ from action to action."""
    for owner, earlier in companions(old).items():
        if later := companions(new).get(owner):
            earlier.user_remap(later)
            bpy.data.actions.remove(earlier)
    for key in bpy.data.shape_keys if slots.SLOTTED else ():
        animation: Any = key.animation_data
        strips = (strip for track in animation.nla_tracks for strip in track.strips) if animation else ()
        for user in (one for one in (animation, *strips) if one and one.action == old and one.action_slot):
            slot = new.slots.get(user.action_slot.identifier)
            user.action, user.action_slot = new, slot


def adopt(action: Action, other: Action, owner: str) -> None:
    """Copy the keys that an importer put in `other`, for the Key `owner`, into a slot of `action`."""
    bag = _new_bag(action, owner)
    for curve in slots.all_curves(other):
        curves.set_keys(bag.fcurves.new(curve.data_path), *curves.points(curve, "co").T)


def _new_bag(action: Any, owner: str) -> Any:
    if slots.SLOTTED:
        return action.layers[0].strips[0].channelbag(action.slots.new("KEY", owner), ensure=True)
    made: Any = bpy.data.actions.new(f"{action.name}_{owner}")
    made.id_root = "KEY"
    return made


def _bags(action: Action, rig: Object) -> Iterator[tuple[Any, Any]]:
    """Yield each Key that `action` animates, and what holds its curves."""
    keys = keys_of(rig)
    others = [one for one in bpy.data.actions if one != action and _has_only_shapes(one)] if keys else []
    tracks = {name for name, one in _stashed(rig) if one == action}
    for key, objects in keys.items():
        names = [key.name, key.user.name, *(obj.name for obj in objects)]
        paired = [
            action,
            *filter(None, [companions(action).get(key.name)]),
            *(one for name, one in _stashed(key) if name in tracks and not name.startswith("NlaTrack")),
            *(one for one in others if _stem(one.name, names) == _stem(action.name, [rig.name])),
        ]
        for one in paired:
            fitting = [bag for bag in slots.bags(one) if any(_block_name(c) in key.key_blocks for c in bag.fcurves)]
            if mine := [bag for bag in fitting if not _is_anothers(bag, key, names)]:
                yield key, mine[0]
                break


def _is_anothers(bag: Any, key: Any, names: list[str]) -> bool:
    """Return whether a slot is plainly for another mesh, which may have shape keys of the same names."""
    if not slots.SLOTTED or bag.slot.name_display in names or key in bag.slot.users():
        return False
    return bool(bag.slot.users()) or bag.slot.name_display in bpy.data.shape_keys


def _stashed(owner: Any) -> list[tuple[str, Action]]:
    """Exporters join the NLA tracks of one name into one clip. Those that Blender stashes are numbered by chance."""
    tracks = owner.animation_data.nla_tracks if owner.animation_data else ()
    named = (track for track in tracks if not track.name.startswith("["))
    return [(track.name, strip.action) for track in named for strip in track.strips if strip.action]


def _has_only_shapes(action: Action) -> bool:
    firsts = [bag.fcurves[0].data_path for bag in slots.bags(action) if len(bag.fcurves)]
    return bool(firsts) and all(path.startswith("key_blocks") for path in firsts)


def _stem(name: str, owners: list[str]) -> str:
    """Return "walk" for "Walk_Face", "Key|Walk" and the like."""
    for owner in sorted(owners, key=len, reverse=True):
        name = re.sub(rf"^{re.escape(owner)}(?=[\W_])|(?<=[\W_]){re.escape(owner)}$", "", name)
    return _FILLER.sub("", name).casefold()


def _block_name(curve: FCurve) -> str:
    found = _VALUE.fullmatch(curve.data_path)
    return unescaped(found[1]) if found else ""
