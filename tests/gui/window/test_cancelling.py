"""Esc stops long work, and leaves nothing of it."""

import threading

import bpy
from blendspace.blender_addon.checking import last_check


def is_running(ui):
    return any(tool.bl_idname.startswith("BLENDSPACE_") for tool in ui.window.modal_operators)


async def start_grid(ui, points):
    for axis in ui.space.axes:
        axis.grid_points = points
    await ui.checkpoint()
    await ui.move((600, 700))
    with ui.over():
        bpy.ops.blendspace.bake_grid("INVOKE_DEFAULT", True)
    await ui.move((602, 702))
    await ui.key("RET")


async def test_esc_takes_back_a_grid_bake_and_one_that_ends_is_one_undo_step(ui):
    await ui.demo()
    before = bpy.data.actions.keys()
    await start_grid(ui, 70)
    await ui.until(lambda: is_running(ui) and len(bpy.data.actions) > len(before))
    await ui.screenshot("baking_grid")
    await ui.key("ESC")
    assert not is_running(ui) and bpy.data.actions.keys() == before and not ui.space.last_bake

    await start_grid(ui, 12)
    await ui.until(lambda: ui.space.last_bake and not is_running(ui), seconds=120)
    assert len(bpy.data.actions) == len(before) + 144
    await ui.undo()
    assert bpy.data.actions.keys() == before


async def test_esc_stops_a_comparison_of_solvers_and_so_does_a_new_file(ui):
    threads = threading.active_count()
    for stop in (lambda: ui.key("ESC"), ui.demo):
        await ui.demo()
        with ui.over():
            assert bpy.ops.blendspace.compare_solvers("INVOKE_DEFAULT") == {"RUNNING_MODAL"}
        assert threading.active_count() == threads
        await stop()
        assert not is_running(ui) and last_check(ui.space) is None and threading.active_count() == threads


async def test_esc_stops_an_export_that_the_file_browser_started(ui, tmp_path):
    await ui.demo()
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    before = bpy.data.objects.keys(), bpy.data.actions.keys(), bpy.data.scenes.keys()
    with ui.over():
        bpy.ops.blendspace.export_folder("INVOKE_DEFAULT", directory=f"{tmp_path}/", format="godot")
    await ui.until(lambda: any(area.type == "FILE_BROWSER" for area in ui.window.screen.areas))
    await ui.move((700, 500))
    await ui.send("RET", "PRESS")
    await ui.until(lambda: is_running(ui) and all(area.type != "FILE_BROWSER" for area in ui.window.screen.areas))
    await ui.key("ESC")
    assert not is_running(ui) and not list(tmp_path.iterdir())
    assert (bpy.data.objects.keys(), bpy.data.actions.keys(), bpy.data.scenes.keys()) == before
