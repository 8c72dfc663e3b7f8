"""A rig that is misread says so, and its corrections hold."""

import bpy
import pytest
from any_rigs import WALK, bake
from blendspace.blender_addon import api
from characters import Character
from mannequins import TOES
from projects import overridden
from pytest import approx
from walkers import motion


def test_wrong_feet_are_never_silent_and_the_named_fix_works(tmp_path):
    rig = Character.demo("Idle", "Walk").build()
    api.correct_rig(rig, feet=["head", "chest"])
    (warning,) = api.analyze(rig)["warnings"]
    assert warning.startswith('"Walk" reads 0 m/s') and "Rig panel" in warning
    space = api.new_space(rig, list(bpy.data.actions), ["speed"])
    result = api.check(space)
    assert (result["passed"], result["advice"][0]) == (False, warning)
    api.correct_rig(rig, feet=TOES)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "corrected.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "corrected.blend"))
    space = api.find_space()
    assert (api.analyze(space.id_data)["rig"]["feet_known"], api.check(space)["passed"]) == ("named", True)
    assert motion(space.id_data, bake(space, 1.0), "root")["speed"] == approx(1.0, rel=0.01)


def test_a_rig_without_feet_says_so_until_foot_lock_is_off():
    legs = [
        f"{bone}.{side}"
        for bone in ("thigh", "shin", "foot", "toe", "upper_arm", "forearm", "hand", "shoulder")
        for side in "LR"
    ]
    rig = Character.demo("Idle", "Walk", travels=True).remove(*legs).build()
    space = api.new_space(rig, list(bpy.data.actions), ["speed"])
    assert "No feet were found" in api.analyze(rig)["warnings"][0]
    assert not api.check(space)["passed"]
    space.foot_lock = False
    assert api.check(space)["passed"]


def test_an_absurd_size_is_named_with_a_scale_that_mends_it():
    rig = Character.demo("Walk").build()
    rig.scale = [100] * 3
    (warning,) = api.analyze(rig)["warnings"]
    rig.scale *= float(warning.partition(" by ")[2].split()[0])
    result = api.analyze(rig)
    assert (result["warnings"], result["clips"][0]["speed"]) == ([], approx(WALK, rel=0.1))


def test_corrections_reach_every_reader_and_follow_a_renamed_bone():
    rig = Character.demo("Idle", "Walk").build()
    space = api.new_space(rig, list(bpy.data.actions), ["speed", "travel_angle"])
    api.correct_rig(rig, forward="+X", hips="spine", feet=["foot.L", "foot.R"])
    found = api.analyze(rig)
    assert (found["rig"]["hips"], found["clips"][1]["travel_angle"]) == ("spine", approx(-90, abs=0.1))
    assert api.describe(space)["examples"][1]["position"]["travel_angle"] == approx(-90, abs=0.1)
    rig.data.bones["foot.L"].name = "paw"
    bpy.context.view_layer.update()
    assert [foot.bone for foot in rig.blend_spaces.corrections.feet] == ["paw", "foot.R"]
    with pytest.raises(api.BlendSpaceError, match='no bone called "tow'):
        api.correct_rig(rig, feet=["tow.L"])
    assert [foot.bone for foot in rig.blend_spaces.corrections.feet] == ["paw", "foot.R"]


def test_a_script_may_read_a_corrected_rig_straight_after_renaming_its_bones():
    rig = Character.demo("Idle", "Walk").build()
    space = api.new_space(rig, list(bpy.data.actions), ["speed"])
    api.correct_rig(rig, hips="spine", feet=["foot.L", "foot.R"])
    rig.data.bones["foot.L"].name, rig.data.bones["spine"].name = "paw", "back"
    found = api.analyze(rig)
    assert (found["rig"]["hips"], found["rig"]["feet"]) == ("back", ["paw", "foot.R"])
    assert "correction" not in str(found["warnings"] + api.describe(space)["warnings"])
    assert "Walk" in api.update_actions(rig) and rig.blend_spaces.corrections.hips == "back"


@pytest.mark.parametrize("part", ["feet", "hips", "root"])
def test_a_correction_whose_bone_is_gone_is_passed_over_with_one_warning(part):
    rig = Character.demo("Idle", "Walk").build()
    space, uncorrected = api.new_space(rig, list(bpy.data.actions), ["speed"]), api.analyze(rig)["rig"]
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("spare").tail.z = 0.1
    bpy.ops.object.mode_set(mode="OBJECT")
    api.correct_rig(rig, **{part: ["spare", "foot.R"] if part == "feet" else "spare"})
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.remove(rig.data.edit_bones["spare"])
    bpy.ops.object.mode_set(mode="OBJECT")
    assert api.analyze(rig)["rig"] == uncorrected
    for (warning,) in (api.analyze(rig)["warnings"], api.describe(space)["warnings"]):
        assert f"{part.title()} correction" in warning and '"spare"' in warning and "Rig panel" in warning


def test_corrections_are_saved_with_a_library_override(tmp_path):
    Character.demo("Idle", "Walk").build()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "rig.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "rig.blend"), link=True) as (_, linked):
        linked.objects = ["Rig"]
    rig = overridden(linked.objects[0])
    api.correct_rig(rig, feet=["foot.L", "foot.R"], forward="+X")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "shot.blend"))
    saved = bpy.context.scene.objects["Rig"].blend_spaces.corrections
    assert ([foot.bone for foot in saved.feet], saved.forward) == (["foot.L", "foot.R"], "+X")
