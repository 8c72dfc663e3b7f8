"""Exports, played by models of the engines. engine_figures.py does the same over whole spaces."""

import json

import numpy as np
import pytest
from blendspace.blender_addon import api, cache
from blendspace.core.fitting.frame_rate import needs_more_keys
from engines.models import Model, misses
from engines.seeded import deliverable, within_limits
from game_files import glb
from mannequins import TOES, add, mannequin


@pytest.mark.parametrize(
    ("engine", "axis", "reach"),
    [("unity", "turn_rate", 40), ("unreal", "travel_angle", 45), ("godot", "turn_rate", 40)],
)
def test_an_engine_delivers_what_is_asked_of_an_idle_and_a_walk(tmp_path, engine, axis, reach):
    """The idle lasts 3.6 s, and every turn and direction is warped."""
    rig = mannequin()
    space = api.new_space(rig, [add(rig, name) for name in ("Idle", "Walk")], ["speed", axis])
    for own, ends in zip(space.axes, [(0, 1.4), (0, reach)], strict=True):
        own.use_range, (own.minimum, own.maximum) = True, ends
    made = api.export(space, tmp_path, engine, grid=[33])
    assert made["error"]["motion"]["speed"]["mean"] < 5e-4  # A reader plays the same clips by a timing of its own.
    model, (requests, seconds) = Model(engine, made, TOES), deliverable(space, 40)
    for name, found in misses(model, requests, seconds).items():
        assert within_limits(name, found, requests).all(), (name, found.max())
    assert len(model.clips) <= 64 and made["fit"][space.name]["speed"]["worst"] < 0.03
    standing = model.play({"speed": 0})
    assert standing["speed"] < 1e-3 and standing["seconds"] == pytest.approx(3.6)


def test_a_strafe_at_a_run_keeps_its_feet_in_every_direction_and_its_hips_do_not_keep_swinging(tmp_path):
    rig = mannequin()
    space = api.new_space(rig, [add(rig, name) for name in ("Idle", "Walk", "Run")], ["speed", "travel_angle"])
    made = api.export(space, tmp_path, "unreal", grid=[3])
    model, (requests, seconds) = Model("unreal", made, TOES), deliverable(space, 40)
    found = misses(model, requests, seconds)
    for name in ("speed", "travel_angle", "slide"):  # Blender's cadence in the side shuffle is left out with it.
        assert within_limits(name, found[name], requests).mean() >= 0.95, name
        assert within_limits(name, found[name] / 1.6, requests).all(), (name, found[name].max())
    assert all(len(set(node.clips)) <= 64 for node in model.nodes.values())
    for speed in (0.3, 1.4, 5.0):
        states = []
        for angle in (0, 91, 89, 97, 89, 91, 83):
            assert model.play({"speed": speed, "travel_angle": angle})["travel_angle"] == pytest.approx(angle, abs=3)
            states.append(model.state)
        assert states == ["Strafe"] * 3 + ["StrafeBack"] * 3 + ["Strafe"]


def test_a_run_whose_feet_are_down_for_four_frames_gets_twice_the_keys():
    rig = mannequin()
    walk, jog, run = (add(rig, name) for name in ("Walk", "Jog", "Run"))
    spaces = [api.new_space(rig, [walk, fastest], ["speed"]) for fastest in (jog, run)]
    assert [needs_more_keys(cache.compiled(space)) for space in spaces] == [False, True]


def test_a_table_of_three_axes_keeps_the_speed_backwards_on_a_hill_and_warns_only_of_wrong_motion(tmp_path):
    rig = mannequin()
    space = api.new_space(rig, [add(rig, "Walk")], ["speed", "travel_angle", "slope"])
    space.axes[0].use_range, space.axes[0].minimum, space.axes[0].maximum = True, 0.8, 1.6
    made = api.export(space, tmp_path / "go.glb", "glb", mesh=False, grid=[3, 5, 3])
    table, (document, floats) = json.loads((tmp_path / "go.table.json").read_text()), glb(tmp_path / "go.glb")
    travel = {}
    for clip in document["animations"]:
        (moves,) = (one for one in clip["channels"][:3] if one["target"]["path"] == "translation")
        assert document["nodes"][moves["target"]["node"]]["name"] == "root"
        sampler = clip["samplers"][moves["sampler"]]
        travel[clip["name"]] = np.append(floats(sampler["output"])[-1], floats(sampler["input"])[-1])
    for point in (one for one in table["grid"] if one["requested"][0] == pytest.approx(1.2)):
        *moved, seconds = sum(weight * travel[table["examples"][row]["clip"]] for row, weight in point["weights"])
        assert np.linalg.norm(moved) / seconds == pytest.approx(1.2, rel=0.04), point["requested"]
    # Half way between two of four directions, a mix goes 29% too slowly.
    assert made["error"]["motion"]["speed"]["worst"] == pytest.approx(0.29 * 1.6, rel=0.25)
    assert any("misses speed by" in warning for warning in made["warnings"])

    turning = api.new_space(rig, [add(rig, "Idle"), add(rig, "Run")], ["speed", "turn_rate"])
    made = api.export(turning, tmp_path / "turn.glb", "glb", mesh=False)
    assert made["error"]["motion"]["speed"]["mean"] < 0.005 and not made["warnings"]
