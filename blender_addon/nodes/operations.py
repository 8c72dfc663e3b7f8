"""Making, previewing and baking a graph."""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.base.errors import BlendSpaceError, quoted, unknown_name
from ...core.base.limits import NODES
from ...core.base.progress import Progress
from ...core.graph.kinds import KINDS
from ..adapter import slots
from ..adapter.rig import read_skeleton, scene_of
from ..baking import naming
from ..driving.operations import write_shot
from ..editing import preview_copy
from ..editing.spaces import check_editable, keep_on_save
from ..properties import reading, settings
from ..properties.graph import TREE
from . import attachments, axes, graph_preview, outcome_cache, recipes, running
from .conversion import pointed_at
from .kinds import node_type
from .tree import check_version, checked_graph, graph_of, rigs_of


def new_graph(rig: Object, name: str = "", *, empty: bool = False) -> Any:
    """Give `rig` a new graph, and return it. Unless it is `empty`, one state plays the active space, or an action."""
    read_skeleton(rig)
    check_editable(rig)
    stored = settings(rig)
    if stored.graph:
        check_version(stored.graph)
    tree = bpy.data.node_groups.new(name.strip() or f"{rig.name} Graph", TREE)  # type: ignore[arg-type]
    for kept in filter(None, [tree, stored.graph]):
        kept.use_fake_user = True
    stored.graph = tree
    if not empty:
        if stored.active:
            motion = add_node(tree, "blend_space", (-260, 60), space=stored.active.name)
        else:
            own = rig.animation_data and rig.animation_data.action
            clips = sorted(slots.rig_actions(rig), key=lambda action: action != own)
            motion = add_node(tree, "play_clip", (-260, 60), clip=next(iter(clips), None))
        add_node(tree, "state", (40, 60), state="Main", motion=motion)
    return tree


def add_node(tree: Any, kind: str, at: tuple[float, float] = (0, 0), /, **values: Any) -> Any:
    """Add a node and return it. Each of `values` is for an option or an input: a value, or what to link to it, which
    is an output or a node's first output."""
    check_version(tree)
    if kind not in KINDS:
        raise unknown_name("kind of node", kind, KINDS)
    NODES.check(len(tree.nodes) + 1, f'"{tree.name}" would have')
    node = tree.nodes.new(node_type(kind))
    node.location, node.select = at, False
    options = [spec.name for spec in node.spec.options]
    try:
        for name in sorted(values, key=lambda name: name not in options):  # A space brings its inputs.
            _set(node, name, values[name], options)
    except BaseException:
        tree.nodes.remove(node)
        raise
    return node


def find_graph(name: str = "", rig: Object | None = None) -> Object:
    """Return the rig that has the graph called `name`, or the only graph."""
    trees = {tree.name: tree for tree in bpy.data.node_groups if tree.bl_idname == TREE}
    if name and name not in trees:
        raise unknown_name("graph", name, trees)
    rigs = [r for key, tree in trees.items() if key == name or not name for r in rigs_of(tree) if rig in (r, None)]
    if not rigs:
        whose = f'"{rig.name}" does not use' if rig else "No rig uses"
        raise BlendSpaceError(
            f"{whose} {quoted([name]) if name else 'a graph'}. Choose one in the Animation Graph panel."
        )
    if len(rigs) > 1:
        raise BlendSpaceError(f"{quoted(r.name for r in rigs)} each have a graph. Choose one with --armature.")
    return rigs[0]


def graph_problems(rig: Object) -> dict[str, list[str]]:
    """Return what is wrong with the rig's graph, by node; "" is the graph as a whole."""
    if graph_of(rig) is None:
        checked_graph(rig)
    axes.follow(graph_of(rig))
    return running.work_out(rig, None).problems


def preview_graph(rig: Object, on: bool = True) -> None:
    """Play the graph on `rig`, or give back the rig and what it carries. Each frame is that of a bake."""
    reading.check_version(rig)
    stored = settings(rig)
    if on:
        preview_copy.check_not_tweaking(rig)
        axes.follow(checked_graph(rig))
        _check(rig, running.work_out(rig, None))
    stored.preview_graph = on
    if on:
        made: Any = outcome_cache.outcome(rig, at_once=True)
        stored.preview_graph = bool(made.result)
        _check(rig, made)
        graph_preview.show(rig, scene_of(rig).frame_current_final, edit=True)


def bake_graph(
    rig: Object,
    *,
    frames: tuple[int, int] | None = None,
    name: str = "",
    foot_lock: bool = True,
    assign: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Bake the graph over `frames`, or the scene's range: one action for the rig, and one for each carried object.

    The graph always starts on the scene's first frame. With `assign`, they then play in place of the preview.
    """
    tree, (start, end) = checked_graph(rig), running.scene_range(rig)
    first, last = frames or (start, end)
    if not start <= first < last:
        raise BlendSpaceError(f"Cannot bake frames {first} to {last}. Give a rising range from {start} on.")
    axes.follow(tree)
    try:
        made = running.work_out(rig, (start, max(last, end)), True, foot_lock, progress)
        _check(rig, made)
        assert made.result
        carried = {name: pointed_at(tree)["OBJECT", name] for name in made.carried}
        owns = {name: attachments.own_animation(obj) for name, obj in carried.items()}
        for obj in carried.values():
            if assign and obj.animation_data and obj.animation_data.use_tweak_mode:
                raise BlendSpaceError(f'"{obj.name}" is in the NLA\'s Tweak Mode. Leave it, or bake without assigning.')
        origin, wanted = {"rig": rig.name, "graph": tree.name}, name.strip() or f"{tree.name} Bake"
        recipe = recipes.recipe_of(rig, made.spaces, frames=(first, last), foot_lock=foot_lock)
        report = write_shot(rig, made.result.shot, (first, last), wanted, origin, False, assign, progress)
        naming.amend_mark(bpy.data.actions[report["name"]], recipe=recipe)
    finally:
        if settings(rig).preview_graph:
            graph_preview.show(rig, scene_of(rig).frame_current_final, edit=True)
    entered = {max(frame, first): state for frame, state in made.result.changes() if frame <= last}
    report["states"] = [{"frame": frame, "state": state} for frame, state in entered.items()]
    reports = [report]
    for held, obj in carried.items():
        action = made.carried[held].write(obj, slice(first - start, last - start + 1), np.arange(first, last + 1))
        warnings = naming.keep(action, obj, f"{report['name']} {held}", {**origin, "object": held})
        if assign:
            before = obj.animation_data_create().action
            slots.assign(obj, action)
            keep_on_save([before])
        if owns[held]:
            action[attachments.OWN] = owns[held]
        span = {key: report[key] for key in ("first", "last", "duration")}
        reports.append({"name": action.name, **span, "object": held, "warnings": warnings})
    return {"actions": reports, "warnings": [*made.warnings, *(text for r in reports for text in r["warnings"])]}


def _check(rig: Object, made: running.Outcome) -> None:
    if messages := made.errors:
        more = f" The node editor shows {len(messages) - 1} more." if len(messages) > 1 else ""
        raise BlendSpaceError(f'"{graph_of(rig).name}" cannot run. {messages[0]}{more}')


def _set(node: Any, name: str, value: Any, options: list[str]) -> None:
    inputs = {socket.identifier: socket for socket in node.inputs}
    if name not in (*options, *inputs):
        raise unknown_name(f"option or input of {node.spec.label}", name, [*options, *inputs])
    try:
        if isinstance(value, bpy.types.Node | bpy.types.NodeSocket):
            node.id_data.links.new(value.outputs[0] if isinstance(value, bpy.types.Node) else value, inputs[name])
        elif name not in options and inputs[name] in axes.sockets(node):
            inputs[name].value = value
        else:
            setattr(node, name, value)
    except (TypeError, ValueError, KeyError, IndexError, AttributeError):
        raise BlendSpaceError(f'"{name}" of {node.spec.label} cannot be {value!r}. Give a value of its type.') from None
