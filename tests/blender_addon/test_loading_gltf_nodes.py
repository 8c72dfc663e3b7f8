"""glTF files whose animated nodes belong to no skin, or to several."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.loading import load_inputs
from blendspace.core.formats.gltf_nodes import add_skin
from clip_files import assert_same_joints, export, names_of, sampled, start, write_rig
from playback import BONES, add_object, key, play

PARTS = {"Torso": None, "Leg": "Torso", "Boot": "Leg", "Arm": "Torso"}


def without_skin(path, scale=1.0):
    """Leave only nodes and channels in a .gltf, as tools that split a character from its clips do."""
    document = json.loads(path.read_text())
    del document["skins"]
    for node in document["nodes"]:
        if node["name"] == "Rig":
            node["scale"] = [scale] * 3
    path.write_text(json.dumps(document))


def corners(frames):
    """Return the (frames, vertices, 3) world positions of every mesh, as Blender plays them."""
    seen = []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        graph = bpy.context.evaluated_depsgraph_get()
        shapes = {bone.custom_shape for obj in bpy.data.objects if obj.pose for bone in obj.pose.bones}
        meshes = [obj.evaluated_get(graph) for obj in bpy.data.objects if obj.type == "MESH" and obj not in shapes]
        seen.append([obj.matrix_world @ vertex.co for obj in meshes for vertex in obj.data.vertices])
    return np.array(seen)


def assert_same_corners(actual, expected):
    assert actual.shape == expected.shape
    gaps = np.linalg.norm(actual[:, :, None] - expected[:, None], axis=-1)
    assert max(gaps.min(axis=1).max(), gaps.min(axis=2).max()) < 1e-4


@pytest.mark.parametrize("skin", [True, False], ids=["with a mesh", "bare skeleton"])
def test_an_animation_only_file_plays_on_its_character(tmp_path, skin):
    folder = tmp_path / "100% déjà vu"
    folder.mkdir()
    expected = write_rig(folder / "clips.gltf", ["Run", "Walk"])
    without_skin(folder / "clips.gltf")
    write_rig(folder / "hero.glb", [], skin=skin)
    loaded = load_inputs([folder])
    assert (names_of(loaded), loaded.warnings) == (["Run", "Walk"], [])
    assert len(bpy.data.objects) == 1 + skin
    for action in loaded.actions:
        assert_same_joints(sampled(loaded.rig, action, 21), expected[action.name])


def test_an_animation_only_file_loads_alone_in_its_top_nodes_unit(tmp_path):
    expected = write_rig(tmp_path / "walk.gltf")["Walk"]
    without_skin(tmp_path / "walk.gltf", scale=0.5)
    loaded = load_inputs([tmp_path])
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected / 2)


@pytest.mark.parametrize("size", [1.0, 0.5])
def test_animated_meshes_become_a_rig_that_plays_and_exports_the_same(tmp_path, size):
    rng, parts = np.random.default_rng(0), {}
    for name, parent in PARTS.items():
        mesh = bpy.data.meshes.new(name)
        mesh.from_pydata(rng.uniform(-0.3, 0.3, (3, 3)).tolist(), [], [(0, 1, 2)])
        part = parts[name] = add_object(name, mesh, parent=parts.get(parent))
        part.location = (0, 0, 1) if parent is None else rng.uniform(-0.5, 0.1, 3)
    parts["Torso"].scale = [size] * 3
    for name in ("Torso", "Leg", "Arm"):
        turns = rng.uniform(-0.6, 0.6, (2, 3)) * (1, 0.2, 0)
        key(parts[name], "rotation_euler", {0: turns[0], 10: turns[1], 20: turns[0]})
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 20
    expected = corners(range(21))
    export(tmp_path / "toy.glb", export_animation_mode="ACTIVE_ACTIONS")

    loaded = load_inputs([tmp_path / "toy.glb"])
    assert {"Leg", "Arm"} <= set(loaded.rig.data.bones.keys()) <= {"Torso", "Leg", "Arm"}
    assert_same_corners(corners(range(21)), expected)
    space = api.new_space(loaded.rig, loaded.actions, ["manual:Blend"], loop=False)
    space.foot_lock = False
    api.export(space, tmp_path / "out.glb", "glb")
    start()
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "out.glb"))
    shapes = [corners(range(21)), expected]  # An export may move the character onto the floor.
    assert_same_corners(*(shape - shape[0].mean(axis=0) for shape in shapes))


def test_bones_under_a_node_in_centimetres_are_as_long_as_the_limbs(tmp_path):
    write_rig(tmp_path / "a.glb", skin=True)
    lengths = [bone.length for bone in load_inputs([tmp_path / "a.glb"]).rig.data.bones]
    write_rig(tmp_path / "a.gltf", skin=True)
    document = json.loads((tmp_path / "a.gltf").read_text())
    next(node for node in document["nodes"] if node["name"] == "Rig")["scale"] = [0.01] * 3
    (tmp_path / "a.gltf").write_text(json.dumps(document))
    assert [bone.length for bone in load_inputs([tmp_path / "a.gltf"]).rig.data.bones] == pytest.approx(lengths, 1e-3)


def test_a_real_character_of_animated_nodes_plays_as_blenders_importer_shows_it(shared):
    path = shared / "data/zoo/kenney_platformer.glb"
    bpy.ops.import_scene.gltf(filepath=str(path))
    for obj in bpy.data.objects:
        if obj.animation_data:
            obj.animation_data.action = None
            for track in obj.animation_data.nla_tracks:
                track.mute = track.name != "walk"
                track.strips[0].frame_start_ui = 0
    bpy.context.scene.frame_set(0)
    expected = corners([2, 7, 11])[:, ::7]
    loaded = load_inputs([path], patterns=["walk"])
    play(loaded.rig, *loaded.actions, [0])
    actual = corners([2, 7, 11])
    assert np.linalg.norm(actual[:, None] - expected[:, :, None], axis=-1).min(axis=2).max() < 1e-4
    assert np.abs(expected[0] - expected[1]).max() > 0.1


def with_partial_skins(path, *parts):
    """Leave in a .gltf a skin and a mesh for each of `parts`, which are lists of joints."""
    document = json.loads(path.read_text())
    nodes = document["nodes"]
    index = {node["name"]: number for number, node in enumerate(nodes)}
    document["skins"] = [{"joints": [index[name] for name in part], "skeleton": index[part[0]]} for part in parts]
    nodes[index["Body"]]["name"] = "Part"
    for skin in range(1, len(parts)):
        nodes[index["Rig"]]["children"].append(len(nodes))
        nodes.append(nodes[index["Body"]] | {"skin": skin})
    path.write_text(json.dumps(document))


@pytest.mark.parametrize("parts", [[["Arm", "Hand"]], [["Hips"]], [["Hand"], ["Shin"]]], ids=str)
def test_skins_over_parts_of_a_skeleton_lose_none_of_it(tmp_path, parts):
    clip, hero = tmp_path / "walk.gltf", tmp_path / "hero.glb"
    expected = write_rig(clip, skin=True)["Walk"]
    with_partial_skins(clip, *parts)
    write_rig(hero, [], skin=True)
    for files in ([clip], [clip, hero], [hero, clip]):
        loaded = load_inputs(files)
        assert (set(loaded.rig.data.bones.keys()), loaded.warnings) == (set(BONES), [])
        assert bpy.data.objects["Body" if hero in files else "Part"].find_armature() == loaded.rig
        assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected)


def test_a_skin_over_a_part_of_another_skeleton_loses_none_of_it(tmp_path):
    write_rig(tmp_path / "walk.gltf", skin=True)
    with_partial_skins(tmp_path / "walk.gltf", ["Arm", "Hand"])
    document = json.loads((tmp_path / "walk.gltf").read_text())
    assert add_skin(document, ["Pelvis", "Chest", "Wing", "Hand", "Claw"])
    assert {document["nodes"][joint]["name"] for joint in document["skins"][-1]["joints"]} == set(BONES)


def test_a_joint_that_is_bound_anywhere_leaves_the_rest_pose_sound(tmp_path):
    expected = write_rig(tmp_path / "a.gltf", skin=True)["Walk"]
    document, data = json.loads((tmp_path / "a.gltf").read_text()), bytearray((tmp_path / "a.bin").read_bytes())
    (skin,) = document["skins"]
    view = document["bufferViews"][document["accessors"][skin["inverseBindMatrices"]]["bufferView"]]
    binds = np.frombuffer(data, np.float32, view["byteLength"] // 4, view["byteOffset"]).reshape(-1, 4, 4)
    binds[[document["nodes"][joint]["name"] for joint in skin["joints"]].index("Arm"), 3, :3] = 50.0
    (tmp_path / "a.bin").write_bytes(data)
    loaded = load_inputs([tmp_path / "a.gltf"])
    assert max(bone.head_local.length for bone in loaded.rig.data.bones) < 2
    assert {obj.name for obj in bpy.data.objects} == {"Rig", "Body"}
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected)


@pytest.mark.parametrize("suffix", [".glb", ".fbx"])
def test_the_first_skinned_file_supplies_the_rig_though_it_has_no_clips(tmp_path, suffix):
    write_rig(tmp_path / f"hero{suffix}", [], skin=True)
    write_rig(tmp_path / "walk.glb", skin=True)
    loaded = load_inputs([tmp_path])
    assert names_of(loaded) == ["Walk"] and not any("Left out" in warning for warning in loaded.warnings)
