"""Test drives without a window, and the Drive panel's buttons."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.adapter.slots import assign
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.request_keys import key_request, request_curves
from blendspace.blender_addon.live_drive import LiveDrive
from blendspace.core.paths.steering import Controls, Going, Handling
from playback import snapshot
from pytest import approx
from shots import add_curve, places, planted_speed

SOUTH = -np.pi / 2  # The demo faces -Y.
BONES = ["root", "toe.L", "toe.R"]
TOUR = [  # controls, frames
    (Controls(view=SOUTH), 5),
    (Controls(1, view=SOUTH), 43),
    (Controls(0, 1, view=SOUTH), 100),
    (Controls(0, 1, True, SOUTH), 50),
]


def preset(name):
    rig = add_character(bpy.context.scene)[0]
    bpy.context.view_layer.objects.active = rig
    if name == "velocity":
        clips = [action for action in bpy.data.actions if action.name.startswith(("Idle", "Strafe_"))]
        return api.new_space(rig, clips, ["velocity_forward", "velocity_left"])
    return api.add_preset(rig, name)


def seen(space):
    rig = space.id_data.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([rig.matrix_world @ rig.pose.bones[name].head for name in BONES])


def drive(space, tour):
    live, heads = LiveDrive(space), {}
    for controls, frames in tour:
        for _ in range(frames):
            live.advance(space, controls, 1)
            heads[bpy.context.scene.frame_current] = seen(space)
    return live, heads


def played_back(space, frames):
    return np.array([(bpy.context.scene.frame_set(frame), seen(space))[1] for frame in frames])


def test_keys_are_relative_to_the_view_and_a_diagonal_is_no_faster():
    strafing = Handling(1.0, 2.0, (0.0, 0.0), sidesteps=True)
    assert strafing.steer(Going(), 0.0, Controls(1, view=np.pi / 2), 9).velocity == approx(1j)
    assert strafing.steer(Going(), 0.0, Controls(-1, -1, True), 9).velocity == approx(-(2**0.5) * (1 + 1j))
    assert strafing.steer(Going(), 0.0, Controls(1, sprint=True), 0.25).velocity == approx(2 / 6)
    turning = Handling(1.0, 2.0, (-0.5, 1.0), sidesteps=False)
    assert turning.steer(Going(1), 3.0, Controls(1, view=-2.0), 0.25) == Going(1, 1.0), "the short way round"
    assert turning.steer(Going(1), 0.0, Controls(0, -1), 0.25) == Going(1, -0.5)


@pytest.mark.parametrize(
    ("name", "smoothing"),
    [("speed_turn", 0), ("speed_turn", 0.4), ("speed_strafe", 0), ("velocity", 0), ("trajectory", 0)],
)
def test_a_run_goes_where_it_is_sent_and_plays_back_from_few_keys(name, smoothing):
    space = preset(name)
    for axis in space.axes:
        axis.smoothing = smoothing
    live, heads = drive(space, TOUR)
    live.keep(space)
    driven = np.array(list(heads.values()))
    early, late = driven[47, 0] - driven[35, 0], driven[-1, 0] - driven[-20, 0]
    assert early / np.linalg.norm(early) == approx([0, -1, 0], abs=0.08)
    assert late / np.linalg.norm(late) == approx([1, 0, 0], abs=0.08)
    again = played_back(space, heads)
    assert again[:, 0] == approx(driven[:, 0], abs=0.002)
    assert planted_speed(again[:, 1:], 30)[0] < 0.02 and planted_speed(driven[:, 1:], 30)[0] < 0.02
    assert max(len(curve.keyframe_points) for curve in request_curves(space).values()) < 30
    assert np.ptp(played_back(space, [live.run.frame + 40, live.run.frame + 80])[:, 0], axis=0).max() < 0.01


def test_a_run_takes_over_from_the_keys_on_the_current_frame():
    space = preset("speed_turn")
    key_request(space, {1: {0: 0.5, 1: 0}, 40: {0: 2, 1: 30}, 100: {0: 4, 1: -30}, 200: {0: 1, 1: 0}})
    api.set_preview(space, in_place=False)
    before = played_back(space, range(1, 71))
    live, heads = drive(space, TOUR[1:2])
    live.keep(space)
    assert min(heads) == 71
    assert played_back(space, range(1, 71))[:, 0] == approx(before[:, 0], abs=0.002)
    assert played_back(space, heads)[:, 0] == approx(np.array(list(heads.values()))[:, 0], abs=0.002)


def test_a_discarded_run_leaves_everything_as_it_was():
    space = preset("speed_turn")
    assign(space.id_data, bpy.data.actions["Walk"])
    bpy.context.scene.frame_set(17)
    before = snapshot(space.id_data), [axis.value for axis in space.axes]
    drive(space, TOUR[:2])[0].discard(space)
    bpy.context.view_layer.update()
    assert (snapshot(space.id_data), [axis.value for axis in space.axes]) == before
    assert not space.id_data.blend_spaces.preview


def test_what_cannot_be_steered_says_why():
    with pytest.raises(api.BlendSpaceError, match="gaits that loop"):
        LiveDrive(aim := preset("aim"))
    space = api.add_preset(aim.id_data, "speed")
    space.axes[0].driver_add("value")
    with pytest.raises(api.BlendSpaceError, match="Mute it"):
        LiveDrive(space)


def test_baking_again_still_finds_the_keys():
    space = preset("speed_turn")
    key_request(space, {1: {0: 0.0, 1: 0.0}, 60: {0: 3.0, 1: 0.0}})
    space.drive.path, space.drive.timing = add_curve(np.array([[0, 0, 0], [0, -9, 0]])), "KEYED"
    rig, bpy.context.scene.frame_end = space.id_data, 60
    for button, distance in [(bpy.ops.blendspace.bake_timeline, 2.95), (bpy.ops.blendspace.follow_curve, 9)] * 2:
        bpy.context.scene.frame_end = 60
        assert button() == {"FINISHED"}
        root = places(rig, rig.animation_data.action.name, ["root"])[:, 0]
        assert root[[1, -1], 1] == approx([0, -distance], abs=0.03)
    bpy.ops.blendspace.resume_keys()
    assert len(request_curves(space)) == 2 and rig.blend_spaces.preview


def test_follow_curve_lists_where_the_path_asks_too_much_and_a_row_goes_there():
    space, scene = preset("speed_turn"), bpy.context.scene
    space.drive.path, space.drive.speed = add_curve(np.array([[0, 0, 0], [0, -6, 0], [6, -6, 0]])), 1.2
    bpy.ops.blendspace.follow_curve()
    assert scene.frame_end == 301
    space.drive.active_shortfall = [row.axis for row in space.drive.shortfalls].index("turn_rate")
    assert 130 < scene.frame_current < 151
