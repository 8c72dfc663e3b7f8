"""Rendering a driven request, which happens on another thread."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from PIL import Image


async def test_a_render_of_a_driven_request_is_that_of_its_bake(ui, tmp_path):
    await ui.demo()
    scene = bpy.context.scene
    scene.frame_end, scene.frame_step = 41, 20
    scene.render.engine, scene.render.film_transparent = "BLENDER_WORKBENCH", True
    scene.render.resolution_x = scene.render.resolution_y = 128
    scene.display.render_aa, bpy.context.preferences.view.render_display_type = "OFF", "NONE"
    ui.space.axes[0].driver_add("value").driver.expression = "frame / 20"
    api.set_preview(ui.space, in_place=False)
    await ui.settle()

    async def outlines(name):
        scene.render.filepath = str(tmp_path / name)
        with ui.over():
            bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
        await ui.until(lambda: (tmp_path / f"{name}0041.png").exists() and not bpy.app.is_job_running("RENDER"))
        return np.array([np.array(Image.open(path))[..., 3] > 0 for path in sorted(tmp_path.glob(f"{name}*"))])

    previewed = await outlines("previewed")
    api.bake_timeline(ui.space, assign=True)
    baked = await outlines("baked")
    assert (baked[0] != baked[2]).sum() > 100 and (previewed != baked).sum() < 3
