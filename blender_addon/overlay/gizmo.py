"""The gizmo that takes the pointer and the keyboard over the graph. A press starts its operator.

The draw handler draws the graph, so that it shows with gizmos turned off too.
"""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Gizmo, GizmoGroup

from ..adapter import redraws
from . import placement
from .editor import editor_in, shown_space
from .feet import hit_in
from .state import pointer

KEYMAP: dict[str, Any] = {"name": "Blend Space Graph", "space_type": "VIEW_3D", "region_type": "WINDOW"}


class BLENDSPACE_GT_graph(Gizmo):
    bl_idname = "BLENDSPACE_GT_graph"

    def draw(self, context: Any) -> None:
        # Blender says nothing when the pointer leaves for another editor, but it does redraw.
        if (
            pointer.hit
            and pointer.region == context.region.as_pointer()
            and not (self.is_highlight or pointer.dragging)
        ):
            pointer.hit = None
            bpy.app.timers.register(redraws.request)

    def test_select(self, context: Any, location: Any) -> int:
        editor, pixel, region = editor_in(context), np.array(location, float), context.region.as_pointer()
        hit = hit_in(context, editor, pixel) if editor else None
        if (hit, region) != (pointer.hit, pointer.region) and (hit or pointer.hit):
            redraws.request()
        pointer.hit, pointer.pixel, pointer.region = hit, pixel, region
        return -1 if hit is None else 0


class BLENDSPACE_GGT_graph(GizmoGroup):
    bl_idname = "BLENDSPACE_GGT_graph"
    bl_label = "Blend Space Graph"
    bl_space_type = "VIEW_3D"
    bl_region_type = "WINDOW"
    bl_options = {"PERSISTENT", "SCALE"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return placement.has_graph(context) and shown_space(context) is not None

    @classmethod
    def setup_keymap(cls, keyconfig: Any) -> Any:
        """Its items come from the add-on's keymap of the same name, so that users can change them."""
        return keyconfig.keymaps.new(**KEYMAP)

    def setup(self, context: Any) -> None:
        gizmo = self.gizmos.new(BLENDSPACE_GT_graph.bl_idname)
        gizmo.target_set_operator("blendspace.drag")
        gizmo.use_tooltip = False


CLASSES = (BLENDSPACE_GT_graph, BLENDSPACE_GGT_graph)
TIMERS = (redraws.request,)
