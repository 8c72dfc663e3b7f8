"""A rig that is linked from a library and overridden, with one clip to a .blend."""

import re
from importlib.util import find_spec

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.loading import find_rig, load_inputs, open_blend, save_blend
from blendspace.core.base.errors import BlendSpaceError
from clip_files import assert_same_joints, export, names_of, refusal, sampled, start, write_rig
from playback import make_action, play
from projects import overridden, reopen, small_project

UNPACKS = bool(find_spec("zstandard"))  # Debian's Blender lacks it.


@pytest.fixture
def project(tmp_path):
    """rigs/hero.blend, and two files in clips/ that override it. Return each clip's world matrices."""
    for folder in ("rigs", "clips"):
        (tmp_path / folder).mkdir()
    write_rig(tmp_path / "rigs/hero.blend", [], skin=True)
    motions = {}
    for seed, name in enumerate(["Run", "Walk"]):
        start()
        with bpy.data.libraries.load(str(tmp_path / "rigs/hero.blend"), link=True) as (_, linked):
            linked.objects = ["Rig"]
        rig = overridden(linked.objects[0])
        bpy.context.view_layer.update()
        rig.pose.bones["Arm"].rotation_mode = "ZXY"
        bpy.data.images.new("skin", 1, 1).use_fake_user = True
        bpy.data.images["skin"].source, bpy.data.images["skin"].filepath = "FILE", "//skin.png"
        motions[name] = sampled(rig, make_action(rig, name, seed=3 * seed), 21)
        bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / f"clips/{name}.blend"), compress=name == "Run" and UNPACKS)
    return motions


@pytest.mark.parametrize("place", ["rigs/hero.blend", "clips/hero.blend", "hero.blend"])
@pytest.mark.parametrize("library_first", [False, True])
def test_clips_play_as_in_their_own_files_wherever_the_library_lies(tmp_path, project, place, library_first):
    library = (tmp_path / "rigs/hero.blend").rename(tmp_path / place)
    files = [library] * library_first + [tmp_path / f"clips/{name}.blend" for name in project]
    loaded = load_inputs(files)
    assert names_of(loaded) == ["Run", "Walk"]
    assert len(loaded.warnings) == (place != "rigs/hero.blend" and not library_first)
    assert len(bpy.data.libraries) == (not library_first)
    for action in loaded.actions:
        assert_same_joints(sampled(loaded.rig, action, 21), project[action.name])


def test_a_library_that_was_found_nearby_stays_found_and_other_paths_hold(tmp_path, project):
    (tmp_path / "rigs/hero.blend").rename(tmp_path / "hero.blend")
    assert re.search("rigs.hero.blend.* is not there", *open_blend(tmp_path / "clips/Run.blend"))
    save_blend(tmp_path / "out.blend")
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out.blend"))
    paths = [block.filepath.replace("\\", "/") for block in (*bpy.data.libraries, bpy.data.images["skin"])]
    assert paths == ["//hero.blend", "//clips/skin.png"]
    assert find_rig().pose.bones["Arm"].rotation_mode == "ZXY"


def test_a_library_that_is_nowhere_is_named_with_the_fix(tmp_path, project):
    (tmp_path / "rigs/hero.blend").rename(tmp_path / "other.blend")
    for first in ([], [tmp_path / "other.blend"]):
        assert re.search("Run.blend.* links to .*hero.blend.*beside", refusal(*first, tmp_path / "clips/Run.blend"))


def test_spaces_made_on_an_override_are_kept_and_it_still_follows_its_library(tmp_path, project):
    out = str(tmp_path / "space.blend")
    assert main(["build", str(tmp_path / "clips"), "--axes", "manual:Blend", "--out", out]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "rigs/hero.blend"))
    bpy.data.objects["Rig"].pose.bones["Hand"].lock_scale[0] = True
    api.new_space(find_rig(), [make_action(find_rig(), "Idle")], ["manual:Blend"], name="Theirs")
    bpy.ops.wm.save_mainfile()

    bpy.ops.wm.open_mainfile(filepath=out)
    rig, space = find_rig(), api.find_space("Locomotion")
    assert rig.override_library and rig.pose.bones["Hand"].lock_scale[0]
    assert sorted(rig.blend_spaces.spaces.keys()) == ["Locomotion", "Theirs"]
    assert not space.is_property_readonly("solver")
    api.set_position(space, "Walk", {"Blend": 3})
    space.foot_lock = False
    bpy.ops.wm.save_mainfile()
    assert main(["bake", out, "--space", "Locomotion", "--at", "Blend=3", "--out", out]) == 0
    bpy.ops.wm.open_mainfile(filepath=out)
    space = api.find_space("Locomotion")
    assert [example.action.name for example in space.examples] == ["Run", "Walk"]
    assert api.evaluate(space, {"Blend": 1.5})["weights"] == pytest.approx({"Run": 0.5, "Walk": 0.5}, abs=0.01)
    assert bpy.data.actions["Locomotion_Blend3"].library is None
    api.remove_space(space)
    bpy.ops.wm.save_mainfile()
    bpy.ops.wm.open_mainfile(filepath=out)
    assert find_rig().blend_spaces.spaces.keys() == ["Theirs"]


def test_a_setting_of_the_librarys_space_can_be_overridden_even_among_namesakes(tmp_path):
    api.duplicate_example(small_project().blend_spaces.spaces[0], "Walk", 0.5)
    export(tmp_path / "hero.blend")
    start()
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, linked):
        linked.objects = ["Rig"]
    overridden(linked.objects[0])
    examples = api.find_space().examples
    examples[4].mute, examples[1].action = True, examples[2].action
    reopen(tmp_path / "shot.blend")
    kept = [example.action.name + "*" * example.mute for example in api.find_space().examples]
    assert kept == ["Walk", "Left", "Left", "Right", "Walk*"]


def test_a_space_on_an_override_survives_the_library_gaining_one_of_its_name(tmp_path, project):
    loaded = load_inputs([tmp_path / "clips"])
    api.new_space(loaded.rig, loaded.actions, ["manual:Blend"])
    save_blend(tmp_path / "space.blend")
    open_blend(tmp_path / "rigs/hero.blend")
    api.new_space(find_rig(), [make_action(find_rig(), "Idle")], ["manual:Blend"])
    bpy.ops.wm.save_mainfile()
    open_blend(tmp_path / "space.blend")
    for _ in range(2):
        reopen(tmp_path / "space.blend")
    spaces = {space.name: [one.action.name for one in space.examples] for space in find_rig().blend_spaces.spaces}
    assert spaces == {"Locomotion": ["Idle"], "Locomotion.001": ["Run", "Walk"]}


def test_an_animators_own_version_of_a_linked_action_takes_its_place(tmp_path):
    write_rig(tmp_path / "hero.blend", ["Idle", "Walk"])
    start()
    with bpy.data.libraries.load(str(tmp_path / "hero.blend"), link=True) as (_, linked):
        linked.objects, linked.actions = ["Rig"], ["Walk"]
    overridden(linked.objects[0])
    linked.actions[0].copy().use_fake_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert [(one.name, one.library) for one in load_inputs([tmp_path / "shot.blend"]).actions] == [("Walk", None)]


@pytest.mark.skipif(bpy.app.version < (4, 5) or not UNPACKS, reason="the files are compressed, and from Blender 5")
def test_a_real_control_rig_plays_each_files_clip_as_that_file_does(shared):
    files, expected = sorted((shared / "data/zoo/linked_fox/fox").iterdir()), []
    for file in files:
        open_blend(file)
        rig = find_rig()
        bones = [bone.name for bone in rig.data.bones if bone.use_deform]
        action = rig.animation_data.action
        expected.append(play(rig, action, np.linspace(*action.frame_range, 5), names=bones, from_rest=False))
    loaded = load_inputs(files)
    assert names_of(loaded) == ["Idle", "Run", "Walk"]
    for action, motion in zip(loaded.actions, expected, strict=True):
        assert_same_joints(sampled(loaded.rig, action, 5, bones), motion, 1e-3)


def test_finding_a_library_runs_no_script_and_keeps_the_workspaces(tmp_path, project, monkeypatch):
    bpy.data.workspaces["Animation"].name = "Mine"
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    script.use_module = True
    bpy.ops.wm.save_mainfile()
    (tmp_path / "rigs/hero.blend").rename(tmp_path / "hero.blend")
    start()
    monkeypatch.setattr(bpy.context.preferences.filepaths, "use_scripts_auto_execute", True)
    assert open_blend(tmp_path / "clips/Walk.blend") and not (tmp_path / "ran").exists()
    assert ("Mine" in bpy.data.workspaces) == bpy.app.background


def test_a_file_is_not_saved_over_while_an_overridden_rig_lacks_its_library(tmp_path, project):
    (tmp_path / "rigs/hero.blend").unlink()
    path = tmp_path / "clips/Walk.blend"
    before = path.read_bytes()
    open_blend(path)
    with pytest.raises(BlendSpaceError, match=r'hero\.blend.*lose the pose of "Rig"'):
        save_blend(path)
    assert path.read_bytes() == before
