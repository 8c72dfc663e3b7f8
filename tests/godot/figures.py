"""Prints the table of docs/godot.md: make godot-test ARGS="-s tests/godot/figures.py" """

import bpy
import pytest
from blendspace.blender_addon import api
from godot.engine import at_examples, between_examples, compare, run

REQUESTS = 30


def report(title, space, project):
    exported = api.export(space, project, "godot")
    run(project, "--import")
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    print()
    for where, requests in (("at", at_examples(space)), ("between", between_examples(space, REQUESTS))):
        for player, found in compare(project, space, exported, requests, by_phase=where == "between").items():
            cells = [
                f"{found[name].mean():.{digits}f} / {found[name].max():.{digits}f}"
                for name, digits in (("velocity", 3), ("turn", 2))
            ]
            cells.append(f"{100 * found['pose'].mean():.2f} / {100 * found['worst_joint'].max():.2f}")
            print("", title, where, player, *cells, "", sep=" | ")


@pytest.mark.parametrize("name", ["Locomotion", "Strafe", "Gaits"])
def test_demo(demo, name, tmp_path):
    report(name, api.find_space(name, demo), tmp_path)


def test_robot(shared, tmp_path):
    patterns = ["Idle-cycle", "Walk-cycle", "Turn*t-cycle"]
    loaded = api.load_inputs([shared / "data" / "rig_godot_red_robot"], patterns=patterns)
    bpy.context.scene.collection.objects.link(loaded.rig)
    report("Robot", api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"]), tmp_path)


def test_mocap(shared, tmp_path):
    patterns = ["16_1[1-9]", "16_2?", "16_3[0-9]"]
    loaded = api.load_inputs([shared / "data" / "cmu_16_speed_turn"], scale=0.056444, patterns=patterns)
    report("CMU", api.new_space(loaded.rig, loaded.actions, ["speed", "turn_rate"], cycles=True), tmp_path)
