"""Filling gaps in actions, checked against Blender's own playback."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cli
from blendspace.blender_addon.adapter.rig import read_skeleton
from inbetweens import key_poses, squat, step, tiny_model
from mannequins import TOES, add, mannequin, stretch
from playback import curves_of, key, key_data, make_action, make_rig, play, snapshot, take_action, wiggle


def filled(rig, action, gaps, **options):
    return bpy.data.actions[api.inbetween(rig, action, gaps, **options)["actions"][0]["name"]]


def assert_kept(rig, source, made, gaps, first, last, every=0.25, tolerance=5e-5):
    frames = [f for f in np.arange(first, last + every, every) if not any(a - 1 < f < b + 1 for a, b in gaps)]
    assert np.abs(play(rig, made, frames) - play(rig, source, frames)).max() < tolerance


def heads(rig, action, frames, names=None):
    return play(rig, action, frames, names=names)[..., :3, 3]


def properties(action):
    return [curve for curve in curves_of(action) if curve.data_path.startswith("[")]


def jolt(points):
    return np.linalg.norm(np.diff(points, 2, axis=0), axis=-1).max()


@pytest.fixture
def walker():
    rig = mannequin()
    return rig, add(rig, "Walk", stretch("Walk", 0, 80))


@pytest.mark.parametrize("mode", ["QUATERNION", "ZXY", "AXIS_ANGLE"])
@pytest.mark.parametrize("gaps", [[(9, 20)], [(4, 12), (15, 17), (26, 36)]])
@pytest.mark.parametrize("interpolation", ["BEZIER", "CONSTANT", "BOUNCE"])
def test_sparse_curves_play_as_they_did_outside_the_gaps(mode, gaps, interpolation):
    rig = make_rig(mode=mode)
    wiggle([rig], (5, 14, 30), ["location", "rotation"])
    source = make_action(rig, frames=(1, 8, 14, 21, 33, 40), props=("rotation", "scale"))
    for curve in curves_of(source):
        curve.extrapolation = "LINEAR"
        for point in curve.keyframe_points:
            point.interpolation = interpolation
    before = key_data(source)
    made = filled(rig, source, gaps)
    assert key_data(source) == before and made.frame_range[:] == source.frame_range[:]
    assert [key[:2] for key in key_data(made)] == [key[:2] for key in before]
    assert_kept(rig, source, made, gaps, -3, 44, every=1 if interpolation == "BOUNCE" else 0.5)
    inside = np.arange(gaps[0][0], gaps[0][1])
    assert np.abs(play(rig, made, inside) - play(rig, source, inside)).max() > 1e-2


@pytest.mark.parametrize("with_model", [False, True])
def test_what_a_gap_held_has_no_effect(walker, tmp_path, with_model):
    rig, walk = walker
    model = tiny_model(rig, walk, tmp_path) if with_model else None
    spoiled = walk.copy()
    for curve in curves_of(spoiled):
        for point in curve.keyframe_points[30:42]:
            point.co.y += 0.7
    assert key_data(filled(rig, spoiled, [(30, 41)], model=model)) == key_data(
        filled(rig, walk, [(30, 41)], model=model)
    )


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ", "YZX"])
def test_a_rotation_that_is_spelled_another_way_after_the_gap_does_not_spin(mode):
    rig = make_rig(mode=mode)
    bone, turns = rig.pose.bones[1], {frame: np.array([0.02, 0.01, -0.015]) * frame for frame in range(21)}
    if mode == "QUATERNION":
        key(bone, "rotation_quaternion", {f: np.r_[1, turn] * (-1 if f < 9 else 1) for f, turn in turns.items()})
    else:
        twin = [-1 if axis == mode[1] else 1 for axis in "XYZ"]
        key(
            bone, "rotation_euler", {f: np.pi + turn * twin if f < 9 else turn + 2 * np.pi for f, turn in turns.items()}
        )
    source = take_action(rig, "Turn")
    made = filled(rig, source, [(6, 13)])
    assert_kept(rig, source, made, [(6, 13)], 0, 20)
    axes = play(rig, made, np.arange(5, 14.1, 0.1), names=[bone.name])[..., :3, :3]
    assert np.abs(np.diff(axes, axis=0)).max() < 0.01


def test_properties_are_filled_and_modifiers_keep_their_effect():
    rig = make_rig()
    key(rig, '["grip"]', {1: 0.0, 10: 0.2, 15: 9.0, 20: 1.0, 30: 1.0})
    key(rig, '["hand"]', {1: 0, 15: 7, 20: 2})
    source = make_action(rig, frames=(1, 12, 30))
    noisy, cyclic = [curve for curve in curves_of(source) if "bones" in curve.data_path][3:5]
    noisy.modifiers.new("NOISE"), cyclic.modifiers.new("CYCLES")
    source.use_frame_range, source.frame_start, source.frame_end = True, 1, 35
    result = api.inbetween(rig, source, [(11, 19)])
    made = bpy.data.actions["Walk_filled"]
    assert "modifiers" in result["warnings"][0] and made.frame_range[:] == (1, 35)
    assert_kept(rig, source, made, [(11, 19)], 1, 35, every=1)
    grip, hand = ([curve.evaluate(frame) for frame in range(10, 21)] for curve in properties(made))
    assert (np.diff(grip) > 0).all() and grip[-1] == 1
    assert set(hand[:-1]) == {properties(source)[1].evaluate(10)} and hand[-1] == 2


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="needs slots")
def test_only_the_rigs_slot_is_filled():
    rig = make_rig()
    source, prop = make_action(rig), bpy.data.objects.new("Prop", None)
    prop.animation_data_create().action = source
    prop.animation_data.action_slot = source.slots.new("OBJECT", "Prop")
    key(prop, "location", {1: (0, 0, 0), 10: (1, 2, 3), 21: (0, 0, 0)})
    made = filled(rig, source, [(5, 15)], assign=True)
    assert key_data(made)[-3:] == key_data(source)[-3:] and key_data(made) != key_data(source)
    assert rig.animation_data.action == made and rig.animation_data.action_slot == made.slots[0]


def test_a_squat_from_key_poses_keeps_its_feet_planted():
    rig = mannequin()
    source = key_poses(rig, "Squat", squat())
    made = filled(rig, source, [(1, 11), (13, 23), (25, 39)])
    assert np.ptp(heads(rig, source, range(41), TOES), axis=0).max() > 0.01
    assert np.ptp(heads(rig, made, range(41), TOES), axis=0).max() < 0.001
    assert_kept(rig, source, made, [(1, 11), (13, 23), (25, 39)], 0, 40)


@pytest.mark.parametrize("name", ["Walk", "Jog_Left"])
def test_a_long_gap_borrows_the_actions_own_strides(name):
    rig = mannequin()
    source, frames = add(rig, name, stretch(name, 0, 130)), range(69, 117)
    spoiled = source.copy()
    for curve in curves_of(spoiled):
        for point in curve.keyframe_points[70:116]:
            point.co.y += 0.7
    assert np.abs(heads(rig, filled(rig, spoiled, [(70, 115)]), frames) - heads(rig, source, frames)).max() < 0.02


def test_feet_that_change_place_lift_and_step_in_turn():
    rig = mannequin()
    poses = step()
    toes = heads(rig, filled(rig, key_poses(rig, "Step", {0: poses[0], 32: poses[36]}), [(1, 31)]), range(33), TOES)
    moving = np.linalg.norm(np.diff(toes[..., :2], axis=0), axis=-1) > 0.02
    lifted = toes[..., 2] - toes[0, :, 2]
    assert moving.any(axis=0).all() and not moving.all(axis=1).any()
    assert (lifted[1:] + lifted[:-1])[moving].min() / 2 > 0.02 and lifted.min() > -0.002


@pytest.mark.parametrize("fps", [24, 120])
def test_a_model_works_at_any_frame_rate_and_its_seeds_land_on_the_key(walker, tmp_path, fps):
    rig, walk = walker
    model, scale = tiny_model(rig, walk, tmp_path), fps / 30
    bpy.context.scene.render.fps = fps
    walk = add(rig, "Walk", stretch("Walk", 0, 80).sample(np.arange(round(70 * scale)) / scale))
    first, last = round(20 * scale), round(44 * scale)
    frames = range(first - 1, last + 3)
    plain, again, one, two = (
        heads(rig, filled(rig, walk, [(first, last)], model=model, variation=variation, seed=seed), frames)
        for variation, seed in ((0, 1), (0, 2), (1, 1), (1, 2))
    )
    assert (plain == again).all() and np.abs(one - two).max() > 1e-3
    for points in (one, two):
        assert np.abs(points - heads(rig, walk, frames))[[0, -2]].max() < 1e-5
        assert jolt(points[-3:]) < jolt(heads(rig, walk, frames))
    (warning,) = api.inbetween(rig, walk, [(first, round(60 * scale))], model=model)["warnings"]
    assert "trained for" in warning


def test_bad_input_is_named_and_changes_nothing(walker, tmp_path):
    rig, walk = walker
    model = tiny_model(rig, walk, tmp_path)
    rig.data.bones["shin.L"].name = "calf.L"
    before = snapshot(rig)
    for gaps, options, words in [
        ([(0, 5)], {}, "runs from 0 to 80"),
        ([(9, 5)], {}, "backwards"),
        ([(5, 9), (10, 12)], {}, "Join"),
        ([5, 9], {}, "first and last"),
        ([(5.5, 9)], {}, "whole number"),
        ([(5, 9)], {"variation": float("nan")}, "variation"),
        ([(5, 9)], {"model": tmp_path / "none.npz"}, "Cannot read"),
        ([(5, 9)], {"model": model}, 'no "shin.L"'),
    ]:
        with pytest.raises(api.BlendSpaceError, match=words):
            api.inbetween(rig, walk, gaps, **options)
    assert snapshot(rig) == before


def test_the_operator_fills_between_selected_keys_and_can_replace(walker):
    rig, walk = walker
    play(rig, walk, [0])
    for curve in curves_of(walk):
        for point in curve.keyframe_points:
            point.select_control_point = point.co.x in (10, 20, 35)
    expected = key_data(filled(rig, walk, [(11, 19), (21, 34)], name="Expected"))
    bpy.ops.blendspace.inbetween()
    assert rig.animation_data.action.name == "Walk_filled" and key_data(rig.animation_data.action) == expected
    rig.animation_data.action, rig.blend_spaces.inbetween.replace = walk, True
    bpy.ops.blendspace.inbetween()
    assert key_data(walk) == expected and len(bpy.data.actions) == 3


def test_the_commands_need_no_space(walker, tmp_path, capfd):
    rig, _ = walker
    add(rig, "Run")
    path = str(tmp_path / "a.blend")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    for words, name in (
        (["fill", path, "--action", "Walk", "--gap", "11:19", "31:35"], "Walk_filled"),
        (["transition", path, "--from", "Walk", "--to", "Run"], "Walk_to_Run"),
    ):
        capfd.readouterr()
        assert cli.main(["inbetween", *words, "--out", path, "--json"]) == 0
        result = json.loads(capfd.readouterr().out)
        assert result["actions"][0]["name"] == name and result["warnings"] == []
    bpy.ops.wm.open_mainfile(filepath=path)
    assert {"Walk", "Walk_filled", "Walk_to_Run"} <= set(bpy.data.actions.keys())
    for gap in ("11-19", "-5:3"):
        assert cli.main(["inbetween", "fill", path, "--action", "Walk", "--gap", gap, "--out", path]) == 2
        assert gap in capfd.readouterr().err


@pytest.mark.parametrize(
    ("path", "name", "scale"),
    [
        ("rig_godot_red_robot", "Walk-cycle", None),
        ("rig_kaykit_knight", "Walking_A", None),
        ("cmu_16_speed_turn/16_15.bvh", "16_15", 0.0564),
    ],
)
def test_real_rigs_are_filled_with_no_jolt(shared, path, name, scale):
    loaded = api.load_inputs([shared / "data" / path], patterns=[name], scale=scale)
    rig, (source,) = loaded.rig, loaded.actions
    if rig.name not in bpy.context.scene.collection.objects:
        bpy.context.scene.collection.objects.link(rig)
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    first, last = (round(frame) for frame in source.frame_range)
    gap = first + (last - first) // 3, first + (last - first) // 3 + round(0.3 * bpy.context.scene.render.fps)
    made, frames = filled(rig, source, [gap]), range(max(first + 2, gap[0] - 40), min(last, gap[1] + 40))
    assert_kept(rig, source, made, [gap], frames[0], frames[-1], every=0.5, tolerance=2e-4 * read_skeleton(rig).size)
    assert jolt(heads(rig, made, range(gap[0] - 2, gap[1] + 3))) < 1.5 * jolt(heads(rig, source, frames))
