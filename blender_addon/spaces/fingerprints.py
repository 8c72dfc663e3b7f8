"""Checksums that tell whether an action or a rig has changed. Blender announces edits only loosely."""

from __future__ import annotations

import zlib
from collections.abc import Iterable
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.skeleton import OBJECT
from ..actions import curves, slots
from ..actions.rig import read_skeleton

_HAND_KEYED = 200  # A curve with more keys than this is baked, and its handles are too slow to read.


def of_keys(action: Action) -> int:
    """Return a checksum of where the keys are. It is the same in every Blender, so it may be stored."""
    checksum = 0
    for curve in sorted(slots.all_curves(action), key=lambda curve: (curve.data_path, curve.array_index)):
        checksum = zlib.crc32(_floats(curve.keyframe_points, "co"), checksum)
    return checksum


def of_action(action: Action) -> int:
    """Return a checksum of all that decides how `action` plays."""
    parts: list[Any] = [[slot.name_display for slot in slots.object_slots(action)]]
    return hash(repr([*parts, *map(of_curve, slots.all_curves(action))]))


def of_curve(curve: Any) -> int:
    keys = curve.keyframe_points
    parts = [
        curve.data_path,
        curve.array_index,
        curves.plays(curve),
        curve.extrapolation,
        zlib.crc32(_floats(keys, "co")),
    ]
    if len(keys) <= _HAND_KEYED:
        modes = np.empty(len(keys), np.int32)
        keys.foreach_get("interpolation", modes)
        parts.append(modes.tobytes())
        if (modes == curves.BEZIER).any():
            parts += [_floats(keys, "handle_left"), _floats(keys, "handle_right")]
        if (modes > curves.BEZIER).any():
            parts += [(key.easing, key.back, key.amplitude, key.period) for key in keys]
    else:
        parts.append(keys[0].interpolation)
    return hash(repr([*parts, *map(_settings, curve.modifiers)]))


def of_rig(rig: Object, driven: Iterable[bool]) -> int:
    """Return a checksum of the rest pose. `driven` says which of the object's three transforms the clips set."""
    skeleton = read_skeleton(rig)
    rest = skeleton.rest[OBJECT]
    arrays = [skeleton.offsets, skeleton.location_axes, skeleton.parents, skeleton.hinged, skeleton.deforms]
    arrays += [
        part for part, moves in zip((rest.location, rest.rotation, rest.scale), driven, strict=True) if not moves
    ]
    holders: list[Any] = [rig, *rig.pose.bones]  # type: ignore[union-attr]
    setup = [(holder.rotation_mode, [(c.type, c.enabled) for c in holder.constraints]) for holder in holders]
    return hash((skeleton.names, repr(setup), skeleton.delta_scale.tobytes(), *(array.tobytes() for array in arrays)))


def _floats(keys: Any, attribute: str) -> bytes:
    flat = np.empty(2 * len(keys), np.float32)
    keys.foreach_get(attribute, flat)
    return flat.tobytes()


def _settings(struct: Any) -> list[Any]:
    values = []
    for prop in struct.bl_rna.properties:
        value = getattr(struct, prop.identifier)
        if prop.type == "COLLECTION":
            values.append([_settings(item) for item in value])
        elif prop.type != "POINTER":
            values.append(value[:] if getattr(prop, "is_array", False) else value)
    return values
