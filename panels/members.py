"""A combined space's members."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon.editing.display_properties import axis_title, listed_axes
from ..blender_addon.editing.selection import active_space
from ..blender_addon.properties.reading import member_spaces
from .base import SpacePanel, message


class BLENDSPACE_UL_members(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        member = member_spaces(data)[index]
        split = layout.split(factor=0.45)
        split.label(text=(member or item).name, icon="NONE" if member else "ERROR", translate=False)
        detail = split.row()
        detail.active = False
        detail.label(text=", ".join(map(axis_title, listed_axes(member))) if member else "Removed", translate=False)


class BLENDSPACE_PT_members(SpacePanel):
    bl_label = "Members"

    @classmethod
    def poll(cls, context: Any) -> bool:
        space: Any = active_space(context)
        return space is not None and bool(space.members)

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        row = layout.row()
        row.template_list("BLENDSPACE_UL_members", "", space, "members", space, "active_member", rows=3)
        buttons = row.column(align=True)
        buttons.operator_menu_enum("blendspace.add_member", "member", text="", icon="ADD")
        buttons.operator("blendspace.remove_member", text="", icon="REMOVE")
        choosing = [axis.title for axis in space.axes if axis.chooses]
        how = f"One plays, chosen by {' and '.join(choosing)}" if choosing else "They mix evenly"
        message(context, layout, f"{how}. Scale and Chooses are under Axes.", "INFO")
        self.draw_warnings(context, layout, space)


CLASSES = (BLENDSPACE_UL_members, BLENDSPACE_PT_members)
