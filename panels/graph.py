"""What the plot and the stage show: in the sidebar, and in the pop-overs and menus of the plot itself."""

from __future__ import annotations

from typing import Any

from bpy.types import Menu, Panel

from ..blender_addon.editing.annotation import tags_of
from ..blender_addon.editing.display_properties import trajectory_parts
from ..blender_addon.editing.selection import active_space
from ..blender_addon.overlay.placement import graph_settings
from .base import SpacePanel, message


def _draw_view(layout: Any, space: Any) -> None:
    view = space.view
    layout.use_property_split, layout.use_property_decorate = True, False
    if len(space.axes) > 1:
        column = layout.column(align=True)
        column.prop(view, "across")
        column.prop(view, "up")
    if any(axis.kind in ("travel_angle", "trajectory") for axis in space.axes):
        layout.prop(view, "use_polar")
    layout.prop(view, "heat_map")
    if not trajectory_parts(space):
        layout.prop(view, "grid")
    column = layout.column(heading="Show", align=True)
    for name in ("names", "weights", "hull", "faces", "problems", "path", "footprints"):
        column.prop(view, f"show_{name}")


class BLENDSPACE_PT_graph(SpacePanel):
    bl_label = "Viewport"
    bl_parent_id = "BLENDSPACE_PT_request"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: Any) -> None:
        self.layout.prop(graph_settings(context), "show", text="")  # type: ignore[union-attr]

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        if not context.space_data.overlay.show_overlays:
            message(context, layout, "This viewport's overlays are off, and the plot is one of them.", "INFO")
        elif not context.space_data.show_gizmo:
            message(context, layout, "Turn this viewport's gizmos on to drag in the plot.", "INFO")
        if not space.members:
            layout.row().prop(graph_settings(context), "mode", expand=True)
        _draw_view(layout, space)


class BLENDSPACE_PT_stage(SpacePanel):
    bl_label = "Stage"
    bl_parent_id = "BLENDSPACE_PT_graph"

    def draw_header(self, context: Any) -> None:
        self.layout.prop(active_space(context).view, "show_stage", text="")  # type: ignore[union-attr]

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        layout.use_property_split, layout.active = True, space.view.show_stage
        layout.row().prop(space.view, "stage_figures", expand=True)
        column = layout.column(align=True)
        if space.view.stage_figures == "GRID":
            column.prop(space.view, "stage_points")
        column.prop(space.view, "stage_size")
        column.prop(space.view, "figure_size", slider=True)


class _OverGraph:
    @classmethod
    def poll(cls, context: Any) -> bool:
        return active_space(context) is not None


class _Popover(_OverGraph, Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "HEADER"


class BLENDSPACE_PT_view_menu(_Popover):
    bl_label = "View"
    bl_ui_units_x = 11

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        space: Any = active_space(context)
        _draw_view(layout, space)
        layout.prop(space.view, "show_stage")


class BLENDSPACE_PT_heat_menu(_Popover):
    bl_label = "Heat Map"
    bl_ui_units_x = 8

    def draw(self, context: Any) -> None:
        self.layout.column().prop(active_space(context).view, "heat_map", expand=True)  # type: ignore[union-attr]


class BLENDSPACE_MT_context(_OverGraph, Menu):
    bl_label = "Blend Space"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        if active_space(context).members:  # type: ignore[union-attr]
            layout.operator("blendspace.key_request", icon="KEY_HLT")
            return
        layout.operator("blendspace.edit_example", icon="GREASEPENCIL")
        layout.operator("blendspace.place_example", text="Add Action Here\u2026", icon="ADD")
        layout.operator("blendspace.duplicate_examples", text="Duplicate at Another Speed\u2026", icon="DUPLICATE")
        layout.operator("blendspace.add_extrapolated", icon="TRIA_UP")
        layout.operator("blendspace.fill_gaps", icon="FULLSCREEN_ENTER")
        layout.operator("blendspace.restore_examples", icon="LOOP_BACK")
        layout.operator("blendspace.mute_examples")
        layout.separator()
        layout.operator("blendspace.add_face", icon="FACESEL")
        layout.operator("blendspace.generate_faces", icon="MOD_TRIANGULATE")
        layout.separator()
        layout.menu("BLENDSPACE_MT_select")
        layout.operator("blendspace.key_request", icon="KEY_HLT")
        layout.separator()
        layout.menu_contents("BLENDSPACE_MT_delete")


class BLENDSPACE_MT_delete(_OverGraph, Menu):
    bl_label = "Delete"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator("blendspace.remove_examples", icon="X")
        layout.operator("blendspace.remove_faces")


class BLENDSPACE_MT_select(_OverGraph, Menu):
    bl_label = "Select"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for which in ("ALL", "NONE", "INVERT"):
            layout.operator("blendspace.select_examples", text=which.title()).which = which
        tags = sorted({tag for example in active_space(context).examples for tag in tags_of(example)})  # type: ignore[union-attr]
        if tags:
            layout.separator()
        for tag in tags:
            button = layout.operator("blendspace.select_examples", text=tag, icon="BOOKMARKS", translate=False)
            button.which, button.tag = "TAG", tag


CLASSES = (
    BLENDSPACE_PT_graph,
    BLENDSPACE_PT_stage,
    BLENDSPACE_PT_view_menu,
    BLENDSPACE_PT_heat_menu,
    BLENDSPACE_MT_context,
    BLENDSPACE_MT_delete,
    BLENDSPACE_MT_select,
)
