"""BVH files in every dialect load with the rig and motion that Blender's own importer gives the plain one."""

import re

import addon_utils
import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter.slots import assign
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.formats import bvh
from blendspace.core.formats.bvh_axes import has_z_up
from clip_files import JOINTS, alone, assert_same_joints, refusal, sampled, write_bvh
from playback import curves_of, play

UPRIGHT = JOINTS | {"Foot": ("Shin", (0, -44, 0)), "Head": ("Spine", (0, 50, 0))}
HORSE = {"Hips": (None, (0, 90, 0)), "Chest": ("Hips", (0, 5, 110)), "Head": ("Chest", (0, 20, 70))}
HORSE |= {"Tail": ("Hips", (0, -10, -60)), "Hind": ("Hips", (15, -88, 0)), "Fore": ("Chest", (-15, -93, 0))}


def as_seen(rig, action):
    """Return all that an animator could tell apart: the bones, the channels, and poses on and between frames."""
    first, last = action.frame_range
    connects = bpy.app.version >= (4, 3)  # On the 4.2 wheel, the importer connects other bones of CMU's.
    bones = [(bone.name, bone.parent and bone.parent.name, connects and bone.use_connect) for bone in rig.data.bones]
    channels = {(curve.data_path, curve.array_index, len(curve.keyframe_points)) for curve in curves_of(action)}
    rests = [[*np.ravel(bone.matrix_local), bone.length] for bone in rig.data.bones]
    poses = play(rig, action, [*np.linspace(first, last, 7).round(), first + 0.5, last - 1.5])
    return (rig.name, bones, [bone.rotation_mode for bone in rig.pose.bones], channels, first, last), rests, poses


def assert_as_blender_imports(path, scale):
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_anim.bvh(filepath=str(path), global_scale=scale)
    facts, rests, poses = as_seen(bpy.context.object, bpy.context.object.animation_data.action)
    loaded = api.load_inputs([path], scale=scale)
    ours = as_seen(loaded.rig, *loaded.actions)
    assert ours[0] == facts
    np.testing.assert_allclose(ours[1], rests, atol=2e-4)
    np.testing.assert_allclose(ours[2], poses, atol=5e-4)


@pytest.mark.parametrize("order", ["XYZ", "XZY", "YXZ", "YZX", "ZXY", "ZYX"])
def test_every_rotation_order_loads_as_blenders_importer_has_it(tmp_path, order):
    joints = UPRIGHT | {"Bip01 L Toe": ("Foot", (0, 0, 0)), "Nail": ("Bip01 L Toe", (0, -1, 9))}
    path = write_bvh(tmp_path / "take.bvh", joints)
    text = path.read_text().replace("Zrotation Xrotation Yrotation", " ".join(f"{axis}rotation" for axis in order))
    path.write_text(text.replace("JOINT Hand", "JOINT Arm"))
    assert_as_blender_imports(path, 0.02)


@pytest.mark.parametrize(
    ("name", "scale"), [("cmu_16_speed_turn/16_35.bvh", 0.056444), ("accad_male1/Male1_C11_RunTurnLeft90.bvh", 0.01)]
)
def test_real_takes_load_as_blenders_importer_has_them(shared, name, scale):
    assert_as_blender_imports(shared / "data" / name, scale)


def frames_as(text, arrange):
    head, rows = re.split(r"(?<=0333333)\n", text)
    return f"{head}\n{arrange(rows)}"


DIALECTS = {
    "no space after the colons": lambda text: text.replace(": ", ":"),
    "braces on the joint's line": lambda text: text.replace("\n{", "{"),
    "one line": lambda text: text.replace("\n", " "),
    "lower case": lambda text: re.sub("[A-Z]{4,}|[XYZ](?=rot|pos)|End Site", lambda word: word[0].lower(), text),
    "a short frame time": lambda text: text.replace("0.0333333", ".033"),
    "decimal commas": lambda text: text.replace(".", ","),
    "old Mac line ends": lambda text: text.replace("\n", "\r"),
    "a DOS end mark": lambda text: text + "\r\n\x1a",
    "a frame on several lines": lambda text: frames_as(text, lambda rows: re.sub(r"((\S+ ){3})", "\\1\n", rows)),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_a_dialect_loads_as_the_plain_file(tmp_path, dialect):
    path = write_bvh(tmp_path / "take.bvh")
    expected = alone(path, 13)
    path.write_bytes(DIALECTS[dialect](path.read_text()).encode())
    loaded = api.load_inputs([path], scale=0.01)
    assert (bpy.context.scene.render.fps, bpy.context.scene.render.fps_base) == (30, 1)
    np.testing.assert_allclose(sampled(loaded.rig, *loaded.actions, 13, JOINTS), expected, atol=1e-4)


def test_joints_with_one_or_two_rotation_channels_move_as_if_the_others_were_zero(tmp_path):
    head, rows = re.split(r"(?<=0333333)\n", write_bvh(tmp_path / "full.bvh").read_text())
    values, gone = np.loadtxt(rows.splitlines()), [6, 9, 11]  # The spine's Z, and the arm's Z and Y.
    values[:, gone] = 0
    np.savetxt(tmp_path / "full.bvh", values, header=head, comments="")
    for fewer in ("2 Xrotation Yrotation", "1 Xrotation"):
        head = head.replace("3 Zrotation Xrotation Yrotation", fewer, 1)
    np.savetxt(tmp_path / "few.bvh", np.delete(values, gone, axis=1), header=head, comments="")
    expected = alone(tmp_path / "full.bvh", 13)
    loaded = api.load_inputs([tmp_path / "few.bvh"], scale=0.01)
    np.testing.assert_allclose(sampled(loaded.rig, *loaded.actions, 13, JOINTS), expected, atol=1e-4)


def test_a_value_on_the_wrong_line_is_not_misread(tmp_path):
    path = write_bvh(tmp_path / "take.bvh")
    path.write_text(frames_as(path.read_text(), lambda rows: re.sub(r" (\S+)\n", "\n\\1 ", rows, count=1)))
    assert "frame 1 has 20 values for 21 channels" in refusal(path)


def with_z_up(text):
    """Return the same motion in a file with Z up, whose character faces -Y where it faced +Z."""
    head, step, rows = re.split(r"(Frame Time:\s+\S+)\s+", text)
    channels = re.findall(r"([XYZ])(?:pos|rot)", head)
    head = re.sub(r"OFFSET (\S+) (\S+) (\S+)", lambda xyz: f"OFFSET {xyz[1]} {-float(xyz[3])} {xyz[2]}", head)
    head = re.sub("[YZ](?=pos|rot)", lambda axis: "ZY"["YZ".index(axis[0])], head)
    values = np.loadtxt(rows.splitlines(), ndmin=2) * [-1 if axis == "Z" else 1 for axis in channels]
    return f"{head}{step}\n" + "\n".join(" ".join(map(str, row)) for row in values)


@pytest.mark.parametrize("joints", [UPRIGHT, HORSE], ids=["person", "horse"])
@pytest.mark.parametrize("travel", [0, 400])
def test_a_file_with_z_up_stands_as_its_twin_with_y_up(tmp_path, joints, travel):
    path = write_bvh(tmp_path / "take.bvh", joints)
    head, rows = re.split(r"(?<=0333333)\n", path.read_text())
    values = np.loadtxt(rows.splitlines()) / 20
    values[:, :3] = np.linspace((0, 92, 0), (0, 92, travel), len(values))
    np.savetxt(path, values, header=head, comments="")
    expected = alone(path, 13, joints)
    for text in (path.read_text(), with_z_up(path.read_text())):
        path.write_text(text)
        loaded = api.load_inputs([path], scale=0.01)
        assert_same_joints(sampled(loaded.rig, *loaded.actions, 13, joints), expected)


def test_the_up_axis_of_real_takes_is_told_either_way(shared):
    for path in sorted((shared / "data").glob("*/*.bvh"))[::6]:
        told = [has_z_up(bvh.parse(text, path.name, 9999)) for text in (path.read_text(), with_z_up(path.read_text()))]
        assert told == [False, True], path.name


def test_files_from_blenders_own_exporter_stand_upright(tmp_path):
    addon_utils.enable("io_anim_bvh")
    rig, actions = add_character(bpy.context.scene)
    bpy.context.view_layer.objects.active = rig
    for name in ("Run", "Walk_Left"):
        assign(rig, actions[name])
        first, last = map(int, actions[name].frame_range)
        bpy.ops.export_anim.bvh(filepath=str(tmp_path / f"{name}.bvh"), frame_start=first, frame_end=last)
    loaded = api.load_inputs([tmp_path])
    found = [[clip[axis] for axis in ("speed", "turn_rate", "slope")] for clip in api.analyze(loaded.rig)["clips"]]
    assert found == [pytest.approx([4, 0, 0], abs=0.05), pytest.approx([1.4, 60, 0], abs=0.05)]
