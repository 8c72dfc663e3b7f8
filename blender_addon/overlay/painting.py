"""Sending canvases and shapes to the GPU."""

from __future__ import annotations

import math
from typing import Any
from weakref import WeakKeyDictionary

import blf
import gpu
import numpy as np
from bpy.types import Window
from gpu_extras.batch import batch_for_shader

from ...core.view.canvas import Canvas
from ...core.view.scene_shapes import Shapes
from ...core.view.style import Style

# A batch belongs to the window that it was first drawn in.
batches: WeakKeyDictionary[Canvas, dict[int, Any]] = WeakKeyDictionary()


def paint(canvas: Canvas, style: Style, window: Window, halo: bool = False) -> None:
    """Draw `canvas`, which must not change afterwards. A `halo` keeps text readable on any ground."""
    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    own, key = batches.setdefault(canvas, {}), window.as_pointer()
    if key not in own:
        points, colors, triangles = canvas.arrays()
        # The viewport blends in linear light, where a faint light shape on a dark ground looks far too strong.
        colors[:, 3] **= 1.6 if style.well[1] < 0.5 else 0.75
        content: Any = {"pos": np.pad(points, ((0, 0), (0, 1))), "color": colors}
        own[key] = batch_for_shader(shader, "TRIS", content, indices=triangles) if len(points) else None  # type: ignore[arg-type]
    gpu.state.blend_set("ALPHA")
    if own[key]:
        own[key].draw(shader)
    blf.size(0, style.font)
    if halo:
        blf.enable(0, blf.SHADOW)
        blf.shadow(0, 6, *style.well[:3], 0.85)
        blf.shadow_offset(0, 0, 0)
    drop = 0.37 * style.font
    for text in canvas.texts:
        blf.color(0, *text.color)
        if text.upright:
            blf.enable(0, blf.ROTATION)
            blf.rotation(0, math.pi / 2)
        blf.position(0, round(text.x + drop * text.upright), round(text.y - drop * (not text.upright)), 0)
        blf.draw(0, text.string)
        blf.disable(0, blf.ROTATION)
    blf.disable(0, blf.SHADOW)
    gpu.state.blend_set("NONE")


def paint_shapes(shapes: Shapes, units: float, width: float, in_front: bool = False) -> None:
    """Draw `shapes` in a scene that has `units` to the metre, with lines `width` pixels wide."""
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("NONE" if in_front else "LESS_EQUAL")
    gpu.state.depth_mask_set(True)
    _draw(gpu.shader.from_builtin("SMOOTH_COLOR"), "TRIS", shapes.triangles * units, shapes.triangle_colors)
    gpu.state.depth_mask_set(False)
    shader: Any = gpu.shader.from_builtin("POLYLINE_SMOOTH_COLOR")
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", width)
    _draw(shader, "LINES", shapes.lines * units, shapes.line_colors)
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _draw(shader: Any, kind: Any, shapes: np.ndarray, colors: np.ndarray) -> None:
    if len(shapes):
        content: Any = {
            "pos": np.ascontiguousarray(shapes.reshape(-1, 3), np.float32),
            "color": np.repeat(colors, shapes.shape[1], axis=0).astype(np.float32),
        }
        batch_for_shader(shader, kind, content).draw(shader)
