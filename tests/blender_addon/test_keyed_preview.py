"""The preview of a request that is keyed, smoothed or changed on the way."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache, preview
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.adapter.slots import all_curves, assign
from blendspace.blender_addon.cache import fingerprints
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.request_keys import key_request, request_curves
from blendspace.core.playback.playhead import Playhead, RequestSpring
from pytest import approx


@pytest.fixture
def space():
    rig, actions = add_character(bpy.context.scene)
    names = ("Walk", "Walk_Left", "Run", "Run_Left")
    return api.new_space(rig, [actions[name] for name in names], ["speed", "turn_rate"])


def heads(space, frame):
    bpy.context.scene.frame_set(frame)
    rig = space.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([rig.matrix_world @ bone.head for bone in rig.pose.bones])


def test_a_keyed_request_plays_without_a_jump_and_the_same_in_any_order(space):
    key_request(space, {10: {0: 1.4, 1: 0.0}, 40: {0: 4.0, 1: 0.0}})
    api.set_preview(space, in_place=False)
    late = heads(space, 50)
    played = np.array([heads(space, frame) for frame in range(51)])
    assert played[50] == approx(late, abs=1e-6)
    speeds = np.linalg.norm(np.diff(played[:, 0], axis=0), axis=1) * 30
    assert speeds == approx([request_curves(space)[0].evaluate(frame + 0.5) for frame in range(50)], abs=0.02)
    assert np.linalg.norm(np.diff(played, axis=0), axis=-1).max() < 0.35


def test_a_render_of_the_preview_is_a_render_of_the_bake(space, tmp_path):
    scene, rig = bpy.context.scene, space.id_data
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.collection.objects.link(scene.camera)
    scene.camera.location, scene.camera.rotation_euler = (3, 0, 0.9), (np.pi / 2, 0, np.pi / 2)
    scene.render.engine, scene.render.film_transparent = "CYCLES", True
    scene.render.resolution_x = scene.render.resolution_y = 48
    scene.cycles.samples, scene.cycles.use_denoising, scene.frame_start, scene.frame_end = 1, False, 3, 8
    scene.frame_step = 5

    def silhouettes(name):
        scene.render.filepath = str(tmp_path / name)
        bpy.ops.render.render(animation=True)
        return np.array([bpy.data.images.load(str(path)).pixels[:][3::4] for path in sorted(tmp_path.glob(name + "*"))])

    api.set_preview(space)
    previewed = silhouettes("preview")
    api.set_preview(space, False)
    assign(rig, bpy.data.actions[api.bake(space, in_place=True)["actions"][0]["name"]])
    assert np.abs(previewed - silhouettes("bake")).sum() <= 2
    assert np.abs(previewed[0] - previewed[1]).sum() > 20


def test_a_driver_that_reads_the_scenes_frame_is_baked_as_it_changes(space):
    scene = bpy.context.scene
    scene.frame_end, driver = 40, space.axes[0].driver_add("value").driver
    variable, driver.expression = driver.variables.new(), "1.5 + now / 20"
    (target,) = variable.targets
    variable.name, target.id_type, target.id, target.data_path = "now", "SCENE", scene, "frame_current"
    api.bake_timeline(space, assign=True)
    speeds = [np.linalg.norm(heads(space, frame + 1)[0] - heads(space, frame)[0]) * 30 for frame in (5, 35)]
    assert speeds == approx([1.5 + 5.5 / 20, 1.5 + 35.5 / 20], abs=0.02) and target.id == scene


def test_evaluate_and_grid_notice_a_scripts_edit(space):
    for verb, expected in (
        (lambda: api.evaluate(space, {"speed": 99})["measured"], 8 * 1.4),
        (lambda: api.grid(space)[-1], 16 * 1.4),
    ):
        verb()
        for curve in (curve for example in space.examples for curve in all_curves(example.action)):
            for key in curve.keyframe_points if curve.data_path == 'pose.bones["root"].location' else ():
                key.co.y *= 2
        assert verb()["speed"] == approx(expected, rel=0.05)


def test_smoothing_delays_a_keyed_step(space):
    key_request(space, {0: {0: 1.4}, 1: {0: 4.0}})
    space.axes[0].smoothing = 0.5
    api.set_preview(space)
    shown = []
    for frame in (3, 15, 60):
        heads(space, frame)
        shown.append(preview.playhead(space.id_data).blend.requested[0])
    assert shown[0] < 2 and shown[1] == approx(1.4 + 0.9 * 2.6, abs=0.05) and shown[2] == 4


def test_smoothing_takes_a_direction_the_short_way_round():
    rig, actions = add_character(bpy.context.scene)
    built = cache.compiled(api.new_space(rig, [a for n, a in actions.items() if "Strafe" in n], ["travel_angle"]))
    spring = RequestSpring(np.radians([170])).towards(built, np.radians([-170]), np.array([0.5]), 0.2)
    assert np.cos(spring.query[0]) < np.cos(np.radians(170))


def test_another_blend_takes_over_in_phase_and_in_place(space):
    built = cache.compiled(space)
    walk, run = (Playhead(built, built.blend(np.array(query))) for query in ((1.4, 0.8), (4.0, 0.0)))
    run.continue_from(walk, 77)
    assert run.phase(77) == approx(walk.phase(77)) and run.placement(77) == approx(walk.placement(77))


def test_keys_never_go_into_a_source_action_or_a_bake(space):
    rig, baked = space.id_data, api.bake(space)["actions"][0]["name"]
    for action in (bpy.data.actions[name] for name in ("Walk", "Sprint", baked)):
        assign(rig, action)
        before = fingerprints.of_curves(slots.all_curves(action))
        assert action.name in key_request(space, {1: {0: 2.0}})
        assert fingerprints.of_curves(slots.all_curves(action)) == before and action.users
        assert rig.animation_data.action.name == "Mannequin Requests"
    assert key_request(space, {2: {0: 3.0}}) == ""


def test_keys_stay_with_their_axis_when_an_earlier_axis_or_space_is_removed(space):
    rig = space.id_data
    second = api.new_space(rig, [bpy.data.actions["Walk"], bpy.data.actions["Run_Left"]], ["speed", "turn_rate"])
    key_request(rig.blend_spaces.spaces[0], {1: {1: 11.0}})
    key_request(second, {1: {0: 2.0, 1: 33.0}})
    api.remove_space(rig.blend_spaces.spaces[0])
    api.remove_axis(api.find_space(), "speed")
    (curve,) = all_curves(rig.animation_data.action)
    assert curve.data_path == api.find_space().axes[0].path_from_id("value") and curve.evaluate(1) == 33


def test_a_slider_honours_auto_key_and_only_insert_available(space):
    space.axes[0].slider = 50
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    for only_available in (True, False):
        assert not request_curves(space)
        bpy.context.preferences.edit.use_keyframe_insert_available = only_available
        space.axes[0].slider = 100
    assert list(request_curves(space)) == [0] and request_curves(space)[0].evaluate(1) == approx(4 * 1.4, abs=1e-3)


def test_with_the_preview_off_a_frame_change_does_no_work(space, monkeypatch):
    api.set_preview(space)
    api.set_preview(space, False)
    calls = []
    monkeypatch.setattr(preview, "_show", lambda *arguments, **_: calls.append(arguments))
    bpy.context.scene.frame_set(5)
    assert not calls
