"""In-betweening, in the sidebars of the viewport and the Dope Sheet, and in the Key menu."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Panel

from ..blender_addon.editing.selection import active_rig
from .base import Sidebar


class _Inbetween:
    bl_label = "In-between"
    layout: Any

    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_rig(context) is not None

    def draw(self, context: Any) -> None:
        rig: Any = active_rig(context)
        layout, chosen = self.layout, rig.blend_spaces.inbetween
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(chosen, "model", placeholder="None")
        column = layout.column(align=True)
        column.active = bool(chosen.model)
        column.prop(chosen, "variation", slider=True)
        column.prop(chosen, "seed")
        column = layout.column(align=True)
        column.prop(chosen, "foot_lock")
        column.prop(chosen, "replace")
        layout.operator("blendspace.inbetween", icon="IPO_EASE_IN_OUT")
        layout.separator()

        column = layout.column(align=True)
        column.prop(chosen, "first")
        column.prop(chosen, "second")
        layout.prop(chosen, "frames")
        for name in ("exit", "entry"):
            row = layout.row(align=True, heading=name.title())
            row.prop(chosen, f"use_{name}", text="")
            frame = row.row()
            frame.active = getattr(chosen, f"use_{name}")
            frame.prop(chosen, name, text="")
        layout.operator("blendspace.transition", icon="NLA")


class BLENDSPACE_PT_inbetween(_Inbetween, Sidebar):
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012


class BLENDSPACE_PT_inbetween_keys(_Inbetween, Panel):
    bl_space_type = "DOPESHEET_EDITOR"
    bl_region_type = "UI"
    bl_category = Sidebar.bl_category


def _draw_key_menu(menu: Any, context: Any) -> None:
    if active_rig(context) is not None:
        menu.layout.separator()
        menu.layout.operator("blendspace.inbetween")
        menu.layout.popover(BLENDSPACE_PT_inbetween_keys.__name__, text="In-between and Transition")


CLASSES = (BLENDSPACE_PT_inbetween, BLENDSPACE_PT_inbetween_keys)


def register() -> None:
    bpy.types.DOPESHEET_MT_key.append(_draw_key_menu)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.DOPESHEET_MT_key.remove(_draw_key_menu)  # type: ignore[arg-type]
