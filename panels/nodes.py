"""The graph's panel, in the viewport and in the node editor, and the editor's Add menu."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Context, Menu, Object, Panel, UILayout

from ..blender_addon.editing.selection import active_rig
from ..blender_addon.nodes import outcome_cache, running, states
from ..blender_addon.nodes.kinds import node_type
from ..blender_addon.nodes.tree import graph_of
from ..blender_addon.properties import settings
from ..blender_addon.properties.graph import TREE
from ..core.graph.kinds import CATEGORIES, KINDS
from ..operators.nodes import graph_rig
from .base import Sidebar, draw_preview_copy, message

_MOST_MESSAGES = 4


class BLENDSPACE_MT_states(Menu):
    bl_label = "State"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        for name in states.state_names(graph_of(graph_rig(context))):
            layout.operator("blendspace.set_state", text=name, translate=False).state = name


class BLENDSPACE_PT_nodes(Sidebar):
    bl_label = "Animation Graph"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig = active_rig(context)
        if rig:
            layout.template_ID(settings(rig), "graph", new="blendspace.new_graph")
        if rig and graph_of(rig):
            layout.operator("blendspace.edit_graph", icon="NODETREE")
            _draw_graph(context, layout, rig)
        else:
            layout.operator("blendspace.add_demo_scene", icon="SCENE_DATA")


class BLENDSPACE_PT_node_editor(Panel):
    bl_space_type = "NODE_EDITOR"
    bl_region_type = "UI"
    bl_category = Sidebar.bl_category
    bl_label = "Animation Graph"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _is_ours(context)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        if (rig := graph_rig(context)) and graph_of(rig):
            layout.label(text=rig.name, icon="OUTLINER_OB_ARMATURE", translate=False)
            _draw_graph(context, layout, rig)
        elif rig := active_rig(context):
            message(context, layout, f'No rig uses this graph. Choose it here for "{rig.name}".')
            layout.template_ID(settings(rig), "graph", new="blendspace.new_graph")
        else:
            message(context, layout, "Select a rig to give it a graph.")


def _draw_graph(context: Any, layout: UILayout, rig: Any) -> None:
    stored = settings(rig)
    frame, known = context.scene.frame_current, outcome_cache.peek(rig)
    _draw_state(layout.row(align=True), rig, frame)
    row = layout.row(align=True)
    row.scale_y = 1.4
    row.prop(stored, "preview_graph", toggle=True, icon="PLAY")
    row.operator("blendspace.bake_graph", text="Bake", icon="ACTION")
    draw_preview_copy(context, layout, rig)
    if stored.preview_graph and known and known.result:
        layout.label(text=f"Playing {known.result.states[int(known.result.shot.row(frame))]}", translate=False)
    notes = [(text, "ERROR") for text in running.messages(outcome_cache.problems(stored.graph))]
    notes += [(warning, "INFO") for warning in (known.warnings if known else ())]
    for text, icon in notes[:_MOST_MESSAGES]:
        message(context, layout, text, icon)
    if len(notes) > _MOST_MESSAGES:
        layout.label(text=f"And {len(notes) - _MOST_MESSAGES} more", icon="BLANK1")


def _draw_state(row: Any, rig: Object, frame: int) -> None:
    keyed = dict(states.keys(rig))
    text = f"{'Keyed' if keyed else 'Start'}: {states.shown(rig, frame)}"
    row.menu("BLENDSPACE_MT_states", text=text, translate=False)
    icon = "DECORATE_KEYFRAME" if frame in keyed else "DECORATE_ANIMATE" if keyed else "DECORATE"
    row.operator("blendspace.key_state", text="", icon=icon)


def _is_ours(context: Context) -> bool:
    return getattr(context.space_data, "tree_type", "") == TREE


def _category_menu(category: str) -> type:
    def draw(self: Any, context: Context) -> None:
        for name, kind in KINDS.items():
            if kind.category == category:
                added = self.layout.operator("node.add_node", text=kind.label)
                added.type, added.use_transform = node_type(name), True

    return type(f"BLENDSPACE_MT_add_{category.lower()}", (Menu,), {"bl_label": category, "draw": draw})


def _draw_add_menu(self: Any, context: Context) -> None:
    if _is_ours(context):
        for menu in _MENUS:
            self.layout.menu(menu.__name__)
        self.layout.separator()
        for name in ("Frame", "Reroute"):
            added = self.layout.operator("node.add_node", text=name)
            added.type, added.use_transform = f"Node{name}", True


def _draw_header(self: Any, context: Any) -> None:
    rig = graph_rig(context) if _is_ours(context) and context.space_data.edit_tree else None
    if rig:
        row = self.layout.row(align=True)
        _draw_state(row, rig, context.scene.frame_current)
        row = self.layout.row(align=True)
        row.prop(settings(rig), "preview_graph", toggle=True, icon="PLAY")
        row.operator("blendspace.bake_graph", text="Bake", icon="ACTION")


_MENUS = tuple(map(_category_menu, CATEGORIES))
_ADDED = {"NODE_MT_add": _draw_add_menu, "NODE_HT_header": _draw_header}
CLASSES = (BLENDSPACE_MT_states, *_MENUS, BLENDSPACE_PT_nodes, BLENDSPACE_PT_node_editor)


def register() -> None:
    for holder, draw in _ADDED.items():
        getattr(bpy.types, holder).append(draw)


def unregister() -> None:
    for holder, draw in _ADDED.items():
        getattr(bpy.types, holder).remove(draw)
