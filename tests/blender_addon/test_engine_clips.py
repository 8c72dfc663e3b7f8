"""Clips in .glb and .fbx files, checked by importing them again and by reading their bytes."""

import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.export import writing
from game_files import furthest, glb, reimport, skin, validation_errors
from mannequins import add, mannequin, points, stretch
from playback import add_object, make_rig, play, snapshot, take_action
from pytest import approx
from walkers import BONES, bend, bent, cycle, motion, played, walker

REQUEST = {"speed": 2.5, "turn_rate": 20}
KINDS = [("out.glb", ""), ("out.fbx", ""), ("out.fbx", "unity"), ("out.fbx", "unreal")]
BOTH = pytest.mark.parametrize("name", ["out.glb", "out.fbx"])


def gaits(rig, on="Root", **options):
    actions = [
        cycle(rig, name, speed, turn=turn, frames=frames, on=on, **options)
        for name, speed, turn, frames in [("Walk", 1.5, 0, 30), ("Run", 4, 0, 20), ("Left", 2, 60, 28)]
    ]
    space = api.new_space(rig, actions, ["speed", "turn_rate"])
    space.warp.enabled = False  # It would add many clips to each export.
    return space


def dress(rig):
    """Give the walker a skinned body, and a mirrored hat that hangs from a bone."""
    meshes = [bpy.data.meshes.new(name) for name in ("Body", "Hat")]
    meshes[0].from_pydata([(0.6, 0.2, 1.4), (0, 0.1, 1), (0.1, 0, 1.7)], [], [(0, 1, 2)])
    meshes[1].from_pydata([(0.1, 0, 0), (0.3, 0, 0), (0.1, 0, 0.2)], [], [(0, 1, 2)])
    body = add_object("Body", meshes[0], parent=rig, matrix_parent_inverse=rig.matrix_basis.inverted())
    for index, bone in enumerate(["Arm.L", "Hips", "Head"]):
        body.vertex_groups.new(name=bone).add([index], 1, "REPLACE")
    body.modifiers.new("Skin", "ARMATURE").object = rig
    hat = add_object("Hat", meshes[1], parent=rig, parent_type="BONE", parent_bone="Arm.L")
    hat.scale = [1 / rig.scale[0]] * 3
    hat.modifiers.new("Mirror", "MIRROR")
    return ["Body", "Hat"]


@pytest.mark.parametrize(("name", "engine"), KINDS)
def test_the_demo_imported_again_measures_what_was_asked_and_loops(tmp_path, measure, name, engine):
    space = api.find_space("Locomotion", api.add_demo())
    api.bake_to_file(space, tmp_path / name, [REQUEST, {"speed": 1}], names=["Arc", "Stroll"], engine=engine)
    rig, actions = reimport(tmp_path / name)
    assert set(actions) == {"Arc", "Stroll"}
    arc, stroll = (measure(rig, actions[clip].name, "root", ["toe.L", "toe.R"]) for clip in ("Arc", "Stroll"))
    assert (arc["speed"], arc["turn_rate"], stroll["speed"]) == approx((2.5, 20, 1), rel=1e-3)
    assert max(arc["seam"], stroll["seam"], abs(arc["climb"])) < 1e-3 and stroll["walk_slide"] < 0.01
    assert name == "out.fbx" or validation_errors(tmp_path / name) == []


@pytest.mark.parametrize(("name", "engine"), KINDS)
@pytest.mark.parametrize("on", ["Root", "Hips", "object"])
def test_a_centimetre_rig_keeps_its_path_and_skin_whatever_travels(tmp_path, name, engine, on):
    """User reports 13 and 14."""
    rig = walker(root=on == "Root", centimetres=True)
    meshes, space = dress(rig), gaits(rig, on)
    api.bake_to_file(space, tmp_path / name, REQUEST, engine=engine)
    baked = bpy.data.actions[api.bake(space, REQUEST)["actions"][0]["name"]]
    joints = played(rig, baked, ["Hips", "Arm.L"])[..., :3, 3]
    play(rig, baked, [9])
    expected = skin(meshes)

    rig, actions = reimport(tmp_path / name)
    (action,) = actions.values()
    assert played(rig, action, ["Hips", "Arm.L"])[..., :3, 3] == approx(joints, abs=1e-3)
    top = next(bone.name for bone in rig.data.bones if not bone.parent)
    assert top == ("Root" if on == "Root" else "root" if engine or on == "object" else "Hips")
    measured = motion(rig, action, top)
    assert (measured["speed"], measured["turn_rate"], measured["slope"]) == approx((2.5, 20, 0), abs=0.01)
    play(rig, action, [9])
    assert furthest(expected, skin(meshes)) < 1e-3


@pytest.mark.parametrize(("first", "fps", "base"), [(1, 30, 1), (5, 30, 1), (5, 30, 1.001), (-40, 24, 1)])
def test_a_loop_runs_from_time_zero_to_its_closing_key(tmp_path, first, fps, base):
    """User report 6."""
    bpy.context.scene.render.fps, bpy.context.scene.render.fps_base = fps, base
    api.export(gaits(walker(), first=first), tmp_path / "out.glb", "glb")
    document, floats = glb(tmp_path / "out.glb")
    walk = next(animation for animation in document["animations"] if animation["name"] == "Walk")
    tracks = {}
    for channel in walk["channels"]:
        sampler, target = walk["samplers"][channel["sampler"]], channel["target"]
        assert floats(sampler["input"])[[0, -1], 0] == approx([0, 30 * base / fps], abs=1e-5)
        tracks[document["nodes"][target["node"]]["name"], target["path"]] = floats(sampler["output"])
    travel = tracks.pop(("Root", "translation"))
    assert len(travel) == 31 and travel[-1] - travel[0] == approx([0, 0, 1.5 * 30 / fps], abs=1e-4)
    assert max(np.abs(values[-1] - values[0]).max() for values in tracks.values()) < 1e-5
    assert validation_errors(tmp_path / "out.glb") == []


@BOTH
@pytest.mark.parametrize("foot_lock", [True, False])
def test_examples_start_on_the_same_foot_and_made_up_ones_are_real(tmp_path, name, foot_lock):
    rig = mannequin()
    actions = [add(rig, "Walk"), add(rig, "Jog"), add(rig, "Run", stretch("Run", 10, 20)), add(rig, "Walk_Left")]
    space = api.new_space(rig, actions, ["speed", "turn_rate"])
    space.foot_lock = foot_lock
    api.add_mirror(space, "Walk_Left")
    api.duplicate_example(space, "Walk", 0.7)
    api.add_extrapolated(space, "Jog", "Run", 1.4)
    examples = api.describe(space)["examples"]
    assert api.export(space, tmp_path / name, name[-3:], warp=False)["clips"] == [
        example["name"] for example in examples
    ]

    rig, actions = reimport(tmp_path / name)
    assert len(actions) == 7
    furthest_ahead = []
    for example in examples:
        action = actions[example["name"]]
        measured = motion(rig, action, "root")
        assert {axis: measured[axis] for axis in REQUEST} == approx(example["position"], rel=0.01, abs=0.01)
        toes = points(rig, action)
        stride = (toes[:-1, 1] - toes[:-1, 0])[:, 1]
        furthest_ahead.append(np.exp(2j * np.pi * stride.argmax() / len(stride)))
    assert np.abs(np.angle(np.array(furthest_ahead) / furthest_ahead[0])).max() < 2 * np.pi * 0.2


def test_a_bake_at_an_example_keeps_step_with_its_neighbours_without_foot_lock(tmp_path):
    rig = mannequin()
    space = api.new_space(rig, [add(rig, "Walk"), add(rig, "Jog"), add(rig, "Run", stretch("Run", 10, 20))], ["speed"])
    top = api.describe(space)["axes"][0]["max"]
    api.bake_to_file(space, tmp_path / "out.glb", [{"speed": top}, {"speed": top - 0.05}], foot_lock=False)
    rig, actions = reimport(tmp_path / "out.glb")
    at, near = (points(rig, action)[0] for action in actions.values())
    assert at == approx(near, abs=0.05)


@pytest.mark.parametrize(("name", "engine"), KINDS[::3])
@pytest.mark.parametrize("fails", [False, True])
def test_the_users_file_is_unchanged_even_by_a_failure(tmp_path, monkeypatch, name, engine, fails):
    """User report 18."""
    rig = walker("Armature")
    meshes, space = dress(rig), gaits(rig)
    rig.animation_data.nla_tracks.new().strips.new("Old", 1, bpy.data.actions["Run"])
    play(rig, bpy.data.actions["Left"], [7])
    rig.animation_data.use_nla = True
    rig.select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    rig.pose.bones["Arm.L"].rotation_quaternion = (0.6, 0, 0.8, 0)  # Not keyed yet.
    (tmp_path / name).write_bytes(b"earlier")
    before, shown = snapshot(rig), skin(meshes)
    if fails:
        export = writing._export
        monkeypatch.setattr(writing, "_export", lambda *arguments: (export(*arguments), 1 / 0))
        with pytest.raises(ZeroDivisionError):
            api.bake_to_file(space, tmp_path / name, REQUEST, engine=engine, force=True)
        assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"earlier"]
    else:
        api.bake_to_file(space, tmp_path / name, REQUEST, engine=engine, force=True)
    assert skin(meshes) == approx(shown, abs=1e-6)
    assert snapshot(rig) == before


def test_only_the_character_is_written_at_the_origin_even_if_hidden_or_previewed(tmp_path):
    rig = walker()
    meshes, space = dress(rig), gaits(rig)
    api.export(space, tmp_path / "plain.glb", "glb")
    rig.location = (4, 5, 1)
    add_object("Floor", bpy.data.meshes["Body"].copy())
    add_object("Proxy", bpy.data.meshes["Body"].copy(), parent=rig, hide_render=True)
    rig.pose.bones["Hips"].custom_shape = add_object("Widget", bpy.data.meshes["Body"].copy(), parent=rig)
    api.set_preview(space, in_place=False)
    bpy.context.scene.frame_set(12)
    for obj in list(bpy.context.scene.objects):
        obj.hide_viewport = True
    bpy.context.scene.collection.objects.unlink(rig)
    api.export(space, tmp_path / "messy.glb", "glb")
    assert {node["name"] for node in glb(tmp_path / "messy.glb")[0]["nodes"]} == {
        "Rig",
        *meshes,
        *rig.data.bones.keys(),
    }
    skins = []
    for name in ("plain.glb", "messy.glb"):
        rig, actions = reimport(tmp_path / name)
        play(rig, actions["Left"], [9])
        skins.append(skin(meshes))
    assert furthest(*skins) < 1e-4


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4")
def test_the_chosen_slot_is_the_one_exported(tmp_path):
    """User report 19."""
    space = gaits(walker())
    for example in space.examples:
        example.action.slots[0].name_display = example.slot = "Someone Else"
        example.action.slots.new("OBJECT", "Rig")
    api.export(space, tmp_path / "out.glb", "glb")
    rig, actions = reimport(tmp_path / "out.glb")
    assert motion(rig, actions["Run"])["speed"] == approx(4, rel=1e-3)


@BOTH
def test_in_place_and_repeats_and_single_poses(tmp_path, name):
    rig = walker()
    gaits(rig)
    poses = []
    for degrees in (-20, 40):
        bend(rig, "Arm.L", {3: degrees})
        poses.append(take_action(rig, f"At{degrees}"))
    aim = api.new_space(rig, poses, ["manual:lift"], name="Aim")
    api.export(aim, tmp_path / f"aim{name}", name[-3:])
    space = api.find_space("Locomotion")
    frames = api.bake_to_file(space, tmp_path / name, REQUEST, cycles=3, in_place=True)["actions"][0]["frames"]
    rig, actions = reimport(tmp_path / name)
    root = played(rig, *actions.values(), ["Root"])
    assert len(root) == 3 * frames + 1 and np.ptp(root, axis=0).max() < 1e-5
    rig, actions = reimport(tmp_path / f"aim{name}")
    assert [*bent(rig, actions["At-20"]), *bent(rig, actions["At40"])] == approx([-20, -20, 40, 40], abs=0.1)


def test_a_masked_additive_space_gives_whole_poses_and_says_so(tmp_path):
    space = gaits(walker())
    api.set_joint_mask(space, ["Arm.L"])
    space.layer, space.reference = "ADDITIVE", "first_frame"
    warnings = " ".join(api.export(space, tmp_path / "out.glb", "glb")["warnings"])
    assert all(word in warnings for word in ("additive", "joint mask", "no mesh"))
    assert validation_errors(tmp_path / "out.glb") == []
    rig, actions = reimport(tmp_path / "out.glb")
    assert motion(rig, actions["Walk"])["speed"] == approx(0, abs=1e-5)
    assert bent(rig, actions["Walk"])[[0, 15]] == approx([30, -30], abs=0.1)


@BOTH
def test_the_robots_deform_bones_follow_its_ik_controls(tmp_path, robot, name):
    bones = [bone.name for bone in robot.id_data.data.bones if bone.use_deform]
    request = {"speed": 0.6 * max(example["position"]["speed"] for example in api.describe(robot)["examples"])}
    root = api.bake_to_file(robot, tmp_path / name, request)["root"]
    expected = played(robot.id_data, api.bake(robot, request)["actions"][0]["name"], bones)[..., :3, 3]
    assert np.ptp(expected - expected[:, [bones.index(root)]], axis=0).max() > 0.2
    rig, actions = reimport(tmp_path / name, bpy.context.scene.render.fps)
    assert played(rig, *actions.values(), bones)[..., :3, 3] == approx(expected, abs=1e-3)


@pytest.mark.parametrize(("name", "engine"), KINDS[::3])
def test_raw_mocap_without_a_mesh_measures_what_was_asked(tmp_path, shared, measure, name, engine):
    takes = [shared / "data" / "cmu_16_speed_turn" / f"16_{number}.bvh" for number in (15, 35)]
    loaded = api.load_inputs(takes, scale=0.056444, fps=30)
    space = api.new_space(loaded.rig, loaded.actions, ["speed"], cycles=True)
    api.bake_to_file(space, tmp_path / name, {"speed": 2}, engine=engine)
    rig, actions = reimport(tmp_path / name)
    measured = measure(rig, next(iter(actions.values())).name, "root" if engine else "Hips")
    assert measured["speed"] == approx(2, rel=0.01) and measured["seam"] < 1e-3


def test_a_new_root_takes_along_the_bones_that_the_rig_leaves_behind(tmp_path):
    rig = make_rig(bones={**BONES, "Marker": (None, (1, 0, 0), (1, 0, 0.2), 0.0)})
    assert api.bake_to_file(gaits(rig), tmp_path / "out.fbx", REQUEST, engine="unreal")["root"] == "root_motion"
    rig, actions = reimport(tmp_path / "out.fbx")
    world = played(rig, *actions.values(), ["root_motion", "Root", "Marker"])
    assert np.ptp(np.linalg.inv(world[:, :1]) @ world, axis=0).max() < 1e-4
    assert motion(rig, *actions.values(), "root_motion")["speed"] == approx(2.5, rel=1e-3)


def test_shape_keys_are_kept_and_driven_ones_are_baked(tmp_path):
    rig = walker(centimetres=True)
    body = bpy.data.objects[dress(rig)[0]]
    for name in ("Basis", "Tall", "Bulge"):
        body.shape_key_add(name=name, from_mix=False).value = 0.5
    keys = body.data.shape_keys.key_blocks
    keys["Tall"].data[2].co.z += 0.25
    keys["Bulge"].driver_add("value").driver.expression = "0.7"
    api.bake_to_file(gaits(rig), tmp_path / "out.glb", REQUEST)
    document, floats = glb(tmp_path / "out.glb")
    (clip,) = document["animations"]
    (sampler,) = (clip["samplers"][one["sampler"]] for one in clip["channels"] if one["target"]["path"] == "weights")
    assert np.abs(floats(sampler["output"]).reshape(-1, 2) - [0.5, 0.7]).max() < 1e-5
    (mesh,) = (mesh for mesh in document["meshes"] if "weights" in mesh)
    assert mesh["weights"] == [0.5, 0] and keys["Bulge"].value == approx(0.7)
    assert document["accessors"][mesh["primitives"][0]["targets"][0]["POSITION"]]["max"][1] == approx(0.25)


def test_presets_turn_the_character_to_face_the_front(tmp_path):
    rig = walker()
    space = gaits(rig)
    rig.rotation_euler[2] = math.pi / 2
    for engine in ("", "unity"):
        api.bake_to_file(space, tmp_path / f"as{engine}.fbx", {"speed": 3}, engine=engine)
    for engine, way in (("", [1, 0, 0]), ("unity", [0, -1, 0])):
        rig, actions = reimport(tmp_path / f"as{engine}.fbx")
        end = played(rig, *actions.values(), ["Root"])[-1, 0, :3, 3]
        assert end / np.linalg.norm(end) == approx(way, abs=1e-4)
