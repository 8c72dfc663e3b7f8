"""Which viewports show the graph, and where in them."""

from __future__ import annotations

from typing import Any

import numpy as np
from bpy.types import Context

from ...core.view.canvas import Box
from ...core.view.plot_frame import SMALLEST

_NAVIGATION = (96, 230)  # The corner that Blender's own gizmos take, which would get the clicks.


def graph_settings(context: Any) -> Any:
    return context.screen.blend_space_graph


def has_overlays(context: Any) -> bool:
    view = context.space_data
    return bool(context.screen and view and view.type == "VIEW_3D" and view.overlay.show_overlays)


def has_graph(context: Any) -> bool:
    """In a quad view only the last quarter has it, which is the one that can be turned."""
    if not has_overlays(context) or not graph_settings(context).show:
        return False
    quarters = context.space_data.region_quadviews
    return not quarters or context.region_data == quarters[-1]


def free_box(area: Any, region: Any) -> Box:
    """Return the part of `region` that no toolbar, sidebar, header or shelf lies over, in its own pixels."""
    left, bottom, right, top = 0, 0, region.width, region.height
    for other in area.regions:
        x, y = other.x - region.x, other.y - region.y
        covers = x < region.width and x + other.width > 0 and y < region.height and y + other.height > 0
        if other.type in ("WINDOW", "HUD") or min(other.width, other.height) <= 1 or not covers:
            continue
        if other.alignment == "LEFT":
            left = max(left, x + other.width)
        elif other.alignment == "RIGHT":
            right = min(right, x)
        elif other.alignment == "BOTTOM":
            bottom = max(bottom, y + other.height)
        elif other.alignment == "TOP":
            top = min(top, y)
    return Box(left, bottom, right, top)


def graph_box(context: Any, scale: float) -> Box | None:
    """Return the graph's place, pushed and shrunk to fit, or None in a viewport that is too small for it."""
    stored, free = graph_settings(context), free_box(context.area, context.region).inset(4 * scale)
    room = np.array([free.width, free.height])
    if (room < np.multiply(SMALLEST, scale)).any():
        return None
    # Until the user sizes it, it leaves most of a small viewport to the character.
    most = room if stored.is_property_set("size") else np.maximum(0.6 * room, np.multiply(SMALLEST, scale))
    size = np.clip(np.multiply(stored.size, scale), np.multiply(SMALLEST, scale), most)
    corner = free[:2] + np.clip(np.multiply(stored.corner, scale), 0, room - size)
    if context.space_data.show_gizmo_navigate and corner[1] + size[1] > free.top - _NAVIGATION[1] * scale:
        corner[0] = max(min(corner[0], free.right - _NAVIGATION[0] * scale - size[0]), free.left)
    return Box(*np.round([*corner, *(corner + size)]).tolist())


def store_box(context: Context, box: Box, scale: float) -> None:
    stored, free = graph_settings(context), free_box(context.area, context.region).inset(4 * scale)
    stored.corner = np.maximum(np.subtract(box[:2], free[:2]) / scale, 0).tolist()
    stored.size = np.maximum(np.array([box.width, box.height]) / scale, SMALLEST).tolist()
