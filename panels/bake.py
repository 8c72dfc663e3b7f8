"""Baking and exporting."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Context, UILayout

from .base import SpacePanel


class BLENDSPACE_PT_bake(SpacePanel):
    bl_label = "Bake and Export"

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        row = layout.row()
        cycles = row.row()
        cycles.enabled = space.repeats
        cycles.prop(space, "bake_cycles")
        row.prop(space, "bake_in_place")
        layout.prop(space, "bake_key_curves")
        column = layout.column(align=True)
        main = column.row(align=True)
        main.scale_y = 1.4
        main.operator("blendspace.bake", icon="ACTION")
        row = column.row(align=True)
        row.operator("blendspace.bake_grid", text="Grid\u2026", icon="MESH_GRID")
        row.operator("blendspace.bake_list", text="List\u2026", icon="FILE_TEXT")
        if space.last_bake in bpy.data.actions:
            layout.operator("blendspace.show_bake", text=space.last_bake, icon="PLAY", translate=False)
        layout.operator("blendspace.export", text="Export Table\u2026", icon="EXPORT")


CLASSES = (BLENDSPACE_PT_bake,)
