"""A space's axes and their ranges."""

from __future__ import annotations

from typing import Any

from bpy.types import UIList

from ..blender_addon.spaces import cache
from ..blender_addon.spaces.views import in_scene_units
from .base import SpacePanel, value_text


class BLENDSPACE_UL_axes(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.45)
        split.label(text=item.title, translate=False)
        state = cache.peek(data)
        if state.space and state.is_current:
            axis, (low, high) = state.space.axes[index], state.space.ranges[index]
            text = f"{value_text(context.scene, axis, low, unit=False)} to {value_text(context.scene, axis, high)}"
            split.label(text=text, translate=False)


class BLENDSPACE_PT_axes(SpacePanel):
    bl_label = "Axes"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        row = layout.row()
        row.template_list("BLENDSPACE_UL_axes", "", space, "axes", space, "active_axis", rows=2)
        buttons = row.column(align=True)
        buttons.operator_menu_enum("blendspace.add_axis", "kind", text="", icon="ADD")
        buttons.operator("blendspace.remove_axis", text="", icon="REMOVE")
        if space.active_axis >= len(space.axes):
            return
        axis = space.axes[space.active_axis]
        layout.use_property_split = True
        layout.prop(axis, "kind")
        layout.prop(axis, "label" if axis.kind == "manual" else "window", slider=True)
        layout.prop(axis, "own_range")
        if axis.use_range:
            column = layout.column(align=True)
            column.prop(axis, in_scene_units(axis, "minimum"), text="Min")
            column.prop(axis, in_scene_units(axis, "maximum"), text="Max")


CLASSES = (BLENDSPACE_UL_axes, BLENDSPACE_PT_axes)
