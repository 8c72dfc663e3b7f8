"""Pseudo examples, locked axes, extraction, masks, additive spaces, the virtual grid and combined spaces."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, preview
from playback import curves_of, key, play, take_action
from pytest import approx
from walkers import bend, bent, cycle, motion, played, previewed, walker


def gaits(rig):
    return api.new_space(rig, [cycle(rig, "Walk", 1, frames=32), cycle(rig, "Run", 3, frames=24)], ["speed"])


def baked(space, point, **options):
    return api.bake(space, point, **options)["actions"][0]


def aims(rig):
    actions = []
    for degrees in (-40, 10, 50):
        bend(rig, "Arm.L", {0: degrees})
        bend(rig, "Hips", {0: 5}, axis=(0, 0, 1))
        key(rig.pose.bones["Arm.L"], "location", {0: (degrees / 500, 0, 0)})
        actions.append(take_action(rig, f"Aim{degrees}"))
    space = api.new_space(rig, actions, ["manual:aim"], name="Aim")
    for row, value in enumerate((-1, 0, 1)):
        api.set_position(space, row, {"aim": value})
    return space


@pytest.mark.parametrize("solver", ["projected", "delaunay", "faces"])
def test_an_extrapolated_example_reaches_past_the_clips_with_a_negative_weight(solver):
    rig = walker()
    space = gaits(rig)
    api.add_extrapolated(space, "Walk", "Run", 1.5)
    api.generate_faces(space)
    space.solver = solver
    assert api.describe(space)["examples"][2]["position"] == approx({"speed": 4})
    result = baked(space, {"speed": 4})
    # Shares of -0.5 and 1.5, each divided by its clip's length.
    assert result["weights"] == approx({"Walk": -1 / 3, "Run": 4 / 3}, abs=1e-4)
    assert motion(rig, result["name"])["speed"] == approx(4, rel=1e-3)
    assert not result["warnings"]


def test_extrapolation_exaggerates_the_pose():
    rig = walker()
    space = aims(rig)
    api.add_extrapolated(space, 1, 2, 1.5)
    assert bent(rig, baked(space, {"aim": 1.5})["name"]) == approx(70, abs=0.01)


def test_wild_extrapolation_still_gives_a_finite_loop():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Slow", 1, frames=90), cycle(rig, "Run", 3, frames=15)], ["speed"])
    api.add_extrapolated(space, "Run", "Slow", 1.4)
    api.add_extrapolated(space, "Slow", "Run", 6)
    for speed in (0.2, 13):
        assert np.isfinite(played(rig, baked(space, {"speed": speed})["name"])).all()


def test_a_pseudo_example_goes_with_its_source_and_never_passes_to_another():
    rig = walker()
    space = gaits(rig)
    api.add_extrapolated(space, 0, 1)
    space.examples[1].mute = True
    assert [example["name"] for example in api.describe(space)["examples"]] == ["Walk"]
    api.remove_example(space, 1)
    assert len(space.examples) == 1
    with pytest.raises(api.BlendSpaceError, match="two different real"):
        api.add_extrapolated(space, 0, 0)


def test_faces_blend_only_their_corners_and_extrapolate_beyond_them():
    rig = walker()
    space = gaits(rig)
    api.add_example(space, cycle(rig, "Limp", 2, frames=40))
    api.add_face(space, ["Walk", "Run"])
    space.solver = "faces"
    space.axes[0].minimum, space.axes[0].maximum, space.axes[0].use_range = 0.5, 4, True
    assert api.evaluate(space, {"speed": 2})["weights"].keys() == {"Walk", "Run"}
    result = baked(space, {"speed": 3.6})
    assert result["weights"]["Walk"] < 0
    assert motion(rig, result["name"])["speed"] == approx(3.6, rel=1e-3)


def test_the_virtual_grid_misses_an_example_between_its_points():
    space = aims(walker())
    api.set_position(space, 1, {"aim": 0.5})
    space.solver, space.virtual_grid, space.axes[0].cells = "delaunay", True, 3
    # Half way between the grid's points at 0, which is 1/3 and 2/3 of the first two, and at 1.
    weights = api.evaluate(space, {"aim": 0.5})["weights"]
    assert weights == approx({"Aim-40": 1 / 6, "Aim10": 1 / 3, "Aim50": 1 / 2}, abs=1e-4)


@pytest.mark.parametrize("locked", [False, True])
def test_a_locked_axis_waits_for_the_end_of_the_cycle(locked):
    rig = walker()
    space = gaits(rig)
    space.axes[0].locked = locked
    for frame, speed in ((0, 1), (9, 1), (10, 3)):
        space.axes[0].value = speed
        rig.keyframe_insert(space.axes[0].path_from_id("value"), frame=frame)
    api.set_preview(space)
    speeds = []
    for frame in (9, 10, 31, 32, 40):
        bpy.context.scene.frame_set(frame)
        speeds.append(preview.playhead(rig).blend.measured[0])
    # Once the cycle has ended, it takes a quarter of a second to get there.
    part = 1 / (0.25 * 30)
    easing = 1 + 2 * part**2 * (3 - 2 * part)
    assert speeds == approx([1, 1, 1, easing, 3] if locked else [1, 3, 3, 3, 3])


@pytest.mark.parametrize(
    ("extraction", "expected"),
    [
        (set(), {"speed": 0, "turn_rate": 30}),
        ({"speed"}, {"speed": 2, "turn_rate": 30, "travel_angle": 0, "slope": 0}),
        ({"speed", "travel_angle", "slope"}, {"speed": 2, "turn_rate": 30, "travel_angle": 40, "slope": 10}),
    ],
)
def test_only_what_is_extracted_moves_the_character(extraction, expected):
    rig = walker()
    actions = [cycle(rig, f"Turn{turn}", 2, turn=turn, direction=40, slope=10) for turn in (0, 60)]
    space = api.new_space(rig, actions, ["turn_rate"])
    space.use_extraction, space.extraction = True, extraction
    found = motion(rig, baked(space, {"turn_rate": 30})["name"])
    assert {name: found[name] for name in expected} == approx(expected, abs=0.01)


def test_a_joint_mask_keys_and_poses_only_its_bones():
    rig = walker()
    space = aims(rig)
    api.set_joint_mask(space, ["Arm.L"])
    action = bpy.data.actions[baked(space, {"aim": 0.5})["name"]]
    assert {curve.data_path.split('"')[1] for curve in curves_of(action)} == {"Arm.L"}
    rig.pose.bones["Hips"].location = 0.1, 0.2, 0.3
    api.set_request(space, {"aim": 1})
    api.set_preview(space)
    assert rig.pose.bones["Hips"].location[:] == approx((0.1, 0.2, 0.3))
    assert rig.pose.bones["Arm.L"].location.x == approx(0.1)
    with pytest.raises(api.BlendSpaceError, match=r'Did you mean "Arm\.L"'):
        api.set_joint_mask(space, ["arm.l_"])


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY"])
def test_an_additive_bake_combined_over_its_reference_is_the_blend(mode):
    rig = walker()
    for bone in rig.pose.bones:
        bone.rotation_mode = mode
    space = aims(rig)
    bend(rig, "Arm.L", {0: 70}, axis=(0.6, 0, 0.8))
    api.add_example(space, take_action(rig, "Wide"), position={"aim": 2})
    whole = played(rig, baked(space, {"aim": 1.6}, names=["Whole"])["name"])
    space.layer = "ADDITIVE"
    difference = bpy.data.actions[baked(space, {"aim": 1.6})["name"]]
    play(rig, bpy.data.actions["Aim10"], [0])
    animation = rig.animation_data
    animation.nla_tracks.new().strips.new("Base", 0, bpy.data.actions["Aim10"])
    animation.nla_tracks.new().strips.new("Aim", 0, difference).blend_type = "COMBINE"
    animation.action, animation.use_nla = None, True
    bpy.context.scene.frame_set(0)
    shown = [np.array(rig.matrix_world @ rig.pose.bones[bone.name].matrix) for bone in rig.data.bones]
    assert np.array(shown) == approx(whole[0], abs=1e-5)


def test_additive_clips_and_whole_poses_are_never_mixed():
    rig = walker()
    space = aims(rig)
    space.layer = "ADDITIVE"
    differences = [bpy.data.actions[baked(space, {"aim": aim})["name"]] for aim in (-1, 1)]
    again = api.new_space(rig, differences, ["manual:aim"], name="Again")
    assert again.layer == "ADDITIVE"
    assert bent(rig, baked(again, {"aim": 1})["name"]) == approx(40, abs=0.01)
    api.add_example(again, bpy.data.actions["Aim10"])
    with pytest.raises(api.BlendSpaceError, match="mixes additive clips"):
        api.bake(again)


def members(rig):
    walk, run = cycle(rig, "Walk", 1), cycle(rig, "Run", 3)
    for name, axis, option, size in (("Turn", "turn_rate", "turn", 60), ("Slope", "slope", "slope", 12)):
        sides = [cycle(rig, f"{name}{v}_{s}", v, **{option: s * size}) for v in (1, 3) for s in (-1, 1)]
        api.new_space(rig, [walk, run, *sides], ["speed", axis], name=name)
    return [api.find_space(name) for name in ("Turn", "Slope")]


def test_two_spaces_combine_into_one_of_three_axes():
    rig = walker()
    space = api.combine(members(rig))
    assert [axis.scale for axis in space.axes] == [1, 2, 2]
    assert [axis["max"] for axis in api.describe(space)["axes"]] == approx([3, 30, 6], abs=0.01)
    point = {"speed": 2, "turn_rate": 20, "slope": -4}
    result = api.bake(space, point)
    found = motion(rig, result["actions"][0]["name"])
    assert {name: found[name] for name in point} == approx(point, rel=0.01)
    assert not result["actions"][0]["warnings"]
    assert api.evaluate(space, {"speed": 1})["weights"] == approx({"Walk": 1})
    frames = played(rig, result["actions"][0]["name"])
    assert previewed(space, point, range(len(frames))) == approx(frames, abs=1e-4)


def test_a_combined_space_chooses_a_member_by_range():
    rig = walker()
    for name, turn in (("Left", 90), ("Right", -90)):
        actions = [cycle(rig, f"{name}{part}", 1, turn=turn * part) for part in (0, 1)]
        api.new_space(rig, actions, ["turn_angle"], name=name, loop=False)
    space = api.combine([api.find_space("Left"), api.find_space("Right")], choose="turn_angle")
    assert api.evaluate(space, {"turn_angle": 30})["weights"] == approx({"Left0": 2 / 3, "Left1": 1 / 3}, abs=1e-3)
    assert api.evaluate(space, {"turn_angle": -45})["weights"] == approx({"Right0": 0.5, "Right1": 0.5}, abs=1e-3)


def test_a_combined_space_follows_its_members_through_edits_and_saving(tmp_path):
    api.combine(members(walker()))
    api.find_space("Turn").name = "Bends"
    api.find_space("Bends").examples[5].playback_scale = 1.5
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "combined.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "combined.blend"))
    assert api.describe(api.find_space("Combined"))["axes"][1]["max"] == approx(45, abs=0.01)
    api.remove_space(api.find_space("Slope"))
    with pytest.raises(api.BlendSpaceError, match='"Slope", a member of "Combined", is gone'):
        api.bake(api.find_space("Combined"))


def test_a_failed_combination_leaves_nothing():
    rig = walker()
    with pytest.raises(api.BlendSpaceError, match="no axis"):
        api.combine(members(rig), choose="distance")
    assert rig.blend_spaces.spaces.keys() == ["Turn", "Slope"]
