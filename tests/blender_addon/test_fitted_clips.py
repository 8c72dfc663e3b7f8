"""Exports, played by models of the engines. engine_figures.py does the same over whole spaces."""

import pytest
from blendspace.blender_addon import api
from engines.models import Model, misses
from engines.seeded import deliverable, within_limits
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
    made = api.export(space, tmp_path, engine, grid=[3])
    model, (requests, seconds) = Model(engine, made, TOES), deliverable(space, 40)
    for name, found in misses(model, requests, seconds).items():
        assert within_limits(name, found, requests).all() or (
            name in ("cadence", "travel_angle") and within_limits(name, found, requests).mean() >= 0.9
        ), (name, found.max())
    assert len(model.clips) <= 64 and made["fit"][space.name]["speed"]["worst"] < 0.03
    standing = model.play({"speed": 0})
    assert standing["speed"] < 1e-3 and standing["seconds"] == pytest.approx(3.6)
