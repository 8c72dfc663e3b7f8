"""The keys that work while the pointer is over the plot. They follow those of Blender's Edit Mode."""

from __future__ import annotations

from typing import Any

import bpy

from ..blender_addon.overlay.gizmo import KEYMAP

_ITEMS: tuple[tuple[str, str, dict[str, Any], dict[str, Any]], ...] = (  # operator, key, modifiers, properties
    ("gizmogroup.gizmo_tweak", "LEFTMOUSE", {"any": True}, {}),
    ("wm.call_menu", "RIGHTMOUSE", {}, {"name": "BLENDSPACE_MT_context"}),
    ("wm.call_menu", "X", {}, {"name": "BLENDSPACE_MT_delete"}),
    ("wm.call_menu", "DEL", {}, {"name": "BLENDSPACE_MT_delete"}),
    (
        "wm.context_toggle_enum",
        "TAB",
        {},
        {"data_path": "screen.blend_space_graph.mode", "value_1": "SCRUB", "value_2": "EDIT"},
    ),
    ("blendspace.select_examples", "A", {}, {"which": "ALL"}),
    ("blendspace.select_examples", "A", {"alt": True}, {"which": "NONE"}),
    ("blendspace.select_examples", "I", {"ctrl": True}, {"which": "INVERT"}),
    ("blendspace.place_example", "A", {"shift": True}, {}),
    ("blendspace.duplicate_examples", "D", {"shift": True}, {}),
    ("blendspace.add_extrapolated", "E", {}, {}),
    ("blendspace.mute_examples", "M", {}, {}),
    ("blendspace.restore_examples", "G", {"alt": True}, {}),
    ("blendspace.add_face", "F", {}, {}),
    ("blendspace.key_request", "I", {}, {}),
)


def _keymaps() -> Any:
    config = bpy.context.window_manager.keyconfigs.addon  # type: ignore[union-attr]
    return config.keymaps if config else None  # There is none in the background.


def register() -> None:
    if (keymaps := _keymaps()) is None:
        return
    keymap = keymaps.new(**KEYMAP)
    for operator, key, modifiers, values in _ITEMS:
        item = keymap.keymap_items.new(operator, key, "PRESS", **modifiers)
        for name, value in values.items():
            setattr(item.properties, name, value)


def unregister() -> None:
    if (keymaps := _keymaps()) is not None and (keymap := keymaps.find(**KEYMAP)):
        keymaps.remove(keymap)
