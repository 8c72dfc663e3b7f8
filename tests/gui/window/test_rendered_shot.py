"""Rendering the preview, which happens on another thread."""

import threading
import time

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cache import timers
from blendspace.blender_addon.cryengine import linking
from PIL import Image


async def small_renders(ui):
    await ui.demo()
    scene = bpy.context.scene
    scene.frame_end, scene.frame_step = 41, 20
    scene.render.engine, scene.render.film_transparent = "BLENDER_WORKBENCH", True
    scene.render.resolution_x = scene.render.resolution_y = 128
    scene.display.render_aa, bpy.context.preferences.view.render_display_type = "OFF", "NONE"


async def outlines(ui, path, how="INVOKE_DEFAULT"):
    bpy.context.scene.render.filepath = str(path)
    with ui.over():
        bpy.ops.render.render(how, animation=True)
    await ui.until(lambda: path.with_name(f"{path.name}0041.png").exists() and not bpy.app.is_job_running("RENDER"))
    return np.array([np.array(Image.open(file))[..., 3] > 0 for file in sorted(path.parent.glob(f"{path.name}*"))])


@pytest.mark.parametrize("how", ["INVOKE_DEFAULT", "EXEC_DEFAULT"])
async def test_a_render_of_a_driven_request_is_that_of_its_bake_even_straight_after_an_edit(ui, tmp_path, how):
    await small_renders(ui)
    ui.space.axes[0].driver_add("value").driver.expression = "frame / 20"
    api.set_preview(ui.space, in_place=False)
    await ui.settle()
    ui.space.examples["Walk"].playback_scale = 1.3
    previewed = await outlines(ui, tmp_path / "previewed", how)
    api.bake_timeline(ui.space, assign=True)
    baked = await outlines(ui, tmp_path / "baked", how)
    assert (baked[0] != baked[2]).sum() > 100 and (previewed != baked).sum() < 3


async def test_a_render_locks_the_interface_and_our_timers_wait_for_its_end(ui, tmp_path, monkeypatch):
    await small_renders(ui)
    rendering, locked, worked = threading.Event(), [], []

    def on_frame(scene, depsgraph):
        if depsgraph.mode == "RENDER":
            locked.append(bpy.context.window_manager.is_interface_locked)
            rendering.set()
            time.sleep(0.6)  # The watch on linked files is due every second.

    def note(name):
        return lambda *_: worked.append((name, rendering.is_set() and bpy.app.is_job_running("RENDER")))

    def edit():
        if not rendering.is_set():
            return 0.01
        timers.schedule(note("cache"), ui.rig, 0.0)

    monkeypatch.setattr(linking, "reload_changed", note("watch"))
    bpy.app.timers.register(edit)
    bpy.app.handlers.frame_change_post.append(on_frame)
    try:
        await outlines(ui, tmp_path / "shot")
    finally:
        bpy.app.handlers.frame_change_post.remove(on_frame)
    assert set(locked) == {True}
    worked[:] = [call for call in worked if call[1] or call[0] == "cache"]
    await ui.until(lambda: len(set(worked)) > 1)
    assert set(worked) == {("watch", False), ("cache", False)}
