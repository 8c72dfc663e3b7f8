"""The draw handler that shows what was found in a rig, on top of the character."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np

from ...core.view.rig import profile_shapes
from ..adapter.rig import metres_per_unit, to_metres
from ..editing.selection import active_rig, shown_profile
from ..preferences import current_style
from ..properties import settings
from . import painting, placement


def _draw() -> None:
    context: Any = bpy.context
    rig: Any = active_rig(context) if placement.has_overlays(context) else None
    profile = shown_profile(context)[0] if rig and settings(rig).show_profile else None
    bones: list[Any] = [rig.pose.bones.get(name) for name in profile.skeleton.names[1:]] if profile else [None]
    if profile and all(bones):
        world = (
            to_metres(context.scene) @ np.array(rig.matrix_world) @ np.array([np.eye(4), *(b.matrix for b in bones)])
        )
        style = current_style(context)
        shapes = profile_shapes(profile, world, style)
        painting.paint_shapes(shapes, 1 / metres_per_unit(context.scene), 2.5 * style.scale, in_front=True)


DRAW_HANDLERS = {"POST_VIEW": _draw}
