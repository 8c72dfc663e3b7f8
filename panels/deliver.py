"""Baking, exporting, and keeping both up to date."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.types import Context, UILayout

from ..blender_addon.outputs.listing import Output
from ..blender_addon.outputs.state_cache import peek_outputs
from .base import SpacePanel, message

_ENGINES = {"godot": "Godot", "unity": "Unity", "unreal": "Unreal"}
_ICONS = {"current": "CHECKMARK", "stale": "FILE_REFRESH", "edited": "USER", "missing": "QUESTION"}
_MOST_LISTED = 12


class BLENDSPACE_PT_deliver(SpacePanel):
    bl_label = "Deliver"

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        column = layout.column(align=True)
        row = column.row(align=True)
        for name, label in _ENGINES.items():
            row.operator("blendspace.export_folder", text=label).format = name
        row = column.row(align=True)
        row.operator("blendspace.bake", text="Bake Action", icon="ACTION")
        if space.last_bake in bpy.data.actions:
            row.operator("blendspace.show_bake", text="", icon="PLAY")
        row.menu("BLENDSPACE_MT_deliver", text="More")
        if stale := sum(output.state == "stale" for output in peek_outputs(space)):
            row = column.row()
            row.alert = True
            row.operator("blendspace.update_outputs", text=f"Update {stale} Stale", icon="FILE_REFRESH")


class BLENDSPACE_MT_deliver(bpy.types.Menu):
    bl_label = "Other Ways to Deliver"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("blendspace.bake_grid", text="Bake Grid\u2026", icon="MESH_GRID")
        layout.operator("blendspace.bake_list", text="Bake List\u2026", icon="FILE_TEXT")
        layout.separator()
        layout.menu_contents("BLENDSPACE_MT_export")


class BLENDSPACE_PT_bake(SpacePanel):
    bl_label = "Bake Options"
    bl_parent_id = "BLENDSPACE_PT_deliver"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        row = layout.row()
        row.enabled = space.repeats
        row.prop(space, "bake_cycles")
        layout.prop(space, "root_motion")
        column = layout.column(align=True)
        column.prop(space, "bake_in_place")
        column.prop(space, "bake_key_curves")


class BLENDSPACE_PT_outputs(SpacePanel):
    bl_label = "Bakes and Exports"
    bl_parent_id = "BLENDSPACE_PT_deliver"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        outputs = sorted(peek_outputs(space), key=lambda one: (one.kind == "action", one.state == "current"))
        if not outputs:
            message(context, layout, "What you bake and export is listed here, and marked when it goes stale.", "INFO")
            return
        column = layout.column(align=True)
        for output in outputs[:_MOST_LISTED]:
            _draw_output(context, column, output, space.name)
        if len(outputs) > _MOST_LISTED:
            column.label(text=f"And {len(outputs) - _MOST_LISTED} more", icon="BLANK1")
        layout.operator("blendspace.update_outputs", icon="FILE_REFRESH")


def _draw_output(context: Context, layout: Any, output: Output, space: str) -> None:
    row = layout.row(align=True)
    row.alert = output.state == "stale"
    name = (
        output.name.removeprefix(f"{space}_") if output.kind == "action" else f"{output.kind}: {Path(output.name).name}"
    )
    row.label(text=name, icon=_ICONS[output.state], translate=False)
    if output.row >= 0:
        row.operator("blendspace.forget_export", text="", icon="X", emboss=False).row = output.row
    if output.reason:
        note = layout.column()
        note.active = False
        message(context, note, output.reason, "BLANK1")


CLASSES = (BLENDSPACE_MT_deliver, BLENDSPACE_PT_deliver, BLENDSPACE_PT_bake, BLENDSPACE_PT_outputs)
