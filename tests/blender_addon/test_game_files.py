"""The game's skeleton, the options for files, and the events and curves that go out with clips."""

import json
import math
import subprocess
from pathlib import Path

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from engines.sweeps import check_steps, sweep
from faces import add_face, key_face
from game_files import fbx, fbx_takes, furthest, glb, reimport, skin
from mannequins import add, landings, mannequin, points
from playback import add_object, key, play, take_action
from programs import program
from pytest import approx
from walkers import cycle, walker

HERE = Path(__file__).parents[1] / "engines"


def walks(rig, on="Root"):
    return api.new_space(
        rig,
        [cycle(rig, name, speed, frames=8, on=on) for name, speed in (("Walk", 1), ("Run", 3))],
        ["speed"],
        name="Go",
    )


@pytest.mark.parametrize(("stretches", "limit"), [(False, 0.0002), (True, 0.002)])
def test_a_rigify_character_has_only_deforming_bones_in_one_tree_and_its_skin(rigify, tmp_path, stretches, limit):
    """A limb that IK stretches, here by 4%, shears the next bone, which no engine's bones can do."""
    bpy.ops.wm.open_mainfile(filepath=rigify, load_ui=False)
    rig = bpy.context.view_layer.objects.active
    deforming = [bone for bone in rig.data.bones if bone.use_deform]
    names, mesh = [bone.name for bone in deforming], bpy.data.meshes.new("Body")
    corners = [
        bone.matrix_local @ type(bone.head)(at) for bone in deforming for at in np.eye(3) * [0.05, bone.length, 0.05]
    ]
    mesh.from_pydata(corners, [], np.arange(len(corners)).reshape(-1, 3).tolist())
    body = add_object("Body", mesh, parent=rig)
    body.modifiers.new("Skin", "ARMATURE").object = rig
    for row, bone in enumerate(deforming):
        body.vertex_groups.new(name=bone.name).add([3 * row, 3 * row + 1, 3 * row + 2], 1, "REPLACE")
        bone.driver_remove("bbone_segments")
        bone.bbone_segments = 1
    bones = rig.pose.bones
    for bone in () if stretches else bones:
        bone.ik_stretch = 0.0
    key(bones["torso"], "location", {0: (0, 0, 0), 6: (0.05, -0.1, -0.3)})
    key(
        bones["chest"],
        "rotation_quaternion",
        {0: (1, 0, 0, 0), 6: (math.cos(0.2), 0.6 * math.sin(0.2), 0, 0.8 * math.sin(0.2))},
    )
    key(bones["hand_ik.L"], "location", {0: (0, 0, 0), 6: (-0.2, -0.2, 0.1)})
    key(bones["foot_ik.R"], "location", {0: (0, 0, 0), 6: (0, -0.3, 0.15)})
    action = take_action(rig, "Crouch")
    space = api.new_space(rig, [action], ["manual:any"], loop=False, name="Go")
    space.foot_lock = False
    api.export(space, tmp_path, "unity")
    api.export(space, tmp_path / "all.glb", "glb", all_bones=True, mesh=False)
    assert {node["name"] for node in glb(tmp_path / "all.glb")[0]["nodes"]} > set(rig.data.bones.keys())
    play(rig, action, [6])
    expected = skin(["Body"])

    parents = {name: node["parent"] for name, node in fbx(tmp_path / "Go.fbx")[1].items() if node["kind"] == "LimbNode"}
    assert set(parents) == {"root", *names} and [name for name in parents if parents[name] == "root"] == ["DEF-spine"]
    assert (parents["DEF-thigh.L"], parents["DEF-upper_arm.R"]) == ("DEF-spine", "DEF-shoulder.R")
    rig, actions = reimport(tmp_path / "Go.fbx")
    play(rig, actions["Crouch"], [6])
    assert furthest(expected, skin(["Body"])) < limit


def test_a_bone_that_does_not_deform_stays_only_if_it_holds_something(tmp_path):
    rig = walker()
    rig.data.bones["Head"].use_deform = rig.data.bones["Arm.L"].use_deform = False
    add_object("Muzzle", parent=rig, parent_type="BONE", parent_bone="Arm.L")
    api.export(walks(rig), tmp_path / "a.fbx", "fbx", warp=False)
    assert set(fbx(tmp_path / "a.fbx")[1]) == {"Rig", *rig.data.bones.keys()} - {"Head"}


def test_clips_for_a_project_that_has_the_character_already(tmp_path):
    rig = walker(root=False)
    add_face(rig, "Head")
    space, options = walks(rig, "Hips"), {"keep_skeleton": True, "mesh": False, "file_per_clip": True, "warp": False}
    parents = {bone.name: bone.parent.name if bone.parent else "Rig" for bone in rig.data.bones} | {"Rig": None}
    api.export(space, tmp_path, "unreal", in_place=True, **options)
    assert {name: node["parent"] for name, node in fbx(tmp_path / "Go@Run.fbx")[1].items()} == parents
    (take,) = fbx_takes(tmp_path / "Go@Run.fbx").values()
    assert np.ptp(take["Hips"]["Lcl Translation"][:, :2], axis=0).max() < 0.1
    space.examples[1].action.name = "Dash"
    assert "No root bone" in " ".join(api.export(space, tmp_path, "unreal", **options)["warnings"])
    assert (tmp_path / "Go@Dash.fbx").exists() and not (tmp_path / "Go@Run.fbx").exists()
    with pytest.raises(api.BlendSpaceError, match="--in-place does not go with the format table"):
        api.export(space, tmp_path / "a.json", in_place=True)


@pytest.mark.parametrize("format", ["glb", "fbx"])
def test_a_marker_a_property_and_a_shape_key_come_through_a_blend(tmp_path, format):
    rig = walker()
    face, rig["glow"] = add_face(rig, "Head"), 0.0
    actions = []
    for name, speed, level in (("Walk", 1, 0.2), ("Run", 3, 1.0)):
        key(rig, '["glow"]', {0: 0.0, 4: level, 8: 0.0})
        actions.append(cycle(rig, name, speed, frames=8, first=0))
        key_face(face, actions[-1], {"Smile": {0: 0.0, 4: level, 8: 0.0}})
        actions[-1].pose_markers.new("Shout").frame = 4
    path = tmp_path / f"a.{format}"
    api.bake_to_file(api.new_space(rig, actions, ["speed"]), path, [{"speed": 1}, {"speed": 2}], names=["A", "B"])
    clip = json.loads(path.with_suffix(".events.json").read_text())["clips"][1]
    assert clip["events"] == [{"name": "Shout", "time": approx(4 / 30, abs=1e-3)}]
    if format == "glb":
        document, floats = glb(path)
        own = document["animations"][1]
        (sampler,) = (own["samplers"][one["sampler"]] for one in own["channels"] if one["target"]["path"] == "weights")
        smile = floats(sampler["output"]).reshape(-1, 3)[:, 0]
    else:
        smile = fbx_takes(path)["B"]["Smile"]["DeformPercent"][:, 0] / 100
    assert np.array([smile, clip["curves"]["glow"]])[:, [0, 4, 8]] == approx(np.array([[0, 0.6, 0]] * 2), abs=0.01)


def test_footsteps_are_where_the_toes_land_and_both_readers_fire_each_once(tmp_path):
    rig = mannequin()
    space = api.new_space(rig, [add(rig, name) for name in ("Idle", "Walk", "Jog", "Run")], ["speed"])
    api.export(space, tmp_path / "a.glb", "glb", warp=False)
    table = tmp_path / "a.table.json"
    for example in json.loads(table.read_text())["examples"][1:]:
        action = api.bake(space, {"speed": example["position"][0]}, cycles=3)["actions"][0]["name"]
        toes, frames = points(rig, action), example["length"] * 30
        for foot, name in enumerate(("foot_l_down", "foot_r_down")):
            (frame,) = (event["time"] * 30 for event in example["events"] if event["name"] == name)
            assert np.abs((landings(toes[:, foot]) - frame + frames / 2) % frames - frames / 2).max() <= 1

    strict = ["-std=c99", "-Wall", "-Wextra", "-pedantic", "-Werror", "-fsanitize=address,undefined"]
    subprocess.run([program("cc"), *strict, HERE / "sweep.c", "-o", tmp_path / "sweep", "-lm"], check=True)
    for reader in ([program("node"), HERE / "sweep.mjs"], [tmp_path / "sweep"]):
        speeds = "\n".join(map(str, sweep()))
        printed = subprocess.run([*reader, table], input=speeds, capture_output=True, text=True, check=True).stdout
        check_steps(
            [(float(phase), float(down), names) for phase, down, *names in map(str.split, printed.splitlines())]
        )


def test_an_fbx_declares_as_many_objects_as_it_has_and_links_only_those(tmp_path):
    from io_scene_fbx import parse_fbx

    api.bake_to_file(walks(walker()), tmp_path / "go.fbx", [{"speed": speed} for speed in (1, 2, 3)])
    parts = {one.id: one.elems for one in parse_fbx.parse(str(tmp_path / "go.fbx"))[0].elems}
    kinds, ids = [one.id for one in parts[b"Objects"]], [one.props[0] for one in parts[b"Objects"]]
    declared = {one.props[0]: one.elems[0].props[0] for one in parts[b"Definitions"] if one.id == b"ObjectType"}
    assert all(declared[kind] == kinds.count(kind) for kind in kinds if kind.startswith(b"Animation"))
    assert declared[b"AnimationStack"] == len(parts[b"Takes"]) - 1 == 3 and len(set(ids)) == len(ids)
    assert {end for one in parts[b"Connections"] for end in one.props[1:3]} <= {0, *ids}
