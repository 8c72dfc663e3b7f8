"""Loaded clips move as they do when Blender imports each file by itself."""

import json
import re
import shutil

import bpy
import numpy as np
import pytest
from blendspace.blender_addon.loading import find_rig, import_clips, importers, load_inputs, open_blend, save_blend
from blendspace.core.base.errors import BlendSpaceError
from clip_files import (
    JOINTS,
    RELAXED,
    alone,
    assert_same_joints,
    export,
    names_of,
    refusal,
    sampled,
    seconds_of,
    start,
    write_bvh,
    write_rig,
)
from mathutils import Matrix
from playback import (
    BONES,
    add_object,
    curves_of,
    key,
    key_data,
    make_action,
    make_rig,
    play,
    snapshot,
    take_action,
    wiggle,
)

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:io_scene_fbx")


def test_folder_gives_each_clip_once_in_order_and_they_survive_saving(tmp_path):
    folder = tmp_path / "clips"
    for name in ("walk.BVH", "jog.bvh", "idle.bvh"):
        write_bvh(folder / name)
    (folder / "notes.txt").write_text("not a clip")
    (folder / "._walk.bvh").write_bytes(b"\0\5")
    calls = []
    loaded = load_inputs([folder, str(folder / "jog.bvh")], scale=0.01, progress=lambda *call: calls.append(call[1:]))
    assert (names_of(loaded), loaded.warnings) == (["idle", "jog", "walk"], [])
    assert calls == [(0, 3), (1, 3), (2, 3), (3, 3)]
    save_blend(tmp_path / "out.blend")
    open_blend(tmp_path / "out.blend")
    assert bpy.data.actions.keys() == ["idle", "jog", "walk"]
    assert (list(bpy.context.scene.objects), len(bpy.data.scenes), len(bpy.data.armatures)) == ([find_rig()], 1, 1)


@pytest.mark.parametrize(("root", "prefix"), [((0, 95, 0), ""), ((130, 80, -200), ""), ((0, 95, 0), "mixamorig1:")])
def test_second_bvh_moves_as_it_does_alone(tmp_path, root, prefix):
    second = write_bvh(tmp_path / "b.bvh", JOINTS | {"Hips": (None, root)}, seed=1, prefix=prefix)
    expected = alone(second, 13, [prefix + name for name in JOINTS])
    loaded = load_inputs([write_bvh(tmp_path / "a.bvh"), second], scale=0.01)
    np.testing.assert_allclose(sampled(loaded.rig, loaded.actions[1], 13), expected, atol=1e-4)
    assert not loaded.warnings


def test_other_proportions_keep_the_rigs_lengths_and_warn(tmp_path):
    tall = write_bvh(tmp_path / "tall.bvh", JOINTS | {"Shin": ("Thigh", (-1.5, -67.5, 6))}, seed=1)
    expected = alone(tall, 13)
    loaded = load_inputs([write_bvh(tmp_path / "a.bvh"), tall], scale=0.01)
    actual = sampled(loaded.rig, loaded.actions[1], 13)
    np.testing.assert_allclose(actual[:, :5], expected[:, :5], atol=1e-4)
    np.testing.assert_allclose(np.linalg.norm((actual[:, 5] - actual[:, 4])[:, :3, 3], axis=1), 0.4519, atol=1e-4)
    assert re.search("tall.bvh.*proportions", *loaded.warnings)


@pytest.mark.parametrize(("fps", "rate", "lengths"), [(None, 120, [48, 48]), (30, 30, [12, 12]), (25, 25, [10, 10])])
def test_frame_rates_keep_durations_and_whole_frames(tmp_path, fps, rate, lengths):
    fast = write_bvh(tmp_path / "fast.bvh", JOINTS | {"Hips": (None, (9, 90, 0))}, frames=49, step="0.0083333")
    files = [write_bvh(tmp_path / "slow.bvh"), fast]
    expected = [alone(file, 13) for file in files]
    loaded = load_inputs(files, scale=0.01, fps=fps)
    assert (bpy.context.scene.render.fps, bpy.context.scene.render.fps_base) == (rate, 1)
    assert [action.frame_range[:] for action in loaded.actions] == [(1, 1 + length) for length in lengths]
    for action, motion in zip(loaded.actions, expected, strict=True):
        assert_same_joints(sampled(loaded.rig, action, 13), motion)


def test_television_rate_is_kept(tmp_path):
    loaded = load_inputs([write_bvh(tmp_path / "a.bvh", step="0.0333667")], scale=0.01)
    assert loaded.actions[0].frame_range[:] == (1, 13)
    assert seconds_of(loaded.actions[0]) == pytest.approx(12 * 1.001 / 30, rel=1e-6)


@pytest.mark.parametrize("first", [".blend", ".fbx", ".glb"])
@pytest.mark.parametrize("second", [".blend", ".fbx", ".gltf"])
def test_any_two_formats_share_a_rig_whatever_their_rest_poses_and_rates(tmp_path, first, second):
    files = [tmp_path / f"a{first}", tmp_path / f"b{second}"]
    expected = write_rig(files[0], ["Walk", "Run"], skin=True)
    expected |= write_rig(files[1], ["Wave", "Jump"], bones=RELAXED, fps=24, seed=7, mode="ZXY")
    loaded = load_inputs(files)
    assert sorted(names_of(loaded)) == bpy.data.actions.keys() == ["Jump", "Run", "Walk", "Wave"]
    assert ([obj.type for obj in bpy.data.objects].count("ARMATURE"), loaded.warnings) == (1, [])
    for action in loaded.actions:
        assert seconds_of(action) == pytest.approx(20 / (30 if action.name in ("Walk", "Run") else 24), abs=1e-4)
        assert_same_joints(sampled(loaded.rig, action, 21), expected[action.name], 3e-4)


def test_the_file_with_a_mesh_supplies_the_rig_and_needs_no_clips(tmp_path):
    expected = write_rig(tmp_path / "a_walk.fbx")
    write_rig(tmp_path / "hero.fbx", [], skin=True)
    loaded = load_inputs([tmp_path])
    assert bpy.context.scene.objects["Body"].find_armature() == loaded.rig
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected["Walk"])


def test_same_rest_pose_keeps_the_keys_and_their_curves(tmp_path):
    write_rig(tmp_path / "a.blend")
    write_rig(tmp_path / "b.blend", ["Run"], seed=3)
    expected = key_data(bpy.data.actions["Run"])
    assert key_data(load_inputs([tmp_path]).actions[1]) == expected


@pytest.mark.parametrize("bones", [BONES, RELAXED], ids=["kept", "retargeted"])
def test_object_travel_modifiers_and_custom_properties_survive(tmp_path, bones):
    write_rig(tmp_path / "a.blend")
    start(15)
    rig = make_rig(bones=bones)
    wiggle([rig], props=["location", "rotation"])
    wiggle(rig.pose.bones)
    key(rig.pose.bones["Hand"], '["grip"]', {1: 0.25, 21: 0.75})
    action = take_action(rig, "Stroll")
    curves_of(action)[0].modifiers.new("NOISE")
    expected, destination = sampled(rig, action, 21), rig.location[:]
    export(tmp_path / "b.blend")
    loaded = load_inputs([tmp_path])
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 21), expected)
    np.testing.assert_allclose(loaded.rig.location, destination, atol=1e-5)
    assert loaded.rig.pose.bones["Hand"]["grip"] == pytest.approx(0.75)


def test_constraints_that_the_rig_lacks_are_baked(tmp_path):
    write_rig(tmp_path / "a.blend")
    start()
    rig = make_rig()
    aim = rig.pose.bones["Arm"].constraints.new("DAMPED_TRACK")
    aim.target, aim.subtarget = rig, "Shin"
    expected = sampled(rig, make_action(rig, "Point"), 21)
    export(tmp_path / "b.blend")
    loaded = load_inputs([tmp_path])
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 21), expected)


def test_gltf_channel_without_keys_holds_the_nodes_own_value(tmp_path):
    path = tmp_path / "a.gltf"
    write_rig(path, ["First", "Second"], skin=True)
    data = json.loads(path.read_text())
    arm = next(index for index, node in enumerate(data["nodes"]) if node["name"] == "Arm")
    data["nodes"][arm]["rotation"] = [0, 0.6, 0, 0.8]
    second = next(animation for animation in data["animations"] if animation["name"] == "Second")
    second["channels"] = [channel for channel in second["channels"] if channel["target"]["node"] != arm]
    path.write_text(json.dumps(data))
    loaded = load_inputs([path])
    spine, arm = sampled(loaded.rig, bpy.data.actions["Second"], 2, ["Spine", "Arm"])[0]
    assert Matrix(np.linalg.inv(spine) @ arm).to_quaternion().w == pytest.approx(0.8, abs=1e-4)


@pytest.mark.parametrize("suffix", [".fbx", ".glb"])
@pytest.mark.parametrize("onto_another", [False, True])
def test_travel_on_the_rigs_parent_is_kept(tmp_path, suffix, onto_another):
    write_rig(tmp_path / "hero.blend", ["Idle"])
    start()
    bpy.context.scene.frame_end = 21
    rig = make_rig()
    rig.parent, rig.location = add_object("Mover"), (0.5, 0, 0)
    key(rig.parent, "location", {1: (0, 1, 0), 21: (0, -2, 0)})
    key(rig.parent, "rotation_euler", {1: (0, 0, 0.2), 21: (0, 0, 1)})
    wiggle(rig.pose.bones)
    expected = sampled(rig, rig.animation_data.action, 21)
    whole_scene = {".fbx": {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False}}
    path = export(tmp_path / f"a{suffix}", **whole_scene.get(suffix, {"export_animation_mode": "ACTIVE_ACTIONS"}))
    loaded = load_inputs([tmp_path / "hero.blend"] * onto_another + [path])
    assert not loaded.warnings
    assert_same_joints(sampled(loaded.rig, loaded.actions[-1], 21), expected, 3e-4)


def test_meaningless_takes_are_named_for_their_files_and_clashes_are_told_apart(tmp_path):
    write_rig(tmp_path / "Strut.fbx", ["mixamo.com"])
    write_rig(tmp_path / "Limp.glb", ["Take 001"])
    write_rig(tmp_path / "hero.glb", ["Walk"])
    write_rig(tmp_path / "villain.fbx", ["Walk", "Take 001"])
    assert names_of(load_inputs([tmp_path])) == ["Limp", "Strut", "Walk", "Take 001", "Walk (villain)"]
    files = [write_bvh(tmp_path / folder / "walk.bvh") for folder in ("old", "new")]
    assert names_of(load_inputs(files)) == ["walk", "walk (new)"]
    assert names_of(load_inputs(files, patterns=["walk (new)"])) == ["walk (new)"]


def test_the_take_that_came_with_a_character_uploaded_to_mixamo_is_no_clip(tmp_path):
    for name in ("Run", "Walk"):
        write_rig(tmp_path / f"{name}.fbx", ["Take 001", "mixamo.com"])
    assert names_of(load_inputs([tmp_path])) == ["Run", "Walk"]


def test_long_fbx_take_names_are_whole_in_every_blender(tmp_path):
    takes = ["Locomotion_Standing_Walk_Forward_Slowly_With_A_Rifle_" + side for side in ("Left", "Right")]
    expected = write_rig(tmp_path / "a.fbx", takes)
    loaded = load_inputs([tmp_path])
    assert names_of(loaded) == takes
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 21), expected[takes[1]])


def test_patterns_choose_clips_and_skip_unwanted_bvh_files(tmp_path):
    for name in ("walk_a", "walk_b", "run[1]", "idle"):
        write_bvh(tmp_path / f"{name}.bvh")
    (tmp_path / "broken.bvh").write_text("never read")
    assert names_of(load_inputs([tmp_path], patterns=["walk*", "run[1]"])) == ["run[1]", "walk_a", "walk_b"]
    assert len(bpy.data.actions) == 3
    assert re.search('"jog\\*".*"idle".*"walk_b"', refusal(tmp_path, patterns=["idle", "jog*"]))


def test_patterns_drop_imported_actions_but_not_a_blends_own(tmp_path):
    write_rig(tmp_path / "a.blend", ["Walk", "Idle"])
    write_rig(tmp_path / "b.glb", ["Wave", "Jump"])
    assert names_of(load_inputs([tmp_path], patterns=["W*"])) == ["Walk", "Wave"]
    assert bpy.data.actions.keys() == ["Idle", "Walk", "Wave"]


@pytest.mark.parametrize("suffix", ["glb", "gltf"])
def test_patterns_spare_the_importer_the_other_takes_and_change_nothing_else(tmp_path, monkeypatch, suffix):
    path, takes = tmp_path / f"a.{suffix}", ["Crawl", "Idle", "Jump", "Take 001", "Walk"]
    expected = write_rig(path, takes, skin=True)
    whole = {action.name: key_data(action) for action in load_inputs([path]).actions}
    counts, settled = {}, importers._settled

    def counted(path, rig, takes, *more):
        counts.update({name: len(curves_of(action)) for name, action, _ in takes})
        return settled(path, rig, takes, *more)

    monkeypatch.setattr(importers, "_settled", counted)
    for name in takes:
        loaded = load_inputs([path], patterns=[name])
        assert bpy.data.actions.keys() == [name] and key_data(loaded.actions[0]) == whole[name]
    assert_same_joints(sampled(loaded.rig, loaded.actions[0], 21), expected["Walk"])
    assert counts["Idle"] <= 4 < counts["Walk"]
    assert re.search('"Run".*"Crawl", "Idle", "Jump", "Take 001".*"Walk"', refusal(path, patterns=["Run"]))


@pytest.mark.parametrize("wanted", ["Jump (b)", "Walk (b)"])
def test_a_pattern_may_be_for_the_name_that_a_gltf_take_gets_after_a_clash(tmp_path, wanted):
    write_rig(tmp_path / "a.blend", ["Jump"])
    expected = write_rig(tmp_path / "b.glb", ["Idle", "Jump", "Rig|Walk", "Walk"], seed=1)
    loaded = load_inputs([tmp_path], patterns=[wanted])
    assert names_of(loaded) == [wanted]
    motion = sampled(loaded.rig, loaded.actions[0], 21)[..., :3, 3]
    own = [name for name in expected if np.allclose(motion, expected[name][..., :3, 3], atol=1e-4)]
    assert len(own) == 1 and own[0].endswith(wanted[:4])


def test_another_rate_for_a_blend_leaves_its_own_actions_alone(tmp_path):
    expected = write_rig(tmp_path / "a.blend", fps=24)
    keys = key_data(bpy.data.actions["Walk"])
    loaded = load_inputs([tmp_path], fps=60)
    assert (names_of(loaded), key_data(bpy.data.actions["Walk"])) == (["Walk (60 fps)"], keys)
    assert seconds_of(*loaded.actions) == pytest.approx(20 / 24)
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected["Walk"])


@pytest.mark.parametrize(("suffix", "scale", "factor"), [(".fbx", 0.01, 1), (".fbx", 0.02, 2), (".glb", 0.5, 0.5)])
def test_scale_is_metres_per_file_unit(tmp_path, suffix, scale, factor):
    expected = write_rig(tmp_path / f"a{suffix}", skin=True)["Walk"]
    loaded = load_inputs([tmp_path], scale=scale)
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), factor * expected)
    assert bpy.context.scene.unit_settings.scale_length == 1


def test_scale_overrides_the_unit_of_an_fbx_in_metres_and_sets_that_of_a_blend(tmp_path):
    expected = write_rig(tmp_path / "a.fbx", apply_scale_options="FBX_SCALE_ALL")["Walk"]
    loaded = load_inputs([tmp_path / "a.fbx"], scale=1)
    assert_same_joints(sampled(loaded.rig, *loaded.actions, 21), expected)
    write_rig(tmp_path / "a.blend")
    load_inputs([tmp_path / "a.blend"], scale=0.5)
    assert bpy.context.scene.unit_settings.scale_length == 0.5


def test_implausible_size_is_reported_once_with_a_scale(tmp_path):
    tall = JOINTS | {"Shin": ("Thigh", (-1, -90, 4))}
    files = [write_bvh(tmp_path / f"{name}.bvh", tall) for name in "ab"]
    assert re.search(r"--scale 0\.01 ", *load_inputs(files).warnings)


@pytest.mark.parametrize("value", [0, -1, float("nan"), float("inf")])
@pytest.mark.parametrize("option", ["scale", "fps"])
def test_scale_and_rate_must_be_finite_and_positive(tmp_path, option, value):
    assert f"{value:g}" in refusal(write_bvh(tmp_path / "a.bvh"), **{option: value})


def test_end_bones_may_differ_and_are_named(tmp_path):
    joints = {name: joint for name, joint in JOINTS.items() if name != "Hand"} | {"Toe": ("Shin", (0, -40, 9))}
    others = [write_bvh(tmp_path / f"{name}.bvh", joints) for name in "bc"]
    expected = alone(others[0], 13, ["Hips", "Arm", "Shin"])
    loaded = load_inputs([write_bvh(tmp_path / "a.bvh"), *others], scale=0.01)
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 13, ["Hips", "Arm", "Shin"]), expected)
    assert [re.findall('"(.*?)"', text) for text in loaded.warnings] == [
        ["b.bvh", "c.bvh", end] for end in ("Hand", "Toe")
    ]


@pytest.fixture
def busy_rig():
    """A rig in Pose Mode, part way through an action, with a change that is not keyed yet."""
    rig = make_rig()
    play(rig, make_action(rig), [7.5])
    add_object("Lamp").select_set(True)
    bpy.ops.object.mode_set(mode="POSE")
    rig.pose.bones["Hips"].location.z = 0.4
    bpy.context.scene.frame_end = 77
    return rig


@pytest.fixture(scope="module")
def three_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("clips")
    return folder, [
        write_rig(folder / name, [take], bones=RELAXED, fps=24, skin=True)[take]
        for name, take in [("a.fbx", "Walk"), ("b.glb", "Run"), ("c.blend", "Jump")]
    ]


def test_import_clips_adds_actions_and_nothing_else(three_files, busy_rig):
    before = snapshot(busy_rig)
    loaded = import_clips(busy_rig, [three_files[0]])
    assert (names_of(loaded), loaded.warnings) == (["Walk (a)", "Run", "Jump"], [])
    assert snapshot(busy_rig, ignore=loaded.actions) == before
    for action, expected in zip(loaded.actions, three_files[1], strict=True):
        assert seconds_of(action) == pytest.approx(20 / 24, abs=1e-4)
        assert_same_joints(sampled(busy_rig, action, 21), expected, 3e-4)


def test_failed_import_clips_leaves_no_trace(tmp_path, three_files, busy_rig):
    (tmp_path / "bad.glb").write_bytes((three_files[0] / "b.glb").read_bytes()[:900])
    before = snapshot(busy_rig)
    with pytest.raises(BlendSpaceError, match=r"bad\.glb"):
        import_clips(busy_rig, [three_files[0], tmp_path])
    assert snapshot(busy_rig) == before


def test_import_clips_fits_a_turned_rig_and_a_file_in_another_unit(tmp_path):
    path = write_bvh(tmp_path / "b.bvh", seed=1)
    expected = alone(path, 13)
    rig = load_inputs([write_bvh(tmp_path / "a.bvh")], scale=0.01).rig
    rig.location, rig.rotation_euler = (3, 1, 0), (0, 0, 2)
    loaded = import_clips(rig, [path])
    assert re.search("scaled by 0.01", *loaded.warnings)
    assert_same_joints(sampled(rig, *loaded.actions, 13), expected)


def test_opening_runs_no_script(tmp_path):
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    paths = bpy.context.preferences.filepaths
    trusted, paths.use_scripts_auto_execute = paths.use_scripts_auto_execute, True
    try:
        open_blend(export(tmp_path / "a.blend"))
    finally:
        paths.use_scripts_auto_execute = trusted
    assert not (tmp_path / "ran").exists()


def test_saving_leaves_a_file_whose_relative_paths_hold(tmp_path):
    image = bpy.data.images.new("skin", 1, 1)
    image.source, image.filepath, image.use_fake_user = "FILE", "//skin.png", True
    open_blend(export(tmp_path / "a.blend"))
    target = tmp_path / "deep" / "er" / "b.blend"
    save_blend(target)
    save_blend(target)
    assert sorted(path.name for path in target.parent.iterdir()) == ["b.blend", "b.blend1"]
    open_blend(target)
    assert bpy.data.images["skin"].filepath.replace("\\", "/") == "//../../skin.png"
    with pytest.raises(BlendSpaceError, match="Cannot write"):
        save_blend(target / "inside.blend")


def test_find_rig_takes_the_only_plausible_armature():
    with pytest.raises(BlendSpaceError, match="no armature"):
        find_rig()
    hero, meta = make_rig("Hero"), make_rig("Metarig")
    with pytest.raises(BlendSpaceError, match=r'"Hero" and "Metarig".*--armature'):
        find_rig()
    wiggle(hero.pose.bones)
    assert (find_rig(), find_rig("Metarig")) == (hero, meta)
    with pytest.raises(BlendSpaceError, match='Did you mean "Hero"'):
        find_rig("hero")


def test_real_bvh_takes_with_their_own_root_offsets(shared):
    files = [shared / "data/accad_male1" / name for name in ("Male1_C03_Run.bvh", "Male1_C11_RunTurnLeft90.bvh")]
    names, count = (
        ["Hips", "LeftFoot", "RightHand", "Head"],
        int(re.search(r"Frames:\s*(\d+)", files[1].read_text())[1]),
    )
    expected = alone(files[1], count, names)
    loaded = load_inputs(files, scale=0.01)
    assert not loaded.warnings
    np.testing.assert_allclose(sampled(loaded.rig, loaded.actions[1], count, names), expected, atol=2e-4)


def test_real_bvh_of_another_person_is_retargeted_along_its_path(shared):
    files = [shared / "data/cmu_16_speed_turn/16_35.bvh", shared / "data/cmu_127_run_stop/127_07.bvh"]
    expected = alone(files[1], 145, ["Hips", "LeftFoot"], 0.056444)
    loaded = load_inputs(files, scale=0.056444)
    actual = sampled(loaded.rig, loaded.actions[1], 145, ["Hips", "LeftFoot"])
    assert (bpy.context.scene.render.fps, loaded.actions[1].frame_range[:]) == (120, (1, 145))
    (report,) = loaded.reports
    assert report["retargeted"] and 0.9 < report["scale"] < 1 and "Retargeted" in loaded.warnings[0]
    assert_same_joints(actual, report["scale"] * expected, 0.1)


def test_real_fbx_runs_at_the_rate_of_its_keys(shared):
    files = [shared / "data/o3de_root_motion" / name for name in ("Acceleration1.fbx", "Run1.fbx")]
    names = ["root", "C_pelvis_JNT", "L_foot_JNT"]
    expected = alone(files[1], 5, names)
    loaded = load_inputs(files, scale=0.01)
    assert (names_of(loaded), bpy.context.scene.render.fps) == (["Acceleration1", "Run1"], 60)
    assert loaded.actions[1].frame_range[:] == (1, 2909)
    assert_same_joints(sampled(loaded.rig, loaded.actions[1], 5, names), expected, 1e-3)


def test_real_gltf_has_clean_names_and_a_scale(shared, tmp_path):
    fox = shared / "data/rig_khronos_fox/Fox.glb"
    loaded = load_inputs([fox])
    assert re.search("--scale", *loaded.warnings)
    expected = sampled(loaded.rig, loaded.actions[0], 5, ["b_Head_05"])
    loaded = load_inputs([fox, shutil.copy(fox, tmp_path / "Vixen.GLB")], scale=0.01)
    assert names_of(loaded) == ["Run", "Survey", "Walk", "Run (Vixen)", "Survey (Vixen)", "Walk (Vixen)"]
    assert (bpy.context.scene.render.fps, loaded.warnings) == (30, [])
    assert_same_joints(sampled(loaded.rig, loaded.actions[3], 5, ["b_Head_05"]), expected / 100)
