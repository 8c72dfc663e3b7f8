"""One viewport's editor at one moment: what drawing, the gizmo and the graph's operators all start from."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ...core.view.graph import Graph
from ..preferences import current_style
from ..selection import active_space
from ..spaces import cache
from . import placement, state


@dataclass(frozen=True, eq=False)
class Editor:
    space: Any  # Blender's data: look the editor up again instead of keeping it
    graph: Graph
    request: np.ndarray  # (axes,) in core units
    editing: bool
    is_current: bool  # whether the graph's rows are those of the saved list


def shown_space(context: Any) -> Any:
    """Return the active space, unless its rig's bones are being edited."""
    space: Any = active_space(context)
    return space if space and space.id_data.mode != "EDIT" else None


def editor_in(context: Any) -> Editor | None:
    space = shown_space(context) if placement.has_graph(context) else None
    if space is None:
        return None
    style, compiled = current_style(context), cache.peek(space)
    model, box = state.model_of(space, context.scene, compiled), placement.graph_box(context, style.scale)
    if model is None or box is None:
        return None
    request = np.nan_to_num(cache.requested(space, model.space))
    editing = placement.graph_settings(context).mode == "EDIT"
    return Editor(space, state.graph_of(model, box, style, request), request, editing, compiled.is_current)
