"""The editor through files, viewports, renders and being switched off."""

import addon_utils
import bpy
import numpy as np
from blendspace.blender_addon import api, preview
from blendspace.blender_addon.adapter import redraws
from blendspace.blender_addon.cache import timers
from blendspace.blender_addon.overlay import jobs
from blendspace.blender_addon.overlay.editor import editor_in
from driver import turns
from PIL import Image
from pytest import approx


def our_handlers():
    lists = [getattr(bpy.app.handlers, name) for name in dir(bpy.app.handlers) if not name.startswith("_")]
    handlers = [handler for listed in lists if isinstance(listed, list) for handler in listed]
    return [handler for handler in handlers if handler.__module__.startswith("blendspace")]


def is_rest(rig):
    return all(np.allclose(bone.matrix_basis, np.eye(4)) for bone in rig.pose.bones)


async def test_what_was_edited_is_there_after_saving_and_reopening(ui, tmp_path):
    await ui.demo()
    await ui.drag(ui.at(3, 20), ui.at(2, -20))
    await ui.click(ui.button("EDIT"))
    await ui.drag(ui.example("Jog"), ui.at(3, 15))
    title = np.array(ui.graph_box())[[0, 3]] + (30, -12)
    await ui.drag(title, title + 50)
    api.generate_faces(ui.space)
    api.annotate(ui.space, "Jog", note="Too bouncy", color=(1, 0, 0), tags=["mocap"])
    bpy.context.scene.frame_set(7)
    await ui.settle()
    request, pose, box, model = ui.request, ui.pose(), ui.graph_box(), ui.graph().model
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "edited.blend"))

    await ui.new_file()
    assert ui.graph() is None and not preview._previewed
    await ui.open(tmp_path / "edited.blend")
    assert (ui.request, ui.graph_box()) == (request, box)
    assert (ui.graph().model.marks, ui.graph().model.faces) == (model.marks, model.faces)
    assert ui.pose() == approx(pose, abs=1e-4)
    await ui.drag(ui.at(*request), ui.at(4, 20))
    assert np.abs(ui.pose() - pose).max() > 0.05
    api.set_preview(ui.space, False)
    assert is_rest(ui.rig)


async def test_switching_file_in_the_middle_of_a_drag_and_a_heat_map_is_harmless(ui):
    await ui.demo()
    ui.space.view.heat_map = "ERROR"
    await ui.press(ui.at(3, 20))
    await ui.glide(ui.at(1, 0))
    assert jobs.is_busy()
    await ui.demo("Pivot")
    await ui.release()
    assert ui.graph().model.plane.u.axis.name == "turn_angle" and len(ui.request) == 1
    await ui.drag(ui.at(0), ui.at(-120))
    assert ui.request == approx([-120], abs=1.5)


async def test_deleting_the_rig_while_it_plays_removes_the_editor_and_undo_brings_it_back(ui):
    await ui.demo()
    ui.space.view.show_stage, ui.space.view.heat_map = True, "WEIGHT"
    await ui.checkpoint()
    await ui.play()
    await ui.move((900, 800))
    await ui.key("DEL")
    await ui.frames(3)
    assert ui.rig is None
    assert ui.graph() is None and not preview._previewed
    await ui.pause()
    await ui.undo()
    before = ui.pose()
    await ui.drag(ui.at(3, 20), ui.at(1, 0))
    assert np.abs(ui.pose() - before).max() > 0.05


async def test_a_quad_view_has_one_graph_and_it_scrubs(ui):
    await ui.demo()
    ui.space.view.show_stage = True
    with ui.over():
        bpy.ops.screen.region_quadview()
    await ui.settle()
    shown = []
    for region in [region for region in ui.area.regions if region.type == "WINDOW"]:
        with bpy.context.temp_override(window=ui.window, area=ui.area, region=region):
            shown.append(editor_in(bpy.context) is not None)
    assert shown == [False, False, False, True]
    await ui.drag(ui.at(3, 20), ui.at(1, -30))
    assert ui.request == approx([1, -30], abs=1.0)
    await ui.screenshot("quad_view")


async def test_two_viewports_each_scrub_and_each_show_what_the_other_did(ui):
    await ui.demo()
    with ui.over():
        bpy.ops.screen.area_split(direction="VERTICAL", factor=0.5)
    await ui.settle()
    areas = [area for area in ui.window.screen.areas if area.type == "VIEW_3D"]
    for (area, other), request in ((areas, (1, -30)), (areas[::-1], (3.5, 30))):
        x, y = np.round(ui.at(*request, area=other)).astype(int)
        before = np.array(await ui.picture((x - 12, y - 12, x + 12, y + 12)))
        await ui.drag(ui.at(2, 10, area=area), ui.at(*request, area=area))
        assert ui.request == approx(request, abs=0.7)
        assert (np.array(await ui.picture((x - 12, y - 12, x + 12, y + 12))) != before).mean() > 0.2
    await ui.screenshot("two_viewports")
    areas[0].spaces.active.overlay.show_overlays = False
    assert ui.graph(areas[0]) is None and ui.graph(areas[1])


async def test_disabling_leaves_nothing_behind_and_enabling_brings_it_all_back(ui):
    await ui.demo()
    api.generate_faces(ui.space)
    ui.space.view.heat_map = "ERROR"
    await ui.move(ui.at(1, 30))
    rig, box, count, inside = ui.rig, ui.graph_box(-10), len(our_handlers()), ui.at(1, -30)
    with_graph = np.array(await ui.picture(box))
    addon_utils.disable("blendspace", default_set=True)
    try:
        await turns(3)
        assert not our_handlers() and not jobs.is_busy() and not bpy.app.timers.is_registered(timers._timer)
        assert not [name for name in dir(bpy.types) if name.startswith("BLENDSPACE_")]
        assert "Blend Space Graph" not in bpy.context.window_manager.keyconfigs.addon.keymaps
        assert not hasattr(rig, "blend_spaces") and is_rest(rig)
        assert (np.array(await ui.picture(box)) != with_graph).any(axis=-1).mean() > 0.9
        await ui.move(inside)
    finally:
        addon_utils.enable("blendspace", default_set=True)
    assert len(our_handlers()) == count
    ui.space.view.heat_map = "NONE"
    api.set_preview(ui.space)
    await ui.checkpoint()
    await ui.drag(ui.at(3, 20), ui.at(1, -30))
    assert ui.request == approx([1, -30], abs=0.7) and ui.graph().model.faces


async def test_a_render_from_the_window_shows_the_keyed_preview(ui, tmp_path):
    await ui.demo()
    scene = bpy.context.scene
    for frame, speed in ((1, 1.0), (3, 5.0)):
        scene.frame_set(frame)
        api.set_request(ui.space, {"speed": speed})
        with ui.over():
            bpy.ops.blendspace.key_request()
    wanted = {}
    for frame in (3, 1, 2):
        scene.frame_set(frame)
        wanted[frame] = ui.pose()
    scene.frame_end, scene.render.engine, scene.render.filepath = 3, "BLENDER_WORKBENCH", f"{tmp_path}/"
    scene.render.resolution_percentage, scene.display.render_aa = 10, "OFF"
    bpy.context.preferences.view.render_display_type = "NONE"
    name, seen = ui.rig.name, {}

    def record(scene, depsgraph):
        if depsgraph.mode == "RENDER":
            rig = bpy.data.objects[name]
            seen[scene.frame_current] = np.array([bone.matrix_basis for bone in rig.pose.bones])

    bpy.app.handlers.frame_change_post.append(record)
    with ui.over():
        bpy.ops.render.render("INVOKE_DEFAULT", animation=True)
    await ui.until(lambda: len(list(tmp_path.glob("*.png"))) == 3 and not bpy.app.is_job_running("RENDER"))
    bpy.app.handlers.frame_change_post.remove(record)
    for frame in (2, 3, 1):
        scene.frame_set(frame)
        assert ui.pose() == approx(wanted[frame], abs=1e-5)
        assert seen[frame] == approx(np.array([bone.matrix_basis for bone in ui.rig.pose.bones]), abs=1e-5)
    first, second, _ = (np.array(Image.open(path)) for path in sorted(tmp_path.glob("*.png")))
    assert (first != second).any(axis=-1).sum() > 30


async def test_the_graph_follows_the_theme_and_the_preferences(ui):
    await ui.demo()
    widgets = bpy.context.preferences.themes[0].user_interface
    ours = bpy.context.preferences.addons["blendspace"].preferences
    before = widgets.wcol_menu_back.inner[:], widgets.wcol_menu_item.text[:]
    try:
        widgets.wcol_menu_back.inner, widgets.wcol_menu_item.text, ours.marker_size = (
            (0.85, 0.85, 0.85, 1),
            (0.1,) * 3,
            1.5,
        )
        redraws.request()
        assert np.array(await ui.screenshot("light_theme", ui.graph_box())).mean() > 170
        assert ui.graph().style.marker == approx(1.5 * 4.5)
    finally:
        (widgets.wcol_menu_back.inner, widgets.wcol_menu_item.text), ours.marker_size = before, 1.0
