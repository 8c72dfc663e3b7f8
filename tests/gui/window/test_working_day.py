"""An animator's loop, by pointer and keys: fix a clip, drag a contact, and update what was made from it."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from blendspace.blender_addon.outputs.state_cache import peek_outputs
from blendspace.blender_addon.overlay import feet
from blendspace.blender_addon.preferences import current_style
from blendspace.core.view import plot_frame
from dog import add_dog
from driver import TAB, turns
from imported import import_as_mixamo_has_it
from playback import key_data
from pytest import approx
from shots import add_curve, winding

AXES = ("speed", "turn_rate", "travel_angle", "slope")


def place_of(ui, example, kind, grip=0.5):
    """Return where the chart has an example's first item of a kind that is in view whole, and that item."""
    chart = ui.chart()
    row = next(
        row for row, track in enumerate(chart.tracks) if row and chart.model.marks[track.example].name == example
    )
    for item in (item for item in chart.tracks[row].items if item.kind == kind):
        for box, start, end in chart.item_boxes(row, item):
            if 0 <= start <= end <= 1:
                return ui.on_window((box.left + grip * box.width, box.centre[1])), item


async def test_an_example_is_keyed_from_the_plot_and_the_blend_comes_back(ui):
    await ui.demo()
    await ui.sidebar()
    scene, keys = bpy.context.scene, key_data(bpy.data.actions["Jog"])
    await ui.click(ui.example("Jog"))
    blended = ui.pose()
    await ui.click(ui.on_window(ui.graph().pencil.centre))
    await ui.settle()
    assert (ui.rig.animation_data.action.name, ui.rig.mode) == ("Jog", "POSE")
    assert scene.use_preview_range and scene.frame_preview_end == bpy.data.actions["Jog"].frame_range[1]
    assert len(feet.ghost_of(ui.space, 0.0, current_style(bpy.context)).triangles) > 100
    timeline = next(area for area in ui.window.screen.areas if area.type == "DOPESHEET_EDITOR")
    with ui.over(area=timeline):
        assert len(bpy.context.visible_fcurves) > 50

    for bone in ui.rig.pose.bones:
        (bone if hasattr(bone, "select") else bone.bone).select = bone.name == "head"
    scene.frame_set(1)
    await ui.move((900, 700))
    await ui.key("R")
    await ui.key("FOUR"), await ui.key("ZERO")
    await ui.move((940, 600))
    await ui.key("RET")
    await ui.key("I")
    await ui.settle()
    await ui.screenshot("example_open")
    assert key_data(bpy.data.actions["Jog"]) != keys
    await ui.click(await ui.find("blendspace.finish_example"))
    await ui.settle()
    assert ui.rig.blend_spaces.preview and ui.rig.animation_data.action is None and ui.rig.mode == "OBJECT"
    assert not bpy.context.scene.use_preview_range and np.abs(ui.pose() - blended).max() > 0.01

    await ui.undo()
    assert ui.rig.animation_data.action.name == "Jog" and ui.space.timeline_edit
    for _ in range(3):  # The key, the turn, and opening it.
        await ui.undo()
    assert key_data(bpy.data.actions["Jog"]) == keys and not ui.space.timeline_edit
    assert ui.rig.blend_spaces.preview and np.abs(ui.pose() - blended).max() < 1e-3


async def test_a_contact_and_an_event_are_dragged_in_the_footfall_chart(ui):
    await ui.demo()
    bpy.data.actions["Jog"].pose_markers.new("Breath").frame = 8
    await ui.checkpoint()
    await ui.click(ui.button("feet"))
    before = api.contacts(ui.space, "Jog")
    start, item = place_of(ui, "Jog", "contact", grip=1)
    frame = np.array([ui.chart().well.width / bpy.data.actions["Jog"].frame_range[1], 0])
    await ui.press(start)
    await ui.glide(start + 2 * frame)
    await ui.screenshot("footfalls")
    await ui.release()
    assert api.contacts(ui.space, "Jog")[item.name][item.number] == approx((item.start, round(item.end + 2)), abs=1e-4)
    await ui.undo()
    assert api.contacts(ui.space, "Jog") == before

    start, _ = place_of(ui, "Jog", "event")
    await ui.drag(start, start - 3 * frame)
    assert bpy.data.actions["Jog"].pose_markers["Breath"].frame == 5
    await ui.undo()
    assert bpy.data.actions["Jog"].pose_markers["Breath"].frame == 8

    blend = ui.chart().row_box(0)
    await ui.click(ui.on_window(blend.centre))
    assert feet.playhead_phase(ui.space, ui.chart().footfalls, bpy.context.scene.frame_current) == approx(0.5, abs=0.03)


async def test_a_bake_goes_stale_and_is_updated(ui):
    await ui.demo()
    await ui.sidebar()
    bake = await ui.find("blendspace.bake")
    await ui.click(bake)
    await ui.settle()
    name = ui.space.last_bake
    keys = key_data(bpy.data.actions[name])
    await ui.click(ui.example("Jog"))
    await ui.key("M")
    await ui.settle()
    await ui.click(await ui.find("blendspace.update_outputs", below=bake[1]))
    await ui.until(lambda: not ui.window.modal_operators)
    await ui.settle()
    assert key_data(bpy.data.actions[name]) != keys and api.list_outputs(ui.space)[0]["state"] == "current"
    assert ui._pointed_at() != "blendspace.update_outputs"
    await ui.undo()
    assert key_data(bpy.data.actions[name]) == keys and api.list_outputs(ui.space)[0]["state"] == "stale"


async def test_five_clicks_lead_to_a_turning_strafing_blend_and_three_more_to_godot(ui, tmp_path):
    await ui.new_file()
    await import_as_mixamo_has_it(ui, str(tmp_path / "mixamo.glb"))
    await ui.move((700, 600))
    await ui.key("N")
    await ui.until(lambda: ui.region("UI").width > 1)
    await ui.open_tab(TAB)
    ui.clicks = 1  # A person sees the tab, and does not try each.
    await ui.click(await ui.find("blendspace.add_preset"))
    await ui.settle()
    await ui.click(ui.at(2.0, 40, 0, 0))
    direction = await ui.find("blendspace.play")
    for _ in range(3):
        direction = await ui.find("slider", below=direction[1] - 20)
    await ui.drag(direction, (direction[0] + 60, direction[1]), steps=3)
    await ui.click(await ui.find("blendspace.play"))
    before = ui.pose()
    await ui.frames(3)
    await ui.pause()
    await ui.screenshot("five_clicks")
    measured = api.evaluate(ui.space)["measured"]
    assert np.abs(ui.pose() - before).max() > 0.01 and ui.clicks <= 5
    assert measured["speed"] > 1 and abs(measured["turn_rate"]) > 20 and abs(measured["travel_angle"]) > 30

    ui.clicks, game = 0, tmp_path / "game"
    game.mkdir()
    bpy.context.preferences.view.filebrowser_display_type = "SCREEN"
    await ui.click(await ui.find("blendspace.export_folder"))
    await ui.until(lambda: ui.window.screen.areas[-1].type == "FILE_BROWSER")
    await turns(3)
    browser = ui.window.screen.areas[-1]
    browser.spaces.active.params.directory = bytes(game)
    ui.clicks += 1  # For the folder.
    await turns(3)
    buttons = ui.region("EXECUTE", browser)
    await ui.click((buttons.x + buttons.width - 50, buttons.y + buttons.height / 2))
    await ui.screenshot("three_clicks")
    await ui.until(lambda: not ui.window.modal_operators, 120)
    await ui.settle()
    assert ui.clicks <= 3 and list(game.glob("*/*.glb"))


async def test_the_window_comes_to_rest_after_a_shot_and_offers_to_update_it_once_its_curve_moves(ui):
    await ui.demo()
    await ui.sidebar()
    path = add_curve(winding(3))
    api.drive(ui.space, path, speed=1.4, assign=True)
    await ui.checkpoint()
    assert [output.state for output in peek_outputs(ui.space)] == ["current"]
    path.location.x += 1
    await ui.checkpoint()
    await ui.find("blendspace.update_outputs")


async def test_the_buttons_below_the_sliders_keep_their_place_as_the_values_grow(ui):
    await ui.demo()
    api.set_preview(api.new_space(ui.rig, [bpy.data.actions[name] for name in ("Idle", "Walk", "Run")], AXES))
    await ui.sidebar()
    places = []
    for values in ((1, 0, 0, 0), (2.25, 56.2, 42.5, 1.4)):
        api.set_request(ui.space, dict(zip(AXES, values, strict=True)))
        await ui.checkpoint()
        places.append(await ui.find("blendspace.bake", below=500))
    assert places[0] == places[1]


async def test_a_creatures_lanes_run_from_the_front_and_the_plots_title_is_not_cut(ui, monkeypatch):
    await ui.new_file()
    with ui.over():
        add_dog()
    api.set_preview(api.new_space(ui.rig, list(bpy.data.actions), AXES))
    api.set_request(ui.space, {"travel_angle": 42.5, "slope": 11.4})
    await ui.checkpoint()
    titles, draw = [], plot_frame.draw_header
    monkeypatch.setattr(plot_frame, "draw_header", lambda top, *rest: (draw(top, *rest), titles.extend(top.texts)))
    await ui.click(ui.button("feet"))
    assert any(title.string.endswith("11.4\u00b0") and title.string.startswith("At") for title in titles)
    assert not any("\u2026" in title.string for title in titles if title.string.startswith("At"))
    chart = ui.chart()
    contacts = (item for item in chart.tracks[0].items if item.kind == "contact")
    tops = {chart.labels[item.lane]: box.top for item in contacts for box, _, _ in chart.item_boxes(0, item)}
    assert sorted(tops, key=tops.get, reverse=True) == ["l1", "r1", "l2", "r2"]
