"""The node editor in a window."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.nodes import outcome_cache, states
from driver import TAB, turns
from walkers import cycle, walker


def editor(ui):
    return next(area for area in ui.window.screen.areas if area.ui_type == "BlendSpaceGraph")


def box(area):
    return area.x, area.y, area.x + area.width, area.y + area.height


def on_node(ui, node, right, down):
    view = ui.region(area=editor(ui)).view2d
    return ui.on_window(view.view_to_region(node.location.x + right, node.location.y - down), editor(ui))


async def add(ui, kind, at):
    with ui.over(area=editor(ui)):
        bpy.ops.node.add_node(type=f"BlendSpaceNode{kind}")
    node = ui.rig.blend_spaces.graph.nodes.active
    node.location = at
    return node


async def test_a_small_graph_is_built_previewed_undone_and_baked(ui):
    await ui.new_file()
    rig = walker()
    bpy.context.view_layer.objects.active = rig
    gaits = [cycle(rig, "Walk", 1, frames=30), cycle(rig, "Run", 4, frames=20)]
    api.set_request(api.new_space(rig, gaits, ["speed"]), {"speed": 3})
    ui.area.spaces.active.overlay.show_overlays = ui.area.spaces.active.show_gizmo = False  # They are slow to draw.
    scene = bpy.context.scene
    scene.frame_end = 60
    with ui.over():
        bpy.ops.blendspace.new_graph()
    await turns(3)
    tree = ui.rig.blend_spaces.graph
    assert editor(ui).spaces.active.edit_tree == tree

    clip, state = await add(ui, "PlayClip", (-540, 60)), await add(ui, "State", (40, -90))
    state.state = "Slow"
    await ui.settle()
    assert set(outcome_cache.problems(tree)) == {clip.name, state.name}
    await ui.move((editor(ui).x + 60, editor(ui).y + editor(ui).height - 80))
    with ui.over(area=editor(ui)):
        bpy.ops.node.view_all()
    await ui.key("A", shift=True)
    await ui.screenshot("nodes_problems", box(editor(ui)))
    await ui.key("ESC")

    clip.clip = bpy.data.actions["Walk"]
    await ui.settle()
    await ui.drag(on_node(ui, clip, clip.width, 35), on_node(ui, state, 0, state.dimensions.y - 38), steps=2)
    assert state.inputs["Motion"].links[0].from_node == clip
    with ui.over(area=editor(ui)):
        bpy.ops.blendspace.key_state()
        scene.frame_set(30)
        bpy.ops.blendspace.set_state(state="Slow")
    assert states.keys(ui.rig) == [(1, "Main"), (30, "Slow")]
    with ui.over(area=editor(ui)):
        bpy.ops.node.select_all(action="DESELECT")
        state.select = True
        bpy.ops.node.duplicate()
        assert sorted(states.state_names(tree)) == ["Main", "Slow", "Slow 2"]
        bpy.ops.node.delete()
    ui.rig.blend_spaces.preview_graph = True
    scene.frame_set(50)
    await ui.settle()
    assert not outcome_cache.problems(tree)
    await ui.checkpoint()
    shown = ui.pose()
    assert 3.3 < np.linalg.norm(shown[0, :3, 3]) < 4.1  # A second at 3 m/s, and two thirds at 1.

    tree.nodes["Blend Space"].inputs["Speed"].value = 1.0
    await ui.checkpoint()
    await ui.settle()
    assert np.linalg.norm(ui.pose()[0, :3, 3]) < 1.8
    await ui.undo()
    await ui.settle()
    assert np.abs(ui.pose() - shown).max() < 1e-4

    with ui.over(area=editor(ui)):
        bpy.ops.blendspace.bake_graph()
    bpy.context.scene.frame_set(50)
    await ui.settle()
    assert not ui.rig.blend_spaces.preview and np.abs(ui.pose() - shown).max() < 1e-4


async def test_the_demo_scene_follows_its_wind_and_is_not_worked_out_again_while_it_plays(ui):
    await ui.new_file()
    with ui.over():
        bpy.ops.blendspace.add_demo_scene()
    bpy.context.scene.frame_set(90)
    await ui.settle()
    made, leaning = outcome_cache.peek(ui.rig), ui.pose()
    await ui.play()
    await ui.pause()
    bpy.context.scene.frame_set(90)
    await ui.settle()
    assert outcome_cache.peek(ui.rig) is made and not api.graph_problems(ui.rig)

    bpy.data.objects["Wind"].rotation_euler.z += np.pi
    await ui.settle()
    head = ui.rig.pose.bones.find("head")
    assert leaning[head, 0, 3] - ui.pose()[head, 0, 3] > 0.1
    bpy.context.scene.frame_set(450)
    editor(ui).spaces.active.show_region_ui = True
    await turns(3)
    ui.region("UI", editor(ui)).active_panel_category = TAB
    editor(ui).tag_redraw()
    await ui.screenshot("nodes_scene")
