"""Steering with keys and the mouse."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.editing.request_keys import request_curves
from popovers import show
from pytest import approx


def root(ui):
    return ui.pose()[ui.rig.pose.bones.find("root"), :3, 3]


async def set_off(ui):
    await ui.move((ui.area.x + 700, ui.area.y + 500))
    with ui.over():
        assert bpy.ops.blendspace.test_drive("INVOKE_DEFAULT", True) == {"RUNNING_MODAL"}
    await ui.send("W", "PRESS")


async def test_enter_keeps_a_run_that_plays_back_in_one_undo_step_and_escape_keeps_nothing(ui):
    await ui.demo()
    scene, view, went = bpy.context.scene, ui.area.spaces.active.region_3d, {}
    request, pose, looking = ui.request, ui.pose(), np.array(view.view_matrix)

    async def go(frames):
        until = scene.frame_current + frames
        while scene.frame_current < until:
            await ui.frames(1)
            went[scene.frame_current] = root(ui)

    await set_off(ui)
    await go(5)
    await ui.key("ESC")
    await ui.settle()
    assert (ui.request, scene.frame_current) == (request, 1) and not request_curves(ui.space)
    assert ui.pose() == approx(pose, abs=1e-4) and np.array(view.view_matrix) == approx(looking, abs=1e-4)

    went.clear()
    ui.area.spaces.active.overlay.show_overlays = bpy.context.screen.blend_space_graph.show = False  # For speed.
    await set_off(ui)
    await go(25)
    assert root(ui)[1] < -0.5 and abs(root(ui)[0]) < 0.05 and ui.request[0] < 2
    await ui.move(np.add(ui.pointer, (-225, 0)))  # 45 degrees to the left
    await ui.send("LEFT_SHIFT", "PRESS")
    await go(80)
    step = np.subtract(*[went[frame] for frame in sorted(went)[:-3:-1]])
    assert np.degrees(np.arctan2(step[0], -step[1])) == approx(45, abs=5) and ui.request[0] > 4
    assert np.linalg.norm(root(ui) - view.view_location[:]) < 2
    await ui.screenshot("test_drive")
    await ui.key("RET")
    assert sum(len(curve.keyframe_points) for curve in request_curves(ui.space).values()) < 30
    for frame, place in went.items():
        scene.frame_set(frame)
        assert root(ui) == approx(place, abs=0.005)
    await ui.undo()
    assert not request_curves(ui.space) and ui.request == request


async def test_the_drive_panel_lists_a_corner_and_a_driver_catches_up(ui):
    await ui.demo()
    scene = bpy.context.scene
    scene.frame_end = 60
    ui.space.axes[1].value = 0
    ui.space.axes[0].driver_add("value").driver.expression = "frame / 30"
    api.set_preview(ui.space, in_place=False)
    scene.frame_set(60)
    await ui.until(lambda: root(ui)[1] == approx(-2, abs=0.03), seconds=10)

    curve = bpy.data.curves.new("Path", "CURVE")
    points = curve.splines.new("POLY").points
    points.add(2)
    points.foreach_set("co", [0, 0, 0, 1, 0, -3, 0, 1, 3, -3, 0, 1])
    ui.space.drive.path = bpy.data.objects.new("Path", curve)
    scene.collection.objects.link(ui.space.drive.path)
    with ui.over():
        bpy.ops.blendspace.follow_curve()
    await ui.sidebar()
    await show(ui, "drive")
    assert "turn_rate" in [row.axis for row in ui.space.drive.shortfalls]
