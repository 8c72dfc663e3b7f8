"""Keyed and driven requests, and following a curve."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache, cli
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.request_keys import key_request
from blendspace.core.modifiers.tilt import under_feet
from blendspace.core.playback.sequence import BlendSequence
from blendspace.core.space.evaluator import Evaluator
from playback import add_object, key, play, snapshot
from pytest import approx
from shots import (
    IDLE_WALK_RUN_STOP,
    TURNING,
    add_curve,
    add_ramp,
    assert_steps_round,
    changing_speed,
    off_path,
    places,
    planted_speed,
    ramp,
    shortfall,
    slowest_fifth,
    standing,
    toes_of,
    winding,
)
from walkers import played

BONES = ["root", "hips", "toe.L", "toe.R"]
PATH = winding()


def preset(name):
    return api.add_preset(add_character(bpy.context.scene)[0], name)


@pytest.fixture
def space():
    add_curve(PATH)
    return preset("speed_turn")


def driven(space, bones=BONES, **options):
    result = api.drive(space, "Path", **options)
    return result["actions"][0], places(space.id_data, result["actions"][0]["name"], bones)


def assert_follows(heads, heights=lambda points: 0.0):
    assert off_path(heads[:, 0], PATH).max() < 0.03
    assert off_path(heads[:, 1], PATH).max() < 0.12
    assert heads[-1, 0, :2] == approx(PATH[-1, :2], abs=0.01)
    slide, sunk = planted_speed(heads[:, 2:], 30, heights)
    assert slide < 0.02 and sunk < 0.01


def shown(space, frames):
    rig, found = space.id_data, []
    for frame in frames:
        bpy.context.scene.frame_set(frame)
        posed = rig.evaluated_get(bpy.context.evaluated_depsgraph_get())
        found.append([np.array(posed.matrix_world @ posed.pose.bones[bone.name].matrix) for bone in rig.data.bones])
    return np.array(found)


@pytest.mark.parametrize("speed", [0.6, 1.8, 3.0])
def test_the_demo_follows_a_winding_curve_on_time_with_planted_feet(space, speed):
    made, heads = driven(space, speed=speed)
    assert_follows(heads)
    assert made["last"] - made["first"] == approx(25 / speed * 30, abs=1)
    assert not made["warnings"]


def test_it_sets_off_stops_and_arrives_on_the_frame(space):
    made, heads = driven(space, start=10, arrive=330, ease=2)
    assert_follows(heads)
    assert (made["first"], made["last"], len(heads)) == (10, 330, 321)
    assert np.linalg.norm(np.diff(heads[:, 0], axis=0), axis=1)[[0, -1]].max() * 30 < 0.01


def test_a_keyed_speed_takes_it_through_idle_walk_run_and_stop(space):
    key_request(space, IDLE_WALK_RUN_STOP)
    heads = driven(space)[1]
    assert_follows(heads)
    speeds = np.linalg.norm(np.diff(heads[:, 0], axis=0), axis=1) * 30
    assert speeds[[10, 100, 240]] == approx([0, 1.4, 4], abs=0.05)


def test_a_flat_curve_takes_it_up_a_ramp():
    add_curve(PATH)
    add_ramp(1.6).hide_viewport = True
    made, heads = driven(preset("speed_turn_slope"), speed=1.4, ground="Ground")
    assert_follows(heads, lambda points: 1.6 * ramp(points[..., 1]))
    assert heads[-1, 0, 2] == approx(1.6, abs=0.01)
    assert not made["warnings"]


@pytest.mark.parametrize(("name", "rise"), [("speed", 2.4), ("speed", -2.4), ("speed_turn_slope", 1.6)])
def test_feet_lie_flat_on_a_ramp_with_or_without_slope_examples(name, rise):
    add_curve(np.array([[0, -6.5, rise / 16], [0.0, -10, rise / 2]]))
    for corner in add_ramp(rise).data.vertices[8:]:  # The floor must not cover a ramp that goes down.
        corner.co.z = -9
    space = preset(name)
    heads = driven(space, ["foot.L", "toe.L", "toe.R"], speed=1.4, ground="Ground")[1]
    normal = np.array([0, rise / 8, 1]) / np.hypot(rise / 8, 1)
    rest = space.id_data.data.bones
    standing = np.linalg.norm(np.diff(heads[:, 1], axis=0), axis=1) < 1e-4
    ankles = ((heads[1:, 0] - heads[1:, 1]) @ normal)[standing]
    assert ankles.min() == approx(rest["foot.L"].head_local.z - rest["toe.L"].head_local.z, abs=0.005)
    assert planted_speed(heads[:, 1:], 30, lambda points: rise * ramp(points[..., 1]))[0] < 0.02
    assert np.abs(np.diff(heads[:, 1:, 2], 2, axis=0)).max() < 0.04  # No toe jumps as it leaves or lands.


def test_feet_lie_flat_on_stairs_and_roll_on_a_side_slope():
    def stairs(points):
        return 0.17 * np.floor(points[:, 0] / 0.3) + 0.2 * points[:, 1]

    toes = np.linspace([0, 0, 0], [0.9, 0, 0], 60)[:, None]
    rises = under_feet(toes, (np.arange(60) % 3 < 2)[:, None], np.zeros((60, 4)), stairs, 1.8)
    assert rises == approx(np.tile([0, 0.2], (60, 1, 1)))


def test_toes_clear_stairs_without_a_jump():
    mesh = bpy.data.meshes.new("Stairs")
    rows = [(3, 0), *((-0.3 * n, 0.15 * (n - low)) for n in range(1, 13) for low in (1, 0))]
    faces = [(n, n + 1, n + 3, n + 2) for n in range(0, 2 * len(rows) - 2, 2)]
    mesh.from_pydata([(x, y, z) for y, z in rows for x in (-2, 2)], [], faces)
    add_curve(np.array([[0, 0.5, 0], [0, -2.5, 0]]))
    toes = driven(preset("speed"), speed=0.8, ground=add_object("Stairs", mesh))[1][:, 2:]
    assert (toes[..., 2] > 0.15 * np.floor(-toes[..., 1] / 0.3).clip(0)).all() and toes[-1, :, 2].min() > 0.9
    assert np.abs(np.diff(toes, 2, axis=0)).max() < 0.08


def test_a_robot_whose_root_is_underground_leans_with_a_ramp_and_aims_as_its_idle_does(shared):
    loaded = api.load_inputs([shared / "data" / "rig_godot_red_robot"], patterns=["Idle-cycle", "Walk-cycle"])
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    for collection in loaded.rig.users_collection:
        collection.hide_viewport = False
    add_curve(np.array([[0, -9, 0.0], [0, -11, 0]]))
    add_ramp(2.0)
    space, feet = api.new_space(loaded.rig, loaded.actions, ["speed"]), ["L-LEGIK", "L-ARMIK"]
    made = api.drive(space, "Path", speed=0.8, ground="Ground")["actions"][0]
    level, hill = (played(loaded.rig, name, ["Body", *feet]) for name in ("Walk-cycle", made["name"]))
    over = hill[:, 1:, 2, 3] - 2.0 * ramp(hill[:, 1:, 1, 3])
    assert over.min(axis=0) == approx(level[:, 1:, 2, 3].min(axis=0), abs=0.02)
    turn = hill[:, 0, :3, :3].mean(axis=0) @ np.linalg.inv(level[:, 0, :3, :3].mean(axis=0))
    assert turn[1, 2] / turn[2, 2] == approx(2.0 / 8, abs=0.04)

    # Its idle darts the aim target about. A shot that has come to a stand shows just that, and adds no jump.
    bpy.context.scene.frame_start = 1  # The idle sets off on the frame before.
    key_request(space, {100: {0: 0.8}, 130: {0: 0}})
    shot = bpy.data.actions[api.bake_timeline(space, frames=(226, 232))["actions"][0]["name"]]
    own, aimed = (
        np.linalg.solve(*play(loaded.rig, action, range(226, 233), names=["MASTER", "CANNONTRACKER"]).swapaxes(0, 1))
        for action in (bpy.data.actions["Idle-cycle"], shot)
    )
    assert np.abs(np.diff(own[:, 0, 3])).max() > 1.6 and aimed == approx(own, abs=1e-3)


def test_a_fox_swings_every_leg_and_drags_none_between_a_gallop_and_a_walk(shared):
    loaded = api.load_inputs([shared / "data" / "rig_khronos_fox"], scale=0.01, patterns=["Walk", "Run"], fps=30)
    fox = cache.compiled(api.new_space(loaded.rig, loaded.actions, ["speed"]))
    walk, gallop = np.sort(fox.positions[:, 0])
    for at, frames in [(50, 7), (44, 20), (54, 60)]:
        sequence = changing_speed(fox, gallop, walk, at, frames)
        assert standing(sequence, slice(at, None)).min() > 0.05 and shortfall(sequence) < 0.02
    between = changing_speed(fox, 1.7, 1.7, 50, 1)
    swings = np.ptp(toes_of(between)[..., 1] - between.path[:, None, 1], axis=0)
    assert (swings > np.min([np.ptp(clip.toes[..., 0], axis=0) for clip in fox.clips], axis=0)).all()
    assert standing(between).min() > 0.1


@pytest.mark.parametrize(
    ("name", "options"), [("speed_turn", {"speed": 1.4}), ("speed", {"arrive": 170}), ("speed", {})]
)
def test_it_slows_down_and_steps_round_where_the_path_doubles_back(name, options):
    add_curve(np.array([[0, 0, 0], [0, -2.5, 0], [0, 0, 0.0]]))
    space = preset(name)
    key_request(space, {1: {0: 1.4}, 60: {0: 1.4}, 70: {0: 2.0}})
    made, heads = driven(space, TURNING, **options)
    assert_steps_round(heads)
    assert heads[:, 0, 1].min() == approx(-2.5, abs=0.01) and heads[-1, 0, 1] == approx(0, abs=0.01)
    if "arrive" not in options:
        assert np.linalg.norm(heads[30, 0] - heads[0, 0]) == approx(1.4, abs=0.03)
        assert "doubles back (2.5 m along)" in made["warnings"][0]
    else:
        assert made["last"] == 170


@pytest.mark.parametrize(("warp", "cadence"), [(False, 0.5), (True, 0.65)])
def test_below_its_slowest_gait_it_takes_shorter_steps_as_well_as_slower_ones(warp, cadence):
    add_curve(np.array([[0, 0, 0], [0, -2.0, 0]]))
    rig, actions = add_character(bpy.context.scene)
    space = api.new_space(rig, [actions["Walk"], actions["Run"]], ["speed"])
    space.warp.enabled = warp
    heads = driven(space, speed=0.35)[1]
    own = places(rig, "Walk", BONES)
    assert np.ptp(heads[:, 2, 1] - heads[:, 0, 1]) == approx(
        np.ptp(own[:, 2, 1] - own[:, 0, 1]) / 4 / cadence, abs=0.03
    )
    assert planted_speed(heads[: len(heads) - 2 * warp, 2:], 30)[0] < 0.02  # Warped, it ends as a toe leaves.


def test_mocap_follows_the_curve(shared):
    takes = ["16_1[135]", "16_2[135]", "16_35"]
    loaded = api.load_inputs([shared / "data" / "cmu_16_speed_turn"], scale=0.056444, patterns=takes, fps=30)
    add_curve(PATH)
    bones = ["Hips", "LeftToeBase", "RightToeBase"]
    made, heads = driven(api.new_space(loaded.rig, loaded.actions, cycles=True), bones, speed=1.5)
    assert off_path(heads[:, 0], PATH).max() < 0.12
    assert made["last"] - made["first"] == approx(25 / 1.5 * 30, abs=1)
    assert slowest_fifth(heads[:, 1:], 30) < 0.02


def test_it_faces_a_moving_target():
    add_curve(PATH[:600])
    space, target = preset("speed_strafe"), add_object("Target")
    key(target, "location", {1: (5, 0, 0), 250: (-5, -12, 1)})
    made, heads = driven(space, speed=0.9, target="Target")
    frames = range(made["first"], made["last"] + 1, 40)
    for frame, (root,) in zip(
        frames, play(space.id_data, bpy.data.actions[made["name"]], frames, names=["root"]), strict=True
    ):
        bpy.context.scene.frame_set(frame)
        facing = root[:3, :3] @ np.array(space.id_data.data.bones["root"].matrix_local)[:3, :3].T @ [0, -1, 0]
        away = np.array(target.location) - root[:3, 3]
        assert facing[:2] == approx(away[:2] / np.linalg.norm(away[:2]), abs=0.01)
    assert planted_speed(heads[:, 2:], 30)[0] < 0.02


@pytest.mark.parametrize(("along", "turned"), [(0, 0), (2, 180), (4, 0)], ids=["start", "middle", "end"])
def test_a_target_on_the_path_does_not_spin_it_round(along, turned):
    add_curve(np.array([[0, 0, 0], [0, -4.0, 0]]))
    add_object("Target", location=(0, -along, 1))
    space = preset("speed_strafe")
    made = api.drive(space, "Path", speed=1.0, ease=0.5, target="Target")["actions"][0]
    facing = np.degrees(np.unwrap(np.angle(played(space.id_data, made["name"], ["root"])[:, 0, :2, 0] @ [1, 1j])))
    # It turns evenly over the half of its size for which the target is too near.
    rate = turned / (cache.compiled(space).skeleton.size / 2)
    assert np.abs(np.diff(facing)).max() * 30 == approx(rate, rel=0.06, abs=0.1)
    assert abs(facing[-1] - facing[0]) == approx(turned, abs=0.1)


def test_it_says_where_the_path_asks_for_too_much(space):
    bpy.data.objects.remove(bpy.data.objects["Path"])
    add_curve(np.array([[0, 0, 0], [0, -6, 0], [6, -6, 0]]))
    made = driven(space, speed=2)[0]
    (corner,) = [found for found in made["shortfalls"] if found["axis"] == "turn_rate"]
    assert corner["frames"][0] < 91 < corner["frames"][1] and corner["distances"] == approx([6, 6], abs=0.7)
    assert any("turn rate" in warning and "m along" in warning for warning in made["warnings"])


def test_a_bevelled_closed_bezier_in_a_centimetre_scene_is_measured_in_metres():
    bpy.context.scene.unit_settings.scale_length = 0.01
    space = preset("speed_turn")
    bpy.ops.curve.primitive_bezier_circle_add(radius=150, location=(100, 0, 0))
    circle = bpy.context.object
    circle.scale, circle.data.bevel_depth = (2, 2, 2), 10
    bpy.context.view_layer.update()
    before = snapshot(space.id_data)
    made = api.drive(space, circle, speed=1.4)["actions"][0]
    assert made["length"] == approx(2 * np.pi * 3, rel=0.002)
    assert snapshot(space.id_data, ignore=[bpy.data.actions[made["name"]]]) == before


def test_bad_input_names_the_fix_and_leaves_nothing(space):
    before = snapshot(space.id_data)
    for options, words in [
        ({"path": "Pth"}, 'Did you mean "Path"'),
        ({"path": "Mannequin"}, "is not a curve"),
        ({"speed": 0}, "above 0"),
        ({"speed": 1e-9}, "raise the speed"),
        ({"speed": 1, "arrive": 50}, "not both"),
        ({"arrive": 1}, "later one"),
        ({"speed": 1, "target": "Path"}, "travel_angle"),
        ({"speed": 1, "ground": "Path"}, "is not a mesh"),
    ]:
        with pytest.raises(api.BlendSpaceError, match=words):
            api.drive(space, **{"path": "Path", **options})
        assert snapshot(space.id_data) == before


def test_the_command_drives(space, tmp_path, capfd):
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    capfd.readouterr()
    files = [str(tmp_path / "in.blend"), "--out", str(tmp_path / "out.blend")]
    assert cli.main(["drive", *files, "--path", "Path", "--speed", "2.5", "--json"]) == 0
    (made,) = json.loads(capfd.readouterr().out)["actions"]
    bpy.ops.wm.open_mainfile(filepath=files[-1])
    assert bpy.data.actions[made["name"]].frame_range[:] == (1, 301)
    assert cli.main(["drive", *files, "--speed", "2"]) == 2


def drive_by_empty(space):
    dial = add_object("Dial")
    key(dial, "location", {1: (0.5, 0, 0), 120: (3.5, 0, 0)})
    variable = space.axes[0].driver_add("value").driver.variables.new()
    variable.type, variable.targets[0].id, variable.targets[0].transform_type = "TRANSFORMS", dial, "LOC_X"
    space.id_data.animation_data.drivers[0].driver.type = "SUM"
    return dial


@pytest.mark.parametrize("by", ["keys", "driver", "nla"])
def test_frames_in_any_order_equal_the_bake(space, by):
    rig, bpy.context.scene.frame_end = space.id_data, 200
    if by == "driver":
        drive_by_empty(space)
    else:
        key_request(space, {1: {0: 0.0, 1: 0.0}, 60: {0: 1.4, 1: 40.0}, 130: {0: 3.5, 1: -30.0}, 180: {0: 0.0, 1: 0.0}})
    if by == "nla":
        rig.animation_data.nla_tracks.new().strips.new("Requests", 20, rig.animation_data.action)
        rig.animation_data.action = None
    frames = np.random.default_rng(0).permutation(np.arange(1, 201))[:40].tolist()
    api.set_preview(space, in_place=False)
    previewed = shown(space, frames)
    name = api.bake_timeline(space, assign=True)["actions"][0]["name"]
    assert previewed == approx(play(rig, bpy.data.actions[name], frames), abs=1e-4)
    heads = places(rig, name, BONES)
    assert np.linalg.norm(heads[-1, 0] - heads[0, 0]) > 5
    assert planted_speed(heads[:, 2:], 30)[0] < 0.02


def test_the_preview_follows_an_edit_to_what_drives_it(space):
    dial = drive_by_empty(space)
    api.set_preview(space, in_place=False)
    before = shown(space, [100])[0, 0, 1, 3]
    key(dial, "location", {1: (1.0, 0, 0), 120: (1.0, 0, 0)})
    assert before < -5 and shown(space, [100])[0, 0, 1, 3] == approx(-100 / 30, abs=0.03)


def test_a_far_frame_is_worked_out_once(space, monkeypatch):
    key_request(space, {1: {0: 1.0, 1: 0.0}, 100: {0: 2.0, 1: 0.0}})
    api.set_preview(space, in_place=False)
    far = shown(space, [10_000])
    assert far[0, 0, 1, 3] == approx(-(100 * 1.5 + 9900 * 2) / 30, rel=1e-3)
    work = []
    monkeypatch.setattr(BlendSequence, "__init__", lambda *_, **__: work.append("take"))
    monkeypatch.setattr(
        Evaluator,
        "motion",
        lambda self, frames, posed=Evaluator.motion: (work.append(len(frames)), posed(self, frames))[1],
    )
    assert shown(space, [9_000, 10_000])[1] == approx(far[0])
    assert len(work) == 1 and work[0] < 100
