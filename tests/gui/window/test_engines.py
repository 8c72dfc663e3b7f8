"""Exporting from a window, in the middle of work and through the file browser."""

import bpy
import numpy as np
import pytest
from driver import turns
from game_files import glb


@pytest.mark.parametrize("mode", ["POSE", "EDIT"])
async def test_exporting_leaves_the_window_as_it_was(ui, tmp_path, mode):
    await ui.demo()
    rig = ui.rig
    bpy.context.view_layer.objects.active = rig if mode == "POSE" else rig.children[0]
    with ui.over():
        bpy.ops.object.mode_set(mode=mode)
    bpy.context.scene.frame_set(7)
    await ui.settle()

    def state():
        return bpy.context.mode, bpy.context.object.name, bpy.data.objects.keys(), bpy.data.scenes.keys()

    before, pose = state(), ui.pose()
    with ui.over():
        bpy.ops.blendspace.bake_to_file(filepath=str(tmp_path / "run.glb"))
        bpy.ops.blendspace.export_folder(directory=str(tmp_path), format="unity", warp=False)
    await ui.settle()
    assert state() == before and np.abs(ui.pose() - pose).max() < 1e-5
    document, _ = glb(tmp_path / "run.glb")
    assert [clip["name"] for clip in document["animations"]] == ["Locomotion_speed3_turn20"] and document["skins"]
    assert (tmp_path / "Locomotion.fbx").stat().st_size > 100_000


async def test_the_file_browser_exports_into_the_chosen_folder(ui, tmp_path):
    await ui.demo()
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    with ui.over():
        bpy.ops.blendspace.export_folder("INVOKE_DEFAULT", directory=f"{tmp_path}/", format="unreal", warp=False)
    await ui.until(lambda: any(area.type == "FILE_BROWSER" for area in ui.window.screen.areas))
    await turns(3)
    await ui.screenshot("engines_browser")
    await ui.move((700, 500))
    await ui.key("RET")
    await ui.until((tmp_path / "README.md").exists)
    await ui.settle()
    assert (tmp_path / "Locomotion.fbx").exists() and len(bpy.data.scenes) == 1
    with ui.over():
        bpy.ops.wm.call_menu(name="BLENDSPACE_MT_export")
    await ui.screenshot("engines_menu")
    await ui.key("ESC")


async def test_the_file_browser_replaces_the_file_that_it_names_and_no_other(ui, tmp_path):
    await ui.demo()
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    model, table = tmp_path / "Locomotion.glb", tmp_path / "Locomotion.table.json"

    def browser():
        return next((area for area in ui.window.screen.areas if area.type == "FILE_BROWSER"), None)

    async def export():
        with ui.over():
            bpy.ops.blendspace.export_clips("INVOKE_DEFAULT", warp=False)
        await ui.until(browser)
        await turns(3)
        browser().spaces.active.params.directory = bytes(tmp_path)
        await turns(3)
        await ui.move((700, 500))
        await ui.key("RET")
        await ui.until(lambda: not browser() and not ui.window.modal_operators)
        await ui.settle()

    for path in (model, table):
        path.write_text("mine")
    await export()
    assert model.read_text() == table.read_text() == "mine"
    await ui.key("ESC")  # The error's pop-up.
    table.unlink()
    await export()
    assert glb(model)[0]["skins"] and table.exists()
