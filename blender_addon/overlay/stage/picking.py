"""The gizmo that takes the pointer over a figure of the stage. A click goes to that figure's request."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Gizmo, GizmoGroup

from ....core.view.stage import Stage
from ... import preview
from ...adapter import redraws
from ...editing import annotation, request_keys
from .. import placement
from ..editor import editor_in, shown_space
from . import staging
from .staging import pointer


def figure_under(context: Any, pixel: np.ndarray) -> tuple[Stage, int] | None:
    """Return the figure at a `pixel` of the region, unless the graph lies over it."""
    space, editor = shown_space(context), editor_in(context)
    stage = staging.last_stage(context, space) if space else None
    if stage is None or (editor and editor.plot.frame.box.holds(pixel)):
        return None
    index = staging.figure_at(context, stage, pixel)
    return None if index is None else (stage, index)


def go_to_figure(context: Any, stage: Stage, index: int) -> str:
    """Set the request, as a click in the graph does. Return what the user should be told, if anything."""
    space, built = shown_space(context), stage.model.space
    if stage.grid is None:
        row = stage.model.marks[index].row
        annotation.select(space, [row], index if space.members else row)
    query = (stage.grid.queries if stage.grid else built.positions)[index].round(7) + 0.0
    values = (query / [axis.kind.in_core for axis in built.axes]).tolist()
    preview.hold(space, values)
    preview.let_go()
    axes = request_keys.auto_keyed(space, range(len(values)), context.scene)
    return request_keys.key_request(space, {context.scene.frame_current: {i: values[i] for i in axes}}) if axes else ""


class BLENDSPACE_GT_stage(Gizmo):
    bl_idname = "BLENDSPACE_GT_stage"

    def draw(self, context: Any) -> None:
        # Blender says nothing when the pointer leaves for another editor, but it does redraw.
        if pointer.figure is not None and pointer.region == context.region.as_pointer() and not self.is_highlight:
            pointer.clear()
            bpy.app.timers.register(redraws.request)

    def test_select(self, context: Any, location: Any) -> int:
        found = figure_under(context, np.array(location, float))
        figure = found[1] if found else None
        if figure != pointer.figure:
            redraws.request()
        pointer.figure, pointer.region = figure, context.region.as_pointer()
        return 0 if found else -1


class BLENDSPACE_GGT_stage(GizmoGroup):
    bl_idname = "BLENDSPACE_GGT_stage"
    bl_label = "Blend Space Stage"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        space = shown_space(context) if placement.has_overlays(context) else None
        return bool(space and space.view.show_stage)

    def setup(self, context: Any) -> None:
        gizmo = self.gizmos.new(BLENDSPACE_GT_stage.bl_idname)
        gizmo.target_set_operator("blendspace.go_to_figure")
        gizmo.use_tooltip = False


CLASSES = (BLENDSPACE_GT_stage, BLENDSPACE_GGT_stage)
