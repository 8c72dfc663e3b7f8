"""Checksums of all that a user can change in an action. They are the same in every Blender, so they may be stored.

What is selected, active or folded is left out: Blender changes that as one looks at an action.
"""

from __future__ import annotations

import zlib
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, FCurve, Object

from . import slots
from .curves import AUTO_CLAMPED, EASING, HANDLES, key_values, settings_of
from .markers import EXACT_FRAMES
from .shape_keys import COMPANIONS

CURVES = "blend_spaces_curves"
_OUR_MARKS = {"blend_spaces_bake", "blend_spaces_own", slots.PREVIEW_MARK, CURVES, COMPANIONS, EXACT_FRAMES}
_UPGRADED = {"Legacy Slot", "Legacy Layer", "Layer"}  # Blender's names in an action from before 4.4.
_NEW_KEY = {"handle_left_type": AUTO_CLAMPED, "handle_right_type": AUTO_CLAMPED, "type": 0, "easing": 0}
_automatic: dict[int, bool] = {}  # By a hash of the keys and their handles.


def of_settings(action: Action, owner: Object, former_name: str = "") -> int:
    """Return a checksum of all but keys and markers. Actions written alike for `owner` share it, however long."""
    listed = slots.all_curves(action)
    span = action.frame_start, action.frame_end
    names = [slot.name_display for slot in getattr(action, "slots", ())]
    layers: Any = getattr(action, "layers", ())
    found = [
        (action.use_frame_range, action.use_cyclic, None if listed and span == listed[0].range()[:] else span),
        _custom_properties(action),
        [name for row, name in enumerate(names) if row or name not in {owner.name, former_name, *_UPGRADED}],
        [layer.name for layer in layers if layer.name not in _UPGRADED],
        [_group(group, owner) for bag in slots.bags(action) for group in bag.groups],
        [_curve(curve) for curve in listed],
    ]
    return zlib.crc32(repr(found).encode())


def of_markers(action: Action) -> int:
    """Return a checksum of the pose markers, which is 0 for none."""
    return zlib.crc32("".join(repr((marker.name, marker.frame)) for marker in action.pose_markers).encode())


def of_everything(action: Action, owner: Object) -> int:
    checksum, keys = (
        of_settings(action, owner) ^ of_markers(action),
        [curve.keyframe_points for curve in slots.all_curves(action)],
    )
    for name in ("co", *HANDLES, "interpolation", *_NEW_KEY, *EASING):
        checksum = zlib.crc32(key_values(keys, name).data, checksum)
    return checksum


def has_plain_keys(action: Action) -> bool:
    """Return whether the keys are as `curves.set_keys` leaves them, wherever they are."""
    keys = [curve.keyframe_points for curve in slots.all_curves(action)]
    ends = np.cumsum([len(points) for points in keys], dtype=int)
    if any((key_values(keys, name) != value).any() for name, value in {**_NEW_KEY, **dict.fromkeys(EASING, 0)}.items()):
        return False
    changes = np.flatnonzero(np.diff(key_values(keys, "interpolation")[:, 0])) + 1
    if not set(changes.tolist()) <= set(ends.tolist()):
        return False
    handles = {name: key_values(keys, name) for name in HANDLES}
    # Asking Blender counts as an edit of the action, which would have whoever watches for edits ask again for ever.
    seen = hash(tuple(values.tobytes() for values in (ends, key_values(keys, "co"), *handles.values())))
    if seen not in _automatic:
        _automatic[seen] = _has_automatic_handles(action, handles, ends)
    return _automatic[seen]


def _has_automatic_handles(action: Action, handles: dict[str, np.ndarray], ends: np.ndarray) -> bool:
    """A script can move a handle and leave it automatic. Only Blender knows where it would have been."""
    keys = [curve.keyframe_points for curve in slots.all_curves(action)]
    for curve in slots.all_curves(action):
        curve.update()
    if all(np.allclose(places, key_values(keys, name), atol=1e-5) for name, places in handles.items()):
        return True
    for name, places in handles.items():
        for points, own in zip(keys, np.split(places, ends), strict=False):
            points.foreach_set(name, own.ravel())
    return False


def is_asset(action: Action) -> bool:
    return bool(action.asset_data or action.preview)


def _curve(curve: FCurve) -> tuple[Any, ...]:
    keys = curve.keyframe_points
    return (
        (curve.data_path, curve.array_index, curve.group and curve.group.name),
        (curve.mute, curve.lock, curve.hide, curve.extrapolation, curve.auto_smoothing),
        curve.color[:] if curve.color_mode == "CUSTOM" else curve.color_mode,
        keys[0].interpolation if keys else [point.co[:] for point in curve.sampled_points],
        [settings_of(modifier) for modifier in curve.modifiers],
    )


def _group(group: Any, owner: Any) -> tuple[Any, ...]:
    bone = owner.pose and owner.pose.bones.get(group.name)
    # An editor that shows a bone's group gives it that bone's colours.
    given = {"DEFAULT", *((bone.color.palette, bone.bone.color.palette) if bone else ())}
    return group.name, group.mute, group.lock, group.use_pin, None if group.color_set in given else group.color_set


def _custom_properties(action: Action) -> list[tuple[str, Any]]:
    """From Blender 5, those that add-ons define are kept apart. Drawing one can leave an empty group behind."""
    defined = action.bl_system_properties_get() if bpy.app.version >= (5, 0) else None
    held = {**dict(defined.items() if defined else ()), **dict(action.items())}
    found = [(name, _plain(held[name])) for name in sorted(held.keys() - _OUR_MARKS)]
    return [(name, value) for name, value in found if value != {}]


def _plain(value: Any) -> Any:
    if isinstance(value, bpy.types.ID):
        return value.name
    if hasattr(value, "to_dict"):
        return {name: inner for name, item in value.items() if (inner := _plain(item)) != {}}
    return value.to_list() if hasattr(value, "to_list") else [*map(_plain, value)] if isinstance(value, list) else value
