"""Checksums that tell whether an action or a rig has changed. Blender announces edits only loosely."""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Action, Object

from ...core.skeleton import OBJECT
from ..actions import curves, slots
from ..actions.rig import read_skeleton
from ..actions.writing import Keys

_HAND_KEYED = 200  # A curve with more keys than this is baked, and its handles are too slow to read.


def of_keys(action: Action) -> int:
    """Return a checksum of where the keys are. It is the same in every Blender, so it may be stored."""
    checksum = 0
    for curve in sorted(slots.all_curves(action), key=lambda curve: (curve.data_path, curve.array_index)):
        checksum = zlib.crc32(_floats(curve.keyframe_points, "co"), checksum)
    return checksum


def of_written(keys: Keys) -> int:
    """Return what `of_keys` gives for the action that `keys` are written to, without reading it back."""
    return zlib.crc32(keys.points[_in_order(keys.curves)].tobytes())


@lru_cache(maxsize=1)
def _in_order(listed: tuple[Any, ...]) -> np.ndarray:
    return np.array(sorted(range(len(listed)), key=lambda row: listed[row].channel), int)


def of_action(action: Action) -> int:
    """Return a checksum of all that decides how `action` plays."""
    return of_ranges(action, [None])[0]


def of_ranges(action: Action, ranges: Sequence[tuple[float, float] | None]) -> list[int]:
    """Return a checksum of how `action` plays over each range of frames; None is the whole of it.

    A stride of a long take is told by its values, since reading every key of the take is far slower.
    """
    every = slots.all_curves(action)
    long = [curve for curve in every if len(curve.keyframe_points) > _HAND_KEYED]
    names = [slot.name_display for slot in slots.object_slots(action)]
    shared = hash((*names, *map(_outline, every)))
    short = len(long[0].keyframe_points) / 4 if long else 0
    strides = {frames for frames in ranges if frames and 0 <= frames[1] - frames[0] < short}
    found: dict[Any, bytes] = {at: curves.ask_all(long, curves.frames_between(*at)).tobytes() for at in strides}
    whole = () if strides >= set(ranges) else tuple(zlib.crc32(_floats(curve.keyframe_points, "co")) for curve in long)
    return [hash((shared, found.get(frames, whole))) for frames in ranges]


def of_curve(curve: Any) -> int:
    return hash((_outline(curve), _floats(curve.keyframe_points, "co")))


def _outline(curve: Any) -> int:
    """Return a checksum of `curve`, short of where the keys of a baked one are."""
    keys = curve.keyframe_points
    count = len(keys)
    parts = [curve.data_path, curve.array_index, curves.plays(curve), curve.extrapolation, count]
    if count > _HAND_KEYED:
        parts += [keys[0].interpolation, *curve.range()]
    elif count:
        modes = [0] * count
        keys.foreach_get("interpolation", modes)
        parts += [*modes, _floats(keys, "co")]
        if curves.BEZIER in modes:
            parts += [_floats(keys, "handle_left"), _floats(keys, "handle_right")]
        if max(modes) > curves.BEZIER:
            parts += [(key.easing, key.back, key.amplitude, key.period) for key in keys]
    if curve.modifiers:
        parts.append(repr([*map(_settings, curve.modifiers)]))
    return hash(tuple(parts))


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
