"""A space's examples, with what each measures and weighs."""

from __future__ import annotations

from typing import Any

from bpy.types import UIList

from ..blender_addon.actions.slots import object_slots
from ..blender_addon.spaces import cache
from ..blender_addon.spaces.views import in_scene_units
from .base import SpacePanel, message, value_text


class BLENDSPACE_UL_examples(UIList):
    # Looking the state up for every row would cost the square of the list's length.
    state = cache.State()

    def draw_item(  # type: ignore[override]
        self, context: Any, layout: Any, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        built, rows = self.state.space, self.state.rows
        split = layout.split(factor=0.5)
        split.active = not item.mute
        split.label(
            text=item.action.name if item.action else item.name,
            icon="NONE" if item.action else "ERROR",
            translate=False,
        )
        row = split.row(align=True)
        if built and self.state.is_current and index in rows:
            values = row.row(align=True)
            for axis, value in list(zip(built.axes, built.positions[rows.index(index)], strict=True))[:3]:
                values.label(text=value_text(context.scene, axis, value, unit=False), translate=False)
        else:
            row.label(text="")
        row.prop(item, "mute", text="", emboss=False, icon="CHECKBOX_DEHLT" if item.mute else "CHECKBOX_HLT")


class BLENDSPACE_PT_examples(SpacePanel):
    bl_label = "Examples"

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        state = BLENDSPACE_UL_examples.state = cache.peek(space)
        row = layout.row()
        row.template_list("BLENDSPACE_UL_examples", "", space, "examples", space, "active_example", rows=5)
        buttons = row.column(align=True)
        buttons.operator("blendspace.add_examples", text="", icon="ADD")
        buttons.operator("blendspace.remove_example", text="", icon="REMOVE")
        buttons.separator()
        buttons.operator("blendspace.go_to_example", text="", icon="RESTRICT_SELECT_OFF")
        buttons.operator("blendspace.import_clips", text="", icon="IMPORT")
        buttons.operator("blendspace.refresh", text="", icon="FILE_REFRESH")
        if state.warnings:
            header, body = layout.panel("blendspace_warnings", default_closed=True)
            header.label(text=f"{len(state.warnings)} to Look At", icon="ERROR")
            for warning in state.warnings if body else ():
                message(context, body, warning, "DOT")


class BLENDSPACE_PT_example(SpacePanel):
    bl_label = "Selected Example"
    bl_parent_id = "BLENDSPACE_PT_examples"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        if space.active_example >= len(space.examples):
            return
        example = space.examples[space.active_example]
        layout.use_property_split = True
        layout.prop(example, "action")
        if example.action and (example.slot or len(object_slots(example.action)) > 1):
            layout.prop(example, "slot")
        layout.prop(example, "playback_scale", text="Playback")
        layout.prop(example, "use_frame_range")
        if example.use_frame_range:
            column = layout.column(align=True)
            column.prop(example, "frame_start")
            column.prop(example, "frame_end")
        self.draw_positions(context, layout.column(), space, example)

    def draw_positions(self, context: Any, layout: Any, space: Any, example: Any) -> None:
        state = cache.peek(space)
        known = state.space if state.is_current and space.active_example in state.rows else None
        layout.use_property_split = False
        for index, (axis, position) in enumerate(zip(space.axes, example.positions, strict=False)):
            split = layout.split(factor=0.4)
            title = split.row()
            title.alignment = "RIGHT"
            title.label(text=axis.title, translate=False)
            row = split.row(align=True)
            if position.use_manual or axis.kind == "manual":
                row.prop(position, in_scene_units(axis, "value"), text="")
            elif known:
                value = known.extracted[state.rows.index(space.active_example), index]
                row.label(text=value_text(context.scene, known.axes[index], value), translate=False)
            if axis.kind != "manual":
                row.prop(position, "by_hand", text="", icon="GREASEPENCIL")


CLASSES = (BLENDSPACE_UL_examples, BLENDSPACE_PT_examples, BLENDSPACE_PT_example)
