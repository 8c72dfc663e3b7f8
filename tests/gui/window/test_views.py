"""Every kind of view draws, and is legible. The screenshots are for people to look at."""

import itertools

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.overlay import jobs
from blendspace.blender_addon.overlay.stage import staging
from bpy_extras.view3d_utils import location_3d_to_region_2d
from layouts import LAYOUTS, make_space


async def shoot(ui, name):
    ui.area.tag_redraw()
    await ui.settle()
    graph = ui.graph()
    for a, b in itertools.combinations(graph.labels.values(), 2):
        assert a.right <= b.left or b.right <= a.left or a.top <= b.bottom or b.top <= a.bottom
    for text in (*graph.back.texts, *graph.front.texts):
        assert graph.frame.box.holds((text.x, text.y))
        assert text.upright or text.x + graph.style.width(text.string) <= graph.frame.box.right
    return np.array(await ui.screenshot(name, ui.graph_box(8)))


@pytest.mark.parametrize("count", [4, 40])
@pytest.mark.parametrize("layout", LAYOUTS)
async def test_each_layout_is_legible_at_both_scales(ui, layout, count):
    await ui.demo()
    space = make_space(ui.rig, layout, count)
    api.generate_faces(space)
    bpy.context.screen.blend_space_graph.size = (440, 410)
    for scale in (1, 2):
        bpy.context.preferences.view.ui_scale = scale
        space.view.show_stage, space.view.heat_map = False, "NONE"
        plain = await shoot(ui, f"{layout}_{count}_x{scale}")
        graph = ui.graph()
        assert graph.style.scale == pytest.approx(scale, rel=0.1)
        named = [hit for hit in graph.labels if hit.part == "example"]
        assert len(named) >= (3 if count == 4 else 8)
        # The marker of an example that is in the slice shows in its own colour.
        index = int(graph.nearness.argmax())
        x, y = np.round(ui.on_window(graph.points[index]) - ui.graph_box(8)[:2]).astype(int)
        assert np.abs(plain[-y, x] - 255 * graph.model.colors[index, :3]).max() < (25 if layout != "solid" else 60)

        if layout == "solid":
            space.view.show_stage = True
            bpy.context.screen.blend_space_graph.show = False
            ui.look(at=(2.4, 0, 1.0), distance=8 + 1.5 * scale, tilt=66, turn=16)
            await ui.screenshot(f"stage_{count}_x{scale}")
            bpy.context.screen.blend_space_graph.show = True
        else:
            space.view.heat_map = "DOMINANT"
            heated = await shoot(ui, f"{layout}_heat_{count}_x{scale}")
            assert (heated != plain).any(axis=-1).mean() > 0.02


async def test_heat_maps_appear_before_they_are_finished_and_stop_when_turned_off(ui):
    await ui.demo()
    ui.space.active_example = 3
    before = np.array(await ui.picture(ui.graph_box()))
    for name in ("WEIGHT", "ERROR", "stride_trim"):
        ui.space.view.heat_map = name
        await ui.until(lambda: ui.graph().has_heat)
        assert name == "WEIGHT" or jobs.is_busy()
        if name == "WEIGHT":
            await ui.settle()
        now = np.array(await ui.screenshot(f"heat_{name.lower()}", ui.graph_box()))
        assert (now != before).any(axis=-1).mean() > 0.03
        before = now
    ui.space.view.heat_map = "NONE"
    await ui.until(lambda: not jobs.is_busy(), seconds=2)


async def test_every_kind_of_space_draws_and_scrubs_however_odd(ui):
    await ui.demo()
    actions = bpy.data.actions
    strafes = [action for action in actions if action.name.startswith("Strafe_")]
    api.new_space(ui.rig, strafes, ["travel_angle"], name="Ring")
    api.new_space(ui.rig, [actions["Walk"]], ["speed", "turn_rate"], name="One")
    api.new_space(ui.rig, [actions["Walk"], actions["Walk"], actions["Run"]], ["speed", "turn_rate"], name="Collinear")
    api.new_space(ui.rig, strafes, ["speed", "turn_rate", "travel_angle", "slope", "manual:mood"], name="Five")
    for name in ("Slope", "Start", "Pivot", "Aim", "Ring", "One", "Collinear", "Five"):
        space = api.find_space(name)
        api.set_preview(space)
        space.view.show_stage, space.view.grid = True, "BAKE"
        if name not in ("One", "Collinear", "Five"):
            api.generate_faces(space)
        await ui.settle()
        before, box = ui.request, ui.graph().chart.box
        await ui.click(ui.on_window(box.centre + np.array([0.21 * box.width, 0.17 * box.height])))
        assert ui.request != before
        await shoot(ui, f"space_{name.lower()}")


async def test_problems_are_drawn_where_they_are(ui):
    await ui.demo()
    space = ui.space
    api.generate_faces(space)
    api.remove_faces(space, ["Sprint", "Run", "Run_Left", "Run_Right"])
    api.add_face(space, ["Idle", "Turn_Right", "Jog_Right"])
    api.annotate(space, "Jog", note="Retake: the left arm is stiff", tags=["mocap", "todo"], color=(1, 0.8, 0.2))
    api.set_position(space, "Walk_Left", {"speed": 1.9, "turn_rate": 42})
    api.set_request(space, {"speed": 5.2, "turn_rate": 45})
    space.view.grid = "EXPORT"
    await ui.checkpoint()
    graph = ui.graph()
    places = {problem.kind: point for problem, point in zip(graph.problems, graph.problem_points, strict=True)}
    assert {"hole", "overlap", "unused"} <= places.keys()
    assert ui.on_window(places["unused"]) == pytest.approx(ui.example("Sprint"), abs=1)
    await ui.move(ui.example("Jog"))
    await shoot(ui, "problems")


async def test_the_stage_adds_nothing_to_the_file_and_moves_with_the_frame(ui):
    await ui.demo()
    ui.look(at=(3, 0, 0.3), distance=5, tilt=60, turn=0)
    api.set_preview(ui.space, False)
    bpy.context.screen.blend_space_graph.show = False
    box, counts = (400, 300, 1100, 800), (len(bpy.data.objects), len(bpy.data.meshes))
    bare = np.array(await ui.picture(box))
    ui.space.view.show_stage = True
    await ui.settle()
    first = np.array(await ui.picture(box))
    bpy.context.scene.frame_set(6)
    ui.area.tag_redraw()
    later = np.array(await ui.picture(box))
    assert (first != bare).any(axis=-1).sum() > 5000
    assert (first != later).any(axis=-1).sum() > 2000
    assert (len(bpy.data.objects), len(bpy.data.meshes)) == counts


async def test_a_click_on_a_figure_of_the_grid_goes_there_and_can_be_undone(ui):
    await ui.demo()
    ui.look(at=(2.6, 0, 0.2), distance=5.5, tilt=58, turn=0)
    bpy.context.screen.blend_space_graph.show = False
    ui.space.view.show_stage, ui.space.view.stage_figures, ui.space.view.stage_points = True, "GRID", 5
    await ui.checkpoint()
    with ui.over():
        stage = staging.last_stage(bpy.context, ui.space)
        pixel = location_3d_to_region_2d(ui.region(), bpy.context.region_data, stage.spots[8] + (0, 0, 0.25))
    before = ui.request
    await ui.click(ui.on_window(pixel[:]))
    await ui.screenshot("stage_grid")
    assert ui.request == pytest.approx(stage.grid.queries[8] * (1, 180 / np.pi), abs=1e-3) and ui.request != before
    await ui.undo()
    assert ui.request == before
