"""The operator that a click on the stage starts."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Operator

from ..blender_addon.adapter import redraws
from ..blender_addon.overlay.stage import picking


class BLENDSPACE_OT_go_to_figure(Operator):
    """Move the request to the figure under the pointer"""

    bl_idname = "blendspace.go_to_figure"
    bl_label = "Go to Figure"
    bl_options = {"INTERNAL", "UNDO"}  # noqa: RUF012

    def invoke(self, context: Any, event: Any) -> Any:
        found = picking.figure_under(context, np.array([event.mouse_region_x, event.mouse_region_y], float))
        if found is None:
            return {"PASS_THROUGH"}
        if notice := picking.go_to_figure(context, *found):
            self.report({"WARNING"}, notice)
        redraws.request()
        return {"FINISHED"}


CLASSES = (BLENDSPACE_OT_go_to_figure,)
