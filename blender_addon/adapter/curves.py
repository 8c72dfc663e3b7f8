"""Reading and keying F-curves on whole arrays."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, bpy_struct

from .slots import SLOTTED

CONSTANT, LINEAR, BEZIER = range(3)  # `Keyframe.interpolation`, as `foreach_get` gives it.
FREE, AUTO_CLAMPED = 0, 4  # Handle types, likewise.
HANDLES, EASING = ("handle_left", "handle_right"), ("back", "amplitude", "period")
VIEW = {"rna_type", "select", "active", "show_expanded", "is_valid"}  # Blender changes these as one looks.
_ENUM = np.uint8  # As Blender keeps a key's enums. It copies its own type ten times faster than it converts another.
_GROUPS_MUTE = not SLOTTED  # Blender plays the curves of a muted group in a slotted action.


def plays(curve: FCurve) -> bool:
    """Return whether Blender would apply `curve`."""
    return not is_muted(curve) and not curve.is_empty


def is_muted(curve: FCurve) -> bool:
    return curve.mute or (_GROUPS_MUTE and curve.group is not None and curve.group.mute)


def frames_between(first: float, last: float) -> np.ndarray:
    """Return where a range is sampled: at both ends, and about once a frame."""
    return np.linspace(first, last, max(round(last - first), last > first) + 1)


def ask_blender(curve: FCurve, frames: np.ndarray) -> np.ndarray:
    """Return (frames,) values the sure way, which covers modifiers, easing and whole-number properties."""
    return np.fromiter(map(curve.evaluate, frames.tolist()), float, len(frames))


def ask_all(curves: Sequence[FCurve], frames: np.ndarray) -> np.ndarray:
    """As `ask_blender`, for (curves, frames) values in single precision."""
    listed = frames.tolist()
    values = chain.from_iterable(map(curve.evaluate, listed) for curve in curves)
    return np.fromiter(values, np.float32, len(curves) * len(listed)).reshape(len(curves), len(listed))


def set_keys(curve: FCurve, frames: np.ndarray, values: np.ndarray, interpolation: int = LINEAR) -> None:
    """Give an empty curve a key for each of the ascending (count,) `frames` and `values`."""
    keys = np.empty((len(frames), 2), np.float32)
    keys[:, 0], keys[:, 1] = frames, values
    add_keys(curve, keys, interpolation)
    curve.update()


def add_keys(curve: FCurve, keys: np.ndarray, interpolation: int) -> None:
    """As `set_keys`, from (count, 2) float32 frames and values. The keys have no handles until `curve.update()`."""
    held = curve.keyframe_points
    held.add(len(keys))
    held.foreach_set("co", keys.ravel())
    held.foreach_set("interpolation", np.full(len(keys), interpolation, _ENUM))


def points(curve: FCurve, attribute: str) -> np.ndarray:
    """Return the (keys, 2) frames and values of "co", "handle_left" or "handle_right"."""
    return key_values([curve.keyframe_points], attribute).astype(float)


def key_values(held: Sequence[Any], name: str) -> np.ndarray:
    """Return the (keys, 1 or 2) values of one property of some curves' `keyframe_points`, one curve after another."""
    width = 2 if name in ("co", *HANDLES) else 1
    kind = np.float32 if width == 2 or name in EASING else bool if name.startswith("select") else _ENUM
    ends = [0, *accumulate(width * len(keys) for keys in held)]
    values: np.ndarray = np.empty(ends[-1], kind)
    for keys, start, end in zip(held, ends, ends[1:], strict=False):
        keys.foreach_get(name, values[start:end])
    return values.reshape(-1, width)


def settings_of(struct: bpy_struct) -> list[Any]:
    """Return all that a user can set on a curve's modifier, as plain values."""
    found = []
    for about in (about for about in struct.bl_rna.properties if about.identifier not in VIEW):
        value = getattr(struct, about.identifier)
        if about.type == "COLLECTION":
            value = [settings_of(item) for item in value]
        found.append(value[:] if getattr(about, "is_array", False) else value)
    return found


def keyed_rotation_mode(curve: FCurve, frame: float) -> str | None:
    """Return the mode that a curve of `rotation_mode` sets, if its value is one."""
    modes: Any = bpy.types.PoseBone.bl_rna.properties["rotation_mode"]
    return next((item.identifier for item in modes.enum_items if item.value == round(curve.evaluate(frame))), None)
