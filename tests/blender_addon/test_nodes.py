"""Graphs as nodes: editing, previewing and baking them. Poses are those that Blender itself evaluates."""

import json
import re
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.nodes import running, states
from blendspace.core.graph.kinds import KINDS
from mathutils import Vector
from playback import add_object, drive, key
from pytest import approx
from walkers import cycle, walker


@pytest.fixture
def rig():
    """A walker whose graph plays its space, over 60 frames."""
    made = walker()
    actions = [cycle(made, "Walk", 1.5, frames=30), cycle(made, "Run", 4, frames=20)]
    api.set_request(api.new_space(made, actions, ["speed"]), {"speed": 2.0})
    api.new_graph(made, "Graph")
    bpy.context.scene.frame_end = 60
    return made


def seen(rig, frames, *objects):
    """Return the (frames, bones and objects, 4, 4) world matrices."""
    found = []
    for frame in frames:
        bpy.context.scene.frame_set(int(frame))
        shown, *others = (obj.evaluated_get(bpy.context.evaluated_depsgraph_get()) for obj in (rig, *objects))
        bones = [shown.matrix_world @ bone.matrix for bone in shown.pose.bones]
        found.append(np.array([*bones, *(obj.matrix_world for obj in others)]))
    return np.array(found)


def speed(rig, first=40, last=60):
    ends = seen(rig, [first, last])[:, 0, :3, 3]
    return np.linalg.norm(ends[1] - ends[0]) * 30 / (last - first)


def add_state(rig, name, action, height=-200):
    tree = rig.blend_spaces.graph
    clip = api.add_node(tree, "play_clip", clip=bpy.data.actions[action])
    return api.add_node(tree, "state", (0, height), state=name, motion=clip)


def entered(rig):
    return [(entry["frame"], entry["state"]) for entry in api.bake_graph(rig)["actions"][0]["states"]]


def test_the_demo_scene_bakes_headless_and_changes_state_on_the_right_ground(tmp_path, capfd):
    api.add_demo_scene()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    capfd.readouterr()
    line = ["drive", str(tmp_path / "in.blend"), "--graph", "Terrain", "--out", str(tmp_path / "out.blend")]
    assert main([*line, "--assign", "--json"]) == 0
    result = json.loads(capfd.readouterr().out)
    changes = result["actions"][0]["states"]
    assert [change["state"] for change in changes] == ["Grass", "Cave", "Mud", "Grass"] and not result["warnings"]

    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    rig, ground, wisp = (bpy.data.objects[name] for name in ("Mannequin", "Ground", "Wisp"))
    world = seen(rig, range(1, bpy.context.scene.frame_end + 1), wisp)
    at = {bone.name: world[:, row, :3, 3] for row, bone in enumerate(rig.pose.bones)}
    faces = [ground.ray_cast(Vector([*place[:2], 1]), Vector((0, 0, -1)))[3] for place in at["root"]]
    under = np.array([ground.data.materials[ground.data.polygons[face].material_index].name for face in faces])
    crossings = np.flatnonzero(under[1:] != under[:-1]) + 1
    assert list(under[crossings]) == ["Cave", "Mud", "Grass"]
    assert [change["frame"] for change in changes[1:]] == approx(crossings + 1, abs=2)

    # Away from the fades, each ground has its own gait.
    settled = np.abs(np.arange(len(under))[:, None] - crossings).min(axis=1) > 20
    grass, cave, mud = (settled & (under == name) for name in ("Grass", "Cave", "Mud"))
    velocity = np.gradient(at["root"], axis=0) * 30
    pace = np.linalg.norm(velocity, axis=1)
    assert [pace[part].mean() for part in (grass, cave, mud)] == approx([1.4, 0.8, 0.65], abs=0.02)
    assert at["hips"][cave, 2].mean() < at["hips"][grass, 2].mean() - 0.05
    assert at["foot.L"][mud, 2].max() > at["foot.L"][grass, 2].max() + 0.1

    heading = velocity / pace[:, None]
    ahead = np.sum((at["head"] - at["hips"]) * heading, axis=1)
    assert ahead[grass & (heading[:, 0] > 0.95)].min() > ahead[grass & (heading[:, 0] < 0.3)].max() + 0.12
    reach = np.linalg.norm(world[:, -1, :3, 3] - at["hand.L"], axis=1)
    assert reach[cave] == approx(0.8 * 0.17, abs=1e-3) and reach[100] > 2
    assert np.linalg.norm(np.diff(world[:, -1, :3, 3], axis=0), axis=1).max() < 0.15  # It never jumps.


def test_the_preview_equals_the_bake_in_any_order_and_is_worked_out_once(monkeypatch):
    rig = api.add_demo_scene()
    wisp, runs, run = bpy.data.objects["Wisp"], [], running.run
    monkeypatch.setattr(running, "run", lambda *args: runs.append(1) or run(*args))
    frames, before = np.random.default_rng(1).integers(1, 1036, 40), seen(rig, [1], wisp)
    api.preview_graph(rig)
    shown = seen(rig, frames, wisp)
    assert len(runs) == 1
    api.preview_graph(rig, False)
    assert seen(rig, [500], wisp) == approx(before, abs=1e-6)

    for _ in range(2):  # Baking again replaces the first bake, and does not take it for the light's own motion.
        made = api.bake_graph(rig, assign=True)["actions"]
        assert [action["name"] for action in made] == ["Terrain Bake", "Terrain Bake Wisp"]
        assert np.abs(seen(rig, sorted(frames), wisp) - shown[np.argsort(frames)]).max() < 1e-4


def test_the_preview_follows_edits_to_nodes_and_properties(rig):
    tree = rig.blend_spaces.graph
    api.preview_graph(rig)
    assert speed(rig) == approx(2, abs=0.02)
    tree.nodes["Blend Space"].inputs["Speed"].value = 3
    assert speed(rig) == approx(3, abs=0.03)
    rig["pace"] = 2.5
    tree.links.new(api.add_node(tree, "property", path="pace").outputs[0], tree.nodes["Blend Space"].inputs["Speed"])
    assert speed(rig) == approx(2.5, abs=0.03)
    rig["pace"] = 1.8
    assert speed(rig) == approx(1.8, abs=0.03)
    for frame, value in (1, 1.5), (20, 3.5):
        rig["pace"] = value
        rig.keyframe_insert('["pace"]', frame=frame)
    assert speed(rig) == approx(3.5, abs=0.04)
    api.set_preview(api.find_space(), in_place=True)
    assert not rig.blend_spaces.preview_graph and speed(rig) < 1e-4


def test_the_preview_follows_an_edit_to_a_clip(rig):
    add_state(rig, "Fast", "Run", 500)
    api.preview_graph(rig)
    assert speed(rig) == approx(4, abs=0.04)
    for curve in slots.all_curves(bpy.data.actions["Run"]):
        for point in curve.keyframe_points:
            point.co.x *= 2
        curve.update()
    bpy.data.actions["Run"].update_tag()
    bpy.context.view_layer.update()
    assert speed(rig, 20, 60) == approx(2, abs=0.02)  # over one whole cycle


def test_state_keys_keep_their_meaning_and_stay_out_of_clips(rig):
    tree, walk = rig.blend_spaces.graph, bpy.data.actions["Walk"]
    rig.animation_data_create().action = walk
    slow, fast = add_state(rig, "Slow", "Walk"), add_state(rig, "Fast", "Run", -400)
    for frame, state in (1, "Main"), (10, "Slow"), (25, "Fast"):
        api.set_state(rig, state, frame)
    assert rig.animation_data.action != walk and not any(
        "blend_spaces" in curve.data_path for curve in slots.all_curves(walk)
    )
    asking = api.add_node(tree, "in_state", state="Fast")
    add_state(rig, "First", "Walk", 500)
    fast.state = "Flee"
    assert entered(rig) == [(1, "Main"), (10, "Slow"), (25, "Flee")] and asking.state == "Flee"
    assert add_state(rig, "Flee", "Walk").state == "Flee 2"

    assert states.state_names(tree.copy()) == states.state_names(tree)

    tree.nodes.remove(slow)
    assert entered(rig) == [(1, "Main"), (25, "Flee")]
    assert '"Slow", keyed on frame 10, is gone' in api.bake_graph(rig, assign=True)["warnings"][0]
    assert speed(rig) == approx(4, abs=0.04)
    rig.name = "Renamed"
    api.set_state(rig, "Main", 50)
    assert entered(rig) == [(1, "Main"), (25, "Flee"), (50, "Main")]


def test_a_graph_survives_renames_and_reopening_with_its_preview_on(rig, tmp_path):
    tree, cup = rig.blend_spaces.graph, add_object("Cup", None)
    cup.location, cup.parent = (1, 2, 3), add_object("Tray", None)
    cup.parent.location, cup.parent.rotation_euler, cup.parent.scale = (0, 1, 0), (0, 0, 1), (2, 2, 2)
    add_state(rig, "Fast", "Run")
    api.add_node(tree, "bone_position", bone="Hips", object=cup)
    api.set_state(rig, "Main", 1)
    api.set_state(rig, "Fast", 30)
    api.preview_graph(rig)
    before = seen(rig, [20, 50], cup)
    assert before[:, -1, :3, 3] == approx(before[:, rig.pose.bones.find("Hips"), :3, 3], abs=1e-4)
    for block in (rig, tree, cup, bpy.data.actions["Run"], api.find_space()):
        block.name += " too"
    name = rig.name
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "saved.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "saved.blend"))
    rig, cup = bpy.data.objects[name], bpy.data.objects["Cup too"]
    assert seen(rig, [20, 50], cup) == approx(before, abs=1e-4)
    api.preview_graph(rig, False)
    assert cup.location[:] == (1, 2, 3)


def test_a_blend_space_node_follows_the_axes_of_its_space(rig):
    tree, space = rig.blend_spaces.graph, api.find_space()
    node = tree.nodes["Blend Space"]
    api.add_axis(space, "manual:tired")
    tree.links.new(api.add_node(tree, "time").outputs[0], node.inputs["tired"])
    space.axes[1].label = "worn"
    assert [(s.name, s.is_linked) for s in node.inputs] == [("Speed", False), ("worn", True), ("Rate", False)]
    api.remove_axis(space, "manual:worn")
    assert [socket.name for socket in node.inputs] == ["Speed", "Rate"] and node.inputs[0].value == 2


def test_problems_are_on_their_nodes_and_only_those_that_matter_stop_a_bake(rig):
    tree = rig.blend_spaces.graph
    first = api.add_node(tree, "maths")
    second = api.add_node(tree, "maths", a=first)
    tree.links.new(second.outputs[0], first.inputs[0])
    wrong = api.add_node(tree, "normalize", value=tree.nodes["Blend Space"])
    found = api.graph_problems(rig)
    assert "cycle" in found[first.name][0] and "takes a number" in found[wrong.name][0]
    assert entered(rig) == [(1, "Main")]

    bpy.data.actions["Run"].copy().name = "Spare"
    add_state(rig, "Lost", "Spare")
    bpy.data.actions.remove(bpy.data.actions["Spare"])
    actions = bpy.data.actions.keys()
    for verb in (api.bake_graph, api.preview_graph):
        with pytest.raises(api.BlendSpaceError, match='Node "Play Clip": Clip is empty'):
            verb(rig)
    assert bpy.data.actions.keys() == actions and not rig.blend_spaces.preview
    tree.version = 99
    with pytest.raises(api.BlendSpaceError, match="newer Blend Spaces"):
        api.bake_graph(rig)


def test_reroutes_and_muted_nodes_pass_on_what_they_are_given(rig):
    tree = rig.blend_spaces.graph
    reroute = tree.nodes.new("NodeReroute")
    tree.links.new(tree.nodes["Blend Space"].outputs[0], reroute.inputs[0])
    run = api.add_node(tree, "play_clip", clip=bpy.data.actions["Run"])
    blend = api.add_node(tree, "blend", factor=1.0, a=reroute, b=run)
    tree.links.new(blend.outputs[0], tree.nodes["State"].inputs["Motion"])
    api.preview_graph(rig)
    assert speed(rig) == approx(4, abs=0.04)
    blend.mute = True
    assert speed(rig) == approx(2, abs=0.02)


def test_every_kind_of_node_can_be_added_and_starts_with_its_defaults(rig):
    tree = api.new_graph(rig, empty=True)
    kinds = {api.add_node(tree, kind).name: kind for kind in KINDS}
    for node in running.translate(tree, rig).nodes:
        spec = KINDS[kinds[node.name]]
        defaults = {socket.name: socket.default for socket in (*spec.inputs, *spec.options)}
        held = {name: value for name, value in (node.values | node.options).items() if name in defaults}
        assert all(value == approx(defaults[name]) for name, value in held.items() if name not in ("state", "space"))
    with pytest.raises(api.BlendSpaceError, match='Did you mean "rate"'):
        api.add_node(tree, "play_clip", rates=2)
    assert len(tree.nodes) == len(KINDS)


def test_the_command_names_the_graphs_that_there_are(rig, tmp_path, capfd):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    line = ["drive", str(tmp_path / "in.blend"), "--out", str(tmp_path / "out.blend"), "--graph"]
    assert main([*line, "Grap"]) == 2 and 'Did you mean "Graph"' in capfd.readouterr().err
    assert main([*line, "Graph", "--speed", "2"]) == 2 and not (tmp_path / "out.blend").exists()


def test_the_example_in_the_manual_runs():
    page, names = (Path(__file__).resolve().parents[2] / "docs" / "graph.md").read_text("utf-8"), {}
    exec(re.search(r"```python\n(.*?)```", page, re.S)[1], names)
    assert speed(names["rig"], 100, 120) < 1e-3 < speed(names["rig"], 20, 40)


def test_baking_again_keeps_what_a_carried_object_does_before_it_is_picked_up(rig, tmp_path):
    tree, torch = rig.blend_spaces.graph, add_object("Torch", rotation_euler=(0.5, 0, 0))
    key(torch, "location", {1: (1, 0, 0), 30: (1, 0, 2)})
    holds = api.add_node(tree, "property", object=add_object("Cue"), path="location[0]")
    key(holds.object, "location", {1: (0, 0, 0), 39: (0, 0, 0), 40: (1, 0, 0)})
    api.add_node(tree, "bone_position", bone="Arm.L", object=torch, carry=holds)
    found = []
    for _ in range(3):
        names = [made["name"] for made in api.bake_graph(rig, assign=True)["actions"]]
        found.append(seen(rig, [1, 30, 60], torch)[:, -1])
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
        bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
        rig, torch = bpy.data.objects["Rig"], bpy.data.objects["Torch"]
    assert found[0][:2, 2, 3] == approx([0, 2]) and found[0][2, 1, 3] < -3
    assert found[2] == approx(found[0], abs=1e-5) and names == ["Graph Bake", "Graph Bake Torch"]


def test_the_preview_notices_that_a_drivers_target_has_moved(rig):
    tree, pace, lever = rig.blend_spaces.graph, add_object("Pace"), add_object("Lever", location=(2, 0, 0))
    drive(pace, "location", 0, lever, "location.x")
    (node,) = [node for node in tree.nodes if node.kind == "blend_space"]
    tree.links.new(api.add_node(tree, "property", object=pace, path="location[0]").outputs[0], node.inputs["Speed"])
    api.preview_graph(rig)
    assert speed(rig) == approx(2, abs=0.02)
    lever.location.x = 3.5
    assert speed(rig) == approx(3.5, abs=0.02)
