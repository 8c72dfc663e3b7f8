"""Transitions between actions, checked against Blender's own playback."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from inbetweens import tiny_model
from mannequins import TOES, add, in_place, mannequin, points, stretch
from playback import key_data, play
from walkers import cycle, played, walker


def joining(rig, first, second, **options):
    (made,) = api.transition(rig, first, second, **options)["actions"]
    return bpy.data.actions[made["name"]], made


def speeds(places):
    return np.linalg.norm(np.diff(places, axis=0), axis=-1) * bpy.context.scene.render.fps


def jolt(places):
    return np.linalg.norm(np.diff(places, 2, axis=0), axis=-1).max()


@pytest.mark.parametrize("names", [("Walk", "Run"), ("Run", "Walk"), ("Idle", "Walk"), ("Walk", "Idle")])
def test_both_clips_play_as_they_are_and_the_speed_eases_between(names):
    rig = mannequin()
    first, second = (add(rig, name) for name in names)
    action, made = joining(rig, first, second)
    (start, end), bones = made["gaps"][0], played(rig, action)
    own = [played(rig, clip) for clip in (first, second)]
    assert np.abs(bones[:start] - own[0]).max() < 1e-4
    entered, source = bones[end + 1 :], own[1][made["entry"] :]
    assert np.abs(entered[0, 0] @ np.linalg.inv(source[0, 0]) @ source - entered[: len(source)]).max() < 1e-4
    root = speeds(bones[:, 0, :3, 3])
    assert np.abs(np.diff(root)).max() < 0.15 * abs(root[-1] - root[0])
    assert jolt(bones[start - 2 : end + 3, :, :3, 3]) < 1.3 * max(jolt(clip[..., :3, 3]) for clip in own)
    assert points(rig, action)[..., 2].min() > min(points(rig, clip)[..., 2].min() for clip in (first, second)) - 0.005


@pytest.mark.parametrize(("exit", "frames"), [(20, 12), (12, 12), (13, 8), (4, 12), (16, 24)])
def test_slowing_from_a_run_is_no_lunge(exit, frames):
    rig = mannequin()
    run, walk = add(rig, "Run"), add(rig, "Walk")
    made, *own = (
        points(rig, action, ["hips", *TOES])
        for action in (joining(rig, run, walk, exit=exit, frames=frames)[0], run, walk)
    )
    assert made[:, 0, 2].min() > min(clip[:, 0, 2].min() for clip in own) - 0.02
    trailing = [(clip[:, 1:, 1] - clip[:, :1, 1]).max() for clip in (made, *own)]
    assert trailing[0] < 1.2 * max(trailing[1:])
    apart = [np.abs(clip[:, 1, 1] - clip[:, 2, 1]).max() for clip in (made, *own)]
    assert apart[0] < 1.3 * max(apart[1:])


@pytest.mark.parametrize("exit", [4, 9])
def test_a_run_stops_without_a_hop(exit):
    rig = mannequin()
    run = add(rig, "Run")
    toes = points(rig, joining(rig, run, add(rig, "Idle"), exit=exit, frames=24)[0], TOES)[exit : exit + 26]
    assert speeds(toes).max() < 2 * speeds(points(rig, run, TOES)).max()
    assert not (speeds(toes[8:]) > 2).all(axis=1).any()


def test_the_lead_in_keeps_off_a_t_pose_on_the_first_frame():
    rig, take = mannequin(), stretch("Walk", 0, 70)
    clean = add(rig, "Clean", take)
    take.rotation[0] = [1, 0, 0, 0]
    made = (joining(rig, clean, second, exit=33, loop=False)[0] for second in (clean, add(rig, "Take", take)))
    jolts = [jolt(points(rig, action)) for action in made]
    assert jolts[1] < 1.1 * jolts[0]


@pytest.mark.parametrize("offset", [0, 9, 20])
def test_the_entry_carries_the_stride_on(offset):
    rig = mannequin()
    first, second = add(rig, "Walk"), add(rig, "Later", stretch("Walk", offset, 32))
    action, made = joining(rig, first, second, exit=14, frames=8)
    assert made["entry"] == (14 + 9 - offset) % 32
    toes = points(rig, action, TOES)
    assert np.abs(toes - points(rig, add(rig, "Long", stretch("Walk", 0, len(toes) - 1)), TOES)).max() < 0.01


@pytest.mark.parametrize("carriers", [("Root", "Root"), ("object", "object"), ("Hips", "Hips"), ("Root", "Hips")])
def test_the_second_goes_on_from_where_a_turn_left_off(carriers):
    rig = walker(mode="XYZ")
    first, second = cycle(rig, "Turn", 2.0, turn=90, on=carriers[0]), cycle(rig, "Ahead", 2.0, on=carriers[1])
    action, _ = joining(rig, first, second, frames=9)
    moves = np.diff(played(rig, action, ["Hips"])[:, 0, :2, 3], axis=0)
    heading = np.degrees(np.unwrap(np.arctan2(moves[:, 1], moves[:, 0])))
    assert np.linalg.norm(moves, axis=1) * 30 == pytest.approx(2.0, abs=0.1)
    assert heading[-1] - heading[0] == pytest.approx(90 + 15, abs=5) and np.abs(np.diff(heading)).max() < 5


def test_in_place_clips_travel_as_their_bakes_do_unless_they_are_to_stay():
    rig = mannequin()
    walk, run = (add(rig, name, in_place(name)) for name in ("Walk", "Run"))
    for first in (walk, add(rig, "Jog")):
        made = api.transition(rig, first, run)
        heads = points(rig, made["actions"][0]["name"], ["root", *TOES])
        speeds = np.linalg.norm(np.diff(heads[:, 0], axis=0), axis=1) * 30
        assert speeds[-1] == pytest.approx(4, rel=0.02) and np.abs(np.diff(speeds)).max() < 0.5
        assert not made["warnings"]
    travelling = joining(rig, add(rig, "Walk"), add(rig, "Run"))[0]
    assert points(rig, joining(rig, walk, run)[0]) == pytest.approx(points(rig, travelling), abs=0.002)
    assert np.abs(points(rig, joining(rig, walk, run, in_place=True)[0], ["root"])).max() < 1e-6
    (warning,) = api.transition(rig, first, run, in_place=True)["warnings"]
    assert "in place" in warning


def test_the_operator_uses_the_panels_settings_and_a_model(tmp_path):
    rig = mannequin()
    chosen, walk, run = rig.blend_spaces.inbetween, add(rig, "Walk"), add(rig, "Run")
    model = tiny_model(rig, walk, tmp_path)
    expected, made = joining(rig, walk, run, frames=20, entry=3, model=model, variation=1, seed=4, name="Expected")
    plain, _ = joining(rig, walk, run, frames=20, entry=3, name="Plain")
    chosen.first, chosen.second, chosen.frames, chosen.use_entry, chosen.entry = walk, run, 20, True, 3
    chosen.model, chosen.variation, chosen.seed = str(model), 1, 4
    bpy.ops.blendspace.transition()
    assert key_data(rig.animation_data.action) == key_data(expected) != key_data(plain)
    after = range(made["gaps"][0][1] + 1, made["last"])
    moves = [np.diff(play(rig, action, after), axis=0) for action in (expected, plain)]
    assert np.abs(moves[0] - moves[1]).max() < 1e-5


def test_bad_input_is_named():
    rig = mannequin()
    add(rig, "Walk")
    for second, options, words in [
        ("Wlak", {}, 'Did you mean "Walk"'),
        ("Walk", {"exit": 99}, "runs from 0 to 32"),
        ("Walk", {"entry": -1}, "entry is frame -1"),
        ("Walk", {"frames": 0}, "from 1 to"),
    ]:
        with pytest.raises(api.BlendSpaceError, match=words):
            api.transition(rig, "Walk", second, **options)
    assert len(bpy.data.actions) == 1


def test_an_ik_rigs_controls_come_along(robot):
    rig = robot.id_data
    action, made = joining(rig, "TurnLeft-cycle", "Walk-cycle")
    deforming = [bone.name for bone in rig.data.bones if bone.use_deform]
    own = [points(rig, bpy.data.actions[name], deforming) for name in made["sources"]]
    assert jolt(points(rig, action, deforming)) < 1.3 * max(map(jolt, own))
