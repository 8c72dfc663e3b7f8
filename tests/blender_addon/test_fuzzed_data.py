"""Sniffing clips' files, and the JSON kept in a .blend: damage gives one message or a sane result."""

import array
import json
from contextlib import suppress

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.baking import naming
from blendspace.blender_addon.cache import saved_pose
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing import contact_markers
from blendspace.blender_addon.loading import validation
from blendspace.core.base.errors import BlendSpaceError
from blendspace.core.demo import demo_clips
from blendspace.core.formats import bvh
from clip_files import write_bvh
from fuzzing import altered, cases, damaged, name, number
from io_scene_fbx import encode_bin


def any_bvh(rng, path):
    joints = {"Hips": (None, (0, 95, 0))}
    for index in range(rng.randrange(6)):
        joints[f"{name(rng, 'ab_.:')}{index}"] = (rng.choice(list(joints)), (number(rng), number(rng), 9))
    rate = rng.choice([24, 30, 120])
    write_bvh(path, joints, rng.randint(1, 5), repr(1 / rate), rng.randrange(99))
    text = path.read_text().replace(" ", rng.choice([" ", "\t", "  "]))
    path.write_bytes(text.replace("\n", rng.choice(["\n", "\r\n", "\n\n\t", " \n"])).encode())
    return rate


def read(path):
    return bvh.parse(path.read_text(errors="replace"), path.name, 1000)


def shape_of(capture):
    return capture.frame_time, [(joint.parent, joint.columns) for joint in capture.joints], capture.values.tolist()


def test_a_bvh_file_with_a_line_lost_or_joined_is_refused_or_keeps_its_joints_and_frames(tmp_path):
    path = tmp_path / "take.bvh"
    for rng in cases(100):
        rate = any_bvh(rng, path)
        assert read(path).frame_time == pytest.approx(1 / rate)
        whole, lines = shape_of(read(path)), path.read_text().split("\n")
        row = rng.randrange(len(lines) - 1)
        path.write_text("\n".join([*lines[:row], f"{lines[row]} {lines[row + 1]}", *lines[row + 2 :]]))
        assert shape_of(read(path)) == whole
        path.write_text("\n".join(lines[:row] + lines[row + 1 :]))
        with suppress(BlendSpaceError):
            assert shape_of(read(path)) == whole


def test_a_damaged_bvh_file_is_refused_or_holds_numbers_that_blender_can(tmp_path):
    path, passed = tmp_path / "take.bvh", 0
    for rng in cases(150):
        any_bvh(rng, path)
        path.write_bytes(damaged(rng, path.read_bytes(), ["}\n", "{", "JOINT a\n", "Xrotation ", "e50", "MOTION\n"]))
        with suppress(BlendSpaceError):
            assert np.abs(read(path).posed(slice(None))).max(initial=0) < 1e30
            passed += 1
    assert passed > 5


@pytest.mark.parametrize("piece", ["\n", " ", "OFFSET ", "JOINT a\n{\nOFFSET 0 0 0\nCHANNELS 0\n"])
def test_a_monstrous_bvh_file_is_refused(tmp_path, piece):
    (tmp_path / "take.bvh").write_text(f"HIERARCHY\n{piece * 300_000}x\nMOTION\nFrames: {'9' * 5000}\nFrame Time: 1")
    with pytest.raises(BlendSpaceError):
        read(tmp_path / "take.bvh")


def write_fbx(rng, path, centimetres, takes, skin):
    """Write the parts that are sniffed, among noise, with Blender's own encoder."""

    def add(parent, kind, *strings):
        parent.elems.append(element := encode_bin.FBXElem(kind))
        for string in strings:
            element.add_string(string)
        return element

    root = encode_bin.FBXElem(b"")
    add(root, b"FileId").add_bytes(b"id")
    add(root, b"CreationTime", b"now")
    settings = add(add(root, b"GlobalSettings"), b"Properties70")
    for key, value in rng.sample([(b"UnitScaleFactor", centimetres), (b"OriginalUnitScaleFactor", 7.0)], 2):
        add(settings, b"P", key, b"double", b"Number", rng.choice([b"", b"A", b"A+U"])).add_float64(value)
    objects = add(root, b"Objects")
    for called, kind in [*((take, "AnimStack") for take in takes), ("Skin", "Deformer" if skin else "Model")]:
        add(objects, b"Noise").add_float64_array(array.array("d", (rng.random() for _ in range(9))))
        element = add(objects, b"Object")
        element.add_int64(rng.getrandbits(rng.choice([8, 40, 62])))
        element.add_string(f"{called}\0\x01{kind}".encode())
    encode_bin.write(str(path), root, 7400)


def test_fbx_and_gltf_files_are_sniffed_as_written_and_damage_gives_a_message_or_a_unit(tmp_path):
    fbx, gltf = tmp_path / "take.fbx", tmp_path / "take.gltf"
    for rng in cases(80):
        takes = [name(rng) * rng.choice([1, 9, 40]) for _ in range(rng.randrange(4))]
        centimetres, skin = rng.choice([1.0, 100.0, 2.54, rng.uniform(0.01, 500)]), rng.random() < 0.5
        write_fbx(rng, fbx, centimetres, takes, skin)
        attributes = {"JOINTS_0" if skin else "NORMAL": 1}
        mesh = {"name": rng.choice(["JOINTS_0", name(rng)]), "primitives": [{"attributes": attributes}]}
        gltf.write_text(json.dumps({"meshes": [mesh]}, separators=rng.choice([(",", ":"), (", ", " : ")])))
        assert validation.check_fbx(fbx) == (centimetres / 100, takes)
        assert validation.likeness_to_character(fbx)[0] == validation.likeness_to_character(gltf)[0] == skin
        for path in (fbx, gltf):
            path.write_bytes(damaged(rng, path.read_bytes(), ["S\0\0", "D"]))
            assert validation.likeness_to_character(path)[0] in (True, False)
        with suppress(BlendSpaceError):
            assert 1e-12 < validation.check_fbx(fbx)[0] < 1e12


def spoilt(rng, text):
    other = damaged(rng, text.encode(), ["[", "{", "null"]).decode(errors="replace").replace("\0", "")
    return rng.choice([other, *[json.dumps(altered(rng, json.loads(text)))] * 3]) or "0"


@pytest.fixture
def space():
    rig, actions = add_character(bpy.context.scene, lambda fps: demo_clips(fps)[2:5])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    rig["glow"] = 0.5
    return api.new_space(rig, list(actions.values()), ["speed"])


def test_a_saved_pose_comes_back_and_a_damaged_one_never_blocks_the_rig(space):
    rig, stored = space.id_data, space.id_data.blend_spaces
    for rng in cases(80):
        bone, place = rng.choice(rig.pose.bones), [number(rng) for _ in range(3)]
        bone.location, rig["glow"], called = place, place[0], rig.name
        saved_pose.remember(rig, [True] * 3, [('["glow"]', 0)], [bone.name])
        text, bone.location, rig["glow"] = stored.saved_pose, (0, 0, 0), 99.0
        saved_pose.restore(rig)
        assert [*bone.location, rig["glow"]] == pytest.approx([*place, place[0]])

        stored.saved_pose = spoilt(rng, text)
        with saved_pose.as_the_user_left_it(rig):
            pass
        if rng.random() < 0.5:
            saved_pose.remember(rig, [True] * 3, [], [bone.name])
        saved_pose.restore(rig)
        assert (stored.saved_pose, rig.name, type(rig["glow"])) == ("", called, float)


def test_a_damaged_edit_on_the_timeline_can_always_be_discarded(space):
    scene = bpy.context.scene
    contact_markers.begin(space, 0, scene)
    text = space.timeline_edit
    for rng in cases(50):
        space.timeline_edit = spoilt(rng, text)
        if rng.random() < 0.3:
            with suppress(BlendSpaceError):
                contact_markers.finish(space, scene, keep=True)
        if space.timeline_edit:
            contact_markers.finish(space, scene, keep=False)
        assert not space.timeline_edit and not scene.timeline_markers


def test_a_bake_with_a_damaged_mark_is_never_replaced(space):
    called = api.bake(space, {"speed": 2})["actions"][0]["name"]
    action = bpy.data.actions[called]
    text = action["blend_spaces_bake"]
    mark = json.loads(text)
    again = naming.Bake(action, space.id_data, mark["origin"], mark["keys"], mark["settings"])
    for rng in cases(80):
        action["blend_spaces_bake"] = other = rng.choice([spoilt(rng, text), spoilt(rng, text), "[" * 9999, 3, text])
        if naming.claim(again, called, ())[0] == called:
            assert all(json.loads(other)[key] == mark[key] for key in mark.keys() - {"recipe"})  # That is for updates.
        else:
            assert other != text
        assert len(api.list_outputs(space)) <= 1
