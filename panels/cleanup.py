"""Raw takes, feet, and the selected example's contacts."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon import cache
from ..blender_addon.editing import contact_markers
from ..blender_addon.editing.selection import active_space
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.analysis.axes import short
from ..core.base.errors import quoted
from .base import ExamplesPanel, SpacePanel, message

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


class BLENDSPACE_PT_timeline_edit(SpacePanel):
    """Only there during an edit, and then at the top, where it cannot be forgotten."""

    bl_label = "Editing Contacts"
    bl_parent_id = "BLENDSPACE_PT_spaces"

    @classmethod
    def poll(cls, context: Any) -> bool:
        space = active_space(context)
        return space is not None and contact_markers.is_editing(space)

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        hint = "Move the markers on the timeline: \u25bc where a foot lands, \u25b2 where it leaves."
        message(context, layout, f"{hint} If you cannot see their names, drag the timeline taller.")
        row = layout.row(align=True)
        row.operator("blendspace.finish_contacts", text="Keep", icon="CHECKMARK").keep = True
        row.operator("blendspace.finish_contacts", text="Discard", icon="X").keep = False


class BLENDSPACE_PT_cleanup(SpacePanel):
    bl_label = "Cycles and Feet"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        if not space.members:
            layout.prop(space, "sync_pose_markers")
            row = layout.row(align=True)
            row.operator("blendspace.find_cycles", icon="FILE_REFRESH")
            row.operator("blendspace.keep_best", text="Keep Few\u2026", icon="FILTER")
        layout.use_property_split = True
        layout.prop(space, "foot_lock")
        layout.prop(space, "feet", placeholder="Detect")
        layout.prop(space, "root_motion")
        built = cache.peek(space).space
        if built is None or not built.profile.roots:
            layout.operator("blendspace.add_root_bone", icon="BONE_DATA")
        if built:
            feet = quoted(foot.name for foot in built.clip_set.feet)
            message(context, layout, f"The feet are {feet}." if feet else "No feet were found.", "INFO")


class BLENDSPACE_PT_example_cleanup(ExamplesPanel):
    bl_label = "Selected Example"
    bl_parent_id = "BLENDSPACE_PT_cleanup"

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        if space.active_example >= len(space.examples):
            return
        example = space.examples[space.active_example]
        if example.first:
            message(context, layout, "An extrapolated example follows its two sources.", "INFO")
            return
        column = layout.column(heading=example.name, heading_ctxt="Blend Spaces", align=True)
        for name in ("mirror", "close_loop", "travel_from_feet"):
            column.prop(example, name)
        layout.operator("blendspace.add_mirror", icon="MOD_MIRROR")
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


CLASSES = (BLENDSPACE_UL_markers, BLENDSPACE_PT_timeline_edit, BLENDSPACE_PT_cleanup, BLENDSPACE_PT_example_cleanup)
