"""One viewport's editor at one moment: what drawing, the gizmo and the graph's operators all start from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from bpy.types import Context

from ...core.playback.playhead import Playhead
from ...core.space.blend import Blend
from ...core.space.space import BlendSpace
from ...core.view.display_values import at_phase, to_shown
from ...core.view.plot import Plot
from .. import cache, preview
from ..editing.selection import active_space
from ..preferences import current_style
from . import placement, state


@dataclass(frozen=True, eq=False)
class Editor:
    space: Any  # Blender's data: look the editor up again instead of keeping it
    plot: Plot
    request: np.ndarray  # on the shown axes, in core units
    editing: bool
    is_current: bool  # whether the graph's rows are those of the saved list


def shown_space(context: Context) -> Any:
    """Return the active space, unless its rig's bones are being edited or it is playing its node graph."""
    space: Any = active_space(context)
    return space if space and space.id_data.mode != "EDIT" and not space.id_data.blend_spaces.preview_graph else None


def blend_now(space: Any, built: BlendSpace, scene: Any) -> Blend:
    """Return the blend on show, with the weights of the scene's frame."""
    blend = preview.shown_blend(space, built)
    if not built.spec.method.dynamic:
        return blend
    head = preview.playhead(space.id_data)
    head = head if head and head.blend is blend else Playhead(built, blend)
    return at_phase(blend, head.phase(scene.frame_current_final))


def editor_in(context: Context) -> Editor | None:
    space = shown_space(context) if placement.has_graph(context) else None
    if space is None:
        return None
    style, compiled = current_style(context), cache.peek(space)
    model, box = state.model_of(space, context.scene, compiled), placement.graph_box(context, style.scale)
    if model is None or box is None:
        return None
    request = to_shown(model.space.axes, np.nan_to_num(cache.requested(space, model.space)))
    editing = placement.graph_settings(context).mode == "EDIT" and not model.space.spec.members
    return Editor(space, state.plot_of(model, box, style, request), request, editing, compiled.is_current)
