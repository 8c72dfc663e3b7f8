"""Bone maps, and retargeting by the command, a job file and the operators."""

import json

import bpy
import numpy as np
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.loading import find_rig, save_blend
from blendspace.blender_addon.properties import settings
from characters import Character, skin_with_boxes
from clip_files import export, sampled, write_bvh
from playback import key_data, play
from pytest import approx
from retargets import RIGS, STOCKY, Played, assert_follows, demo_beside, retargeted, stocky

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")


@pytest.fixture
def files(tmp_path, monkeypatch):
    """A folder with `clips.blend` and `hero.blend`. It gives the walk's playback."""
    monkeypatch.chdir(tmp_path)
    source = Character.demo("Idle", "Walk", "Jog", travels=True).build()
    export(tmp_path / "clips.blend")
    walk = Played.of(source, bpy.data.actions["Walk"], RIGS["demo"])
    skin_with_boxes(stocky().build(), {"Toe_l": (0.16, -0.25, 0), "Toe_r": (-0.16, -0.25, 0), "Skull": (0, 0, 1.6)})
    export(tmp_path / "hero.blend")
    return walk


def run(capfd, line, code=0):
    capfd.readouterr()
    assert main([*line.split(), "--json"]) == code
    return json.loads(capfd.readouterr().out)


@pytest.mark.parametrize("ending", ["blend", "glb", "fbx"])
def test_the_command_writes_the_character_with_the_clips(files, capfd, ending):
    result = run(capfd, f"retarget clips.blend --to hero.blend --out out.{ending}")
    assert sorted((one["name"], one["source"]) for one in result["actions"]) == [
        (n, n) for n in ("Idle", "Jog", "Walk")
    ]
    assert (result["map"]["forearm.R"], result["warnings"]) == ("Fore_r", [])
    loaded = api.load_inputs([f"out.{ending}"], patterns=["Walk"])
    assert_follows(files, Played.of(loaded.rig, *loaded.actions, STOCKY), standing=0.03)
    assert any(obj.type == "MESH" for obj in bpy.data.objects)


@pytest.mark.parametrize("ending", ["blend", "glb"])
def test_an_output_replaces_only_the_same_clips(files, capfd, ending):
    line = f"retarget clips.blend --to hero.blend --out out.{ending} --actions "
    run(capfd, line + "Walk")
    run(capfd, line + "Walk")
    assert "--force" in run(capfd, line + "Jog", 2)["error"]


def test_the_command_writes_over_no_input(files, capfd, tmp_path):
    before = (tmp_path / "clips.blend").read_bytes()
    assert "clips.blend" in run(capfd, "retarget clips.blend --to hero.blend --out clips.blend --force", 2)["error"]
    assert (tmp_path / "clips.blend").read_bytes() == before
    assert "both the character" in run(capfd, "retarget hero.blend --to hero.blend --out out.blend", 2)["error"]


def test_a_saved_map_changes_nothing_until_it_is_corrected(files, capfd, tmp_path):
    line = "retarget clips.blend --to hero.blend --actions Walk --out out.blend "
    run(capfd, line + "--save-map map.json")
    found, stored = key_data(bpy.data.actions["Walk"]), json.loads((tmp_path / "map.json").read_text())
    assert (stored["version"], stored["map"]["hand.L"], stored["map"]["root"]) == (1, "Hand_l", None)
    run(capfd, line + "--map map.json")
    assert key_data(bpy.data.actions["Walk"]) == found
    stored["map"]["head"] = None
    (tmp_path / "map.json").write_text(json.dumps(stored), encoding="utf-16")
    result = run(capfd, line + "--map map.json")
    assert "head" not in result["map"] and 'Nothing drives "Skull"' in result["warnings"][0]
    assert not [path for path, *_ in key_data(bpy.data.actions["Walk"]) if "Skull" in path]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"version": 2, "map": {}}', "version 2"),
        ('{"map": {"head": "Skul"}}', 'Did you mean "Skull"'),
        ('{"map": {"hed": "Skull"}}', 'Did you mean "head"'),
        ('{"head": "Skull", "neck": "Skull"}', 'several bones drive "Skull"'),
        ('{"head": "Skull", "head": "Nape"}', '"head" twice'),
        ('{"map":\n{"head" "Skull"}}', "line 2"),
        ("[1]", 'no "map"'),
    ],
)
def test_a_faulty_map_is_refused_with_its_cause(tmp_path, text, said):
    target = stocky().build()
    source, action = demo_beside("Idle")
    (tmp_path / "map.json").write_text(text)
    with pytest.raises(api.BlendSpaceError, match=said):
        api.retarget(source, [action], target, bone_map=tmp_path / "map.json")


def test_a_map_pairs_skeletons_that_have_no_legs(tmp_path):
    rig = api.load_inputs([write_bvh(tmp_path / "a.bvh")], scale=0.01).rig
    expected = sampled(rig, bpy.data.actions["a"], 5)
    other = write_bvh(tmp_path / "b.bvh", prefix="My")
    with pytest.raises(api.BlendSpaceError, match="Give a bone map"):
        api.import_clips(rig, [other], scale=0.01)
    loaded = api.import_clips(
        rig, [other], scale=0.01, bone_map={f"My{bone.name}": bone.name for bone in rig.data.bones}
    )
    assert sampled(rig, *loaded.actions, 5) == approx(expected, abs=1e-4)


def test_a_correction_is_saved_with_the_rig_and_holds_for_later_imports(files, tmp_path):
    api.open_blend("hero.blend")
    rig = bpy.context.view_layer.objects.active = find_rig()
    assert bpy.ops.blendspace.import_clips(filepath=str(tmp_path / "clips.blend")) == {"FINISHED"}
    rows = settings(rig).bone_map.rows
    assert [row.name for row in rows if not row.bone] == ["root"] and not any(row.is_corrected for row in rows)
    rows["hand.L"].bone = "ForearmTwist_l"
    rig.data.bones["ForearmTwist_l"].name = "Claw"
    bpy.context.view_layer.update()
    save_blend(tmp_path / "kept.blend")
    api.open_blend("kept.blend")
    rig = bpy.context.view_layer.objects.active = find_rig()
    assert api.import_clips(rig, ["clips.blend"]).bone_map["hand.L"] == "Claw"
    assert [row.name for row in settings(rig).bone_map.rows if row.is_corrected] == ["hand.L"]
    expected = api.bone_map(rig)
    bpy.ops.blendspace.write_bone_map(filepath=str(tmp_path / "map.json"))
    bpy.ops.blendspace.remove_bone_map()
    assert not api.bone_map(rig)
    bpy.ops.blendspace.read_bone_map(filepath=str(tmp_path / "map.json"))
    assert api.bone_map(rig) == expected


def test_swapped_arms_follow_the_map():
    target = stocky().build()
    source, action = demo_beside("Walk")
    parts = {"shoulder": "Collar", "upper_arm": "Upper", "forearm": "Fore", "hand": "Hand"}
    swapped = {f"{theirs}.{a}": f"{ours}_{b}" for theirs, ours in parts.items() for a, b in ("Lr", "Rl")}
    ours = Played.of(target, retargeted(source, action, target, bone_map=swapped), STOCKY).bone("upper_arm", "forearm")
    theirs = Played.of(source, action, RIGS["demo"]).bone("upper_arm", "forearm")
    assert np.corrcoef(ours[:, 0, 1], theirs[:, 1, 1])[0, 1] > 0.99


def test_the_operator_retargets_from_another_rig_of_the_file():
    target = stocky().build()
    source, _ = demo_beside("Walk")
    bpy.context.view_layer.objects.active = target
    bpy.ops.blendspace.retarget(source=source.name, actions=[{"name": "Walk", "use": True, "summary": ""}])
    assert np.ptp(play(target, bpy.data.actions["Walk (Rig)"], [0, 30])[:, 0, 1, 3]) > 0.5


def test_a_job_retargets_and_builds(files, tmp_path):
    lines = ["version = 1", "[[job]]", "[job.retarget]", 'inputs = "clips.blend"', 'to = "hero.blend"']
    (tmp_path / "jobs.toml").write_text("\n".join([*lines, 'out = "a.blend"', "[job.build]", 'out = "b.blend"']))
    (job,) = api.run_batch(tmp_path / "jobs.toml")["jobs"]
    assert (job["error"], len(job["steps"][1]["result"]["examples"])) == (None, 3)


def test_one_command_makes_a_space_on_the_knight_from_raw_takes(shared, tmp_path, capfd, measure):
    data, out = shared / "data", tmp_path / "knight.blend"
    takes = " ".join(str(data / f"cmu_16_speed_turn/16_{number}.bvh") for number in (21, 23, 25, 35, 37, 39))
    result = run(capfd, f"build {data / 'rig_kaykit_knight/Knight.glb'} {takes} --axes speed,turn_rate --out {out}")
    assert "Retargeted" in result["warnings"][0] and not [said for said in result["warnings"] if "does not key" in said]
    assert {example["name"][:3] for example in result["examples"]} == {"16_", "Idl"}
    space, rig = api.find_space(), find_rig()
    bpy.data.batch_remove([obj for obj in bpy.data.objects if obj.type == "MESH"])
    baked = api.bake(space, {"speed": 0.9, "turn_rate": 15})["actions"][0]["name"]
    found = measure(rig, baked, "root", ["toes.l", "toes.r"])
    assert (found["speed"], found["turn_rate"]) == approx((0.9, 15), rel=0.02)
