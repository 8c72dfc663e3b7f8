"""A space's axes and their ranges."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon import cache
from ..blender_addon.editing.display_properties import axis_title, in_scene_units, listed_axes
from .base import SpacePanel, value_text


class BLENDSPACE_UL_axes(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.45)
        split.label(text=axis_title(item), icon="LOCKED" if item.locked else "NONE", translate=False)
        state = cache.peek(data)
        if state.space and state.is_current and item.kind != "trajectory":
            axis, (low, high) = state.space.axes[index], state.space.ranges[index]
            text = f"{value_text(context.scene, axis, low, unit=False)} to {value_text(context.scene, axis, high)}"
            split.label(text=text, translate=False)

    def filter_items(self, context: Any, data: Any, name: str) -> Any:
        """A trajectory is one row."""
        listed = listed_axes(data)
        words = self.filter_name.casefold().strip("*")
        return [self.bitflag_filter_item * (a in listed and words in axis_title(a).casefold()) for a in data.axes], []


class BLENDSPACE_PT_axes(SpacePanel):
    bl_label = "Axes"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        row = layout.row()
        row.template_list("BLENDSPACE_UL_axes", "", space, "axes", space, "active_axis", rows=2)
        buttons = row.column(align=True)
        buttons.operator_menu_enum("blendspace.add_axis", "kind", text="", icon="ADD")
        buttons.operator("blendspace.remove_axis", text="", icon="REMOVE")
        if len(space.axes) > 1:
            for direction in ("UP", "DOWN"):
                buttons.operator("blendspace.move_axis", text="", icon=f"TRIA_{direction}").direction = direction
        if space.active_axis >= len(space.axes):
            return
        axis = space.axes[space.active_axis]
        layout.use_property_split = True
        if axis.kind == "trajectory":
            layout.prop(axis, "whole_locked")
            return
        layout.prop(axis, "kind")
        if space.members:
            layout.prop(axis, "scale")
            layout.prop(axis, "chooses")
        layout.prop(axis, "label" if axis.kind == "manual" else "window", slider=True)
        layout.prop(axis, "locked")
        layout.prop(axis, "own_range")
        if axis.use_range:
            column = layout.column(align=True)
            column.prop(axis, in_scene_units(axis, "minimum"), text="Min")
            column.prop(axis, in_scene_units(axis, "maximum"), text="Max")


CLASSES = (BLENDSPACE_UL_axes, BLENDSPACE_PT_axes)
