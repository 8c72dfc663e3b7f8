"""Moving axes and spaces in their lists."""

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.editing.request_keys import key_request
from playback import add_object
from pytest import approx


@pytest.fixture
def rig():
    rig = bpy.context.view_layer.objects.active = add_character(bpy.context.scene)[0]
    api.add_preset(rig, "speed", space_name="Other")
    api.add_preset(rig, "speed_turn_slope", space_name="Main")
    return rig


def requests(rig, frame):
    bpy.context.scene.frame_set(frame)
    spaces = rig.evaluated_get(bpy.context.evaluated_depsgraph_get()).blend_spaces.spaces
    return {(space.name, axis.axis_name): axis.value for space in spaces for axis in space.axes}


def test_keys_strips_and_drivers_stay_on_their_axis(rig):
    other, main = rig.blend_spaces.spaces
    key_request(main, {1: {1: 10.0}, 20: {1: 30.0}})
    animation = rig.animation_data
    animation.action.name = "Turning"
    animation.nla_tracks.new().strips.new("Turning", 1, animation.action)
    animation.action = None
    key_request(main, {1: {0: 1.0}, 20: {0: 2.0}})
    key_request(other, {1: {0: 3.0}, 20: {0: 4.0}})
    main.axes[2].driver_add("value").driver.expression = "frame / 4"
    needle = add_object("Needle")
    driver = needle.driver_add("location", 0).driver
    driver.type, (target,) = "SUM", driver.variables.new().targets
    target.id, target.data_path = rig, main.axes[0].path_from_id("value")

    expected = {("Other", "speed"): 4, ("Main", "speed"): 2, ("Main", "turn_rate"): 30, ("Main", "slope"): 5}
    for change in (
        lambda: api.move_axis(api.find_space("Main"), "speed", 2),
        lambda: bpy.ops.blendspace.move_space(direction="UP"),
        lambda: bpy.ops.blendspace.move_axis(direction="UP"),
    ):
        change()
        requests(rig, 1)
        assert requests(rig, 20) == approx(expected) and needle.location.x == approx(2)
    main = rig.blend_spaces.active
    assert rig.blend_spaces.spaces.keys() == ["Main", "Other"] and main.name == "Main"
    assert [axis.axis_name for axis in main.axes] == ["turn_rate", "speed", "slope"]
    api.remove_axis(main, "turn_rate")
    requests(rig, 1)
    assert requests(rig, 20)["Main", "speed"] == approx(2) and needle.location.x == approx(2)


@pytest.mark.parametrize(
    ("preset", "solver"), [("speed_turn", "faces"), ("speed_turn_slope", "faces"), ("speed_turn", "projected")]
)
def test_the_blend_is_the_same_with_its_axes_in_another_order(rig, preset, solver):
    space = api.add_preset(rig, preset)
    api.set_position(space, "Jog", {"speed": 2.2})
    api.generate_faces(space)
    space.solver = solver
    api.set_request(space, {"speed": 2.0, "turn_rate": 15})
    before, faces = api.evaluate(space), api.describe_faces(space)
    api.move_axis(space, 0, 1)
    after = api.evaluate(api.move_space(space, -9))
    assert after["weights"] == approx(before["weights"], abs=1e-5) and after["warnings"] == before["warnings"]
    assert after["measured"] == approx(before["measured"], abs=1e-4)
    assert len(api.describe_faces(rig.blend_spaces.spaces[0])["problems"]) == len(faces["problems"])


def test_a_trajectory_moves_as_a_whole_and_a_move_stops_at_the_end(rig):
    space = api.add_preset(rig, "trajectory")
    api.add_axis(space, "manual:mood")
    names = [axis.axis_name for axis in space.axes]
    api.move_axis(space, "mood", 1)
    assert [axis.axis_name for axis in space.axes] == names
    api.move_axis(space, "trajectory", 1)
    assert [axis.axis_name for axis in space.axes] == [names[-1], *names[:-1]]
