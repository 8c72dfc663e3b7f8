"""The settings that few spaces need."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon import cache
from .base import SpacePanel, draw_names, message


class BLENDSPACE_PT_options(SpacePanel):
    bl_label = "Options"
    bl_parent_id = "BLENDSPACE_PT_improve"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        column = layout.column(align=True)
        row = column.row()
        row.active = not space.idle_to_move
        row.prop(space, "loop")
        if space.idle_to_move or not space.loop:
            column.prop(space, "idle_to_move")
        layout.label(text="In place of the rig's own:")
        layout.prop(space, "root", icon="BONE_DATA", placeholder="As the rig")
        layout.prop(space, "forward")
        draw_names(layout, space, "feet", "BONE_DATA")
        built = cache.peek(space).space
        if built:
            bone = built.skeleton.names[built.anchor]
            carrier = f'"{bone}"' if bone else "the object"
            message(context, layout, f"Travel is on {carrier}, and forward is {built.profile.forward_name}.", "INFO")


CLASSES = (BLENDSPACE_PT_options,)
