"""Animating a shot: the test drive, keyed requests and curves."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon.editing.request_keys import keys_set_aside
from ..core.analysis.axes import Axis
from .base import SpacePanel, message, value_text


class BLENDSPACE_UL_shortfalls(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.5)
        split.label(text=f"{item.first} to {item.last}", translate=False)
        split.label(text=Axis(item.axis).label)


class BLENDSPACE_PT_drive(SpacePanel):
    bl_label = "Animate a Shot"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        column = layout.column(align=True)
        row = column.row(align=True)
        row.scale_y = 1.4
        row.operator("blendspace.test_drive", icon="AUTO")
        column.operator("blendspace.bake_timeline", icon="ACTION")
        if keys_set_aside(space.id_data):
            column.operator("blendspace.resume_keys", icon="LOOP_BACK")
        layout.separator()

        chosen = space.drive
        layout.use_property_split = True
        layout.prop(chosen, "path")
        column = layout.column(align=True)
        column.prop(chosen, "timing")
        if chosen.timing != "KEYED":
            speed = "metres_a_second" if space.id_data.override_library else "speed"  # An override locks views.
            column.prop(chosen, speed if chosen.timing == "SPEED" else "arrive")
            column.prop(chosen, "ease")
        layout.prop(chosen, "target")
        layout.prop(chosen, "ground")
        layout.operator("blendspace.follow_curve", icon="CON_FOLLOWPATH")
        if chosen.shortfalls:
            self.draw_shortfalls(context, layout, chosen)

    def draw_shortfalls(self, context: Context, layout: UILayout, chosen: Any) -> None:
        layout.label(text="Too much on these frames:", icon="ERROR")
        layout.template_list("BLENDSPACE_UL_shortfalls", "", chosen, "shortfalls", chosen, "active_shortfall", rows=2)
        item = chosen.shortfalls[min(chosen.active_shortfall, len(chosen.shortfalls) - 1)]
        axis = Axis(item.axis)
        asked, given = (value_text(context.scene, axis, v * axis.kind.in_core) for v in (item.requested, item.reached))
        message(context, layout, f"It asks for {asked}, and the space gives {given}. Ease the path, or add an example.")


CLASSES = (BLENDSPACE_UL_shortfalls, BLENDSPACE_PT_drive)
