"""Dragging the request in the graph."""

import bpy
import numpy as np
from blendspace.blender_addon import api, preview
from blendspace.blender_addon.adapter import slots
from blendspace.blender_addon.adapter.slots import all_curves, assign
from blendspace.blender_addon.cache import fingerprints
from blendspace.blender_addon.editing.request_keys import request_curves
from blendspace.core.space.layout import Layout
from driver import turns
from pytest import approx

A_PIXEL = {"abs": 0.6}  # of turn rate, and many of speed


async def test_a_drag_changes_the_pose_and_is_one_undo_step(ui):
    await ui.demo()
    start, before = ui.request, ui.pose()
    await ui.press(ui.at(*start))
    await ui.glide(ui.at(1, -30), steps=4)
    assert np.abs(ui.pose() - before).max() > 0.1, "the pose follows before the button is released"
    await ui.screenshot("scrubbing")
    await ui.release()
    assert ui.request[0] == approx(1, abs=0.03) and ui.request[1] == approx(-30, **A_PIXEL)
    end, after = ui.request, ui.pose()

    await ui.undo()
    assert ui.request == start
    assert ui.pose() == approx(before, abs=0.02)
    await ui.redo()
    assert ui.request == end
    assert ui.pose() == approx(after, abs=0.02)


async def test_escape_and_the_right_button_cancel_and_leave_no_undo_step(ui):
    await ui.demo()
    first = ui.request
    await ui.click(ui.at(2, 30))
    start, before = ui.request, ui.pose()
    for key in ("ESC", "RIGHTMOUSE"):
        await ui.press(ui.at(0.5, -20))
        await ui.glide(ui.at(4.5, -10))
        assert ui.request != start
        await ui.key(key)
        await ui.release()
        assert ui.request == start
        assert ui.pose() == approx(before, abs=1e-4)
    await ui.undo()
    assert ui.request == first


async def test_shift_is_precise_and_ctrl_snaps(ui):
    await ui.demo()
    await ui.drag(ui.at(3, 20), ui.at(1, 20), shift=True)
    assert ui.request == approx([2.8, 20], abs=0.02)
    await ui.drag(ui.at(1, -40), ui.at(2.13, -29), ctrl=True)
    assert ui.request == approx([2, -30], abs=1e-4)


async def test_a_click_on_an_example_shows_it_alone_and_nothing_behind_the_graph_is_selected(ui):
    await ui.demo()
    await ui.click(ui.example("Jog_Left") + 2)
    assert api.evaluate(ui.space)["weights"]["Jog_Left"] == approx(1, abs=1e-3)
    assert ui.space.examples[ui.space.active_example].name == "Jog_Left"
    await ui.click(ui.on_window(ui.graph().frame.bar.centre))
    assert ui.rig.select_get()


async def test_a_compass_is_scrubbed_through_its_seam(ui):
    await ui.demo("Strafe")
    await ui.drag(ui.at(0.8, 160), ui.at(0.8, -160))
    assert ui.request[0] == approx(0.8, abs=0.02) and ui.request[1] == approx(-160, abs=1)


async def test_scrubbing_during_playback_never_jumps_in_phase(ui):
    await ui.demo()
    bpy.context.scene.frame_end = 12  # Playback also comes round.
    seen = []

    def record(scene, depsgraph):
        head = preview.playhead(ui.rig)
        seen.append((head.phase(scene.frame_current), head.blend.frames))

    await ui.play()
    bpy.app.handlers.frame_change_post.append(record)
    await ui.press(ui.at(3, 20))
    await ui.glide(ui.at(0.9, -10), steps=5)
    await ui.glide(ui.at(5, 0), steps=5)
    await ui.release()
    await ui.frames(2)
    bpy.app.handlers.frame_change_post.remove(record)
    await ui.pause()
    phases, lengths = np.array(seen).T
    assert len(set(lengths)) > 4 and len(seen) > 13
    assert np.diff(phases) % 1 == approx(1 / lengths[:-1], abs=1e-6)


async def test_a_locked_axis_leaves_an_idle_at_once_and_a_gait_as_it_ends_and_eases_both_times(ui):
    await ui.demo()
    scene, seen = bpy.context.scene, []
    ui.space.axes[0].locked, ui.space.axes[0].smoothing = True, 0
    api.set_request(ui.space, {"speed": 0, "turn_rate": 0})

    def record(scene, depsgraph):
        head = preview.playhead(ui.rig)
        seen.append((head.blend.requested[0], head.phase(scene.frame_current)))

    await ui.play()
    bpy.app.handlers.frame_change_post.append(record)
    for speed in (2, 4):
        seen.clear()
        ui.space.axes[0].value = speed
        await ui.until(lambda speed=speed: seen and seen[-1][0] == speed)
        speeds, phases = np.array(seen).T
        waited = np.count_nonzero(speeds == speed - 2)
        assert waited == (0 if speed == 2 else np.flatnonzero(np.diff(phases) < 0)[0] + 1)
        parts = np.minimum(np.arange(1, len(seen) - waited + 1) / (0.25 * scene.render.fps), 1)
        assert speeds[waited:] == approx(speed - 2 + 2 * parts**2 * (3 - 2 * parts))
    bpy.app.handlers.frame_change_post.remove(record)
    await ui.pause()


async def test_smoothing_lags_behind_the_request_and_then_arrives(ui):
    await ui.demo()
    ui.space.axes[0].smoothing = 0.4
    await ui.play()
    await ui.click(ui.at(1, 0))
    speed, turn = preview.playhead(ui.rig).blend.requested
    assert 1.1 < speed < 3 and abs(turn) < 0.02
    await ui.until(lambda: preview.playhead(ui.rig).blend.requested[0] == ui.request[0])
    await ui.pause()


async def test_auto_key_keys_the_request_and_leaves_the_assigned_clip_alone(ui):
    await ui.demo()
    walk = bpy.data.actions["Walk"]
    assign(ui.rig, walk)
    before = fingerprints.of_curves(slots.all_curves(walk))
    scene = bpy.context.scene
    scene.tool_settings.use_keyframe_insert_auto = True
    await ui.checkpoint()
    await ui.drag(ui.at(3, 20), ui.at(1, 0))
    await ui.screenshot("auto_key")
    scene.frame_set(20)
    await ui.drag(ui.at(2, 0), ui.at(4, 30))

    assert fingerprints.of_curves(slots.all_curves(walk)) == before
    action = ui.rig.animation_data.action
    assert action.name == "Mannequin Requests"
    assert [[key.co.x for key in curve.keyframe_points] for curve in all_curves(action)] == [[1, 20]] * 2
    scene.frame_set(1)
    assert ui.request == approx([1, 0], **A_PIXEL)
    await ui.undo()
    assert len(request_curves(ui.space)[0].keyframe_points) == 1
    await ui.undo()
    api.set_preview(ui.space, False)
    assert ui.rig.animation_data.action.name == "Walk"


async def test_auto_key_records_a_drag_during_playback_over_keys_that_are_there(ui):
    await ui.demo()
    await ui.move(ui.at(1, 30))
    await ui.key("I")
    assert len(request_curves(ui.space)) == 2
    bpy.context.scene.tool_settings.use_keyframe_insert_auto = True
    await ui.play()
    await ui.press(ui.at(1, 30))
    await ui.glide(ui.at(2, 30), steps=4)
    await ui.frames(2)
    assert ui.request[0] == approx(2, abs=0.03), "the keys do not pull the request out of the hand"
    await ui.release()
    await ui.pause()
    speeds = [key.co.y for key in request_curves(ui.space)[0].keyframe_points]
    assert speeds[0] == 3 and len(speeds) >= 5 and speeds[1:] == sorted(speeds[1:])


async def test_redrawing_solves_nothing_and_the_timers_come_to_rest(ui, monkeypatch):
    await ui.demo("Strafe")
    await ui.sidebar()
    ui.space.view.show_stage = True
    await ui.settle()
    solved = []
    monkeypatch.setattr(Layout, "solve", lambda *arguments: solved.append(arguments))
    for name in ("Idle", "Strafe_L"):
        ui.area.tag_redraw()
        await ui.move(ui.example(name))
    await turns(4)
    assert not solved
