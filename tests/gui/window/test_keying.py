"""Keying a bone by hand while the preview poses the rig."""

import bpy
import numpy as np
from blendspace.blender_addon.adapter.slots import all_curves, assign
from pytest import approx


def keys_of(name):
    return [key.co[:] for curve in all_curves(bpy.data.actions[name]) for key in curve.keyframe_points]


async def test_keys_miss_an_example_that_is_chosen_during_the_preview(ui):
    await ui.demo()
    bpy.context.scene.frame_set(7)
    before, blend = keys_of("Idle"), ui.pose()
    assign(ui.rig, bpy.data.actions["Idle"])
    with ui.over():
        bpy.ops.object.mode_set(mode="POSE")
        bpy.ops.pose.select_all(action="SELECT")
    await ui.checkpoint()
    await ui.until(lambda: np.allclose(ui.pose(), blend, atol=1e-5))
    await ui.move((ui.area.x + ui.area.width // 2, ui.area.y + ui.area.height - 120))
    await ui.key("I")
    await ui.settle()
    keyed = keys_of("Idle (preview)")
    assert keys_of("Idle") == before != keyed
    await ui.sidebar()
    await ui.screenshot("keys_in_a_copy")
    await ui.undo()
    assert keys_of(ui.rig.animation_data.action.name) == before and ui.pose() == approx(blend, abs=1e-5)
    await ui.redo()
    await ui.click(await ui.find("preview"))
    assert ui.rig.animation_data.action.name == "Idle" and not bpy.context.scene.render.use_lock_interface
    assert (keys_of("Idle"), keys_of("Idle (preview)")) == (before, keyed)
