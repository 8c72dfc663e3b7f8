"""Checking a space. The other ways to improve it are panels within this one."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon.checking import last_check
from ..core.analysis.axes import short
from .base import SpacePanel, message


class BLENDSPACE_PT_improve(SpacePanel):
    bl_label = "Improve"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        column = layout.column(align=True)
        column.prop(space, "foot_lock")
        if not space.members:
            column.prop(space, "sync_pose_markers")
        row = layout.row(align=True)
        row.operator("blendspace.check", icon="VIEWZOOM")
        row.operator("blendspace.check_report", text="Report\u2026", icon="URL")
        result = last_check(space)
        if result is None:
            return
        column = layout.column(align=True)
        for name, figure in result["figures"].items():
            split = column.split(factor=0.65, align=True)
            split.alert = not figure["passed"]
            split.label(text=figure["label"], icon="CHECKMARK" if figure["passed"] else "ERROR")
            worst = f"{short(figure['worst'], 3 if figure['limit'] < 1 else 1)} {figure['unit']}"
            split.operator("blendspace.go_to_worst", text=worst, translate=False).figure = name
        for line in result["advice"]:
            message(context, layout, line, "LIGHT")


CLASSES = (BLENDSPACE_PT_improve,)
