"""The viewport's two draw handlers: the stage, the path and the rig's profile in the scene, and the graph over it."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Context

from ...core.base.errors import BlendSpaceError
from ...core.playback.playhead import Playhead
from ...core.space.blend import Blend
from ...core.space.space import BlendSpace
from ...core.view import footfall_chart, plot_cursor, plot_frame, stage
from ...core.view.canvas import Box, Canvas, Text, faded
from ...core.view.display_values import has_trajectory, on_shown_axes, percent
from ...core.view.labels import place_labels
from ...core.view.scene_shapes import path_shapes, profile_shapes, trajectory_shapes
from .. import cache, preview
from ..adapter import redraws
from ..adapter.rig import metres_per_unit, to_metres
from ..editing.selection import active_rig, shown_profile
from ..preferences import current_style
from ..properties import settings
from ..properties.spaces import BlendSpaceSettings
from . import feet, painting, placement, state
from .editor import Editor, blend_now, editor_in, shown_space
from .stage import staging

_PATH_SECONDS = 2.0


def _blend(space: BlendSpaceSettings, built: BlendSpace) -> Blend | None:
    try:
        return on_shown_axes(built.axes, blend_now(space, built, bpy.context.scene))
    except BlendSpaceError:  # The panel shows it.
        return None


def _staged(context: Context, space: BlendSpaceSettings) -> tuple[stage.Stage, Blend] | None:
    shown = staging.stage_of(context, space)
    blend = shown and _blend(space, shown.model.space)
    return (shown, blend) if shown and blend else None


def _draw_scene() -> None:
    context: Any = bpy.context
    if not placement.has_overlays(context):
        return
    units = 1 / metres_per_unit(context.scene)
    if space := shown_space(context):
        _draw_path_and_stage(context, space, units)
    rig: Any = active_rig(context)
    profile = shown_profile(context)[0] if rig and settings(rig).show_profile else None
    if profile and all(bones := [rig.pose.bones.get(name) for name in profile.skeleton.names[1:]]):
        style, posed = current_style(context), np.array([np.eye(4), *(bone.matrix for bone in bones)])
        shapes = profile_shapes(profile, to_metres(context.scene) @ np.array(rig.matrix_world) @ posed, style)
        painting.paint_shapes(shapes, units, 2.5 * style.scale, in_front=True)


def _draw_path_and_stage(context: Any, space: Any, units: float) -> None:
    style, now = current_style(context), context.scene.frame_current_final
    head = preview.playhead(space.id_data)
    if head and space.view.show_path:
        path = head.ahead(now, settings(space.id_data).preview_in_place, _PATH_SECONDS)
        if has_trajectory(head.space.axes):
            shapes = trajectory_shapes(head.space, head.blend, path[0], style)
        else:
            shapes = path_shapes(path, head.space.spec.fps, head.space.skeleton.size, style)
        painting.paint_shapes(shapes, units, 2.5 * style.scale)
    if head and space.view.show_footprints:
        painting.paint_shapes(feet.footprint_shapes(head, now, settings(space.id_data).preview_in_place), units, 1.0)
    if space.view.show_ghost and (ghost := feet.ghost_of(space, now, style)):
        painting.paint_shapes(ghost, units, 1.0, in_front=True)
    if staged := _staged(context, space):
        shown, blend = staged
        staging.paint_figures(context, shown, blend, head or Playhead(shown.model.space, blend))
        painting.paint_shapes(shown.shapes(blend), units, 1.2 * style.scale)


def _draw_screen() -> None:
    context: Any = bpy.context
    space = shown_space(context) if placement.has_overlays(context) else None
    if space is None:
        return
    style, editor = current_style(context), editor_in(context)
    if space.view.show_names and (staged := _staged(context, space)):
        covered = editor.plot.frame.box if editor else Box(0, 0, 0, 0)
        painting.paint(_stage_names(context, *staged, covered), style, context.window)
    blend = editor and _blend(space, editor.plot.model.space)
    if editor and blend:
        _draw_graph(context, editor, blend)
    elif placement.has_graph(context) and (box := placement.graph_box(context, style.scale)):
        canvas, compiled = Canvas(), cache.peek(space)
        waiting = "Measuring the actions\u2026" if compiled.space is None else "This request cannot be blended."
        plot_cursor.draw_notice(canvas, compiled.error or waiting, box, style)
        painting.paint(canvas, style, context.window)


def _draw_graph(context: Any, editor: Editor, blend: Blend) -> None:
    plot, style, pointer = editor.plot, editor.plot.style, state.pointer
    here = pointer.region == context.region.as_pointer()
    # Looked up afresh, since an edit by keyboard can change what lies under a pointer that has not moved.
    hit = feet.hit_in(context, editor, pointer.pixel) if here and pointer.hit and not pointer.dragging else None
    chart, chart_hit = feet.chart_in(context, editor), pointer.hit if here and pointer.item else hit
    if not (chart and chart_hit and chart_hit.part in footfall_chart.PARTS):
        chart_hit = None
    middle, top, card = Canvas(), Canvas(), Canvas()
    plot_cursor.draw_weights(middle, plot, blend)
    lit = here and pointer.hit is not None and (hit or pointer.hit).part == "request"
    plot_cursor.draw_request(top, plot, editor.request, blend, lit)
    plot_cursor.draw_footer(top, plot, editor.request, blend)
    sliced = [(scale.axis.label.lower(), scale.text(editor.request[scale.index])) for scale in plot.model.hidden]
    # In full, then with each axis's last word, then with the values alone.
    wordings = [(f"{axis} {value}", f"{axis.split()[-1]} {value}", value) for axis, value in sliced]
    titles = [f"At {', '.join(parts)}" for parts in zip(*wordings, strict=True)] or [editor.space.name]
    pressed = ["EDIT" if editor.editing else "SCRUB", *["feet"] * bool(chart)]
    plot_frame.draw_header(top, plot.frame, style, titles, pressed, hit.part if hit else "")
    if here and pointer.lasso:
        top.box(pointer.lasso, faded(style.text, 0.08), 0, style.dim)
    lines = plot_cursor.describe_hit(plot, hit, blend, editor.editing) if hit else []
    if chart:
        painting.paint(chart.canvas, style, context.window)
        phase = feet.playhead_phase(editor.space, chart.footfalls, context.scene.frame_current_final)
        chart.draw_live(top, phase, chart_hit, pointer.item)
        lines = chart.describe(chart_hit, pointer.item) if chart_hit else lines
    if lines:
        bounds = placement.free_box(context.area, context.region)
        titled = bool(chart_hit or (hit and hit.part in ("example", "ghost")))
        plot_cursor.draw_card(card, lines, pointer.pixel, bounds, style, titled)
    for canvas in (plot.back, middle, plot.front, top, card):
        painting.paint(canvas, style, context.window, halo=canvas is plot.front)


def _stage_names(context: Any, shown: stage.Stage, blend: Blend, covered: Box) -> Canvas:
    """Name the axes, and the figures that are selected or in the blend: the rest would overlap."""
    style, marks, region = shown.style, shown.model.marks, context.region
    labels = [(text, shown.spots[index], style.active) for index, text in staging.pointed_name(context, shown)]
    labels += [(text, point, style.dim) for text, point in shown.labels]
    amounts = shown.model.amounts(blend)
    for index in np.argsort(-np.abs(amounts)).tolist():
        weight = amounts[index]
        if abs(weight) >= 0.05 or marks[index].selected:
            color = style.active if marks[index].selected else faded(np.add(marks[index].color, 1) / 2, 1.0)
            labels.append((f"{marks[index].name}: {percent(weight)}", shown.feet[index], color))
    world = np.array([point for _, point, _ in labels]) / metres_per_unit(context.scene)
    clip = np.column_stack([world, np.ones(len(world))]) @ np.array(context.region_data.perspective_matrix).T
    ahead = np.flatnonzero(clip[:, 3] > 1e-6)
    pixels = (clip[ahead, :2] / clip[ahead, 3:] + 1) / 2 * (region.width, region.height)
    pad = 4 * style.scale
    sizes = np.array([(style.width(labels[index][0]) + 2 * pad, style.line) for index in ahead]).reshape(-1, 2)
    # Each figure stands on its point, so the name goes below it.
    pixels[:, 1] -= 1.7 * style.line
    free = placement.free_box(context.area, region)
    boxes = place_labels(pixels, sizes, free, 0.0, np.array([covered]))
    named = [(labels[i], box) for i, box, at in zip(ahead, boxes, pixels, strict=True) if box and free.holds(at)]
    canvas = Canvas([Text(text, box.left + pad, box.centre[1], color) for (text, _, color), box in named])
    for _, box in named:
        canvas.box(box, faded(style.well, 0.8), pad)
    return canvas


CACHES = (painting.batches,)
DRAW_HANDLERS = {"POST_VIEW": _draw_scene, "POST_PIXEL": _draw_screen}


def unregister() -> None:
    redraws.request()
