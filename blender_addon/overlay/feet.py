"""The footfall chart, the footprints and the ghost of the blend, each kept for as long as it shows the same."""

from __future__ import annotations

from contextlib import nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from bpy.types import Object

from ...core.base.errors import BlendSpaceError
from ...core.playback.playhead import Playhead
from ...core.playback.shot_playhead import ShotPlayhead
from ...core.space.blend import Blend
from ...core.space.evaluator import Evaluator
from ...core.space.space import BlendSpace
from ...core.view.figure_mesh import FigureMesh
from ...core.view.footfall_chart import FootfallChart
from ...core.view.footfalls import Footfalls
from ...core.view.footprints import Footprints
from ...core.view.ghost import ghost_points, ghost_shapes
from ...core.view.plot import Hit
from ...core.view.scene_shapes import Shapes
from ...core.view.style import Style
from .. import cache, preview
from ..adapter.evaluation_rig import evaluation_rig
from ..cache import revisions, timers
from ..editing.example_editing import editing_space, open_row
from . import placement
from .editor import Editor
from .stage.figures import figure_of, has_constraints

_SETTLE = 0.15  # Seconds after the last change, so that a scrub does not have Blender play every blend on its way.


@dataclass
class _Ghost:
    built: BlendSpace | None = None
    blend: Blend | None = None
    world: np.ndarray | None = None  # (frames, nodes, 4, 4) standing at home
    mesh: FigureMesh | None = None

    def clear(self) -> None:
        vars(self).update(vars(_Ghost()))
        for kept in (_footfalls, _chart, _cycle_prints, _footprints):
            kept.cache_clear()


_ghost = _Ghost()
_footfalls = lru_cache(maxsize=1)(Footfalls)
_chart = lru_cache(maxsize=4)(FootfallChart)  # One for each viewport.


@lru_cache(maxsize=1)
def _footprints(built: BlendSpace, evaluator: Evaluator) -> Footprints:
    return Footprints(built, evaluator)


@lru_cache(maxsize=1)
def _cycle_prints(built: BlendSpace, blend: Blend) -> Footprints:
    return Footprints(built, built.evaluator(blend))


def chart_in(context: Any, editor: Editor) -> FootfallChart | None:
    if not placement.graph_settings(context).show_footfalls:
        return None
    plot, free = editor.plot, placement.free_box(context.area, context.region).inset(4 * editor.plot.style.scale)
    try:
        footfalls = _footfalls(plot.model.space, preview.shown_blend(editor.space, plot.model.space))
    except BlendSpaceError:  # The panel shows it.
        return None
    return _chart(plot.model, footfalls, plot.frame.box, free, plot.style)


def hit_in(context: Any, editor: Editor, pixel: np.ndarray) -> Hit | None:
    """Return what is at `pixel`, in the plot or in the chart."""
    hit = editor.plot.hit(pixel, editor.request)
    chart = None if hit else chart_in(context, editor)
    return chart.hit(pixel) if chart else hit


def open_index(space: Any) -> int | None:
    """Return which of the compiled examples is open for editing."""
    row = open_row(space)
    state = cache.peek(space) if row is not None else None
    return state.rows.index(row) if state and state.is_current and row in state.rows else None


def playhead_phase(space: Any, footfalls: Footfalls, frame: float) -> float:
    """Return how far across the chart the scene's `frame` is."""
    if (index := open_index(space)) is not None and index < len(footfalls.space.clips):
        return footfalls.phase_of(index, frame)
    head = preview.playhead(space.id_data) or Playhead(footfalls.space, footfalls.blend)
    return head.strides(frame) / footfalls.strides % 1 if head.loops else head.phase(frame)


def footprint_shapes(head: Playhead, frame: float, in_place: bool) -> Shapes:
    if isinstance(head, ShotPlayhead):
        sequence = head.shot.sequence
        prints, row, start = (
            _footprints(head.space, sequence.evaluator),
            sequence.lead_in + head.shot.row(frame),
            sequence.start,
        )
    else:
        prints, row, start = (
            _cycle_prints(head.space, head.blend),
            head.phase(frame) * head.blend.frames,
            head.blend.start,
        )
    return prints.shapes(row, start if in_place else head.placement(frame))


def ghost_of(space: Any, frame: float, style: Style) -> Shapes | None:
    """Return the requested blend, in step with the example that is open and in its place."""
    index, built = open_index(space), cache.peek(space).space
    if index is None or built is None:
        return None
    try:
        footfalls = _footfalls(built, preview.shown_blend(space, built))
    except BlendSpaceError:
        return None
    if _ghost.blend is not footfalls.blend and not timers.is_scheduled(_pose_ghost, space.id_data):
        timers.schedule(_pose_ghost, space.id_data, _SETTLE * has_constraints(built))
    world, mesh = _ghost.world, _ghost.mesh  # Until then the last one stands in.
    if world is None or mesh is None or not (_ghost.built and _ghost.built.skeleton.names == built.skeleton.names):
        return None
    return ghost_shapes(ghost_points(footfalls, index, frame, world, mesh), mesh, style)


def _pose_ghost(rig: Object) -> None:
    """On a rig with constraints, only Blender knows where the limbs go."""
    space = editing_space(rig)
    if space is None or (built := cache.peek(space).space) is None:
        return
    try:
        blend = preview.shown_blend(space, built)
    except BlendSpaceError:
        return
    motion = built.cycle(blend)
    with revisions.reading, evaluation_rig(rig, built.skeleton) if has_constraints(built) else nullcontext() as copy:
        _ghost.world = copy.show(motion) if copy else built.skeleton.world(motion.pose)
        _ghost.built, _ghost.blend, _ghost.mesh = built, blend, figure_of(rig, built)


CACHES = (_ghost,)
