"""Making, opening, keying and baking a rig's graph."""

from __future__ import annotations

from functools import partial
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing.selection import active_rig, select_only
from ..blender_addon.nodes import states
from ..blender_addon.nodes.tree import graph_of, rig_of
from ..blender_addon.properties.graph import TREE
from .base import RigVerb, Verb, show_progress, the_rig


def graph_rig(context: Context) -> Any:
    """Return the rig whose graph the node editor shows; anywhere else, the active rig."""
    tree = getattr(context.space_data, "edit_tree", None)
    return rig_of(tree) if tree and tree.bl_idname == TREE else active_rig(context)


class GraphVerb(Verb):
    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = graph_rig(context)
        cls.poll_message_set("Leave Edit Mode" if rig and rig.mode == "EDIT" else "Select a rig that has a graph")
        return bool(rig and graph_of(rig) and rig.mode != "EDIT")


class BLENDSPACE_OT_new_graph(RigVerb):
    """Give the rig a node graph that chooses its motion by states and by the scene, and open it"""

    bl_idname = "blendspace.new_graph"
    bl_label = "New Graph"

    def run(self, context: Context) -> None:
        _open(context, api.new_graph(the_rig(context)))


class BLENDSPACE_OT_edit_graph(GraphVerb):
    """Show the rig's graph in a node editor"""

    bl_idname = "blendspace.edit_graph"
    bl_label = "Edit Graph"
    bl_options = set()  # noqa: RUF012

    def run(self, context: Context) -> None:
        _open(context, graph_of(graph_rig(context)))


class BLENDSPACE_OT_set_state(GraphVerb):
    """Start in this state. If the state has keys, or Auto Keying is on, key it on this frame"""

    bl_idname = "blendspace.set_state"
    bl_label = "Set State"

    state: StringProperty(name="State")

    def run(self, context: Any) -> None:
        rig, scene = graph_rig(context), context.scene
        keyed = states.keys(rig) or scene.tool_settings.use_keyframe_insert_auto
        if notice := api.set_state(rig, self.state, scene.frame_current if keyed else None):
            self.tell(notice)


class BLENDSPACE_OT_key_state(GraphVerb):
    """Key the state on this frame, or remove the key that is there"""

    bl_idname = "blendspace.key_state"
    bl_label = "Key State"

    def run(self, context: Any) -> None:
        rig, frame = graph_rig(context), context.scene.frame_current
        if frame in dict(states.keys(rig)):
            states.remove_key(rig, frame)
        elif notice := api.set_state(rig, states.shown(rig, frame), frame):
            self.tell(notice)


class BLENDSPACE_OT_bake_graph(GraphVerb):
    """Bake the graph over the scene's frames: one action for the rig, and one for each object that it carries"""

    bl_idname = "blendspace.bake_graph"
    bl_label = "Bake Graph"

    assign: BoolProperty(name="Assign", description="Play the baked actions in place of the preview", default=True)

    def run(self, context: Context) -> None:
        result = api.bake_graph(graph_rig(context), assign=self.assign, progress=show_progress)
        made = result["actions"][0]
        self.tell(f'Baked "{made["name"]}", frames {made["first"]} to {made["last"]}.', result["warnings"])


class BLENDSPACE_OT_add_demo_scene(Verb):
    """Add a character whose graph takes it over grass, cave and mud, and a camera. It sets the scene's last frame"""

    bl_idname = "blendspace.add_demo_scene"
    bl_label = "Add Demo Scene"

    def run(self, context: Any) -> None:
        rig = api.add_demo_scene(context.scene)
        select_only(context, rig)
        api.preview_graph(rig)
        if context.area and context.area.type == "VIEW_3D":
            context.space_data.region_3d.view_perspective = "CAMERA"
        _open(context, graph_of(rig))


def _open(context: Any, tree: Any) -> None:
    """Use the window's graph editor, or else split one off the bottom of this area."""
    if bpy.app.background or context.window is None:
        return
    areas = list(context.screen.areas)
    area = next((area for area in [context.area, *areas] if area and area.ui_type == TREE), None)
    if area is None:
        whole = context.area or max(areas, key=lambda area: area.width * area.height)
        with context.temp_override(area=whole):
            if bpy.ops.screen.area_split(direction="HORIZONTAL", factor=0.45) != {"FINISHED"}:
                return
        area = next(area for area in context.screen.areas if area not in areas)
        area.ui_type = TREE
    area.spaces.active.node_tree = tree
    area.spaces.active.show_region_ui = False
    bpy.app.timers.register(partial(_frame_all, iter(range(100))), first_interval=0.1)


def _frame_all(tries: Any) -> float | None:
    """Nodes have no size until they have been drawn."""
    for window in bpy.context.window_manager.windows:  # type: ignore[union-attr]
        for area in window.screen.areas:
            tree = getattr(area.spaces.active, "edit_tree", None) if area.ui_type == TREE else None
            if tree and tree.nodes and not tree.nodes[0].dimensions.x:
                return None if next(tries, None) is None else 0.1
            if tree:
                region = next(region for region in area.regions if region.type == "WINDOW")
                with bpy.context.temp_override(window=window, area=area, region=region):  # type: ignore[attr-defined]
                    bpy.ops.node.view_all()
    return None


CLASSES = (
    BLENDSPACE_OT_new_graph,
    BLENDSPACE_OT_edit_graph,
    BLENDSPACE_OT_set_state,
    BLENDSPACE_OT_key_state,
    BLENDSPACE_OT_bake_graph,
    BLENDSPACE_OT_add_demo_scene,
)
