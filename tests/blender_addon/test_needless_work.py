"""What is not done twice, and that the shortcuts miss nothing. Calls are counted; benchmarks/speed.py has the times."""

import sys
from collections import Counter
from contextlib import contextmanager
from dataclasses import replace

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache, preview
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.request_keys import key_request
from blendspace.blender_addon.nodes import outcome_cache
from blendspace.blender_addon.overlay import editor, state
from blendspace.blender_addon.properties import edited
from blendspace.core.analysis.finding import find_profile
from blendspace.core.analysis.root_motion import find_travel
from blendspace.core.view.canvas import Box
from blendspace.core.view.style import Style
from mathutils import Matrix
from playback import add_object, curves_of, drive, key, make_action, make_rig
from pytest import approx

# The functions that do each kind of work. `spared` fails on a name that is out of date.
READ_SETTINGS, READ_CLIPS, SOLVE, BLEND, CYCLE = "read_snapshot", "read_clips", "solve", "blends_of", "cycle"
PLACE, POSE = "placed", "apply"


@pytest.fixture
def space():
    rig, actions = add_character(bpy.context.scene)
    clips = [actions[name] for name in ("Idle", "Walk", "Jog_Left", "Jog_Right", "Run")]
    made = api.new_space(rig, clips, ["speed", "turn_rate"], loop=True)
    api.set_request(made, {"speed": 2.0, "turn_rate": 10.0})
    return made


@contextmanager
def calls():
    """Count the calls of the add-on's functions, by name."""
    counts = Counter()

    def note(frame, event, _):
        if event == "call" and frame.f_globals.get("__name__", "").startswith("blendspace"):
            counts[frame.f_code.co_name] += 1

    sys.setprofile(note)
    try:
        yield counts
    finally:
        sys.setprofile(None)


def spared(names, needed, later):
    """Return whether the work that was `needed` once was not done `later`."""
    assert all(needed[name] for name in names), f"Not all of {names} ran when needed. Was one renamed?"
    return not any(later[name] for name in names)


def shown_at(rig, frame):
    bpy.context.scene.frame_set(frame)
    return np.array([bone.matrix for bone in rig.pose.bones])


def test_with_the_preview_off_a_frame_change_is_one_call(space):
    rig = space.id_data
    api.new_graph(rig)
    api.preview_graph(rig)
    api.preview_graph(rig, False)
    api.set_preview(space)
    api.set_preview(space, False)
    shown_at(rig, 0)
    with calls() as counts:
        for frame in range(1, 11):
            shown_at(rig, frame)
    assert counts.total() == 10


@pytest.mark.parametrize("previewed", [False, True])
def test_the_overlay_solves_nothing_when_it_only_redraws(space, previewed):
    scene, style = bpy.context.scene, Style()

    def redraw():
        model = state.model_of(space, scene, cache.peek(space))
        state.plot_of(model, Box(0, 0, 400, 300), style, cache.requested(space, model.space))
        return editor.blend_now(space, model.space, scene)

    cache.forget(space)
    with calls() as first:
        cache.compiled(space)
        api.set_preview(space, previewed)
        redraw()
    with calls() as later:
        for frame in range(5):
            scene.frame_set(frame)
            redraw()
    assert spared([READ_CLIPS, SOLVE, BLEND, *[CYCLE] * previewed], first, later)


def test_playing_and_scrubbing_read_no_settings_and_a_step_blends_once(space):
    cache.forget(space)
    with calls() as first:
        api.set_preview(space)
        shown_at(space.id_data, 0)
    with calls() as playing:
        for frame in range(1, 60):
            shown_at(space.id_data, frame)
    assert spared([READ_SETTINGS, READ_CLIPS, SOLVE, BLEND, CYCLE], first, playing)
    assert first[PLACE] and playing[PLACE] <= 3
    preview.hold(space, [1.0, 0.0])
    with calls() as scrubbing:
        for speed in (1.5, 2.0, 2.5):
            preview.hold(space, [speed, speed])
            bpy.context.view_layer.update()
    preview.let_go()
    assert scrubbing[BLEND] == scrubbing[CYCLE] == 3 and spared([READ_SETTINGS], first, scrubbing)


def test_a_paused_preview_is_posed_again_only_if_the_pose_was_changed(space):
    rig = space.id_data
    api.set_preview(space)
    shown = shown_at(rig, 4)
    edited(space)
    with calls() as untouched:
        edited(space)
    rig.pose.bones["head"].location.x = 0.3
    with calls() as touched:
        edited(space)
    bpy.context.view_layer.update()
    assert spared([POSE], touched, untouched)
    assert np.array([bone.matrix for bone in rig.pose.bones]) == approx(shown, abs=1e-6)


def shorten_an_action(space):
    action = bpy.data.actions["Walk"]
    action.use_frame_range, action.frame_start, action.frame_end = True, 0, 12


@pytest.mark.parametrize(
    "edit",
    [
        shorten_an_action,
        lambda space: space.examples.remove(1),
        lambda space: setattr(space.examples[1], "playback_scale", 1.4),
        lambda space: setattr(bpy.context.scene.render, "fps", 24),
        lambda space: key_request(space, {0: {0: 1.0}, 20: {0: 3.0}}),
    ],
)
def test_a_playing_preview_notices_a_scripts_edit(space, edit):
    rig = space.id_data
    api.set_preview(space, in_place=False)
    before = [shown_at(rig, frame) for frame in range(10)][-1]
    edit(space)
    noticed = shown_at(rig, 9)
    api.set_preview(space, False)
    cache.forget(space)
    api.set_preview(space)
    assert noticed == approx(shown_at(rig, 9), abs=1e-5) and np.abs(noticed - before).max() > 1e-3


def test_frames_that_are_played_in_turn_equal_those_jumped_to(space):
    api.set_preview(space, in_place=False)
    played = [shown_at(space.id_data, frame) for frame in range(110)]
    for frame in (109, 49, 48, 23, 0):
        assert shown_at(space.id_data, frame) == approx(played[frame], abs=1e-5)


def test_a_batch_equals_single_bakes_and_each_is_known_as_untouched(space):
    points = [{"speed": 2.0, "turn_rate": turn} for turn in (-12.0, -4.0, 0.0, 4.0, 12.0)]
    points += [{"speed": speed, "turn_rate": 0.0} for speed in (2.3, 2.6, 3.0, 1.2)]
    made = api.bake(space, points)["actions"]
    assert len({one["frames"] for one in made}) < len(made), "some start as copies"
    assert set(np.diff([one["frames"] for one in made])) & {-1, -2, -3}, "some start as copies that are cut short"

    def keys(name):
        curves = curves_of(bpy.data.actions[name])
        places = [[(*k.co, *k.handle_left, *k.handle_right) for k in curve.keyframe_points] for curve in curves]
        return [(curve.group.name, curve.data_path, curve.array_index) for curve in curves], np.array(places)

    for point, one in zip(points, made, strict=True):
        channels, places = keys(one["name"])
        assert api.bake(space, point)["actions"][0]["name"] == one["name"]
        assert keys(one["name"])[0] == channels and np.abs(keys(one["name"])[1] - places).max() < 1e-5


def test_an_edit_of_a_long_take_counts_only_within_an_examples_range():
    rig = make_rig()
    take = make_action(rig, frames=range(1, 260))
    space = api.new_space(rig, [take], ["manual:Blend"])
    example = space.examples[0]
    example.use_frame_range, example.frame_start, example.frame_end = True, 100, 120
    built, points = cache.compiled(space, verify=True), curves_of(take)[0].keyframe_points
    points[20].co.y += 0.2
    assert cache.compiled(space, verify=True) is built
    points[110].co.y += 0.2
    assert cache.compiled(space, verify=True) is not built


def test_an_edit_of_a_gait_that_is_no_example_counts_only_if_the_space_has_none(space):
    aim = api.new_space(space.id_data, [bpy.data.actions["Idle"]], ["manual:Blend"])
    own, borrowing = cache.compiled(space), cache.compiled(aim)
    assert "Jog" in [gait.name for gait in borrowing.spec.examples[0].clip.gaits] and "Jog" not in space.examples
    curves_of(bpy.data.actions["Jog"])[0].keyframe_points[1].co.y += 0.2
    assert cache.compiled(space, verify=True) is own
    assert cache.compiled(aim, verify=True) is not borrowing


def test_an_edit_of_the_skin_counts_and_one_of_another_mesh_does_not(space):
    skin = next(obj for obj in space.id_data.children if obj.type == "MESH")
    bpy.ops.mesh.primitive_cube_add()
    built = cache.compiled(space)
    for obj, counts in ((bpy.context.object, False), (skin, True)):
        obj.data.transform(Matrix.Translation((0, 0, 0.05)))
        obj.data.update()
        bpy.context.view_layer.update()
        assert (cache.compiled(space) is not built) == counts


def test_a_graph_is_run_again_for_an_edit_of_its_clip_and_not_for_one_of_another_action(space):
    rig = space.id_data
    tree = api.new_graph(rig, empty=True)
    api.add_node(tree, "state", state="Main", motion=api.add_node(tree, "play_clip", clip=bpy.data.actions["Walk"]))
    api.preview_graph(rig)
    shown_at(rig, 3)
    made = outcome_cache.peek(rig)
    for name, counts in (("Run", False), ("Walk", True)):
        curves_of(bpy.data.actions[name])[0].keyframe_points[1].co.y += 0.2
        bpy.data.actions[name].update_tag()
        bpy.context.view_layer.update()
        shown_at(rig, 4)
        assert (outcome_cache.peek(rig) is not made) == counts


def test_the_preview_reaches_what_the_rig_drives():
    rig, lamp = make_rig(), add_object("Lamp")
    key(rig.pose.bones["Hand"], '["lift"]', {0: 0.1, 20: 0.9})
    key(rig.pose.bones["Hand"], "scale", {0: (1, 1, 1), 20: (2, 1, 1)})
    action = make_action(rig, frames=(0, 8, 20))
    for index, path in enumerate(('pose.bones["Hand"]["lift"]', 'pose.bones["Hand"].scale[0]')):
        drive(lamp, "location", index, rig, path)
    space = api.new_space(rig, [action], ["manual:Blend"])
    space.loop = False
    api.set_preview(space)
    for frame, expected in ((20, (0.9, 2)), (0, (0.1, 1)), (10, (0.5, 1.5))):
        bpy.context.scene.frame_set(frame)
        assert lamp.evaluated_get(bpy.context.evaluated_depsgraph_get()).location[:2] == approx(expected, abs=1e-4)


def constrained(space):
    """Give the rig a constraint that reads a bone, and a driver that reads a property. Return the constraint."""
    rig = space.id_data
    rig["gain"] = 0.5
    follow = rig.pose.bones["hand.L"].constraints.new("COPY_ROTATION")
    follow.target, follow.subtarget = rig, "hand.R"
    drive(rig.pose.bones["hand.R"], "scale", 0, rig, '["gain"]', "value + 1")
    return follow


def hands(space):
    built = cache.compiled(space, verify=True)
    return built.spec.examples[1].clip.world[:, [built.skeleton.index(name) for name in ("hand.L", "hand.R")]]


def test_a_rig_with_constraints_is_read_once_for_many_bakes(space):
    constrained(space)
    with calls() as first:
        api.bake(space)
    bpy.context.scene.frame_set(7)
    with calls() as later:
        api.bake(space)
    assert spared([READ_CLIPS], first, later)


def test_every_unannounced_change_of_a_constraint_or_a_driver_is_read(space):
    rig, follow, post = space.id_data, constrained(space), add_object("Post", rotation_euler=(1, 0, 0))
    changes = [
        (follow, "influence", 0.5),
        (follow, "use_x", False),
        (follow, "subtarget", "head"),
        (rig, '["gain"]', 2.0),
        (rig.animation_data.drivers[0].driver, "expression", "value + 2"),
        (rig.data.bones["hand.L"], "use_inherit_rotation", False),
        (follow, "target", post),
        (post, "rotation_euler", (0, 1, 0)),
    ]
    before = hands(space)
    for owner, name, value in changes:
        setattr(owner, name, value)
        now = hands(space)
        assert np.abs(now - before).max() > 1e-3, name
        before = now


def test_a_clips_travel_is_found_once_for_a_profile_and_each_caller_may_change_its_own(space):
    built = cache.compiled(space)
    clips = [example.clip for example in built.spec.examples]
    profile = find_profile(clips)
    with calls() as first:
        travels = find_travel(profile, clips)
    paths = [travel.path.copy() for travel in travels]
    for travel in travels:
        travel.path[:] = 9.0
    with calls() as second:
        again = find_travel(profile, clips)
    assert spared(["_travel"], first, second)
    assert all(np.array_equal(travel.path, path) for travel, path in zip(again, paths, strict=True))
    turned = find_travel(replace(profile, lefts=-profile.lefts), clips)
    assert np.cos(turned[-1].path[:, 3] - paths[-1][:, 3]) == approx(-1)


def test_a_command_takes_each_fingerprint_once_and_later_bakes_take_them_again(space, tmp_path):
    path, examples = str(tmp_path / "a.blend"), len(space.examples)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    with calls() as command:
        assert main(["bake", path, "--grid", "2x2", "--out", path]) == 0
    with calls() as later:
        api.bake(api.find_space())
    assert command["of_source"] == later["of_source"] == examples
