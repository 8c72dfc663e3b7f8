"""Faults that users have reported in other blend-space tools. Each right value is worked out by arithmetic."""

import itertools
import math

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from mathutils import Matrix, Quaternion
from playback import curves_of, key, snapshot, take_action
from pytest import approx
from walkers import bend, bent, cycle, motion, played, walker


def bake(space, point, **options):
    return api.bake(space, point, **options)["actions"][0]


def pose(rig, name, degrees, bone="Arm.L", axis=(1, 0, 0)):
    bend(rig, bone, {0: degrees}, axis)
    return take_action(rig, name)


def test_clips_of_unequal_length_stay_in_step():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1.5), cycle(rig, "Jog", 3, frames=24)], ["manual:mix"])
    baked = bake(space, {"mix": 0.5}, cycles=10)
    assert baked["frames"] == 27
    swing = bent(rig, baked["name"])
    assert swing[::27] == approx([30] * 11, abs=1e-3)
    assert swing[-27:].argmin() in (12, 13)  # Half way round the last cycle.


def test_achieved_speed_is_the_requested_speed():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Walk", 1.5), cycle(rig, "Run", 4, frames=18)], ["speed"])
    baked = bake(space, {"speed": 2.75})
    assert baked["weights"]["Run"] == approx(0.625, abs=1e-3)
    assert baked["frames"] in (22, 23)  # 0.75 s
    assert motion(rig, baked["name"])["speed"] == approx(2.75, rel=1e-3)


def test_a_long_idle_does_not_slow_a_walk():
    rig = walker()
    space = api.new_space(rig, [cycle(rig, "Idle", frames=120), cycle(rig, "Walk", 1.5)], ["speed"])
    baked = bake(space, {"speed": 0.75})
    assert motion(rig, baked["name"])["speed"] == approx(0.75, rel=1e-3)
    assert 30 <= baked["frames"] <= 40  # A slower walk has a slower cadence, but nothing like the idle's 120.
    swing = bent(rig, baked["name"])
    assert swing[0] == approx(swing[-1], abs=1e-3)


def test_rate_scaled_copies_blend_rates_not_lengths():
    rig = walker()
    walk = cycle(rig, "Walk", 1, frames=60)
    space = api.new_space(rig, [walk], ["speed"])
    api.add_example(space, walk, playback_scale=10)
    baked = bake(space, {"speed": 5.5})
    assert baked["weights"]["Walk x10"] == approx(0.909, abs=1e-3)
    assert motion(rig, baked["name"])["speed"] == approx(5.5, rel=1e-3)


@pytest.mark.parametrize("first", [1, 5])
def test_a_loop_has_no_dead_time_and_keeps_its_closing_key(first):
    rig = walker()
    walk = cycle(rig, "Walk", 1.5, first=first)
    assert api.analyze(rig, [walk])["clips"][0]["duration"] == 1.0
    name = bake(api.new_space(rig, [walk], ["speed"]), {"speed": 1.5})["name"]
    for curve in curves_of(bpy.data.actions[name]):
        assert [point.co.x for point in curve.keyframe_points] == list(range(31))
    world = played(rig, name)
    assert world[-1] == approx(np.array(Matrix.Translation((0, -1.5, 0))) @ world[0], abs=1e-5)


def test_backward_motion_has_no_seam():
    rig = walker()
    directions = {"Forward": 0, "Left": 90, "Back": 180, "Right": -90}
    space = api.new_space(rig, [cycle(rig, n, 1.5, direction=d) for n, d in directions.items()], ["travel_angle"])
    one, other = (bake(space, {"travel_angle": angle}) for angle in (180, -180))
    assert played(rig, one["name"]) == approx(played(rig, other["name"]), abs=1e-6)
    assert not one["warnings"] + other["warnings"]
    for angle in (179, 179.9, -179.9, -179):
        found = api.evaluate(space, {"travel_angle": angle})
        assert "Forward" not in found["weights"]
        assert found["measured"]["travel_angle"] == approx(angle, abs=0.01)


def manual_space(rig, points, actions=None):
    actions = actions or [pose(rig, f"Pose{number}", 10 * number) for number in range(len(points))]
    space = api.new_space(rig, actions, ["manual:x", "manual:y"])
    for row, (x, y) in enumerate(points):
        api.set_position(space, row, {"x": x, "y": y})
    return space


def test_nearly_collinear_points_blend_with_a_warning():
    points = [(0, 0), (-13.3, 0), (-6.5, -0.15), (-6.8, -0.15)]
    space = manual_space(walker(), points)
    for number, (x, y) in enumerate(points):
        assert api.evaluate(space, {"x": x, "y": y})["weights"] == {f"Pose{number}": 1.0}
    assert sum(api.evaluate(space, {"x": -3, "y": -0.05})["weights"].values()) == approx(1, abs=1e-5)
    assert any("thin" in warning for warning in api.describe(space)["warnings"])


def test_collinear_points_blend_along_their_line():
    space = manual_space(walker(), [(0, 0), (1, 1), (2, 2)])
    assert api.evaluate(space, {"x": 0.5, "y": 0.5})["weights"] == approx({"Pose0": 0.5, "Pose1": 0.5})
    aside = api.evaluate(space, {"x": 2, "y": 1})
    assert aside["measured"] == approx({"manual:x": 1.5, "manual:y": 1.5})
    assert "nearest" in aside["warnings"][0]


def test_a_removed_example_leaves_no_stale_state(tmp_path):
    manual_space(walker(), [(0, 0), (1, 0), (-1, 0), (0, 1), (0, -1)]).active_example = 0

    def centre():
        return api.evaluate(api.find_space(), {"x": 0, "y": 0})["weights"]

    assert centre() == {"Pose0": 1.0}
    bpy.ops.ed.undo_push(message="Before")
    bpy.ops.blendspace.remove_example("EXEC_DEFAULT", True)
    four = {f"Pose{number}": 0.25 for number in range(1, 5)}
    assert centre() == approx(four)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "removed.blend"), copy=True)
    bpy.ops.ed.undo_push(message="After")
    while len(api.find_space().examples) < 5:
        bpy.ops.ed.undo()
    assert centre() == {"Pose0": 1.0}
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "removed.blend"))
    assert centre() == approx(four)


@pytest.mark.parametrize("mode", ["QUATERNION", "XYZ"])
def test_rotations_take_the_short_way(mode):
    rig = walker(mode=mode)
    space = api.new_space(rig, [pose(rig, "A", 170), pose(rig, "B", -170)], ["manual:mix"])
    assert abs(bent(rig, bake(space, {"mix": 0.5})["name"])[0]) == approx(180, abs=1e-3)


def test_blends_ignore_order_and_quaternion_sign():
    rig = walker()
    turns = [Quaternion((1, 0, 0), 2.6), Quaternion((0, 1, 0), -2.2), Quaternion((0.6, 0, 0.8), 1.9)]
    corners = [(0, 0), (1, 0), (0, 1)]
    results = []
    for order, negated in zip(itertools.permutations(range(3)), itertools.cycle([None, 0, 1, 2])):
        actions = []
        for index in order:
            key(rig.pose.bones["Head"], "rotation_quaternion", {0: -turns[index] if index == negated else turns[index]})
            actions.append(take_action(rig, f"Turn{index}"))
        baked = bake(manual_space(rig, [corners[index] for index in order], actions), {"x": 0.5, "y": 0.1})
        assert sorted(baked["weights"].values()) == approx([0.1, 0.4, 0.5], abs=1e-3)
        results.append(played(rig, baked["name"]))
        rig.animation_data.action = None
    assert np.ptp(results, axis=0).max() < 1e-5


def test_baked_quaternions_never_flip():
    rig = walker()
    name = bake(api.new_space(rig, [cycle(rig, "Spin", turn=300)], ["turn_rate"]), None, cycles=4)["name"]
    curves = [c for c in curves_of(bpy.data.actions[name]) if c.data_path == 'pose.bones["Root"].rotation_quaternion']
    keys = np.array([[point.co.y for point in curve.keyframe_points] for curve in curves]).T
    assert (keys[1:] * keys[:-1]).sum(axis=1).min() > 0.99


@pytest.mark.parametrize("centimetres", [False, True])
def test_travel_is_not_off_by_a_hundred(centimetres):
    rig = walker(root=False, centimetres=centimetres)
    walk = cycle(rig, "Walk", 1.5, on="Hips")
    found = api.analyze(rig, [walk])["clips"][0]
    assert (found["motion"], found["speed"], found["slope"]) == ("hips", approx(1.5, abs=1e-5), approx(0, abs=1e-3))
    moved = motion(rig, bake(api.new_space(rig, [walk], ["speed"]), {"speed": 1.5})["name"], "Hips")
    assert (moved["speed"], moved["slope"]) == approx((1.5, 0), abs=1e-3)


def test_travel_on_the_object_equals_travel_on_a_root():
    paths, measures = [], []
    for on in ("object", "Root"):
        rig = walker(on)
        actions = [cycle(rig, f"{on}{speed}", speed, turn=turn, on=on) for speed, turn in [(1, 10), (3, 50)]]
        clips = api.analyze(rig, actions)["clips"]
        assert {clip["motion"] for clip in clips} == {on.lower()}
        measures.append([[clip[axis] for axis in ("speed", "turn_rate", "travel_angle", "slope")] for clip in clips])
        paths.append(played(rig, bake(api.new_space(rig, actions, ["speed"]), {"speed": 2})["name"]))
    assert np.array(measures[0]) == approx(np.array(measures[1]), abs=1e-3)
    assert paths[0] == approx(paths[1], abs=1e-4)


@pytest.mark.parametrize("on", ["Root", "Hips", "object"])
def test_clips_that_face_different_ways_blend_straight(on):
    rig = walker(root=on == "Root")
    actions = [cycle(rig, "Walk", 1.5, on=on), cycle(rig, "Rotated", 1.5, on=on, facing=90)]
    moved = motion(rig, bake(api.new_space(rig, actions, ["manual:mix"]), {"mix": 0.5})["name"], "Hips")
    assert (moved["speed"], moved["turn_rate"], moved["travel_angle"]) == approx((1.5, 0, 0), abs=1e-3)


def test_an_arc_is_measured_along_the_arc():
    rig = walker()
    curve = cycle(rig, "Arc", 1.5, turn=90)
    assert api.analyze(rig, [curve])["clips"][0]["speed"] == approx(1.5, abs=1e-5)
    name = bake(api.new_space(rig, [curve], ["speed", "turn_rate"]), None, cycles=4)["name"]
    path = played(rig, name, ["Root"])[:, 0, :3, 3]
    assert path[-1] == approx(path[0], abs=1e-4)
    assert np.linalg.norm(path - path[:-1].mean(axis=0), axis=1) == approx(0.955, abs=1e-3)


def test_heading_neither_tips_nor_spins_the_body():
    rig = walker()
    turn = cycle(rig, "Turn", 0.5, turn=270)
    assert api.analyze(rig, [turn])["clips"][0]["turn_angle"] == approx(270, abs=1e-3)
    name = bake(api.new_space(rig, [turn], ["turn_angle"]), {"turn_angle": 270}, in_place=True)["name"]
    source, still = played(rig, turn), played(rig, name)
    rest = np.array(rig.data.bones["Root"].matrix_local)
    assert still[:, 0] == approx(np.broadcast_to(rest, still[:, 0].shape), abs=1e-5)
    assert (source[:, :1] @ np.linalg.inv(rest) @ still) == approx(source, abs=1e-4)


@pytest.mark.parametrize("order", [1, -1])
def test_an_unkeyed_bone_is_at_rest(order):
    rig = walker()
    actions = [pose(rig, "A", 60), pose(rig, "B", 10, bone="Head")]
    rig.pose.bones["Arm.L"].rotation_quaternion = Quaternion((0, 0, 1), 1)
    result = api.bake(api.new_space(rig, actions[::order], ["manual:mix"]), {"mix": 0.5})
    assert any('"B" does not key "Arm.L"' in warning for warning in result["warnings"])
    assert bent(rig, result["actions"][0]["name"])[0] == approx(30, abs=1e-3)


@pytest.mark.parametrize("on", ["Root", "object"])
def test_nothing_alters_the_scene(on, tmp_path):
    rig = walker()
    rig.pose.bones["Head"].constraints.new("LIMIT_ROTATION")  # So that Blender has to evaluate the rig.
    actions = [cycle(rig, "Walk", 1.5, on=on), cycle(rig, "Run", 4, frames=20, on=on)]
    space = api.new_space(rig, actions, ["speed"])
    rig.animation_data.nla_tracks.new().strips.new("Strip", 3, actions[1])
    played(rig, actions[0])
    rig.animation_data.use_nla = True
    bpy.context.scene.frame_set(7)
    rig.pose.bones["Leg.L"].rotation_quaternion = Quaternion((0, 0, 1), 1)
    before = snapshot(rig)

    def stop(label, done, total):
        if label == "Baking" and done == 1:
            raise KeyboardInterrupt

    api.analyze(rig)
    api.set_preview(space, in_place=False)
    assert snapshot(rig)["pose"] != before["pose"]
    api.set_preview(space, False)
    api.export(space, tmp_path / "table.json")
    with pytest.raises(api.BlendSpaceError):
        api.bake(space, [{"speed": 2}, {"speed": math.nan}])
    with pytest.raises(KeyboardInterrupt):
        api.bake(space, [{"speed": 2}, {"speed": 3}], progress=stop)
    assert snapshot(rig) == before
    name = bake(space, {"speed": 2})["name"]
    assert snapshot(rig, ignore=[bpy.data.actions[name]]) == before


@pytest.mark.skipif(bpy.app.version < (4, 4), reason="needs slotted actions")
def test_the_chosen_slot_is_sampled_and_the_bake_plays():
    rig = walker()
    action = cycle(rig, "Both", 1)
    action.slots[0].name_display = "Someone"
    rig.animation_data.action = action
    rig.animation_data.action_slot = action.slots.new("OBJECT", "Another")
    cycle(rig, "Both", 2)
    with pytest.raises(api.BlendSpaceError, match='"Someone" and "Another"'):
        api.new_space(rig, [action], ["speed"])
    space = api.new_space(rig, [action], ["speed"], slot="Another")
    assert cache.compiled(space).positions[0, 0] == approx(2, abs=1e-5)
    rig.animation_data.action = bpy.data.actions[bake(space, {"speed": 2})["name"]]
    bpy.context.scene.frame_set(30)
    assert rig.pose.bones["Root"].head.y == approx(-2, abs=1e-5)
