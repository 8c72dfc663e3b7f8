"""Playing a space: the request's sliders, the preview, and what the blend measures."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Context, UILayout

from ..blender_addon import cache
from ..blender_addon.editing.display_properties import (
    arc_view,
    axis_title,
    in_scene_units,
    listed_axes,
    trajectory_parts,
)
from ..blender_addon.editing.example_editing import editing_space
from ..blender_addon.editing.request_keys import request_curves
from ..blender_addon.editing.selection import active_space
from ..blender_addon.overlay.editor import blend_now
from ..blender_addon.overlay.placement import graph_settings
from ..blender_addon.properties import settings
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.analysis.axes import KINDS
from ..core.analysis.trajectory import ARC
from ..core.base.errors import BlendSpaceError
from ..core.view.display_values import on_shown_axes, percent, shown_axes
from .base import SpacePanel, draw_preview_copy, message, value_text
from .solver import draw_training

_TURN = "Turn \u00b0/s"  # Blender has no such unit to show in the field.


class BLENDSPACE_PT_request(SpacePanel):
    bl_label = "Play"

    def draw_space(self, context: Any, layout: Any, space: Any) -> None:
        stored = settings(space.id_data)
        playing = context.screen.is_animation_playing
        row = layout.row(align=True)
        row.operator("blendspace.play", text="Pause" if playing else "Play", icon="PAUSE" if playing else "PLAY")
        row.prop(graph_settings(context), "show_footfalls", text="", icon="MOD_DYNAMICPAINT")
        row.operator("blendspace.key_request", text="", icon="KEY_HLT")
        if not editing_space(space.id_data):
            row = layout.row()
            row.prop(stored, "preview", text="Preview (the Graph)" if stored.preview_graph else "Preview")
            spot = row.row()
            spot.active = stored.preview
            spot.prop(stored, "preview_in_place")
        draw_preview_copy(context, layout, space.id_data)

        column = layout.column(align=True)
        if space.id_data.override_library:  # Blender locks the sliders, which are only views of these values.
            for axis in space.axes:
                column.prop(axis, "value", text=axis_title(axis), translate=False)
        else:
            self.draw_sliders(column, space)
        if request_curves(space):
            message(context, layout, f'Keyed in "{space.id_data.animation_data.action.name}"', "KEYFRAME_HLT")

        draw_training(context, layout, space)
        state = cache.peek(space)
        if state.error:
            box = layout.box()
            box.alert = True
            message(context, box, state.error, "ERROR")
        elif state.space is None:
            layout.label(text="Measuring the actions\u2026", icon="TIME")
        else:
            self.draw_result(context, layout.box().column(align=True), space, state.space)

    def draw_sliders(self, column: Any, space: BlendSpaceSettings) -> None:
        for name in ARC if trajectory_parts(space) else ():
            split = column.split(factor=0.64, align=True)
            split.prop(
                space, f"arc_{name}_slider", text=_TURN if name == "turn_rate" else KINDS[name].label, slider=True
            )
            split.prop(space, arc_view(name), text="")
        for axis in (axis for axis in space.axes if axis.kind != "trajectory"):
            split = column.split(factor=0.64, align=True)
            title = _TURN if axis.kind == "turn_rate" else axis.title
            split.prop(axis, "slider", text=title, slider=True, translate=False)
            split.prop(axis, in_scene_units(axis, "value"), text="")

    def draw_result(self, context: Any, box: Any, space: BlendSpaceSettings, built: Any) -> None:
        try:
            blend = on_shown_axes(built.axes, blend_now(space, built, context.scene))
        except BlendSpaceError as error:
            message(context, box, str(error), "ERROR")
            return
        values = [value_text(context.scene, *pair) for pair in zip(shown_axes(built.axes), blend.measured, strict=True)]
        length = f"{blend.frames} frames" if blend.frames else "a pose"
        # Many values always get a line to themselves, or the buttons below would jump as the text grows and shrinks.
        own_line = len(values) > 2
        message(context, box, ", ".join(values + [length] * (not own_line)), "ERROR" if blend.warnings else "CHECKMARK")
        if own_line:
            message(context, box, length.capitalize(), "BLANK1")
        if blend.warnings:
            message(context, box, blend.warnings[0], "BLANK1")
        if not graph_settings(context).show:  # Its bar shows them all.
            heaviest = np.argsort(-np.abs(blend.weights))[: np.count_nonzero(np.abs(blend.weights) >= 0.005)]
            mix = [f"{built.clips[index].name} {percent(blend.weights[index])}" for index in heaviest[:3]]
            message(context, box, ", ".join(mix + ["\u2026"] * (len(heaviest) > 3)), "BLANK1")


class BLENDSPACE_PT_trajectory(SpacePanel):
    bl_label = "Trajectory Values"
    bl_parent_id = "BLENDSPACE_PT_request"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and bool(trajectory_parts(active_space(context)))

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        parts = trajectory_parts(space)
        for first, moment in zip((0, 4, 8), ("1/3", "2/3", "1"), strict=True):
            column = layout.column(align=True)
            column.label(text=f"In {moment} s: forward, left")
            for title, start in (("Place", first), ("Facing", first + 2)):
                split = column.split(factor=0.26, align=True)
                split.label(text=title)
                row = split.row(align=True)
                for axis in parts[start : start + 2]:
                    row.prop(axis, in_scene_units(axis, "value"), text="")


class BLENDSPACE_PT_smoothing(SpacePanel):
    bl_label = "Smoothing"
    bl_parent_id = "BLENDSPACE_PT_request"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.use_property_split = True
        column = layout.column(align=True)
        for axis in listed_axes(space):
            column.prop(axis, "whole_smoothing", text=axis_title(axis), translate=False)
        layout.use_property_split = False
        column = layout.column(align=True)
        column.label(text="Weights, by bone:")
        for number, bone in enumerate(space.bone_smoothing):
            row = column.row(align=True)
            row.alert = bone.name not in space.id_data.data.bones
            row.prop(bone, "name", text="", icon="BONE_DATA")
            row.prop(bone, "seconds", text="")
            removing = row.operator("blendspace.remove_name", text="", icon="X")
            removing.list, removing.row = "bone_smoothing", number
        column.prop(space, "add_bone_smoothing", text="", icon="ADD", placeholder="Add a bone")


CLASSES = (
    BLENDSPACE_PT_request,
    BLENDSPACE_PT_trajectory,
    BLENDSPACE_PT_smoothing,
)
