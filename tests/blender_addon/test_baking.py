import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from playback import curves_of, key, make_rig, take_action
from pytest import approx
from walkers import BONES, arc, bend, cycle, inside, motion, played, previewed, walker


def locomotion(rig, on="Root", sway=0.0):
    gaits = [(0, 0, 90), (1.5, 0, 32), (1.4, 50, 30), (1.3, -45, 34), (4, 0, 20), (3.8, 40, 21), (3.9, -60, 19)]
    actions = [
        cycle(rig, f"Gait{number}", speed, turn=turn, frames=frames, on=on, sway=sway)
        for number, (speed, turn, frames) in enumerate(gaits)
    ]
    return api.new_space(rig, actions, ["speed", "turn_rate"])


def assert_delivers(measure, space, body, count):
    for baked in api.bake(space, inside(space, count))["actions"]:
        found, asked = measure(space.id_data, baked["name"], body), baked["requested"]
        assert found["speed"] == approx(asked["speed"], rel=0.01, abs=0.01)
        assert found["turn_rate"] == approx(asked["turn_rate"], abs=0.5)
        assert found["seam"] < 0.001
        assert not baked["warnings"]


def test_the_robot_moves_as_requested(robot, measure):
    assert_delivers(measure, robot, "MASTER", 12)


def test_the_demo_moves_as_requested(measure):
    assert_delivers(measure, api.find_space("Locomotion", api.add_demo()), "root", 20)


def test_swaying_hips_move_as_requested(measure):
    assert_delivers(measure, locomotion(walker(root=False, centimetres=True), "Hips", sway=0.04), "Hips", 12)


def test_the_robot_reproduces_its_clips_and_previews_its_bakes(robot):
    rig = robot.id_data
    for example in api.describe(robot)["examples"]:
        name = api.bake(robot, example["position"], foot_lock=False)["actions"][0]["name"]
        assert played(rig, name)[..., :3, 3] == approx(played(rig, example["name"])[..., :3, 3], abs=1e-4)
    point = {"speed": 0.3, "turn_rate": -9}
    baked = played(rig, api.bake(robot, point, cycles=2)["actions"][0]["name"])
    assert previewed(robot, point, range(len(baked))) == approx(baked, abs=1e-4)


@pytest.mark.parametrize("axes", [["travel_angle", "distance"], ["velocity_forward", "velocity_left"]])
def test_the_knight_dodges_once_in_any_direction(shared, axes):
    loaded = api.load_inputs([shared / "data" / "rig_kaykit_knight"], patterns=["Dodge_*"])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])  # They only slow playback.
    rig, space = loaded.rig, api.new_space(loaded.rig, loaded.actions, axes)
    assert not space.loop
    for example in api.describe(space)["examples"]:
        name = api.bake(space, example["position"], foot_lock=False)["actions"][0]["name"]
        assert played(rig, name)[..., :3, 3] == approx(played(rig, example["name"])[..., :3, 3], abs=1e-4)
    point = dict(zip(axes, [130, 0.565] if "distance" in axes else [-0.5, 0.6], strict=True))
    name = api.bake(space, point)["actions"][0]["name"]
    assert {axis: motion(rig, name, "root")[axis] for axis in axes} == approx(point, rel=0.01)
    assert previewed(space, point, range(13)) == approx(played(rig, name), abs=1e-4)
    with pytest.raises(api.BlendSpaceError, match="plays once"):
        api.bake(space, point, cycles=2)


@pytest.mark.parametrize(("on", "mode"), [("Root", "QUATERNION"), ("Hips", "ZXY"), ("object", "XYZ")])
def test_an_example_is_reproduced_and_the_preview_equals_the_bake(on, mode):
    rig = walker(root=on == "Root", mode=mode, centimetres=True)
    space = locomotion(rig, on, sway=0.03 * (on == "Hips"))
    example = api.describe(space)["examples"][2]
    name = api.bake(space, example["position"], foot_lock=False)["actions"][0]["name"]
    assert played(rig, name) == approx(played(rig, example["name"]), abs=1e-4)
    for point in [*inside(space, 2), {"speed": 9, "turn_rate": 200}]:
        baked = played(rig, api.bake(space, point, cycles=3)["actions"][0]["name"])
        frames = np.random.default_rng(0).permutation(len(baked)).tolist()
        assert previewed(space, point, frames) == approx(baked[frames], abs=1e-4)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("Strafe", [(1.0, 22.5), (0.5, -160), (0.2, 100), (0.9, 179)]),
        ("Slope", [(2.0, 10), (3.5, -12), (0.6, 14)]),
        ("Pivot", [(135,), (-100,)]),
    ],
)
def test_other_axes_deliver_too(name, points):
    space = api.find_space(name, api.add_demo())
    axes = [axis["name"] for axis in api.describe(space)["axes"]]
    for baked in api.bake(space, [dict(zip(axes, point, strict=True)) for point in points])["actions"]:
        found = motion(space.id_data, baked["name"], "root")
        assert {axis: found[axis] for axis in axes} == approx(baked["requested"], rel=0.005)
        assert abs(baked["trim"]["stride"]) < 0.03


def test_a_start_reaches_the_requested_final_speed():
    space = api.find_space("Start", api.add_demo())
    path = played(space.id_data, api.bake(space, {"speed": 2, "turn_angle": 30})["actions"][0]["name"], ["root"])
    assert np.linalg.norm(path[-1, 0, :3, 3] - path[-2, 0, :3, 3]) * 30 == approx(2, rel=0.02)


def test_outside_the_hull_gives_the_nearest_motion_and_says_so():
    rig = walker()
    space = locomotion(rig)
    for warp, fastest in ((False, 4), (True, 5.6)):
        baked = api.bake(space, {"speed": 10}, warp=warp)["actions"][0]
        assert motion(rig, baked["name"])["speed"] == approx(fastest, abs=1e-3) == baked["measured"]["speed"]
        assert f"nearest: speed {fastest} m/s" in baked["warnings"][0]


def test_a_trim_stops_at_its_limit_and_says_so():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    api.set_position(space, "Walk", {"speed": 2})
    baked = api.bake(space, {"speed": 2})["actions"][0]
    assert motion(rig, baked["name"])["speed"] == approx(1.15, abs=1e-4)
    assert baked["trim"]["stride"] == 0.15
    assert "measures speed 1.15" in baked["warnings"][0]


def test_root_and_hips_travel_share_one_space():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1, on="Hips"), cycle(rig, "Run", 3, frames=20)], ["speed"])
    name = api.bake(space, {"speed": 2})["actions"][0]["name"]
    assert (motion(rig, name)["speed"], motion(rig, name, "Hips")["speed"]) == approx((2, 2), abs=1e-3)


def test_free_controls_travel_with_the_hips_and_markers_stay_behind():
    extra = {
        "Target": ("Root", (0.1, -0.2, 0.1), (0.1, -0.3, 0.1), 0.0),
        "Marker": ("Root", (1, 1, 0), (1, 1, 0.1), 0.0),
    }
    rig = make_rig(bones={**BONES, **extra})
    actions = []
    for speed, turn in [(1, 0), (3, 60)]:
        rig.animation_data_create().action = first = cycle(rig, "Part", speed, turn=turn, on="Target")
        if bpy.app.version >= (4, 4):
            rig.animation_data.action_slot = first.slots[0]
        actions.append(cycle(rig, f"Gait{speed}", speed, turn=turn, on="Hips"))
    name = api.bake(api.new_space(rig, actions, ["speed"]), {"speed": 2}, cycles=3)["actions"][0]["name"]
    hips, target, marker = played(rig, name, ["Hips", "Target", "Marker"]).swapaxes(0, 1)
    assert np.ptp(np.linalg.inv(hips) @ target, axis=0).max() < 1e-4
    assert np.ptp(marker, axis=0).max() == 0


def test_custom_properties_blend_and_switches_do_not():
    rig = walker()
    head, actions = rig.pose.bones["Head"], []
    for number, (blink, hat) in enumerate([(0.2, 1), (1.0, 4)]):
        key(head, '["blink"]', {0: blink})
        key(head, '["hat"]', {0: hat})
        actions.append(cycle(rig, f"Gait{number}", 1 + number))
    name = api.bake(api.new_space(rig, actions, ["speed"]), {"speed": 1.25})["actions"][0]["name"]
    played(rig, name)
    assert (head["blink"], head["hat"]) == (approx(0.4, abs=1e-4), 1)


def test_a_frame_range_picks_a_part_of_an_action():
    rig = walker()
    take = cycle(rig, "Take", frames=60, path=lambda time: arc(1, time if time < 1 else 3 * time - 2))
    space = api.new_space(rig, [take], ["speed"])
    api.add_example(space, take, frames=(30, 60))
    api.add_example(space, take, frames=(0.5, 20))
    assert {e["name"]: e["position"]["speed"] for e in api.describe(space)["examples"]} == approx(
        {"Take": 2, "Take 30-60": 3, "Take 0.5-20": 1}, abs=0.02
    )


def test_a_grid_is_baked_named_and_kept_on_save(tmp_path):
    space = locomotion(walker())
    names = [baked["name"] for baked in api.bake(space, api.grid(space, [3, 2]), in_place=True)["actions"]]
    assert names[:2] == ["Locomotion_speed0_turn-120_in_place", "Locomotion_speed2.8_turn-120_in_place"]
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "baked.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "baked.blend"))
    assert len(set(names)) == 6
    assert set(names) <= set(bpy.data.actions.keys())


def test_baking_again_replaces_our_own_bake_for_all_its_users():
    rig = walker()
    walk = cycle(rig, "Walk", 1)
    space = api.new_space(rig, [walk, cycle(rig, "Run", 3)], ["speed"])
    name = api.bake(space, {"speed": 2})["actions"][0]["name"]
    played(rig, name)
    space.examples[1].playback_scale = 2
    again = api.bake(space, {"speed": 2})["actions"][0]
    assert (again["name"], len(bpy.data.actions), rig.animation_data.action.name) == (name, 3, name)
    bpy.context.scene.frame_set(again["frames"])
    assert rig.pose.bones["Root"].head.y == approx(-2 * again["duration"], abs=1e-4)


@pytest.mark.parametrize("how", ["foreign", "edited", "example", "nearby"])
def test_baking_never_replaces_the_users_work(how):
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"], name="Long" * 20)
    name = api.bake(space, {"speed": 2.001 if how == "nearby" else 2})["actions"][0]["name"]
    if how == "foreign":
        bpy.data.actions[name].name = "Renamed"
        cycle(rig, name, 5)
    elif how == "edited":
        curves_of(bpy.data.actions[name])[0].keyframe_points[3].co.y += 0.1
    elif how == "example":
        api.add_example(space, bpy.data.actions[name])
    kept = bpy.data.actions[name].session_uid
    for _ in range(2):
        baked = api.bake(space, {"speed": 2})["actions"][0]
        assert (baked["name"], bpy.data.actions[name].session_uid) == (name + ".001", kept)
        assert name in baked["warnings"][0]


def test_a_bake_sees_edits_that_blender_did_not_announce():
    rig = walker()
    walk = cycle(rig, "Walk", 1)
    space = api.new_space(rig, [walk], ["speed"])
    for curve in curves_of(walk):
        if curve.data_path.endswith("location"):
            for point in curve.keyframe_points:
                point.co.y *= 2
    assert api.bake(space, {"speed": 2})["actions"][0]["measured"]["speed"] == approx(2, abs=1e-4)
    rig.scale = (3, 3, 3)
    assert api.describe(space)["examples"][0]["position"]["speed"] == approx(6, abs=1e-4)


def test_one_example_and_coincident_examples_give_a_sensible_bake():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1.4)], ["speed", "turn_rate", "travel_angle", "slope"])
    assert api.bake(space, {"speed": 3})["actions"][0]["weights"] == {"Walk": 1}
    api.add_example(space, cycle(rig, "Jog", 1.4))
    result = api.bake(space, {"speed": 1.4})
    assert result["actions"][0]["weights"] == {"Walk": 0.5, "Jog": 0.5}
    assert '"Walk" and "Jog" both sit at speed 1.4 m/s' in result["warnings"][0]


def test_a_deleted_action_is_named_and_left_out():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, name, speed) for name, speed in [("A", 1), ("B", 2), ("C", 3)]], ["speed"])
    bpy.data.actions.remove(bpy.data.actions["B"])
    result = api.bake(space, {"speed": 2})
    assert result["actions"][0]["weights"] == approx({"A": 0.5, "C": 0.5})
    assert '"B" is missing' in result["warnings"][0]
    bpy.data.batch_remove([bpy.data.actions["A"], bpy.data.actions["C"]])
    with pytest.raises(api.BlendSpaceError, match="missing"):
        api.bake(space)


def test_bad_input_changes_nothing():
    rig = walker()
    walk = cycle(rig, "Walk", 1)
    bend(rig, "Head", {0: 0, 10: 5})
    broken = take_action(rig, "Broken")
    curves_of(broken)[0].keyframe_points.foreach_set("co", [0, math.nan, 10, 1])
    for actions, axes, words in [
        ([walk], ["sped"], 'Did you mean "speed"'),
        ([walk], ["speed", "Speed"], "already has"),
        ([walk], [], "no axis"),
        ([], ["speed"], "at least one action"),
        ([walk, broken], ["speed"], '"Broken" has a key that is not a number'),
    ]:
        with pytest.raises(api.BlendSpaceError, match=words):
            api.new_space(rig, actions, axes, loop=True)
        assert not rig.blend_spaces.spaces
    space = api.new_space(rig, [walk], ["speed"])
    for point, words in [({"slope": 1}, "no axis in this space"), ({"speed": math.inf}, "finite"), ([], "0 actions")]:
        with pytest.raises(api.BlendSpaceError, match=words):
            api.bake(space, point)
    assert len(bpy.data.actions) == 2


def test_spaces_from_a_newer_version_are_left_alone():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    assert rig.blend_spaces.version == 1
    rig.blend_spaces.version = 99
    for call in (api.bake, api.remove_space, lambda space: api.add_axis(space, "slope")):
        with pytest.raises(api.BlendSpaceError, match="newer"):
            call(space)


def test_removing_an_example_does_not_orphan_its_action():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"])
    bpy.data.actions["Run"].use_fake_user = False
    api.remove_example(space, "Run")
    assert bpy.data.actions["Run"].users == 1


def test_a_muted_example_is_read_again_if_it_was_edited_meanwhile():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"])
    space.examples[1].mute = True
    for curve in curves_of(bpy.data.actions["Run"]):
        for point in curve.keyframe_points if curve.data_path.endswith("location") else ():
            point.co.y *= 2
    api.describe(space)
    space.examples[1].mute = False
    assert api.describe(space)["examples"][1]["position"]["speed"] == approx(6, abs=1e-4)


def test_changing_the_frame_rate_changes_the_speeds():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    bpy.context.scene.render.fps = 60
    assert api.evaluate(space, {"speed": 2})["measured"] == approx({"speed": 2}, abs=1e-4)


def test_changing_the_unit_scale_changes_the_speeds():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    bpy.context.scene.unit_settings.scale_length = 2
    assert api.evaluate(space, {"speed": 2})["measured"] == approx({"speed": 2}, abs=1e-4)


def test_a_renamed_bone_is_named_and_gets_its_pose_back():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1)], ["speed"])
    api.set_preview(space)
    assert rig.pose.bones["Arm.L"].rotation_quaternion.angle > 0.1
    rig.data.bones["Arm.L"].name = "Wing.L"
    assert any('"Arm.L", which the rig does not have' in warning for warning in api.describe(space)["warnings"])
    api.set_preview(space, False)
    assert rig.pose.bones["Wing.L"].rotation_quaternion.angle == 0


def test_request_keys_stay_on_their_axis_while_their_action_is_set_aside():
    space = locomotion(walker())
    bpy.context.view_layer.objects.active = space.id_data
    api.set_request(space, {"speed": 4, "turn_rate": -30})
    bpy.ops.blendspace.key_request()
    keys, space.id_data.animation_data.action = space.id_data.animation_data.action, None
    api.remove_axis(space, "speed")
    assert [(c.data_path[-13:], c.evaluate(1)) for c in curves_of(keys)] == [("axes[0].value", -30)]
