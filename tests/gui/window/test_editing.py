"""Editing examples and faces in the graph, and the graph's own window."""

import bpy
import numpy as np
from blendspace.blender_addon import api
from pytest import approx


def positions(space):
    return {example["name"]: list(example["position"].values()) for example in api.describe(space)["examples"]}


def selected(space):
    return {example.name for example in space.examples if example.select}


def faces(space):
    return [set(face) for face in api.describe_faces(space)["faces"]]


def manual(space, name):
    return [position.use_manual for position in space.examples[name].positions]


async def edit(ui):
    await ui.demo()
    await ui.click(ui.button("EDIT"))


async def test_a_dragged_example_is_manual_on_the_axes_that_moved_until_its_ghost_is_clicked(ui):
    await edit(ui)
    home = ui.example("Jog")
    await ui.drag(home, ui.at(3.2, 0) + np.array([0, 1]))
    assert manual(ui.space, "Jog") == [True, False]
    assert positions(ui.space)["Jog"] == approx([3.2, 0], abs=0.03)
    await ui.undo()
    assert manual(ui.space, "Jog") == [False, False]
    assert ui.example("Jog") == approx(home, abs=0.5)
    await ui.redo()
    assert ui.example("Jog") == approx(ui.at(3.2, 0), abs=1.5)

    await ui.drag(ui.example("Jog"), ui.at(3.45, -29), ctrl=True)
    assert positions(ui.space)["Jog"] == approx([3.5, -30], abs=1e-3)
    await ui.move(home)
    await ui.screenshot("ghost", ui.graph_box(8))
    await ui.click(home)
    assert manual(ui.space, "Jog") == [False, False]


async def test_a_drag_of_examples_can_be_cancelled_and_held_to_one_axis(ui):
    await edit(ui)
    before = positions(ui.space)
    await ui.press(ui.example("Run"))
    await ui.glide(ui.at(4.8, 30))
    assert ui.example("Run") == approx(ui.at(4.8, 30), abs=1.5)
    await ui.key("ESC")
    await ui.release()
    assert positions(ui.space) == before and not selected(ui.space)

    await ui.press(ui.example("Run"))
    await ui.glide(ui.at(4.8, 30))
    await ui.key("Y")
    await ui.release()
    assert manual(ui.space, "Run") == [False, True]
    await ui.key("G", alt=True)
    assert positions(ui.space) == before


async def test_a_face_is_made_from_the_selection_and_deleted_and_both_undo(ui):
    await edit(ui)
    corners = ["Walk", "Jog_Left", "Jog", "Walk_Left"]  # in an order that would make a bow tie
    for number, name in enumerate(corners):
        await ui.click(ui.example(name), shift=number > 0)
    await ui.key("F")
    assert faces(ui.space) == [set(corners)]
    assert "twisted" not in {problem.kind for problem in ui.graph().problems}
    await ui.undo()
    assert not faces(ui.space)
    await ui.redo()
    assert faces(ui.space) == [set(corners)]

    await ui.key("A", alt=True)
    assert not selected(ui.space) and ui.rig.select_get()
    await ui.click(ui.at(1.8, 40))
    assert selected(ui.space) == set(corners)
    await ui.key("X")
    await ui.screenshot("delete_menu", ui.graph_box(8))
    await ui.key("D")
    assert not faces(ui.space) and "Walk" in positions(ui.space)
    await ui.undo()
    assert faces(ui.space) == [set(corners)]
    await ui.redo()
    assert not faces(ui.space)


async def test_keys_over_the_graph_select_mute_duplicate_remove_and_add(ui):
    await ui.demo()
    await ui.move(ui.at(1, 30))
    await ui.key("TAB")
    assert bpy.context.screen.blend_space_graph.mode == "EDIT" and ui.rig.mode == "OBJECT"
    await ui.drag(ui.at(3.4, 25), ui.at(5.7, -25))
    assert selected(ui.space) == {"Run", "Sprint"}
    await ui.key("M")
    await ui.settle()
    assert "Run" not in positions(ui.space)
    await ui.click(ui.example("Run"))  # A muted example stays where it was, to be unmuted.
    await ui.key("M")
    await ui.settle()
    assert "Run" in positions(ui.space) and "Sprint" not in positions(ui.space)

    await ui.key("D", shift=True)
    await ui.key("RET")
    await ui.settle()
    assert positions(ui.space)["Run x1.2"] == approx([4.8, 0], abs=0.02)
    await ui.click(ui.at(2, -30), "RIGHTMOUSE")
    await ui.screenshot("context_menu")
    await ui.key("ESC")
    await ui.move(ui.at(3.3, -35))
    await ui.key("X")
    await ui.key("R")
    await ui.settle()
    assert "Run x1.2" not in positions(ui.space) and ui.rig is not None

    await ui.move(ui.at(3.3, 35))
    await ui.key("A", shift=True)
    await ui.type("Strafe_BL")
    await ui.key("RET")
    await ui.settle()
    assert positions(ui.space)["Strafe_BL"] == approx([3.3, 35], abs=0.5)
    await ui.undo()
    assert "Strafe_BL" not in positions(ui.space)


async def test_the_graph_moves_resizes_closes_and_opens_its_menus(ui):
    await ui.demo()
    before = np.array(ui.graph_box())
    title = before[[0, 3]] + (30, -12)
    await ui.drag(title, title + np.array([120, 60]))
    assert ui.graph_box() == approx(before + np.array([120, 60, 120, 60]))
    grip = np.array(ui.graph_box()[2:]) - 6
    await ui.drag(grip, grip + np.array([80, 40]))
    assert ui.graph_box() == approx(before + np.array([120, 60, 200, 100]))
    await ui.drag(title + np.array([120, 100]), (1590, 990))
    assert ui.graph_box()[2] <= ui.area.x + ui.area.width and ui.graph_box()[3] < ui.region("TOOL_HEADER").y

    for menu in ("heat", "options"):
        plain = np.array(await ui.picture())
        await ui.click(ui.button(menu))
        assert (np.array(await ui.screenshot(f"menu_{menu}")) != plain).any(axis=-1).sum() > 8000
        await ui.key("ESC")
    await ui.click(ui.button("close"))
    assert ui.graph() is None


async def test_any_two_of_three_axes_show_the_slice_at_the_request(ui):
    await ui.demo("Slope")
    api.add_axis(ui.space, "manual:tired")
    api.set_request(ui.space, {"tired": 0.5})
    await ui.settle()
    ui.space.view.up = "2"
    assert [scale.axis.name for scale in ui.graph().model.plane.scales] == ["speed", "manual:tired"]
    await ui.settle()
    await ui.click(ui.at(3, 0, 0.25))
    assert ui.request == approx([3, 10, 0.25], abs=0.03)
    ui.space.view.across = "2"
    assert [scale.axis.name for scale in ui.graph().model.plane.scales] == ["manual:tired", "speed"]
