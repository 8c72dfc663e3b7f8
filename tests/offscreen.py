"""The viewport's overlay without a window, on a Blender that can draw so."""

from contextlib import contextmanager

import bpy
import gpu
import numpy as np
import pytest
from blendspace.blender_addon.cache import timers
from blendspace.blender_addon.overlay import drawing
from blendspace.blender_addon.overlay.editor import shown_space
from blendspace.blender_addon.overlay.stage import staging
from mathutils import Matrix


@contextmanager
def in_viewport():
    if not hasattr(gpu, "init"):
        pytest.skip("this Blender cannot draw without a window")
    gpu.init()
    window = bpy.context.window_manager.windows[0]
    area = next(area for area in window.screen.areas if area.type == "VIEW_3D")
    with bpy.context.temp_override(window=window, area=area, region=area.regions[-1]):
        yield bpy.context


def settle(context):
    """Do the work that drawing leaves to the timer."""
    for _ in range(500):
        if space := shown_space(context):
            staging.stage_of(context, space)
        if timers.is_idle():
            return
        timers.catch_up()
    raise AssertionError("the timer's work does not end")


def drawn(context):
    """Return the (height, width, 3) picture that the draw handlers make on black, bottom row first."""
    width, height, view = context.region.width, context.region.height, context.region_data
    view.update()
    pixels = Matrix.Translation((-1, -1, 0)) @ Matrix.Diagonal((2 / width, 2 / height, 1, 1))
    target = gpu.types.GPUOffScreen(width, height)
    with target.bind():
        buffer = gpu.state.active_framebuffer_get()
        buffer.clear(color=(0, 0, 0, 1), depth=1)
        for projection, handler in ((view.perspective_matrix, drawing._draw_scene), (pixels, drawing._draw_screen)):
            gpu.matrix.load_identity()
            gpu.matrix.load_projection_matrix(projection)
            handler()
        picture = np.array(buffer.read_color(0, 0, width, height, 4, 0, "UBYTE")).reshape(height, width, 4)
    target.free()
    return picture[..., :3] / 255
