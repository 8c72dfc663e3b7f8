"""Warping: how a space delivers what its examples do not reach."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon import cache
from .base import SpacePanel, message


class BLENDSPACE_PT_warping(SpacePanel):
    bl_label = "Warp"
    bl_parent_id = "BLENDSPACE_PT_improve"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        layout.prop(space.warp, "enabled")
        column = layout.column()
        column.active = space.warp.enabled
        for name in ("grows_ranges", "lean", "stride", "hip_turn", "stance"):
            column.prop(space.warp, name)
        built = cache.peek(space).space
        if built and space.warp.enabled and not built.warps:
            text = "Only a looping space of gaits warps, on axes of speed, turn rate, direction or slope."
            message(context, layout, text, "INFO")
        layout.operator("blendspace.make_example", icon="ADD")


CLASSES = (BLENDSPACE_PT_warping,)
