"""Where trajectories, layers, pseudo examples, and dynamic and combined spaces meet the rest of the add-on."""

import json
import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from mannequins import add, mannequin, stretch
from mathutils import Matrix
from pytest import approx
from walkers import arc, bent, cycle, motion, played, walker


def turning(rig):
    return [cycle(rig, f"Go{speed}_{turn}", speed, turn=turn) for speed in (1, 3) for turn in (-40, 0, 40)]


def pair(rig, top_speeds=(3, 3)):
    for name, top in zip("AB", top_speeds, strict=True):
        api.new_space(rig, [cycle(rig, f"Slow{name}", 1), cycle(rig, f"Fast{name}", top)], ["speed"], name=name)
    return [api.find_space(name) for name in "AB"]


def test_a_trajectory_space_keeps_the_strides_that_turn_or_go_sideways():
    rig = mannequin()
    takes = [add(rig, f"Take_{name}", stretch(name, 5, 80)) for name in ("Walk", "Walk_Left", "Strafe_L")]
    warnings = []
    space = api.new_space(rig, takes, ["trajectory"], cycles=True, warnings=warnings)
    assert {example.action for example in space.examples} == set(takes)
    assert not warnings


def test_a_point_list_may_give_a_trajectory_as_an_arc(tmp_path, capsys):
    rig = walker()
    api.new_space(rig, turning(rig), ["trajectory"])
    file, points = str(tmp_path / "space.blend"), tmp_path / "points.csv"
    bpy.ops.wm.save_as_mainfile(filepath=file)
    points.write_text("name,speed (m/s),turn_rate\nBend,2,20\n")
    capsys.readouterr()
    assert main(["bake", file, "--points", str(points), "--out", file]) == 0
    (row,) = (line for line in capsys.readouterr().out.splitlines() if line.startswith("Bend"))
    assert [float(cell) for cell in row.split()[1:7]] == approx([2, 2, 20, 20, 0, 0], abs=0.1)
    found = motion(bpy.data.objects["Rig"], "Bend")
    assert (found["speed"], found["turn_rate"]) == approx((2, 20), rel=0.01)
    points.write_text("speed,trajectory:3_left\n2,1\n")
    assert main(["bake", file, "--points", str(points), "--out", file, "--json"]) == 2
    assert "twice" in json.loads(capsys.readouterr().out)["error"]


def test_a_pseudo_example_is_named_after_the_very_examples_that_it_is_made_from():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Left", 1, turn=30)], ["turn_rate"])
    api.add_mirror(space, "Left")
    api.add_extrapolated(space, "Walk", "Left", 2)
    api.add_extrapolated(space, "Walk", "Left mirrored", 2)
    turns = {example["name"]: example["position"]["turn_rate"] for example in api.describe(space)["examples"]}
    assert (turns["Walk to Left at 2"], turns["Walk to Left mirrored at 2"]) == approx((60, -60), abs=0.1)


def test_a_dynamic_start_aims_for_the_speed_in_its_window():
    rig = walker()
    starts = [cycle(rig, f"Start{top}", path=lambda time, top=top: arc(time**2 / 2, top)) for top in (1, 2, 4)]
    space = api.new_space(rig, starts, ["speed"], loop=False)
    space.axes[0].window, space.dynamic = (0.8, 1), True
    middle = api.describe(space)["examples"][1]["position"]
    baked = api.bake(space, middle)["actions"][0]
    assert motion(rig, baked["name"])["distance"] == approx(motion(rig, starts[1])["distance"], rel=1e-3)


def test_combined_additive_spaces_stay_additive_and_masked():
    rig = walker()
    members = pair(rig)
    for member in members:
        member.layer, member.reference = "ADDITIVE", "first_frame"
        api.set_joint_mask(member, ["Arm.L"])
    space = api.combine(members)
    assert space.joints.keys() == ["Arm.L"]
    swing = bent(rig, api.bake(space, {"speed": 2})["actions"][0]["name"])
    assert (swing[0], swing.min()) == approx((0, -60), abs=0.01)
    space.layer = "OVERRIDE"
    assert any("bakes whole poses" in warning for warning in api.describe(space)["warnings"])


@pytest.mark.parametrize(
    ("setting", "value", "words"), [("dynamic", True, "is dynamic"), ("loop", False, "plays once")]
)
def test_a_combined_space_says_what_it_overrules_in_a_member(setting, value, words):
    space = api.combine(pair(walker()))
    assert not any(words in warning for warning in api.describe(space)["warnings"])
    setattr(api.find_space("B"), setting, value)
    assert any(f'"B" {words}' in warning for warning in api.describe(space)["warnings"])
    with pytest.raises(api.BlendSpaceError, match="belong to its members"):
        api.set_position(space, 0, {"speed": 1})


def test_members_of_unequal_reach_lower_the_coverage_and_miss_no_request():
    result = api.check(api.combine(pair(walker(), (3, 6))), grid=[6])
    assert result["figures"]["miss"]["passed"]
    assert result["coverage"]["percent"] == approx(50)


def test_check_leaves_alone_the_feet_that_a_mask_leaves_out():
    rig = api.add_demo()
    space = api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Run")], ["speed"], name="Upper")
    space.foot_lock = False
    assert api.check(space, grid=[3])["figures"]["slide"]["worst"] > 0
    api.set_joint_mask(space, ["spine"], children=True)
    result = api.check(space, grid=[3])
    assert result["passed"] and result["figures"]["slide"]["worst"] == 0


def test_a_dynamic_loop_of_straight_clips_goes_straight():
    def swaying(speed, sway):
        def path(time):
            swing = math.sin(2 * math.pi * time)
            return arc(time + 0.3 * swing / (2 * math.pi), speed) @ Matrix.Rotation(sway * swing, 4, "Z")

        return path

    rig = walker()
    actions = [cycle(rig, "Slow", path=swaying(1, 0.1)), cycle(rig, "Fast", path=swaying(4, -0.1))]
    space = api.new_space(rig, actions, ["speed"])
    space.dynamic = True
    assert motion(rig, api.bake(space, {"speed": 2})["actions"][0]["name"])["turn_rate"] == approx(0, abs=0.01)


def test_a_masked_bake_of_one_example_keeps_step_with_the_whole_body():
    rig = mannequin()
    actions = [add(rig, "Walk", stretch("Walk", 0, 32)), add(rig, "OtherFoot", stretch("Run", 10, 20))]
    space = api.new_space(rig, actions, ["speed"])
    point = api.describe(space)["examples"][1]["position"]

    def elbow():
        name = api.bake(space, point)["actions"][0]["name"]
        chest, arm = played(rig, name, ["chest", "forearm.L"]).swapaxes(0, 1)
        return np.linalg.inv(chest) @ arm

    whole = elbow()
    api.set_joint_mask(space, ["spine"], children=True)
    assert elbow() == approx(whole, abs=1e-4)
