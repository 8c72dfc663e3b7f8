"""A space's settings, and overrides for what was detected."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon import cache
from .base import SpacePanel, message


class BLENDSPACE_PT_options(SpacePanel):
    bl_label = "Options"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        column = layout.column(align=True)
        row = column.row()
        row.active = not space.idle_to_move
        row.prop(space, "loop")
        if space.idle_to_move or not space.loop:
            column.prop(space, "idle_to_move")
        layout.prop(space, "root", icon="BONE_DATA", placeholder="Detect")
        layout.prop(space, "forward")
        built = cache.peek(space).space
        if built:
            bone = built.skeleton.names[built.anchor]
            carrier = f'"{bone}"' if bone else "the object"
            message(context, layout, f"Travel is on {carrier}, and forward is {built.profile.forward_name}.", "INFO")
        layout.operator("blendspace.add_demo", icon="OUTLINER_OB_ARMATURE")


CLASSES = (BLENDSPACE_PT_options,)
