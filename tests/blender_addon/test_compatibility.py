"""Files that earlier releases saved, and the names that scripts use, keep working."""

import csv
import json
import shutil
from pathlib import Path

import bpy
import compatibility
import pytest
import surface
from blendspace.blender_addon import api
from blendspace.blender_addon.demo.character import add_character
from blendspace.core.formats.cryengine.files import convert
from blendspace.core.inbetween import model
from compatibility import assert_holds
from playback import key_data

FIXTURES = Path(__file__).parents[1] / "fixtures"


def expected(name):
    return json.loads((FIXTURES / f"{name}.expected.json").read_text())


@pytest.mark.parametrize("name", ["spaces-1", "graph-1"])
def test_a_saved_blend_keeps_its_settings_and_its_motion(name):
    bpy.ops.wm.open_mainfile(filepath=str(FIXTURES / f"{name}.blend"))
    saved = expected(name)
    assert_holds(json.loads(json.dumps(compatibility.settings())), saved["stored"])
    for space in bpy.data.objects["Rig"].blend_spaces.spaces:
        ranges, space.warp.enabled = api.describe(space)["axes"], False  # Warping changes slow walks: see CHANGELOG.md.
        assert api.describe(space)["axes"] == ranges
    assert_holds(compatibility.results(graph=name == "graph-1"), saved["results"])


def test_a_job_file_keeps_its_meaning(tmp_path):
    for name in ("jobs-1.toml", "spaces-1.blend"):
        shutil.copy(FIXTURES / name, tmp_path)
    (job,) = api.run_batch(tmp_path / "jobs-1.toml")["jobs"]
    assert (job["name"], job["status"], job["error"]) == ("at 2", "done", None) and (tmp_path / "state").is_dir()
    bakes = job["steps"][1]["result"]["actions"]
    assert [bake["name"] for bake in bakes] == ["Built_speed2.5_turn10_in_place", "Built_speed2_turn0_in_place"]
    assert bakes[0]["measured"] == pytest.approx({"speed": 2.5, "turn_rate": 10}, abs=0.01)
    with (tmp_path / "out" / "table2.csv").open(encoding="utf-8-sig") as file:
        points = [[float(row[axis]) for axis in ("speed", "turn_rate")] for row in csv.DictReader(file)]
    assert points == [pytest.approx([speed, turn], abs=0.01) for turn in (-40, 40) for speed in (1, 2, 3)]


def test_a_cryengine_json_gives_the_same_xml(tmp_path):
    convert(FIXTURES / "bspace-1.json", tmp_path / "again.bspace")
    assert (tmp_path / "again.bspace").read_text("utf-8") == (FIXTURES / "bspace-1.expected.bspace").read_text("utf-8")


def test_a_model_generates_the_same_and_still_fits_its_rig():
    assert_holds(compatibility.generated(model.load(FIXTURES / "model-1.npz")), expected("model-1")["generated"])
    rig, actions = add_character(bpy.context.scene)
    for name, path in (("Eased", None), ("Learnt", FIXTURES / "model-1.npz")):
        api.inbetween(rig, actions["Walk"], [(12, 18)], model=path, name=name)
    assert key_data(bpy.data.actions["Eased"]) != key_data(bpy.data.actions["Learnt"])


def test_nothing_public_is_removed_or_changed():
    promised = surface.LIST.read_text().splitlines()
    assert len(promised) > 500 and not sorted(set(promised) - surface.surface())
