"""Annotation, faces, and the graph's and the stage's geometry on real spaces. tests/gui has what needs a window."""

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.blender_addon.demo.character import add_character
from blendspace.blender_addon.overlay import state
from blendspace.core.view import heat_map, reach_region, stage
from blendspace.core.view.canvas import Box
from blendspace.core.view.plot import Hit, Plot
from blendspace.core.view.style import Style
from pytest import approx

KITE = ["Idle", "Walk", "Jog_Left", "Jog_Right", "Run"]


def space_of(names, axes=("speed", "turn_rate")):
    rig, actions = add_character(bpy.context.scene)
    return api.new_space(rig, [actions[name] for name in names], axes, loop=True)


def model_of(space):
    cache.compiled(space)
    return state.model_of(space, bpy.context.scene, cache.peek(space))


def finished(work):
    return [result for result in work if result is not None]


def test_faces_follow_their_examples_through_reordering_renaming_removing_and_saving(tmp_path):
    space = space_of(KITE)
    face = api.add_face(space, ["Run", "Walk", "Jog_Left"])
    api.add_face(space, ["Walk", "Jog_Right", "Idle"])
    space.examples.move(4, 0)
    bpy.data.actions["Run"].name = "Dash"
    api.remove_example(space, "Jog_Right")
    api.add_example(space, bpy.data.actions["Walk_Right"])
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "faces.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "faces.blend"))
    space = api.find_space()
    assert api.describe_faces(space)["faces"] == [[name.replace("Run", "Dash") for name in face]]
    api.add_face(space, ["Walk_Right", "Dash", "Walk"])
    assert len(api.describe_faces(space)["faces"]) == 2, "the removed example's face does not pass to the new one"


def test_generated_faces_are_sound_can_be_edited_and_leave_the_blend_alone():
    space = space_of(KITE)
    before = api.evaluate(space, {"speed": 2, "turn_rate": 10})
    assert api.generate_faces(space) == 4 and api.describe_faces(space)["problems"] == []
    assert api.remove_faces(space, ["Idle", "Walk", "Jog_Left"]) == 1
    assert [problem["kind"] for problem in api.describe_faces(space)["problems"]] == ["hole"]
    assert api.evaluate(space, {"speed": 2, "turn_rate": 10}) == before
    space.examples["Run"].mute = True
    assert len(api.describe_faces(space)["faces"]) == 3 and len(model_of(space).faces) == 1
    with pytest.raises(api.BlendSpaceError, match="Unmute"):
        api.add_face(space, ["Run", "Walk", "Jog_Left"])


def test_a_duplicate_keeps_its_settings_moves_with_its_playback_and_is_in_no_face():
    space = space_of(KITE)
    api.generate_faces(space)
    api.annotate(space, "Walk", note="Tired", color=(1, 0, 0), tags=["a", "b"])
    api.set_position(space, "Walk", {"speed": 1.5})
    made = api.duplicate_example(space, "Walk", 1.2)
    assert (made.note, made.tags, made.color[:]) == ("Tired", "a, b", (1, 0, 0))
    assert [position.use_manual for position in made.positions] == [True, False]
    mark = model_of(space).marks[-1]
    assert (mark.name, mark.kind) == ("Walk x1.2", "scaled")
    assert (mark.position[0], mark.extracted[0]) == approx((1.8, 1.68), abs=1e-3)
    assert all(mark.name not in face for face in api.describe_faces(space)["faces"])
    with pytest.raises(api.BlendSpaceError, match="from 0 to 1"):
        api.annotate(space, "Walk", note="Lost", color=(255, 0, 0))
    assert space.examples[1].note == "Tired"


def test_the_pointer_finds_examples_ghosts_the_request_and_buttons():
    space = space_of(KITE)
    api.set_position(space, "Walk", {"turn_rate": 20})
    request = np.array([3.0, 0.0])
    graph = Plot(model_of(space), Box(0, 0, 440, 410), Style(), request)
    assert graph.hit(graph.points[2] + 3, request) == Hit("example", 2)
    assert graph.hit(graph.labels[Hit("example", 4)].centre, request) == Hit("example", 4)
    assert graph.hit(graph.chart.pixels(np.array([1.4, 0])), request) == Hit("ghost", 1)
    assert graph.hit(graph.chart.pixels(request), request) == Hit("request")
    assert [graph.hit(box.centre, request).part for _, _, box in graph.frame.buttons][-2:] == ["EDIT", "SCRUB"]
    assert graph.hit(np.array([441, 200]), request) is None


def test_the_hull_of_a_compass_is_the_arc_that_is_reached_at_full_speed():
    model = model_of(space_of(["Idle", "Strafe_F", "Strafe_FL", "Strafe_L"], ["speed", "travel_angle"]))
    (band,) = finished(reach_region.probed_band(model.space.unwarped, model.plane, np.zeros(2)))
    (warped,) = finished(reach_region.probed_band(model.space, model.plane, np.zeros(2)))
    assert warped[:, 1, 1] == approx(1, abs=0.02)
    angles = np.degrees(model.plane.u.value(band[:, 0, 0]))
    assert band[(angles > -0.1) & (angles < 90.1), 1, 1] == approx(1 / 1.4, abs=0.02)
    assert np.nan_to_num(band[(angles < -5) | (angles > 95), 1, 1]).max() < 0.05


def test_a_heat_map_refines_without_solving_a_point_twice(monkeypatch):
    model = model_of(space_of(KITE))
    asked, weights = [], model.space.weights
    monkeypatch.setattr(model.space, "weights", lambda queries: asked.append(len(queries)) or weights(queries))
    levels = finished(heat_map.sampled(model.space, model.plane, np.zeros(2), heat_map.HEAT_MAPS["WEIGHT"]))
    assert [len(level) for level in levels] == [5, 9, 17, 33] and sum(asked) == 33**2
    assert levels[-1][32, 16, 4] == approx(1, abs=1e-3), "Run, at the fastest and straight on"
    errors = heat_map.errors_at(model.space, np.array([[2.0, 0.1], [5.6, 2.0]]))
    assert errors[0, 0] < 0.5 and errors[1, 0] > 10
    assert len({kind.number for kind in heat_map.HEAT_MAPS.values()}) == len(heat_map.HEAT_MAPS)


def test_the_stage_stands_small_figures_at_their_positions_with_a_third_axis_up():
    space = space_of([*KITE, "Run_Uphill"], ["speed", "turn_rate", "slope"])
    space.warp.enabled = False
    model = model_of(space)
    idle, _, left, right, run, uphill = stage.Stage(model, None, 2.0, 0.25, Style()).spots
    assert 0 < idle[0] < run[0] and left[1] > right[1] and uphill[2] > 1 and abs(run[2]) < 1e-3
