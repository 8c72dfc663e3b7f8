"""What a node shows: its problems, its options, and its sockets' values."""

from __future__ import annotations

import textwrap
from typing import Any

from bpy.types import Context, Node, UILayout

from ...core.analysis.axes import short
from ...core.graph.kinds import BONES, BOOLEAN, CHOICE, NUMBER, TEXT, VECTOR, Socket
from ..adapter import redraws
from ..adapter.rig import scene_of
from ..properties import settings
from ..properties.reading import split_names
from . import outcome_cache
from .tree import rig_of

_ICONS = {
    "state": "PLAY",
    "space": "MESH_GRID",
    "bone": "BONE_DATA",
    "curve": "CURVE_DATA",
    "ground": "MESH_PLANE",
}
_LETTER = 6.2  # A letter's width, in the units of a node's.


def draw_node(node: Any, context: Context, layout: UILayout) -> None:
    with redraws.drawing():  # Each node asks.
        problems = redraws.once(node.id_data.session_uid, lambda: outcome_cache.problems(node.id_data))
    for problem in problems.get(node.name, ()):
        lines = layout.box().column(align=True)
        lines.alert, lines.scale_y = True, 0.75
        for row, line in enumerate(textwrap.wrap(problem, max(int((node.width - 55) / _LETTER), 10))):
            lines.label(text=line, icon="BLANK1" if row else "ERROR", translate=False)
    for option in node.spec.options:
        if _applies(node, option):
            _draw_value(node, layout, option)


def draw_socket(node: Any, layout: UILayout, socket: Any, text: str) -> None:
    spec = next((spec for spec in node.spec.inputs if spec.name == socket.identifier), None)
    if socket.is_output:
        layout.label(text=text + _reading(node, socket), translate=False)
    elif socket.is_linked or (spec and not hasattr(node, spec.name)):
        layout.label(text=text)
    elif spec:
        _draw_value(node, layout, spec)
    else:
        layout.prop(socket, "value", text=text)


def _applies(node: Any, option: Socket) -> bool:
    if option.name == "reference_clip":
        return bool(node.reference == "clip")
    if option.name == "early":
        return bool(node.outputs["Finished"].is_linked)
    return option.name != "offset" or bool(node.object)


def _draw_value(node: Any, layout: Any, spec: Socket) -> None:
    if spec.type == VECTOR:
        column = layout.column(align=True)
        column.label(text=spec.label)
        column.row(align=True).prop(node, spec.name, text="")
    elif spec.type in (NUMBER, BOOLEAN):
        layout.prop(node, spec.name, slider=spec.limits == (0.0, 1.0))
    elif spec.type == BONES:
        column, names = layout.column(align=True), split_names(getattr(node, spec.name))
        column.prop(
            node,
            f"pick_{spec.name}",
            text="",
            icon="BONE_DATA",
            placeholder="Add or remove" if names else f"{spec.label}: whole body",
        )
        for name in names:
            column.label(text=name, icon="DOT", translate=False)
    elif spec.type == CHOICE and spec.name != "operation":
        split = layout.split(factor=0.42)
        split.label(text=spec.label)
        split.prop(node, spec.name, text="")
    else:
        layout.prop(node, spec.name, text="", icon=_ICONS.get(spec.names, "NONE"), placeholder=spec.label)


def _reading(node: Node, socket: Any) -> str:
    """Return an output's value on this frame, while the graph is previewed."""
    rig: Any = rig_of(node.id_data)
    known = outcome_cache.peek(rig) if rig and settings(rig).preview_graph else None
    values = known.result.values.get((node.name, socket.identifier)) if known and known.result else None
    if known is None or known.result is None or values is None or not socket.is_linked or socket.value_type == VECTOR:
        return ""
    value = values[int(known.result.shot.row(scene_of(rig).frame_current))]
    if socket.value_type == BOOLEAN:
        return ": Yes" if value else ": No"
    if socket.value_type == TEXT:
        return f": {value}"
    return f": {short(float(value))}" if socket.value_type == NUMBER else f": {float(value):.0%}"
