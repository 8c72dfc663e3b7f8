"""Editing an example, the footfall chart, and keeping bakes and exports up to date."""

import json
import math
import shutil

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.cache import revisions
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.editing import example_editing
from blendspace.blender_addon.overlay import feet
from blendspace.core.demo import demo_skeleton
from blendspace.core.maths import quat
from blendspace.core.view.figure_mesh import limb_mesh
from blendspace.core.view.footfalls import Footfalls
from blendspace.core.view.footprints import Footprints
from blendspace.core.view.ghost import ghost_points
from blendspace.core.view.labels import brief_names
from blendspace.core.view.style import Style
from blendspace.operators.actions import suggest_sources
from mannequins import CLIPS, add, landings, mannequin, points, stretch
from playback import assign, curves_of, key_data, play, snapshot
from pytest import approx
from shots import add_curve, winding


def space_of(names=("Idle", "Walk", "Run"), axes=("speed",)):
    rig = bpy.context.view_layer.objects.active = mannequin()
    return api.new_space(rig, [add(rig, name) for name in names], axes)


def nod(name, by=0.2):
    curve = next(
        c
        for c in curves_of(bpy.data.actions[name])
        if (c.data_path, c.array_index) == ('pose.bones["head"].rotation_quaternion', 1)
    )
    for key in curve.keyframe_points:
        key.co.y += by


def states(space):
    return [output["state"] for output in api.list_outputs(space)]


def test_an_open_example_plays_alone_and_the_rig_is_given_back():
    space, scene = space_of(), bpy.context.scene
    rig, own = space.id_data, add(space.id_data, "Sprint")
    own.use_fake_user = False
    assign(rig, own)
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("Below", 1, bpy.data.actions["Run"])
    animation.action_blend_type, animation.action_influence, animation.use_nla = "COMBINE", 0.5, True
    scene.frame_set(77)
    rig.select_set(True)
    before = snapshot(rig)
    bpy.ops.blendspace.edit_example(row=2)
    bpy.ops.blendspace.edit_example(row=1)
    assert (animation.action.name, rig.mode, scene.frame_preview_end) == ("Walk", "POSE", len(CLIPS["Walk"].pose) - 1)
    scene.frame_set(9)
    wanted = demo_skeleton().world(CLIPS["Walk"].pose[9])[demo_skeleton().index("toe.L"), :3, 3]
    assert rig.pose.bones["toe.L"].head[:] == approx(wanted, abs=1e-4)
    own.name = "Renamed"
    bpy.ops.blendspace.finish_example()
    own.name = "Sprint"
    assert (animation.action, animation.use_nla, animation.action_blend_type) == (own, True, "COMBINE")
    assert (rig.mode, scene.frame_current, scene.use_preview_range, own.use_fake_user) == ("OBJECT", 77, False, False)
    assert snapshot(rig) == before


def test_an_example_that_was_saved_open_goes_back_to_its_preview(tmp_path):
    api.set_preview(space_of())
    bpy.ops.blendspace.edit_example(row=1)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "open.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "open.blend"))
    assert example_editing.open_row(api.find_space()) == 1
    bpy.ops.blendspace.edit_example(row=1)
    rig = bpy.data.objects["Mannequin"]
    assert rig.blend_spaces.preview and rig.animation_data.action is None


@pytest.mark.parametrize("options", [{}, {"mirror": True}, {"reverse": True}])
def test_the_chart_has_every_gait_land_together_however_it_is_played(options):
    space = space_of(("Walk",))
    api.add_example(space, add(space.id_data, "Jog_Left"), **options)
    built = cache.compiled(space)
    footfalls = Footfalls(built, built.blend(built.positions.mean(axis=0)))
    downs = [
        {
            item.lane: min(
                max(map(sorted, track.places(item.start, item.end)), key=lambda p: min(p[1], 1) - max(p[0], 0))
            )
            % 1
            for item in track.items
        }
        for track in map(footfalls.of_example, (0, 1))
    ]
    assert len(downs[0]) == 2 and [(downs[1][lane] - downs[0][lane] + 0.5) % 1 for lane in (0, 1)] == approx(
        [0.5] * 2, abs=0.01
    )


def test_footprints_lie_under_the_toes_of_the_bake():
    space = space_of(axes=("speed", "turn_rate"))
    built, point = cache.compiled(space), {"speed": 2.0, "turn_rate": 40.0}
    toes = points(space.id_data, bpy.data.actions[api.bake(space, point, cycles=2)["actions"][0]["name"]])
    blend = built.blend([2.0, math.radians(40)])
    places, _ = Footprints(built, built.evaluator(blend)).around(0.0, blend.start)
    planted = [toes[frame + 1, foot] for foot in (0, 1) for frame in landings(toes[:, foot])]
    assert len(planted) >= 3 and np.abs(places[:, 2]).max() < 0.01
    assert np.linalg.norm(np.array(planted)[:, None, :2] - places[:, :2], axis=-1).min(axis=1).max() < 0.01


def test_the_ghost_of_an_example_alone_is_where_that_example_is():
    built = cache.compiled(space_of())
    blend, mesh, skeleton = built.blend(built.positions[1]), limb_mesh(built.profile), built.skeleton
    ghost = ghost_points(Footfalls(built, blend), 1, 20.0, skeleton.world(built.cycle(blend).pose), mesh)
    moves = built.spec.examples[1].clip.world[20] @ np.linalg.inv(skeleton.rest_world)
    own = np.einsum("vab,vb->va", moves[mesh.nodes[:, 0], :3], np.column_stack([mesh.points, np.ones(len(ghost))]))
    assert np.abs(ghost - own).max() < 0.02


def test_an_edit_makes_stale_only_the_bakes_that_it_changes_and_updating_spares_those_that_were_edited():
    space = space_of()
    slow, fast, mine = (
        one["name"] for one in api.bake(space, [{"speed": s} for s in (1, 3, 3.5)], cycles=2, in_place=True)["actions"]
    )
    strip = space.id_data.animation_data_create().nla_tracks.new().strips.new("Fast", 1, bpy.data.actions[fast])
    assert states(space) == ["current"] * 3
    nod(mine), nod("Run")
    space.name, space.id_data.name = "Renamed", "Hero"
    found = {output["name"]: output["state"] for output in api.list_outputs(space)}
    assert found == {slow: "current", fast: "stale", mine: "edited"}
    kept, count = key_data(bpy.data.actions[mine]), len(bpy.data.actions)
    assert api.update_outputs(space) == {"updated": [fast], "failed": [], "warnings": []}
    assert key_data(bpy.data.actions[mine]) == kept and len(bpy.data.actions) == count and strip.action.name == fast
    fresh = api.bake(space, {"speed": 3}, cycles=2, in_place=True, names=["Fresh"])["actions"][0]["name"]
    assert play(space.id_data, strip.action, [5, 30]) == approx(play(space.id_data, bpy.data.actions[fresh], [5, 30]))


def test_an_update_that_is_stopped_leaves_the_old_bakes_whole():
    space = space_of()
    made = [one["name"] for one in api.bake(space, [{"speed": 2}, {"speed": 3}])["actions"]]
    nod("Run")
    before = [key_data(action) for action in bpy.data.actions]

    def stop(label, done, total):
        if (label, done) == ("Baking", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        api.update_outputs(space, stop)
    assert [key_data(action) for action in bpy.data.actions] == before and api.update_outputs(space)["updated"] == made


def test_a_shot_is_stale_once_its_path_moves_and_keeps_the_speed_that_it_was_given():
    space, path = space_of(axes=("speed", "turn_rate")), add_curve(winding(4), "Path")
    api.set_request(space, {"speed": 2})
    made = api.drive(space, path)["actions"][0]
    api.set_request(space, {"speed": 1})
    assert states(space) == ["current"]
    before = points(space.id_data, bpy.data.actions[made["name"]], ["root"])
    path.location.x += 1
    assert api.update_outputs(space)["updated"] == [made["name"]] and space.axes[0].value == 1
    assert points(space.id_data, bpy.data.actions[made["name"]], ["root"]) == approx(
        before + np.array([1, 0, 0]), abs=1e-3
    )
    bpy.data.objects.remove(path)
    assert states(space) == ["missing"]


def test_one_command_updates_the_exports_of_a_project_that_was_moved(tmp_path, capfd):
    space, first, moved = space_of(), tmp_path / "first", tmp_path / "moved"
    first.mkdir()
    bpy.ops.wm.save_as_mainfile(filepath=str(first / "hero.blend"))
    for name in ("table.json", "mine.json", "gone.json"):
        api.export(space, first / "game" / name, grid=[4])
    api.bake_to_file(space, first / "game" / "jog.glb", {"speed": 3})
    bpy.ops.wm.save_mainfile()
    blend, game = str(shutil.move(first, moved) / "hero.blend"), moved / "game"
    assert main(["update", blend, "--dry-run"]) == 0
    api.find_space().examples["Run"].playback_scale = 1.25
    bpy.ops.wm.save_mainfile()
    (game / "mine.json").write_text("{}"), (game / "gone.json").unlink()
    clip = (game / "jog.glb").read_bytes()
    assert main(["update", blend, "--dry-run"]) == 1
    capfd.readouterr()
    assert main(["update", blend, "--out", blend, "--json"]) == 0
    outputs = json.loads(capfd.readouterr().out)["outputs"]
    assert [(one["state"], one["updated"]) for one in outputs] == [
        ("current", True),
        ("edited", False),
        ("missing", False),
        ("current", True),
    ]
    table = json.loads((game / "table.json").read_text())
    assert table["examples"][2]["position"] == approx([5], abs=0.01) and len(table["grid"]) == 4
    assert (game / "jog.glb").read_bytes() != clip and (game / "mine.json").read_text() == "{}"
    assert not (game / "gone.json").exists() and not first.exists() and main(["update", blend, "--dry-run"]) == 0


@pytest.mark.parametrize("counter_turn", [0, 1])
def test_a_mesh_space_aim_holds_while_the_hips_turn(counter_turn):
    """The hips swing 30 degrees each way and roll, with the chest going along or held to the front."""
    rig, skeleton = mannequin(), demo_skeleton()
    aims = [add(rig, name) for name in CLIPS if name.startswith("Aim_")]
    pose = CLIPS["Aim_Centre"].pose[0].repeated(31)
    swing = np.sin(np.linspace(0, 2 * np.pi, 31))[:, None] * np.radians([0, 10, 30])
    for bone, amount in (("hips", 1), ("spine", -counter_turn)):
        node = skeleton.index(bone)
        turn = quat.from_rotvec(amount * swing @ skeleton.rest_world[node, :3, :3])
        pose.rotation[:, node] = quat.mul(turn, pose.rotation[:, node])
    base, space = add(rig, "Twist", pose), api.add_preset(rig, "aim", aims)
    tree, request = api.new_graph(rig), {"manual:yaw": 25, "manual:pitch": 15}
    tree.nodes.clear()
    clip, aim = (
        api.add_node(tree, "play_clip", clip=base),
        api.add_node(tree, "blend_space", space=space.name, **request),
    )
    api.add_node(tree, "state", state="Aim", motion=api.add_node(tree, "add", base=clip, layer=aim))
    bpy.context.scene.frame_end = 30

    def worst_miss():
        baked = bpy.data.actions[api.bake_graph(rig)["actions"][0]["name"]]
        turned, neutral = (
            play(rig, a, f, names=[space.aim_bone])[:, 0, :3, :3]
            for a, f in ((baked, range(1, 31)), (bpy.data.actions["Aim_Centre"], [0]))
        )
        yaw, pitch = np.radians([25, 15])
        wanted = np.cos(pitch) * np.sin(yaw), -np.cos(pitch) * np.cos(yaw), np.sin(pitch)
        return np.degrees(np.arccos(np.minimum(turned @ neutral[0].T @ [0, -1, 0] @ wanted, 1))).max()

    held = worst_miss()
    space.mesh_space = False
    assert held < 2 and (counter_turn or worst_miss() > 25)


def test_names_are_picked_one_at_a_time():
    space = space_of()
    for bone in ("toe.L", "no such bone", "toe.R", "toe.L"):
        space.add_feet = space.add_bone_smoothing = space.examples[0].add_tags = bone
    assert space.feet == "toe.L, toe.R" and space.examples[0].tags == "toe.L, no such bone, toe.R"
    bpy.ops.blendspace.remove_name(list="bone_smoothing", row=0)
    assert cache.compiled(space).spec.bone_smoothing == (("toe.R", approx(0.3)),)
    node = api.add_node(api.new_graph(space.id_data), "add")
    for bone in ("neck", "no such bone", "hand.L", "chest", "hand.L"):
        node.pick_mask = bone
    assert node.mask == "neck, chest"


def test_the_ghost_of_a_rig_with_constraints_has_its_limbs_where_blender_puts_them(robot):
    rig = bpy.context.view_layer.objects.active = robot.id_data
    robot.foot_lock, robot.active_example = False, robot.examples.find("Walk-cycle")
    bpy.ops.blendspace.go_to_example()
    bpy.ops.blendspace.edit_example()
    bpy.context.scene.frame_set(frame := bpy.context.scene.frame_preview_start + 7)
    built = cache.compiled(robot)
    feet._pose_ghost(rig)
    corners = feet.ghost_of(robot, frame, Style()).triangles.reshape(-1, 3)
    knees = [bone for bone in rig.pose.bones if any(c.type == "IK" for c in bone.constraints) and bone.bone.use_deform]
    posed = np.array([rig.matrix_world @ bone.head for bone in knees])
    assert knees and np.linalg.norm(corners - posed[:, None], axis=-1).min(axis=1).max() < 0.01 * built.skeleton.size


def test_looking_at_a_bake_that_is_playing_stops_counting_as_an_edit():
    space = space_of()
    api.drive(space, add_curve(winding(3)), speed=1.4, assign=True)
    seen = []
    for _ in range(3):
        assert states(space) == ["current"]
        bpy.context.view_layer.update()
        seen.append(revisions.of([bpy.types.Action]))
    assert seen[1] == seen[2]


def test_the_bake_of_a_graph_goes_stale_with_its_nodes_and_clips_and_is_updated(tmp_path):
    space, bpy.context.scene.frame_end = space_of(), 20
    api.new_graph(space.id_data)
    name = api.bake_graph(space.id_data, assign=True)["actions"][0]["name"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "graph.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "graph.blend"))
    space = api.find_space()
    rig, tree = space.id_data, space.id_data.blend_spaces.graph
    speed = next(node for node in tree.nodes if node.kind == "blend_space").inputs["speed"]
    for edit in (lambda: setattr(speed, "value", 1.0), lambda: nod("Walk")):
        assert states(space) == ["current"]
        before, rig.name = key_data(bpy.data.actions[name]), rig.name + "2"
        edit()
        assert states(space) == ["stale"] and api.update_outputs(space)["updated"] == [name]
        assert rig.animation_data.action.name == name and key_data(rig.animation_data.action) != before
    api.new_graph(rig)
    assert states(space) == ["missing"]


def test_a_graphs_bake_is_not_made_again_without_the_keys_that_it_took_the_place_of():
    space, bpy.context.scene.frame_end = space_of(), 20
    rig, tree = space.id_data, api.new_graph(space.id_data)
    for frame, rig["pace"] in ((1, 1.0), (20, 3.0)):
        rig.keyframe_insert('["pace"]', frame=frame)
    blend = next(node for node in tree.nodes if node.kind == "blend_space")
    tree.links.new(api.add_node(tree, "property", path="pace").outputs[0], blend.inputs["speed"])
    api.bake_graph(rig)
    assert states(space) == ["current"]
    api.bake_graph(rig, assign=True)
    nod("Walk")
    assert states(space) == ["missing"] and not api.update_outputs(space)["updated"]


def test_the_dialog_ticks_takes_that_were_retargeted_ahead_of_the_characters_own_cycles():
    rig, actor = mannequin(), mannequin(lambda name: name.title().replace(".", "_"))
    for name in ("Idle", "Walk", "Jog", "Run"):
        add(rig, name)
    takes = [add(actor, f"take_{name}", stretch(name, 3, 75)) for name in ("Walk", "Run")]
    made = [action["name"] for action in api.retarget(actor, takes, rig)["actions"]]
    library, suggested = suggest_sources(rig)
    assert {pick.name for pick in suggested.picks} == {"Idle", *made} and suggested.are_raw_takes
    assert "Jog" in [pick.name for pick in library.all]


def test_a_new_space_puts_the_rigs_drawing_away_and_follows_the_selected_curve():
    rig = space_of().id_data
    bpy.ops.blendspace.read_rig()
    bpy.ops.blendspace.new_space()
    assert not rig.blend_spaces.show_profile
    add_curve(winding(3)).select_set(True)
    bpy.ops.blendspace.follow_curve()
    assert rig.animation_data.action.name.endswith("_Path")


def test_long_names_lose_only_the_words_that_all_start_with():
    assert brief_names(["Male1_B10_WalkTurn 6-25", "Male1_B3_Walk"]) == ["B10_WalkTurn 6-25", "B3_Walk"]
    for kept in (["Walk_Left", "Walk_Right"], ["Armature|Take_of_one"], ["A_very_long_name_of_a_walk", "Run"], []):
        assert brief_names(kept) == kept


def test_updating_a_graphs_bake_replaces_those_of_what_it_carries_too():
    rig = api.add_demo_scene(bpy.context.scene)
    made = api.bake_graph(rig, assign=True)["actions"]
    space, names = rig.blend_spaces.active, bpy.data.actions.keys()
    assert len(made) > 1 and states(space) == ["current"]
    space.warp.lean = 0.3
    assert api.update_outputs(space)["updated"] == [made[0]["name"]]
    assert states(space) == ["current"] and bpy.data.actions.keys() == names
