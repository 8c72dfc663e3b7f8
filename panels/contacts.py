"""The active example's contacts and sync markers."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon import cache
from ..blender_addon.editing import contact_markers
from ..blender_addon.overlay.placement import graph_settings
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.analysis.axes import short
from .base import ExamplesPanel, message

_MOST_CONTACTS = 8


class BLENDSPACE_UL_markers(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        split = layout.split(factor=0.33, align=True)
        split.prop(item, "name", text="", emboss=False)
        row = split.row(align=True)
        row.prop(item, "frame", text="")
        if data.own_contacts:
            row.prop(item, "frame_end", text="")


class BLENDSPACE_PT_contacts(ExamplesPanel):
    bl_label = "Contacts and Markers"
    bl_parent_id = "BLENDSPACE_PT_example"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        if space.active_example >= len(space.examples):
            return
        example = space.examples[space.active_example]
        if example.first:
            message(context, layout, "An extrapolated example follows its two sources.", "INFO")
            return
        layout.prop(graph_settings(context), "show_footfalls", text="Drag in Footfall Chart", icon="MOD_DYNAMICPAINT")
        if not example.own_contacts:
            self.draw_detected(layout.box().column(align=True), space)
        row = layout.row(align=True)
        row.enabled = not contact_markers.is_editing(space)
        row.operator("blendspace.edit_contacts", icon="MARKER_HLT")
        if example.own_contacts:
            row.operator("blendspace.detect_contacts", text="", icon="LOOP_BACK")
        if not example.markers:
            layout.operator("blendspace.add_marker", icon="MARKER")
            return
        row = layout.row()
        row.template_list("BLENDSPACE_UL_markers", "", example, "markers", example, "active_marker", rows=2)
        buttons = row.column(align=True)
        buttons.operator("blendspace.add_marker", text="", icon="ADD")
        buttons.operator("blendspace.remove_marker", text="", icon="REMOVE")

    def draw_detected(self, layout: UILayout, space: BlendSpaceSettings) -> None:
        state = cache.peek(space)
        known = state.space and state.is_current and space.active_example in state.rows
        found = state.space.contacts(state.rows.index(space.active_example)) if known and state.space else {}
        lines = [(foot, down, up) for foot, spans in found.items() for down, up in spans]
        for foot, down, up in lines[:_MOST_CONTACTS]:
            split = layout.split()
            split.label(text=foot, translate=False)
            split.label(text=f"{short(down, 1)} to {short(up, 1)}", translate=False)
        if not 0 < len(lines) <= _MOST_CONTACTS:
            layout.label(text=f"{len(lines) - _MOST_CONTACTS} more" if lines else "No contacts")


CLASSES = (BLENDSPACE_UL_markers, BLENDSPACE_PT_contacts)
