"""A rig's state, chosen and keyed by name."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from bpy.types import Node, NodeTree, Object

from ...core.analysis.axes import finite
from ...core.base.errors import BlendSpaceError, unknown_name
from ..adapter import curves, slots
from ..baking.naming import is_baked
from ..editing import request_keys
from ..properties import edited, settings
from .tree import checked_graph, graph_of, rigs_of

_PATH = "blend_spaces.graph_state"


def state_nodes(tree: NodeTree) -> list[Any]:
    """Return them from the top of the editor down: the top one plays until another is chosen."""
    nodes = [node for node in tree.nodes if getattr(node, "kind", "") == "state" and not node.mute]
    return sorted(nodes, key=lambda node: (-_height(node), node.state))


def state_names(tree: Any) -> list[str]:
    return [node.state for node in state_nodes(tree)]


def set_state(rig: Object, state: str, frame: float | None = None) -> str:
    """Start in `state`, or key it on `frame`. Return what the user should be told, if anything."""
    checked_graph(rig)
    request_keys.check_local(rig)
    stored = settings(rig)
    if state not in state_names(stored.graph):
        raise unknown_name("state", state, state_names(stored.graph))
    if frame is None and keys(rig):
        raise BlendSpaceError(f'The state of "{rig.name}" is keyed. Give a frame to key "{state}" on.')
    frame = None if frame is None else finite(frame, "The frame")
    notice = "" if frame is None else _use_own_action(rig)
    if state not in stored.graph_states:
        stored.graph_states.add().name = state
    stored.graph_state = stored.graph_states.find(state) + 1
    if frame is not None:
        rig.keyframe_insert(_PATH, frame=frame, group="Graph")
        for key in _curve(rig).keyframe_points:
            key.interpolation = "CONSTANT"
        edited(stored)
    return notice


def remove_key(rig: Object, frame: float) -> None:
    checked_graph(rig)
    request_keys.check_local(rig)
    request_keys.unshare(rig)
    holder, curve = _holder(rig), _curve(rig)
    if curve and (key := next((key for key in curve.keyframe_points if key.co.x == frame), None)):
        curve.keyframe_points.remove(key)
        if not len(curve.keyframe_points):
            holder.fcurves.remove(curve)
    edited(settings(rig))


def keys(rig: Object) -> list[tuple[float, str]]:
    """Return each key's frame and state."""
    curve = _curve(rig)
    if curve is None or not curves.plays(curve):
        return []
    return sorted((key.co.x, _name(rig, round(key.co.y))) for key in curve.keyframe_points)


def chosen(rig: Object, frames: Sequence[float]) -> list[str]:
    """Return the state that is asked for on each frame, or "". As with any key, the first one also holds before it."""
    keyed = keys(rig) or [(0.0, _name(rig, settings(rig).graph_state))]
    rows = np.searchsorted([frame for frame, _ in keyed], frames, side="right") - 1
    known = state_names(graph_of(rig))
    return np.array([name if name in known else "" for _, name in keyed])[np.maximum(rows, 0)].tolist()


def shown(rig: Object, frame: float) -> str:
    """Return the state that the panel shows as chosen."""
    return chosen(rig, [frame])[0] or next(iter(state_names(graph_of(rig))), "")


def lost_keys(rig: Object) -> list[str]:
    """Return a warning for each state that is keyed but gone."""
    known = state_names(graph_of(rig))
    lost = {name: frame for frame, name in reversed(keys(rig)) if name not in known}
    return [
        f'The state "{name}", keyed on frame {frame:g}, is gone, so its keys do nothing. Add it again, or delete them.'
        for name, frame in lost.items()
    ]


def rename(tree: Any, old: str, new: str) -> None:
    """Have keys and nodes that name the state `old` follow it."""
    for rig in rigs_of(tree):
        for listed in settings(rig).graph_states:
            if listed.name == old:
                listed.name = new
    for node in tree.nodes:
        for option in node.spec.options if hasattr(node, "spec") else ():
            if option.names == "state" and getattr(node, option.name) == old:
                setattr(node, option.name, new)


def _use_own_action(rig: Any) -> str:
    stored = settings(rig)
    request_keys.check_keyable(rig)
    playing = rig.animation_data and rig.animation_data.action
    if stored.graph_keys and (not playing or is_baked(playing)):  # It may not have the rig's name any more.
        slots.assign(rig, stored.graph_keys)
    notice = request_keys.use_own_action(rig)
    stored.graph_keys = rig.animation_data.action
    return notice.replace("The request", "The state", 1)


def _name(rig: Object, number: int) -> str:
    listed = settings(rig).graph_states
    return listed[number - 1].name if 0 < number <= len(listed) else ""


def _holder(rig: Object) -> Any:
    """The keys still count while a bake has taken their action's place, so that it can be baked again."""
    animation: Any = rig.animation_data
    actions = filter(None, [animation and animation.action, settings(rig).graph_keys])
    return next((bag for action in actions for bag in slots.bags(action) if bag.fcurves.find(_PATH)), None)


def _curve(rig: Object) -> Any:
    holder = _holder(rig)
    return None if holder is None else holder.fcurves.find(_PATH)


def _height(node: Node) -> float:
    return node.location.y + (_height(node.parent) if node.parent else 0.0)
