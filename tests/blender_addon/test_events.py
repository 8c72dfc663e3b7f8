"""Footsteps, markers, curves and shape keys in the preview and in bakes, against Blender's own playback."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.selection import play_action
from characters import crawler
from faces import add_face, key_face, shown
from mannequins import add, landings, mannequin, points
from playback import curves_of, key, take_action
from pytest import approx
from walkers import bend, bent, cycle, walker


def gaits(names=("Idle", "Walk", "Run", "Walk_Left"), axes=("speed", "turn_rate")):
    rig = mannequin()
    return api.new_space(rig, [add(rig, name) for name in names], axes)


def baked(space, point, **options):
    return bpy.data.actions[api.bake(space, point, **options)["actions"][0]["name"]]


def marked(action, name):
    return [marker.frame for marker in action.pose_markers if marker.name == name]


@pytest.mark.parametrize("speed", [0.6, 1.4, 2.6, 4.0])
def test_a_bakes_footsteps_are_where_its_toes_land(speed):
    space = gaits()
    action = baked(space, {"speed": speed}, cycles=3)
    toes, curves = points(space.id_data, action), action["blend_spaces_curves"]
    for foot, side in enumerate("lr"):
        downs, truth = marked(action, f"foot_{side}_down"), landings(toes[:, foot])
        assert len(downs) == len(marked(action, f"foot_{side}_up")) == 3 and len(truth) >= 2
        assert all(np.abs(np.subtract(downs, frame)).min() <= 1 for frame in truth)
        down = np.array(curves[f"contact_{side}"]) > 0.5
        slides = np.linalg.norm(np.diff(toes[:, foot, :2], axis=0), axis=1) * 30
        assert np.median(slides[down[1:] & down[:-1]]) < 0.05 and slides[~down[1:] & ~down[:-1]].mean() > speed
    assert np.mean(curves["speed"]) == approx(speed, rel=0.02)
    assert curves["distance"][-1] == approx(speed * (len(toes) - 1) / 30, rel=0.01)


def test_an_idle_takes_no_step_and_more_feet_are_numbered():
    assert not baked(gaits(), {"speed": 0}).pose_markers
    rig = crawler(2).build()
    space = api.new_space(rig, list(bpy.data.actions), ["speed"])
    names = sorted(marker.name for marker in baked(space, {"speed": 0.5}).pose_markers)
    assert names == [f"foot_{foot}_{way}" for foot in ("l1", "l2", "r1", "r2") for way in ("down", "up")]


def swinging(names):
    """An arm peaks on the first marker and dips on the second, which are at other frames in the two clips."""
    rig, actions = walker(), []
    for clip, angles, frames in [("A", {0: 30, 20: -30, 40: 30}, (0, 20)), ("B", {0: -30, 16: 30, 40: -30}, (16, 40))]:
        bend(rig, "Arm.L", angles)
        actions.append(take_action(rig, clip))
        for name, frame in zip(names, frames, strict=True):
            actions[-1].pose_markers.new(name).frame = frame
    return api.new_space(rig, actions, ["manual:mix"])


@pytest.mark.parametrize(
    ("names", "syncs"),
    [
        (("LeftFoot", "foot_r"), True),
        (("Leg.L", "Leg.R"), True),
        (("Swish", "Left punch"), False),
        (("Arm.L", "x"), False),
    ],
)
def test_in_a_new_space_only_markers_that_name_feet_keep_step(names, syncs):
    space = swinging(names)
    space.feet = "Leg.L, Leg.R"
    assert (np.ptp(bent(space.id_data, baked(space, {"mix": 0.5}))) > 59) == syncs


def test_a_saved_space_keeps_its_sync_and_markers_follow_the_time_warp():
    space = swinging(["Peak", "Dip"])
    space.property_unset("sync_pose_markers")  # As a file from before the setting has it.
    action = baked(space, {"mix": 0.5})
    assert bent(space.id_data, action)[[*marked(action, "Peak"), *marked(action, "Dip")]] == approx([30, -30], abs=0.01)


def test_a_marker_plays_once_and_only_where_its_clips_count():
    space = gaits(["Walk", "Run"], ["speed"])
    low, high = (example["position"]["speed"] for example in api.describe(space)["examples"])
    for name, part in (("Walk", 0.3), ("Run", 0.4)):
        action = bpy.data.actions[name]
        action.pose_markers.new("Breath").frame = round(part * action.frame_range[1])
    bpy.data.actions["Run"].pose_markers.new("Rattle").frame = 5
    slow, mixed = (baked(space, {"speed": low + part * (high - low)}, cycles=2) for part in (0.05, 0.6))
    assert (len(marked(slow, "Rattle")), len(marked(mixed, "Rattle"))) == (0, 2)
    assert np.divide(marked(mixed, "Breath"), mixed.frame_range[1] / 2) == approx([0.35, 1.35], abs=0.07)
    assert baked(space, {"speed": low + 0.6 * (high - low)}, cycles=2).name[-4:] != ".001"


def test_a_shot_has_each_step_once():
    space = gaits()
    key(space.axes[0], "value", {1: 1.0, 60: 3.8, 120: 1.2})
    action = bpy.data.actions[api.bake_timeline(space, frames=(1, 120))["actions"][0]["name"]]
    truth = landings(points(space.id_data, action)[:, 0]) + 1
    assert len(truth) > 3 and [frame for frame in marked(action, "foot_l_down") if 2 < frame < 119] == approx(
        truth[(truth > 2) & (truth < 119)], abs=1
    )


def test_curves_are_keyed_only_when_asked_for():
    space = gaits()
    rig = space.id_data
    assert not [curve for curve in curves_of(baked(space, {"speed": 2})) if "motion_" in curve.data_path]
    play_action(rig, baked(space, {"speed": 2}, key_curves=True))
    bpy.context.scene.frame_set(15)
    assert (rig["motion_speed"], rig["motion_distance"]) == approx((2, 1), rel=0.03)


def smiling(apart=False):
    rig = walker()
    face, actions = add_face(rig, "Head"), [cycle(rig, "Walk", 1), cycle(rig, "Run", 3), cycle(rig, "Sprint", 5)]
    key_face(face, actions[0], {"Smile": {0: 0.0, 15: 1.0, 30: 0.0}, "Blink.L": {0: 0.8}}, apart)
    key_face(face, actions[1], {"Smile": {0: 0.4}}, apart)
    return face, api.new_space(rig, actions, ["speed"])


@pytest.mark.parametrize("apart", [False, True])
def test_shape_keys_are_blended_previewed_and_baked(apart):
    face, space = smiling(apart)
    api.set_request(space, {"speed": 2})
    weights = api.evaluate(space)["weights"]
    expected = [0.4 * weights["Run"], 0.4 * weights["Run"] + weights["Walk"]]
    face.data.shape_keys.key_blocks["Smile"].value = 0.125
    api.set_preview(space)
    assert shown(face, [0, 15]) == approx(expected, abs=1e-4)
    api.set_preview(space, False)
    assert shown(face, [0]) == [0.125]

    names = [action["name"] for action in api.bake(space, [{"speed": 5}, {"speed": 2}])["actions"]]
    play_action(space.id_data, bpy.data.actions[names[0]])
    assert shown(face, [0, 15]) == [0, 0]
    play_action(space.id_data, bpy.data.actions[names[1]])
    assert shown(face, [0, 15]) == approx(expected, abs=1e-4)
    count = len(bpy.data.actions)
    assert baked(space, {"speed": 2}).name == names[1] and len(bpy.data.actions) == count
    assert shown(face, [0, 15]) == approx(expected, abs=1e-4)


def test_an_edited_shape_key_is_read_again_and_a_mirrored_one_changes_sides():
    face, space = smiling(apart=True)
    (curve,) = (curve for curve in curves_of(bpy.data.actions["Walk_Face"]) if "Blink" in curve.data_path)
    curve.keyframe_points[0].co.y = 0.6
    space.examples[0].mirror = True
    play_action(space.id_data, baked(space, {"speed": 1}))
    assert [*shown(face, [3], "Blink.L"), *shown(face, [3], "Blink.R")] == approx([0, 0.6])


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="actions have slots from Blender 4.4")
@pytest.mark.parametrize("name", ["in.glb", "in.fbx"])
def test_shape_keys_come_in_with_a_files_clips(tmp_path, name):
    rig = walker()
    face, action = add_face(rig, "Head"), cycle(rig, "Walk", 1)
    key_face(face, action, {"Smile": {0: 0.0, 15: 1.0, 30: 0.0}})
    play_action(rig, action)
    bpy.context.scene.frame_start, bpy.context.scene.frame_end = 0, 30
    if name == "in.fbx":
        options = {"bake_anim_use_all_actions": False, "bake_anim_use_nla_strips": False, "add_leaf_bones": False}
        bpy.ops.export_scene.fbx(filepath=str(tmp_path / name), **options)
    else:
        bpy.ops.export_scene.gltf(filepath=str(tmp_path / name))
    loaded = api.load_inputs([tmp_path / name])
    play_action(loaded.rig, baked(api.new_space(loaded.rig, loaded.actions, ["speed"]), {"speed": 1}))
    assert shown(next(obj for obj in bpy.data.objects if obj.type == "MESH"), [0, 15]) == approx([0, 1], abs=0.02)
