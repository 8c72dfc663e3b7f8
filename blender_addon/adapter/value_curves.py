"""Keyed values that are no transforms: custom properties, constraint influences, bendy-bone settings."""

from __future__ import annotations

import re
from typing import Any

import bpy
import numpy as np
from bpy.types import FCurve, Object

from ...core.anim.clip import Channel, ValueCurve
from .curves import ask_blender
from .shape_keys import key_block

Custom = tuple[Any, dict[str, Any]]  # A custom property's value, and its default, limits and so on.
_CUSTOM = re.compile(r'(.*?)\["((?:[^"\\]|\\.)*)"\]$')


def read_extra(rig: Object, curve: FCurve, frames: np.ndarray) -> ValueCurve | None:
    """Return `curve` at `frames`, or None if `rig` has no such property."""
    channel = (curve.data_path, curve.array_index)
    current = get_value(rig, channel)
    if current is None:
        return None
    owner, name, custom = _locate(rig, curve.data_path)
    if custom:
        rest = owner.id_properties_ui(name).as_dict().get("default", current)
    elif isinstance(owner, bpy.types.PoseBone) and not isinstance(current, str):
        prop: Any = owner.bl_rna.properties[name]
        rest = prop.default_array if prop.is_array else prop.default
    else:
        rest = current  # A constraint has no rest but the way that it is set up.
    if hasattr(rest, "__len__") and not isinstance(rest, str):
        rest = rest[curve.array_index]
    if isinstance(rest, str):
        rest = owner.bl_rna.properties[name].enum_items[rest].value
    return ValueCurve(ask_blender(curve, frames), float(rest), discrete=not isinstance(current, float))


def get_value(rig: Object, channel: Channel) -> Any:
    """Return the channel's present value, or None if `rig` has no such property or it cannot be keyed."""
    try:
        owner, name, custom = _locate(rig, channel[0])
        value = owner[name] if custom else getattr(owner, name)
        if isinstance(value, str):
            return value if not custom and owner.bl_rna.properties[name].type == "ENUM" else None
        value = value[channel[1]] if hasattr(value, "__len__") else value
    except (ValueError, KeyError, AttributeError, IndexError, TypeError):
        return None
    return value if isinstance(value, int | float) else None


def set_value(rig: Object, channel: Channel, value: float | str) -> None:
    """Set the channel in its own type, if `rig` still has it."""
    current = get_value(rig, channel)
    if current is None:
        return
    owner, name, custom = _locate(rig, channel[0])
    typed: Any = value
    if not isinstance(current, str):
        typed = type(current)(value)
    elif not isinstance(value, str):
        items = owner.bl_rna.properties[name].enum_items
        typed = next((item.identifier for item in items if item.value == int(value)), current)
    if typed == current:
        return
    holder = owner[name] if custom else getattr(owner, name)
    if hasattr(holder, "__len__") and not isinstance(holder, str):
        holder[channel[1]] = typed
    elif custom:
        owner[name] = typed
    else:
        setattr(owner, name, typed)


def describe_custom(rig: Object, path: str) -> Custom | None:
    """Return the custom property at `path`, or None if `rig` has no such one that can be keyed."""
    if not _CUSTOM.match(path) or get_value(rig, (path, 0)) is None:
        return None
    owner, name, _ = _locate(rig, path)
    value = owner[name]
    return (value.to_list() if hasattr(value, "to_list") else value), owner.id_properties_ui(name).as_dict()


def ensure_custom(rig: Object, path: str, custom: Custom) -> None:
    """Give `rig` the custom property at `path`, unless it has one."""
    owner, name, _ = _locate(rig, path)
    if name not in owner:
        owner[name] = custom[0]
        owner.id_properties_ui(name).update(**custom[1])


def _locate(rig: Object, path: str) -> tuple[Any, str, bool]:
    """Return what owns the property at `path`, its name, and whether it is a custom one."""
    if block := key_block(path):
        return block, "value", False
    custom = _CUSTOM.match(path)
    if custom:
        parent, name = custom[1], bpy.utils.unescape_identifier(custom[2])
    else:
        parent, _, name = path.rpartition(".")
    return rig.path_resolve(parent) if parent else rig, name, bool(custom)
