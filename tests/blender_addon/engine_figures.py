"""Prints the table of docs/engines.md: make test ARGS="-s -n 0 tests/blender_addon/engine_figures.py" """

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from engines.models import Model, misses
from engines.seeded import deliverable, within_limits

ENGINES = pytest.mark.parametrize("engine", ["godot", "unity", "unreal"])
DIGITS = {"speed": 3, "turn_rate": 2, "travel_angle": 2, "slide": 3, "cadence": 1}


def report(title, space, engine, folder, toes=("toe.L", "toe.R")):
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    model, (requests, seconds) = (
        Model(engine, api.export(space, folder, engine, grid=[3]), toes),
        deliverable(space, 100),
    )
    found = misses(model, requests, seconds)
    cells = [
        "{:.{digits}f}/{:.{digits}f}".format(
            *np.multiply([own.mean(), own.max()], 100 if name == "cadence" else 1), digits=DIGITS[name]
        )
        + f" ({within_limits(name, own, requests).sum()})"
        for name, own in found.items()
    ]
    print(
        "\n",
        title,
        engine.title(),
        "+".join(str(len(set(node.clips))) for node in model.nodes.values()),
        *cells,
        "",
        sep=" | ",
    )


@ENGINES
@pytest.mark.parametrize(("title", "name"), [("Demo, speed by turn", "Locomotion"), ("Demo, strafe", "Strafe")])
def test_demo(title, name, engine, tmp_path):
    report(title, api.find_space(name, api.add_demo()), engine, tmp_path)


@ENGINES
@pytest.mark.parametrize(
    ("title", "axis"), [("Three clips, speed by turn", "turn_rate"), ("Three clips, strafe", "travel_angle")]
)
def test_three_clips(title, axis, engine, tmp_path):
    rig = api.add_demo()
    actions = [bpy.data.actions[name] for name in ("Idle", "Walk", "Run")]
    report(title, api.new_space(rig, actions, ["speed", axis]), engine, tmp_path)


@ENGINES
def test_mocap(shared, engine, tmp_path):
    patterns = ["16_1[1-9]", "16_2?", "16_3[0-9]"]
    loaded = api.load_inputs([shared / "data" / "cmu_16_speed_turn"], scale=0.056444, fps=30, patterns=patterns)
    space = api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True)
    report("CMU 16", space, engine, tmp_path, ("LeftToeBase", "RightToeBase"))
