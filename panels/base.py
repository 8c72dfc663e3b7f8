"""What panels share: where they sit, wrapped messages, and values in the scene's units."""

from __future__ import annotations

import math
import textwrap
from typing import Any

import blf
import bpy
from bpy.types import Context, Panel, UILayout

from ..blender_addon import cache
from ..blender_addon.adapter import redraws
from ..blender_addon.editing import preview_copy
from ..blender_addon.editing.display_properties import names_in
from ..blender_addon.editing.selection import active_space
from ..blender_addon.properties import settings
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.analysis.axes import Axis, short

_POPOVER, _NARROWEST = 260, 60  # Pixels that text wraps to, outside a sidebar and at the least.


class Sidebar(Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Blend Spaces"


class SpacePanel(Sidebar):
    """A panel about the active space, hidden while there is none."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_space(context) is not None

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.use_property_decorate = False
        with redraws.drawing():
            self.draw_space(context, layout, active_space(context))

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        raise NotImplementedError

    def draw_warnings(self, context: Context, layout: UILayout, space: BlendSpaceSettings) -> None:
        if warnings := cache.peek(space).warnings:
            header, body = layout.panel("blendspace_warnings", default_closed=True)
            header.label(text=f"{len(warnings)} to Look At", icon="ERROR")
            for warning in warnings if body else ():
                message(context, body, warning, "DOT")


class ExamplesPanel(SpacePanel):
    """Hidden for a combined space, which has no examples of its own."""

    @classmethod
    def poll(cls, context: Any) -> bool:
        space: Any = active_space(context)
        return space is not None and not space.members


def message(context: Any, layout: Any, text: str, icon: str = "NONE") -> None:
    """Draw `text` on as many lines as the sidebar's width needs; a label would cut it short."""
    scale = context.preferences.system.ui_scale or 1.0
    blf.size(0, context.preferences.ui_styles[0].widget.points * scale)
    width = context.region.width if context.region.type == "UI" else _POPOVER * scale
    room = max(width - (88 if icon != "NONE" else 66) * scale, _NARROWEST * scale)
    lines = [""]
    for word in (piece for whole in text.split() for piece in _pieces(whole, room)):
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and blf.dimensions(0, longer)[0] > room:
            lines.append(word)
        else:
            lines[-1] = longer
    column = layout.column(align=True)
    column.scale_y = 0.8
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number and icon != "NONE" else icon, translate=False)


def _pieces(word: str, room: float) -> list[str]:
    """Cut a word that is wider than `room`, as a path or a clip's name may be."""
    width = blf.dimensions(0, word)[0]
    return textwrap.wrap(word, max(int(len(word) * room / width) - 1, 1)) if width > room else [word]


def draw_names(layout: Any, holder: Any, setting: str, icon: str) -> None:
    """Draw a stored list of names, a row for each, over the picker that adds one."""
    column = layout.column(align=True)
    for number, name in enumerate(names_in(holder, setting)):
        row = column.row(align=True)
        row.label(text=name, icon=icon, translate=False)
        removing = row.operator("blendspace.remove_name", text="", icon="X", emboss=False)
        removing.list, removing.row = setting, number
    picker = f"add_{setting}"
    column.prop(holder, picker, text="", icon="ADD", placeholder=holder.bl_rna.properties[picker].name)


def draw_preview_copy(context: Context, layout: UILayout, rig: Any) -> None:
    stored = settings(rig)
    if stored.preview and preview_copy.is_tweaking_source(rig):
        message(context, layout, preview_copy.TWEAKING, "PAUSE")
    elif preview_copy.is_assigned(rig) and stored.preview_original:
        message(
            context, layout, f'Keys go in a copy. To edit "{stored.preview_original.name}", click its pencil.', "INFO"
        )


def value_text(scene: Any, axis: Axis, value: float, unit: bool = True) -> str:
    """Return a value in core units as the scene shows such values."""
    name = axis.kind.unit
    if name.startswith("deg"):
        return short(math.degrees(value), 1) + (name.replace("deg", "\u00b0") if unit else "")
    if name and scene.unit_settings.system == "IMPERIAL":
        feet = value / bpy.utils.units.to_value("IMPERIAL", "LENGTH", "1ft")
        return short(feet) + (" " + name.replace("m", "ft") if unit else "")
    return f"{short(value)} {name if unit else ''}".rstrip()
