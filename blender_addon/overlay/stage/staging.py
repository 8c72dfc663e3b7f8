"""The stage of the active space at this moment: where its figures stand, which is pointed at, and drawing them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from ....core.playback.playhead import Playhead
from ....core.space.blend import Blend
from ....core.space.space import BlendSpace
from ....core.view.display_values import to_shown
from ....core.view.stage import Stage
from ... import cache
from ...adapter.rig import metres_per_unit
from ...preferences import current_style
from .. import state
from . import figures, shaders

_stage = lru_cache(maxsize=1)(Stage)


@dataclass
class _Pointer:
    region: int = 0  # its `as_pointer()`
    figure: int | None = None

    def clear(self) -> None:
        self.figure = None


pointer = _Pointer()


def stage_of(context: Any, space: Any) -> Stage | None:
    """Return the stage, if it is on, and ask for its figures. Only drawing may call this, as it needs the GPU."""
    view = space.view
    model = state.model_of(space, context.scene, cache.peek(space)) if view.show_stage else None
    if model is None:
        return None
    built, grid = model.space, None
    if view.stage_figures == "GRID":
        base = to_shown(built.axes, np.nan_to_num(cache.requested(space, built)))
        base[model.plane.indices] = 0.0
        grid = model.plane, tuple(base.round(6).tolist()), view.stage_points
    figures.peek(space.id_data, figures.Wanted(built, grid, shaders.can_compute()))
    return last_stage(context, space)


def last_stage(context: Any, space: Any) -> Stage | None:
    """Return the stage with the figures that there are."""
    view, made = space.view, figures.last_shown()
    model = state.model_of(space, context.scene, cache.peek(space)) if view.show_stage else None
    if model is None:
        return None
    grid = made.grid if made and made.space.axes == model.space.axes else None
    return _stage(model, grid, view.stage_size, view.figure_size, current_style(context))


def paint_figures(context: Any, stage: Stage, blend: Blend, head: Playhead) -> None:
    """Draw the figures in step with `head`."""
    made, now, built = figures.last_shown(), context.scene.frame_current_final, stage.model.space
    if made is None or made.crowd is None or made.grid is not stage.grid:
        return
    seconds, count = now / built.spec.fps, min(made.crowd.count, len(stage.spots))
    strides = seconds / _usual_stride(built) if head.idles else head.strides(now)
    placements = stage.placements[:count] @ made.crowd.to_world / metres_per_unit(context.scene)
    tints, matrices = stage.tints(blend, _pointed(context))[:count], shaders.skinning(made.crowd, strides, seconds)
    shaders.paint(made, matrices, placements, tints, context.window.as_pointer())


def figure_at(context: Any, stage: Stage, pixel: np.ndarray) -> int | None:
    view = np.array(context.region_data.perspective_matrix) * [*[1 / metres_per_unit(context.scene)] * 3, 1]
    return stage.figure_at(pixel, view, (context.region.width, context.region.height))


def pointed_name(context: Any, stage: Stage) -> list[tuple[int, str]]:
    """Return the figure under the pointer with what to call it, or nothing."""
    index, model = _pointed(context), stage.model
    if index is None or index >= len(stage.spots):
        return []
    if stage.grid is None:
        return [(index, model.marks[index].name)]
    values = [scale.text(stage.grid.positions[index, scale.index]) for scale in model.plane.scales]
    return [(index, ", ".join(values + ["warped"] * bool(stage.grid.warped[index])))]


def _pointed(context: Any) -> int | None:
    return pointer.figure if pointer.region == context.region.as_pointer() else None


@lru_cache(maxsize=1)
def _usual_stride(space: BlendSpace) -> float:
    """Return the seconds that a stride takes while the character idles, and so sets no pace."""
    seconds = (np.array([clip.duration for clip in space.clips]) / space.strides)[space.paced]
    return float(np.median(seconds)) if len(seconds) else 1.0


CACHES = (pointer,)


def unregister() -> None:
    _stage.cache_clear()
    _usual_stride.cache_clear()
