"""Folders, names, units and frame rates as people have them."""

import json
import re

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.loading import load_inputs
from blendspace.blender_addon.loading.paths import gather
from clip_files import JOINTS, assert_same_joints, export, names_of, refusal, sampled, start, write_bvh, write_rig
from playback import BONES, add_object, curves_of, key, make_action, make_rig, take_action, wiggle
from projects import small_project

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:io_scene_fbx")
TALL = JOINTS | {"Shin": ("Thigh", (-1, -90, 4)), "Head": ("Spine", (0, 55, 0))}


@pytest.fixture
def run(capfd, monkeypatch, tmp_path):
    """Run a command in `tmp_path`, and return its JSON."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        capfd.readouterr()
        code, printed = main([*line.split(), "--json"]), capfd.readouterr().out
        assert code == 0, printed
        return json.loads(printed)

    return command


def thigh_of(rig):
    """Return the metres from the hip joint to the knee."""
    bpy.context.view_layer.update()
    hip, knee = (rig.matrix_world @ rig.data.bones[name].head_local for name in ("Thigh", "Shin"))
    return (hip - knee).length * bpy.context.scene.unit_settings.scale_length


def test_clips_in_subfolders_are_taken_and_those_that_do_not_fit_are_named(tmp_path):
    for name in ("idle", "Moves/walk", "Moves/Fast/run", ".trash/old"):
        write_bvh(tmp_path / f"{name}.bvh")
    write_bvh(tmp_path / "Moves/dog.bvh", prefix="Dog")
    (tmp_path / "Moves/empty.fbx").touch()
    (tmp_path / "Moves/loop").symlink_to(tmp_path)
    add_object("Sword")
    export(tmp_path / "Moves/sword.blend")
    loaded = load_inputs([tmp_path], scale=0.01)
    assert names_of(loaded) == ["idle", "run", "walk"] and bpy.data.objects.keys() == ["idle"]
    said = " ".join(loaded.warnings)
    assert re.search('no animation.*"sword.blend".*empty.fbx" is empty.*dog.bvh" does not match', said)
    assert "does not match" in refusal(tmp_path, tmp_path / "Moves/dog.bvh")


def test_a_character_and_its_clips_may_each_have_a_subfolder(tmp_path):
    for folder in ("Animations", "Models"):
        (tmp_path / folder).mkdir()
    write_rig(tmp_path / "Animations/walk.glb")
    write_rig(tmp_path / "Models/hero.glb", [], skin=True)
    write_rig(tmp_path / "Models/hero_lod.glb", [], skin=True)
    loaded = load_inputs([tmp_path])
    assert names_of(loaded) == ["Walk"] and bpy.data.objects["Body"].find_armature() == loaded.rig
    assert re.search("Left out.*hero_lod.glb", *loaded.warnings)


def test_wildcards_that_no_shell_expanded_are_expanded(tmp_path):
    folder = tmp_path / "takes [old]"
    for name in ("walk_b", "walk_a", "run", "._walk_c"):
        write_bvh(folder / f"{name}.bvh")
    (folder / "walk_notes.txt").write_text("not a clip")
    assert names_of(load_inputs([folder / "*walk_*"])) == ["walk_a", "walk_b"]
    assert names_of(load_inputs([tmp_path / "*" / "ru?.bvh"])) == ["run"]
    assert re.search(r"matches .*jog\*", refusal(folder / "jog*"))


@pytest.mark.parametrize("inputs", ["mocap", "mocap/*"])
def test_a_command_takes_none_of_its_own_outputs_as_an_input(tmp_path, run, inputs):
    for seed, name in enumerate(("a", "b")):
        write_bvh(tmp_path / f"mocap/{name}.bvh", TALL, seed=seed)
    build = f"build {inputs} --scale 0.01 --axes manual:Blend --actions * --out mocap/space.blend"
    first = run(build)
    run("export mocap/space.blend --format glb --out mocap/game/hero.glb")
    assert run(build) == first and [example["name"] for example in first["examples"]] == ["a", "b"]
    found = run(f"analyze {inputs} --scale 0.01")
    assert [clip["name"] for clip in found["clips"]] == ["a", "b"]
    assert inputs != "mocap" or re.search("Left out .*space.blend", found["warnings"][0])


@pytest.mark.parametrize("clips", ["mocap", "mocap/takes"])
def test_bakes_and_exports_beside_the_clips_are_inputs_only_by_name_or_alone(tmp_path, run, clips):
    sources = [write_bvh(tmp_path / f"{clips}/{name}.bvh", TALL, seed=seed) for seed, name in enumerate("ab")]
    build = "build mocap --scale 0.01 --axes manual:Blend --actions * --out mocap/space.blend"
    first = run(build)["examples"]
    run("bake mocap/space.blend --at Blend=0.5 --out mocap/baked.glb")
    run("export mocap/space.blend --format fbx --out mocap/all.fbx")
    again, folder = run(build), tmp_path / "mocap"
    assert again["examples"] == first and re.search("Left out .*all.fbx.*baked.glb", again["warnings"][0])
    assert gather([folder / "*"]).files == sources
    assert gather([folder, folder / "baked.glb"]).files == [*sources, folder / "baked.glb"]
    for source in sources:
        source.unlink()
    assert gather([folder]).files == gather([folder / "*"]).files == [folder / "all.fbx", folder / "baked.glb"]
    (folder / "baked.glb").write_bytes(b"exported again by the user")
    assert gather([folder]).files == [folder / "baked.glb"]


def test_a_clip_that_the_blend_has_already_is_not_added_again(tmp_path):
    files = [write_bvh(tmp_path / f"{name}.bvh", seed=seed) for seed, name in enumerate("ab")]
    load_inputs(files, scale=0.01)
    hero = export(tmp_path / "hero.blend")
    write_bvh(files[1], seed=5)
    assert names_of(load_inputs([hero, *files], scale=0.01)) == ["a", "b", f"b ({tmp_path.name[:24]})"]
    assert len(bpy.data.actions) == 3


@pytest.mark.parametrize("suffix", [".blend", ".fbx", ".glb"])
def test_a_scale_for_centimetre_takes_leaves_a_character_in_metres_alone(tmp_path, suffix):
    expected = thigh_of(load_inputs([write_bvh(tmp_path / "a.bvh", TALL)], scale=0.01).rig)
    hero = export(tmp_path / f"hero{suffix}")
    loaded = load_inputs([hero, write_bvh(tmp_path / "b.bvh", TALL, seed=1)], scale=0.01)
    assert thigh_of(loaded.rig) == pytest.approx(expected, 1e-4) and not loaded.warnings
    hips = sampled(loaded.rig, loaded.actions[-1], 2, ["Hips"])[:, 0, 1, 3]
    assert hips[0] - hips[1] == pytest.approx(1.5, 1e-3)


def test_a_scale_for_an_fbx_in_the_wrong_unit_leaves_the_blend_or_gltf_beside_it_alone(tmp_path):
    write_rig(tmp_path / "run.fbx", ["Run"], global_scale=100)
    for suffix in (".blend", ".glb"):
        write_rig(tmp_path / f"hero{suffix}", skin=True)
        expected = thigh_of(bpy.data.objects["Rig"])
        loaded = load_inputs([tmp_path / f"hero{suffix}", tmp_path / "run.fbx"], scale=0.0001)
        assert thigh_of(loaded.rig) == pytest.approx(expected, 1e-4)


@pytest.mark.parametrize("suffix", [".bvh", ".blend", ".fbx", ".glb", ".glb beside a take"])
@pytest.mark.parametrize("size", [100, 0.01])
def test_an_absurd_size_is_reported_with_a_fix_that_works(tmp_path, suffix, size):
    joints = {name: (parent, np.multiply(offset, size / 100)) for name, (parent, offset) in TALL.items()}
    files = [write_bvh(tmp_path / "a.bvh", joints)]
    if suffix != ".bvh":
        load_inputs(files)
        files = [export(tmp_path / f"hero{suffix.split()[0]}"), *files * ("beside" in suffix)]
    (scale,) = re.findall(r"--scale (\S+)", *load_inputs(files).warnings)
    loaded = load_inputs(files, scale=float(scale))
    assert thigh_of(loaded.rig) == pytest.approx(0.9, 0.15) and not loaded.warnings


def test_an_absurd_blend_beside_takes_is_told_to_change_its_own_unit(tmp_path):
    take = write_bvh(tmp_path / "a.bvh", TALL)
    load_inputs([take])
    said = load_inputs([export(tmp_path / "hero.blend"), take], scale=0.01).warnings
    assert re.search("Unit Scale.*: 0.01 would make it 1.7 m", said[-1])


def test_size_goes_by_joints_and_skin_and_not_by_tails(tmp_path):
    far = {name: (parent, head, np.multiply(tail, 100), roll) for name, (parent, head, tail, roll) in BONES.items()}
    write_rig(tmp_path / "tails.blend", bones=far)
    huddled = {name: (parent, np.divide(head, 20), (0, 1, 1), roll) for name, (parent, head, _, roll) in BONES.items()}
    write_rig(tmp_path / "huddled.blend", bones=huddled, skin=True)
    bpy.data.objects["Body"].scale = [0.1] * 3
    export(tmp_path / "huddled.blend")
    assert [load_inputs([tmp_path / f"{name}.blend"]).warnings for name in ("tails", "huddled")] == [[], []]


@pytest.mark.parametrize("count", [17, 30, 87])
def test_unreals_keys_over_one_frame_too_many_load_at_thirty(tmp_path, count):
    start(25)
    rig, step = make_rig(), 25 / 30 * count / (count - 1)
    key(rig.pose.bones["Hips"], "location", {0: (0, 0, 0), step * (count - 1): (0, 1, 0)})
    export(tmp_path / "a.fbx", bake_anim_use_nla_strips=False, bake_anim_step=step)
    loaded, render = load_inputs([tmp_path]), bpy.context.scene.render
    assert (render.fps, render.fps_base) == (30, 1)
    assert np.ptp(loaded.actions[0].frame_range) == pytest.approx(count, abs=0.01)


@pytest.mark.parametrize("rest", [0.0, 0.3], ids=["kept", "retargeted"])
def test_all_that_counts_frames_in_a_clip_is_retimed(tmp_path, rest):
    write_rig(tmp_path / "a.blend")
    start(60)
    rig = make_rig(bones={name: (*bone[:3], bone[3] + rest) for name, bone in BONES.items()})
    wiggle(rig.pose.bones)
    key(rig.pose.bones["Hips"], "location", {1: (0, 0, 0), 21: (0, 1, 0)})
    action = take_action(rig, "Run")
    action.pose_markers.new("Left").frame = 13
    elastic = next(curve for curve in curves_of(action) if curve.data_path.endswith('"Hips"].location'))
    elastic.keyframe_points[0].interpolation, elastic.keyframe_points[0].period = "ELASTIC", 7
    next(curve for curve in curves_of(action) if '"Arm"].rotation' in curve.data_path).convert_to_samples(1, 22)
    expected = sampled(rig, action, 11)
    export(tmp_path / "b.blend")
    loaded = load_inputs([tmp_path])
    assert [(marker.name, marker.frame) for marker in loaded.actions[1].pose_markers] == [("Left", 7)]
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 11), expected)


@pytest.mark.parametrize("fps", [60, 15, 24])
def test_markers_keep_clips_in_step_at_any_rate(tmp_path, run, fps):
    small_project()
    for name, frames in (("Walk", (1, 5)), ("Run", (3, 6))):
        for marker, frame in zip("LR", frames, strict=True):
            bpy.data.actions[name].pose_markers.new(marker).frame = frame
    export(tmp_path / "a.blend")

    def phases(rate):
        run(f"build a.blend --actions Walk Run --axes speed --name N --fps {rate} --out {rate}.blend")
        run(f"export {rate}.blend --space N --format table --out {rate}.json")
        examples = json.loads((tmp_path / f"{rate}.json").read_text())["examples"]
        return [phase for example in examples for phase in example["sync"]["phases"]]

    assert phases(fps) == pytest.approx(phases(30), abs=1e-3)


def test_another_rate_changes_no_space_that_the_blend_had(tmp_path):
    rig = small_project()
    space = rig.blend_spaces.spaces["Move"]
    api.add_node(api.new_graph(rig, "Graph"), "play_clip", clip=bpy.data.actions["Left"])
    space.examples[1].use_frame_range, space.examples[1].frame_end = True, 6
    for example in space.examples:
        example.action.pose_markers.new("Clap").frame = 4
        marker = example.markers.add()
        marker.name, marker.frame, marker.frame_end = "Shout", 2.5, 2.5

    def seconds(rig, fps):
        space = rig.blend_spaces.spaces["Move"]
        examples, start = api.describe(space)["examples"], space.examples[0].action.frame_range[0]
        clip = next(node.clip for node in rig.blend_spaces.graph.nodes if getattr(node, "clip", None))
        frames = [marker.frame for one in space.examples for marker in (*one.markers, *one.action.pose_markers)]
        return [*(one["duration"] for one in examples), *(np.array([*frames, clip.frame_range[1]]) - start) / fps]

    before = seconds(rig, 30)
    loaded = load_inputs([export(tmp_path / "a.blend")], fps=60, patterns=["Walk"])
    assert seconds(loaded.rig, 60) == pytest.approx(before)
    assert all(bpy.data.actions[name].users for name in ("Walk", "Run", "Left"))


@pytest.mark.parametrize("suffix", [".fbx", ".glb", ".blend"])
def test_takes_get_the_names_that_a_person_would_give_them(tmp_path, suffix):
    write_rig(tmp_path / "a.blend", ["Armature|Armature|Idle"])
    write_rig(tmp_path / f"b{suffix}", ["Armature|Armature|Walk", "Armature|Run|BaseLayer.001"])
    write_rig(tmp_path / "scratch.blend", ["Armature|mixamo.com|Layer0"])
    rig = bpy.data.objects["Rig"]
    rig.animation_data.action = None
    key(rig.pose.bones["Hips"], "location", {1: (0, 0, 0), 9: (0, 0, 0)})
    take_action(rig, "Armature|Take 001|BaseLayer")
    export(tmp_path / f"Strut{suffix}")
    files = [tmp_path / name for name in ("a.blend", f"b{suffix}", f"Strut{suffix}")]
    assert sorted(names_of(load_inputs(files))) == ["Armature|Armature|Idle", "Run", "Strut", "Walk"]
    assert names_of(load_inputs(files, patterns=["Idle"])) == ["Armature|Armature|Idle"]


def test_a_gltf_character_comes_without_the_importers_bone_shape(tmp_path):
    write_rig(tmp_path / "a.glb", skin=True)
    load_inputs([tmp_path])
    assert (bpy.data.objects.keys(), bpy.data.meshes.keys(), list(bpy.data.collections)) == (
        ["Body", "Rig"],
        ["Body"],
        [],
    )


@pytest.mark.parametrize("suffix", [".blend", ".glb", ".fbx"])
def test_the_character_is_chosen_over_an_animated_prop_and_that_is_said(tmp_path, suffix):
    make_action(make_rig("Bow", bones={"String": (None, (0, 0, 0), (0, 0, 1), 0)}), "Draw")
    make_action(make_rig("Hero"), "Walk")
    for rig in bpy.data.objects:
        rig.animation_data.action = bpy.data.actions["Draw" if rig.name == "Bow" else "Walk"]
    loaded = load_inputs([export(tmp_path / f"a{suffix}")])
    assert (loaded.rig.name, names_of(loaded)) == ("Hero", ["Walk"])
    assert re.search('"Hero" is used, and not "Bow".*--armature', *loaded.warnings)


def test_a_copy_of_the_armature_for_each_imported_clip_is_one_character(tmp_path):
    for name in ("Walk", "Run"):
        rig = make_rig("Armature")
        rig.animation_data_create().action = make_action(rig, name)
    body = add_object("Body", bpy.data.meshes.new("Body"))
    body.modifiers.new("Skin", "ARMATURE").object = rig
    loaded = load_inputs([export(tmp_path / "a.blend")])
    assert (loaded.rig.name, names_of(loaded)) == ("Armature.001", ["Run", "Walk"])
    loaded.rig.name = "Villain"
    assert "several armatures" in refusal(export(tmp_path / "b.blend"))


def test_bones_that_need_python_to_move_are_reported(tmp_path):
    write_rig(tmp_path / "a.blend")
    bpy.data.objects["Rig"].pose.bones["Arm"].driver_add("scale", 0).driver.expression = "my_rig.stretch()"
    assert re.search('"Rig".*need Python', *load_inputs([export(tmp_path / "a.blend")]).warnings)


def test_a_batch_notices_a_new_clip_in_a_subfolder_but_not_its_own_output(tmp_path, run):
    write_bvh(tmp_path / "mocap/a.bvh", TALL)
    job = 'inputs = "mocap"\nscale = 0.01\naxes = "manual:Blend"\nactions = "*"\nout = "mocap/built/space.blend"'
    (tmp_path / "jobs.toml").write_text(f'version = 1\n[[job]]\nname = "a"\n[job.build]\n{job}\n')
    statuses = [run("batch jobs.toml")["jobs"][0]["status"] for _ in range(2)]
    write_bvh(tmp_path / "mocap/more/b.bvh", TALL, seed=1)
    assert [*statuses, run("batch jobs.toml")["jobs"][0]["status"]] == ["done", "unchanged", "done"]


def test_files_whose_one_take_has_the_same_name_are_all_named_for_the_file(tmp_path):
    files = [tmp_path / name for name in ("Orc@Idle.FBX", "Orc@Run.glb", "walk@60fps.fbx")]
    for seed, file in enumerate(files):
        write_rig(file.with_suffix(file.suffix.lower()), ["Orc@animation"], seed=seed)
        file.with_suffix(file.suffix.lower()).rename(file)
    names = ["Idle", "Run", "walk@60fps"]
    assert names_of(load_inputs(files)) == names == names_of(load_inputs(files[::-1]))[::-1]
    assert names_of(load_inputs(files, patterns=["Run", "Orc@I*"])) == ["Idle", "Run"]
    write_rig(tmp_path / "Elf@Run.fbx", ["mixamo.com"])
    assert names_of(load_inputs([*files[:2], tmp_path / "Elf@Run.fbx"])) == ["Idle", "Run", "Run (Elf)"]


def _shown(frame):
    """Return the world places of the body's joints, then of the vertices of its skin and its prop."""
    bpy.context.scene.frame_set(frame)
    rig = next(obj for obj in bpy.data.objects if obj.type == "ARMATURE")
    meshes = [bpy.data.objects[name].evaluated_get(bpy.context.evaluated_depsgraph_get()) for name in ("Body", "Prop")]
    joints = [rig.matrix_world @ rig.pose.bones[name].head for name in BONES]
    return np.array(joints + [obj.matrix_world @ vertex.co for obj in meshes for vertex in obj.data.vertices])


@pytest.mark.parametrize("scale", [0.01, 0.5])
def test_an_fbx_whose_top_bone_has_a_scale_keeps_its_size_and_its_skin(tmp_path, scale):
    write_rig(tmp_path / "a.blend", takes=(), skin=True)
    rig, body = bpy.data.objects["Rig"], bpy.data.objects["Body"]
    body.vertex_groups.new(name="Shin").add([0], 1, "REPLACE")
    add_object("Prop", body.data.copy(), parent=rig, parent_type="BONE", parent_bone="Thigh", location=(0.1, 0, 0.2))
    wiggle(rig.pose.bones)
    wiggle([rig.pose.bones[name] for name in ("Hips", "Thigh")], props=("location",))
    rig.scale = [scale] * 3
    expected = _shown(8)
    file = export(tmp_path / "a.fbx", bake_anim_use_nla_strips=False, apply_scale_options="FBX_SCALE_ALL")
    # Blender writes no bone with a scale at rest, so make one of the armature's own node.
    file.write_bytes(
        file.read_bytes().replace(b"S\4\0\0\0Null", b"S\4\0\0\0Limb").replace(b"AssociateModel", b"_" * 14)
    )
    (action,) = load_inputs([file]).actions
    assert _shown(round(action.frame_range[0]) + 7) == pytest.approx(expected, abs=1e-3 * scale)
