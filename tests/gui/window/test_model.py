"""Solvers, extrapolated examples, layers, and combined, trajectory and dynamic spaces, in the window."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.checking import last_check
from blendspace.blender_addon.editing.training import Training, is_stale
from popovers import show


def actions(*names):
    return [bpy.data.actions[name] for name in names]


def matching(image, color):
    return int((np.abs(np.asarray(image, int) - np.multiply(color, 255)).max(axis=-1) < 30).sum())


async def test_an_extrapolated_example_is_made_from_two_and_slides_along_their_line(ui):
    await ui.demo()
    await ui.sidebar()
    bpy.context.screen.blend_space_graph.mode = "EDIT"
    await ui.click(ui.example("Run"))
    await ui.click(ui.example("Run_Left"), shift=True)
    await ui.key("E")
    await ui.settle()
    made = ui.example("Run to Run_Left at 1.5")
    run, left = ui.example("Run"), ui.example("Run_Left")
    assert made == pytest.approx(run + 1.5 * (left - run), abs=1)
    await ui.drag(made, run + 1.3 * (left - run) + (25, 0), steps=2)
    await ui.settle()
    assert ui.space.examples[-1].weight == pytest.approx(1.3, abs=0.08)
    assert not any(position.use_manual for example in ui.space.examples for position in example.positions)
    await ui.undo()
    assert ui.space.examples[-1].weight == 1.5

    ui.space.view.show_stage = True
    ui.look(at=(1.25, 0, 0.3), distance=6.4, tilt=61, turn=-14)
    with ui.over():
        bpy.ops.blendspace.go_to_example()
    await ui.checkpoint()
    await ui.screenshot("extrapolated")
    await show(ui, "example", "contacts", prefix="extrapolated")


async def test_training_can_be_cancelled_and_goes_stale_when_an_example_moves(ui):
    await ui.demo()
    api.set_preview(api.new_space(ui.rig, actions("Walk", "Jog", "Run"), ["speed"], name="Pace"))
    ui.space.solver = "network"
    await ui.sidebar()
    await ui.checkpoint()
    await ui.screenshot("network_untrained")
    await ui.click(await ui.find("blendspace.train_network"))
    await ui.until(lambda: Training.current and Training.current.fraction > 0)
    await ui.screenshot("network_training")
    await ui.key("ESC")
    assert Training.current is None and not ui.space.trained

    with ui.over():
        bpy.ops.blendspace.train_network("INVOKE_DEFAULT", True)
    await ui.until(lambda: Training.current is None, seconds=300)
    await ui.settle()
    assert ui.space.trained and not is_stale(ui.space)
    api.set_position(ui.space, "Jog", {"speed": 2.0})
    await ui.checkpoint()
    assert is_stale(ui.space)
    await show(ui, "solver", prefix="network")


async def test_a_combined_space_is_scrubbed_and_edits_no_member(ui):
    await ui.demo()
    await ui.sidebar()
    await ui.move((600, 700))
    with ui.over():
        bpy.ops.blendspace.combine("INVOKE_DEFAULT")
    await ui.screenshot("combine_dialog")
    await ui.key("ESC")
    with ui.over():
        bpy.ops.blendspace.combine(
            spaces=[{"name": name, "use": True, "summary": ""} for name in ("Locomotion", "Strafe")]
        )
    bpy.context.screen.blend_space_graph.mode = "EDIT"
    ui.space.view.show_stage = True
    await ui.checkpoint()
    await ui.drag(ui.example("Run"), ui.at(2.0, 10, 0), steps=2)
    await ui.settle()
    assert ui.request[:2] == pytest.approx([2.0, 10], abs=1) and ui.request[0] == pytest.approx(2.0, abs=0.05)
    members = [api.find_space(name) for name in ("Locomotion", "Strafe")]
    assert not any(p.use_manual for member in members for e in member.examples for p in e.positions)
    await ui.screenshot("combined")
    await show(ui, "axes", "solver", "improve", prefix="combined")


async def test_a_trajectory_is_scrubbed_as_an_arc_and_drawn_on_the_ground(ui):
    await ui.demo()
    await ui.sidebar()
    with ui.over():
        bpy.ops.blendspace.add_axis(kind="trajectory")
    ui.space.view.heat_map = "DOMINANT"
    ui.look(at=(-0.3, -1.0, 0.0), distance=9.5, tilt=55, turn=20)
    await ui.checkpoint()
    graph = ui.graph()
    await ui.click(ui.on_window(graph.chart.pixels(np.array([2.2, np.radians(25), 0]))))
    await ui.settle()
    assert len(ui.request) == 12
    assert ui.space.arc_speed == pytest.approx(2.2, abs=0.03) and ui.space.arc_turn_rate == pytest.approx(25, abs=1)
    with_path = matching(await ui.screenshot("trajectory"), graph.style.measured[:3])
    ui.space.view.show_path = False
    assert matching(await ui.picture(), graph.style.measured[:3]) < with_path - 200

    ui.space.view.show_path, ui.space.dynamic, ui.space.arc_turn_rate = True, True, -120
    await ui.checkpoint()
    await ui.screenshot("trajectory_out_of_reach")
    await show(ui, "trajectory", "smoothing", "axes", "example", "graph", "faces", prefix="trajectory")


async def test_the_options_and_the_comparison_of_solvers_draw(ui):
    await ui.demo()
    api.set_preview(api.new_space(ui.rig, actions("Walk", "Jog", "Run"), ["speed"], name="Pace"))
    api.add_extrapolated(ui.space, "Jog", "Run", 1.6)
    api.set_joint_mask(ui.space, [ui.rig.pose.bones[1].name], children=True)
    api.set_request(ui.space, {"speed": cache.compiled(ui.space).ranges[0, 1] - 0.1})
    ui.space.virtual_grid = ui.space.use_extraction = True
    await ui.sidebar()
    await ui.checkpoint()
    await ui.screenshot("negative_curves")
    await show(ui, "options", "solver", "layer", "extraction")
    with ui.over():
        bpy.ops.blendspace.compare_solvers()
    assert len(last_check(ui.space)["solvers"]) == 8
    await show(ui, "solver", prefix="compared")
