"""The sidebar, by its buttons."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.adapter.slots import all_curves
from blendspace.blender_addon.cache import clips
from blendspace.blender_addon.demo.character import add_character
from driver import ROOT, TAB, turns
from imported import import_as_mixamo_has_it
from pytest import approx

ROBOT = ROOT.parent / "shared" / "data" / "rig_godot_red_robot" / "red_robot.blend"


@pytest.mark.parametrize("character", ["mannequin", "robot", "mixamo"])
async def test_four_clicks_lead_from_a_rig_with_actions_to_a_playing_blend(ui, character, tmp_path):
    await ui.new_file()
    if character == "mannequin":
        with ui.over():
            add_character(bpy.context.scene)
    elif character == "mixamo":
        await import_as_mixamo_has_it(ui, str(tmp_path / "mixamo.glb"))
    elif ROBOT.parents[2].is_dir():
        await ui.open(ROBOT, load_ui=False)
    else:
        pytest.skip("needs the real rigs in ../shared")
    await ui.move((700, 600))
    await ui.key("N")
    await ui.until(lambda: ui.region("UI").width > 1)
    await ui.open_tab(TAB)  # 1
    await ui.screenshot(f"tutorial_{character}_1")
    await ui.click(await ui.find("blendspace.new_space"))  # 2
    await ui.screenshot(f"tutorial_{character}_2")
    await ui.key("RET")  # 3: Create
    await ui.settle()
    await ui.click(await ui.find("blendspace.play"))  # 4
    before = ui.pose()
    await ui.frames(3)
    assert np.abs(ui.pose() - before).max() > 0.01
    assert len(ui.graph().model.marks) >= 4 - (character == "mixamo")
    if character == "mixamo":
        positions = [example["position"] for example in api.describe(ui.space)["examples"]]
        assert positions == [{"speed": approx(speed, abs=0.03)} for speed in (0, 4, 1.4)]
    await ui.screenshot(f"tutorial_{character}_3")
    await ui.pause()
    before = ui.pose()
    await ui.click(ui.at(0.4, 9) if character != "mixamo" else ui.at(0.4))
    await ui.settle()
    assert np.abs(ui.pose() - before).max() > 0.01
    await ui.undo()
    await ui.undo()
    assert ui.space is None and ui.graph() is None


async def test_the_empty_state_offers_the_demo_and_adding_it_undoes(ui):
    await ui.new_file()
    await ui.checkpoint()
    await ui.sidebar()
    await ui.screenshot("empty")
    await ui.click(await ui.find("blendspace.add_demo"))
    await ui.settle()
    assert ui.space.name == "Locomotion" and ui.graph()
    await ui.undo()
    assert ui.rig is None


@pytest.mark.parametrize("made", ["demo", "set"])
async def test_the_main_path_is_in_order_and_needs_no_scrolling(ui, made):
    await ui.demo()
    if made == "set":  # Four sliders, and things to look at.
        api.set_preview(
            api.add_preset(ui.rig, "locomotion_set", [bpy.data.actions[name] for name in ("Idle", "Walk", "Run")])
        )
    api.bake(ui.space)
    ui.space.warp.lean, ui.space.foot_lock = 0.5, False
    await ui.sidebar()
    await ui.checkpoint()
    await ui.screenshot(f"sidebar_{made}")
    steps = [("add_examples", 0.83), ("play", 0.25), ("export_folder", 0.25), ("bake", 0.25), ("update_outputs", 0.25)]
    below = ui.window.height
    for name, across in steps:
        below = (await ui.find(f"blendspace.{name}", across, below))[1]
    assert ui.window.height <= 1000


async def test_sliders_steer_playback_and_baking_and_the_lists_undo(ui, tmp_path):
    await ui.demo()
    await ui.sidebar()
    slider = await ui.find("slider")
    await ui.play()
    await ui.drag(slider, (slider[0] - 40, slider[1]), steps=4)
    await ui.pause()
    assert ui.request[0] < 2.8
    await ui.undo()
    assert ui.request[0] == 3

    for operator, count in (
        ("remove_example", lambda: len(ui.space.examples)),
        ("bake", lambda: len(bpy.data.actions)),
    ):
        before = count()
        await ui.click(await ui.find(f"blendspace.{operator}", 0.25 if operator == "bake" else 0.83))
        await ui.settle()
        assert abs(count() - before) == 1
        await ui.undo()
        assert count() == before
    with ui.over():
        bpy.ops.blendspace.export(filepath=str(tmp_path / "table.json"))
    assert json.loads((tmp_path / "table.json").read_text())["examples"]


async def test_a_key_edit_is_read_once_and_a_bad_setting_is_one_message(ui, monkeypatch):
    await ui.demo()
    await ui.sidebar()
    reads, read = [], clips.read_clips
    monkeypatch.setattr(clips, "read_clips", lambda *given, **named: reads.append(1) or read(*given, **named))
    await ui.play()
    await ui.frames(4)
    await ui.pause()
    await ui.settle()
    assert not reads

    sprint = bpy.data.actions["Sprint"]
    for curve in all_curves(sprint):
        if curve.data_path == 'pose.bones["root"].location':
            for key in curve.keyframe_points:
                key.co.y *= 1.2
    sprint.update_tag()
    ui.area.tag_redraw()
    await ui.settle()
    # A new space reaches 1.4 times its fastest clip.
    assert len(reads) == 1 and ui.graph().model.plane.u.high == approx(1.4 * 6.6, abs=0.05)

    ui.space.axes[1].kind = "speed"
    ui.area.tag_redraw()
    await ui.settle()
    assert "more than once" in cache.peek(ui.space).error and ui.graph() is None
    await ui.screenshot("bad_setting")
    ui.space.axes[1].kind = "turn_rate"
    ui.area.tag_redraw()
    await ui.settle()
    assert ui.graph()


async def test_the_rig_panel_draws_what_was_found_and_corrects_a_foot(ui):
    await ui.demo()
    before = np.array(await ui.picture(), int)
    ui.rig.blend_spaces.show_profile = True
    await ui.checkpoint()
    assert (np.abs(np.array(await ui.picture(), int) - before).max(axis=-1) > 60).sum() > 500
    await ui.sidebar()
    await ui.click((ui.region("UI").x + 60, ui.region("UI").y + ui.region("UI").height - 18))  # Rig is the first panel.
    await ui.click(await ui.find("blendspace.pick_feet", 0.4))
    await ui.settle()
    await ui.click(await ui.find("bone", 0.4))
    await ui.type("foot.L")
    await ui.key("RET")
    await ui.settle()
    assert api.describe(ui.space)["feet"] == ["foot.L", "toe.R"]
    await ui.screenshot("rig_corrected")
    await ui.undo()
    assert api.describe(ui.space)["feet"] == ["toe.L", "toe.R"]


async def test_every_panel_draws(ui):
    await ui.demo()
    api.add_face(ui.space, ["Idle", "Walk", "Walk_Left"])
    api.annotate(ui.space, "Idle", note="Breathes a little too fast for a calm scene", tags="calm, base")
    panels = [getattr(bpy.types, name) for name in dir(bpy.types) if name.startswith("BLENDSPACE_PT_")]
    for panel in [panel for panel in panels if panel.bl_region_type == "UI"]:
        await ui.move((500, 960))
        with ui.over():
            bpy.ops.wm.call_panel(name=panel.__name__, keep_open=True)
        await turns(2)
        await ui.key("ESC")
