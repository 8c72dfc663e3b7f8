"""The Unity and Unreal folders, and the commands and operators that write clips."""

import csv
import json
import re

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from game_files import fbx, glb, reimport, validation_errors
from pytest import approx
from walkers import cycle, motion, walker

ODD = ['=Run "fast", <b>\u8d70\u308b', "@\u0645\u0634\u064a 'x'\\"]


@pytest.fixture
def space(tmp_path, monkeypatch):
    """Travel on the hips of a rig in centimetres, saved as space.blend in the current folder."""
    monkeypatch.chdir(tmp_path)
    rig = walker(root=False, centimetres=True)
    clips = [("Walk", 1.5, 0), (ODD[0], 4, 0), (ODD[1], 2, -60)]
    actions = [cycle(rig, name, speed, turn=turn, on="Hips") for name, speed, turn in clips]
    made = api.new_space(rig, actions, ["speed", "turn_rate"], name="../Hero: walk")
    made.warp.enabled = False
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "space.blend"))
    return made


def run(line):
    return main(line.split())


def rows(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize(
    ("engine", "centimetres", "up", "top", "unit"), [("unity", 100, 1, "Rig", "m"), ("unreal", 1, 2, "Armature", "cm")]
)
def test_a_preset_has_its_engines_units_and_one_unscaled_root(space, tmp_path, engine, centimetres, up, top, unit):
    bones = {*space.id_data.data.bones.keys(), "root"}
    assert main(["export", "space.blend", "--format", engine, "--out", "game"]) == 0
    folder = tmp_path / "game"
    assert {path.name for path in folder.iterdir() if path.suffix not in (".cs", ".py")} == {
        f"Hero_walk.{engine}.json",
        *("Hero_walk.fbx", "Hero_walk.positions.csv", "Hero_walk.table.json", "README.md", ".made-by-blendspace"),
    }
    settings, nodes = fbx(folder / "Hero_walk.fbx")
    assert (settings["UnitScaleFactor"], settings["UpAxis"]) == (approx([centimetres]), [up])
    assert set(nodes) == {top, *bones}
    assert [name for name, node in nodes.items() if node["parent"] == top] == ["root"]
    assert all(node.get("Lcl Scaling", [1, 1, 1]) == approx([1, 1, 1], abs=1e-4) for node in nodes.values())
    for name in (top, "root"):
        assert nodes[name].get("Lcl Rotation", [0, 0, 0]) == approx([0, 0, 0], abs=1e-3)
    assert nodes["Hips"]["Lcl Translation"][up] == approx(100 / centimetres, rel=1e-3)

    header, *body = rows(folder / "Hero_walk.positions.csv")
    assert header == ["clip", f"speed ({unit}/s)", "turn_rate_right (deg/s)", "seconds"]
    names = ODD if engine == "unity" else [re.sub(r"\W", "_", name) for name in ODD]
    places = {row[0]: [float(cell) for cell in row[1:]] for row in body}
    assert "Walk" in places and not any(name[0] in "=@" for name in places)
    assert places["'" * (engine == "unity") + names[0]] == approx([400 / centimetres, 0, 1], abs=0.1)
    turns = [turn for _, turn, _ in places.values()]
    assert (min(turns), max(turns)) == approx((0, 60), abs=5)  # The one turn is to the right.
    rig, actions = reimport(folder / "Hero_walk.fbx")
    assert motion(rig, actions[names[0]], "root")["speed"] == approx(4, rel=1e-3)


def test_the_table_beside_the_clips_names_them_as_the_file_does(space, tmp_path):
    api.export(space, "hero.glb", "glb")
    document, floats = glb("hero.glb")
    lengths = {one["name"]: floats(one["samplers"][0]["input"])[-1, 0] for one in document["animations"]}
    examples = json.loads((tmp_path / "hero.table.json").read_text("utf-8"))["examples"]
    assert lengths == approx({example["clip"]: example["length"] for example in examples})
    assert set(lengths) == {"Walk", *ODD} and validation_errors("hero.glb") == []


def test_a_projects_own_readme_is_kept(space, tmp_path):
    (tmp_path / "README.md").write_text("My game")
    api.export(space, tmp_path, "unity")
    assert (tmp_path / "README.md").read_text() == "My game"
    assert "have been tried in Unity" in (tmp_path / "README.blendspace.md").read_text()


def test_the_command_bakes_a_list_whose_names_are_long_or_repeated(space, tmp_path, capfd):
    long = "\u8d70" * 30
    (tmp_path / "points.csv").write_text(f"name,speed\n{long}a,2\n{long}b,3\nwalk,2.5\nWalk,3.5\n", "utf-8")
    capfd.readouterr()
    assert run("bake space.blend --points points.csv --add-root --out out.GLB --json") == 0
    result = json.loads(capfd.readouterr().out)
    names = [action["name"] for action in result["actions"]]
    assert names == [long[:21], f"{long[:20]}_2", "walk", "Walk_2"] and result["root"] == "root"
    assert {animation["name"] for animation in glb("out.GLB")[0]["animations"]} == set(names)


def test_a_grid_for_an_engine_lists_what_each_clip_really_does(space):
    assert run("bake space.blend --grid 2x2 --engine unreal --out grid.fbx") == 0
    rig, actions = reimport("grid.fbx")
    body = rows("grid.positions.csv")[1:]
    assert len(body) == len(actions) == 4
    for (_, speed, turn, _), action in zip(sorted(body), sorted(actions.items()), strict=True):
        measured = motion(rig, action[1], "root")
        assert (measured["speed"] * 100, measured["turn_rate"]) == approx((float(speed), float(turn)), abs=0.1)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bake space.blend --at speed=2 --out out.gltf", "must end in .blend, .glb or .fbx"),
        ("bake space.blend --at speed=2 --out out.glb --engine unity", "End --out in .fbx"),
        ("bake space.blend --at speed=2 --out out.fbx --engine unit", "unity"),
        ("bake space.blend --at speed=2 --out out.fbx --repeat 0", "0 cycles"),
        ("bake space.blend --at speed=2 --out space.blend/out.fbx", "Cannot write"),
        ("export space.blend --format glb --out out.fbx", "End the name in .glb"),
        ("export space.blend --format glb --out out.glb --grid 3x3x3", "one for each axis"),
        ("export space.blend --format unity --out out.fbx", "Give a folder"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(space, tmp_path, capfd, line, cause):
    assert run(line) == 2
    assert cause in capfd.readouterr().err
    assert [path.name for path in tmp_path.iterdir()] == ["space.blend"]


@pytest.mark.parametrize("size", [{"grid": [400, 400, 400]}, {"error": 5}])
def test_a_table_that_cannot_be_made_is_refused_before_the_clips_are_baked(space, tmp_path, size):
    labels = []
    with pytest.raises(api.BlendSpaceError):
        api.export(space, tmp_path / "game", "godot", progress=lambda label, *_: labels.append(label), **size)
    assert set(labels) <= {"Reading actions"}


def test_the_buttons_write_what_the_api_does(space, tmp_path):
    api.set_request(space, {"speed": 3})
    bpy.ops.blendspace.export_clips(filepath=str(tmp_path / "clips.glb"), format="glb", warp=False)
    bpy.ops.blendspace.export_folder(directory=str(tmp_path / "game"), format="unreal")
    bpy.ops.blendspace.bake_to_file(filepath=str(tmp_path / "run.fbx"), format="unity")
    api.export(space, "api.glb", "glb")
    assert glb("clips.glb")[0] == glb("api.glb")[0]
    assert "Armature" in fbx("game/Hero_walk.fbx")[1]
    rig, actions = reimport("run.fbx")
    assert motion(rig, *actions.values(), "root")["speed"] == approx(3, rel=1e-3)


@pytest.mark.parametrize(
    ("format", "name", "meant"), [("table", "a.glb", "glb"), ("table", "a.CSV", "csv"), ("csv", "a.json", "table")]
)
def test_a_table_under_another_formats_ending_is_written_with_a_warning(space, tmp_path, format, name, meant):
    assert f"use the format {meant}" in api.export(space, tmp_path / name, format, grid=[2])["warnings"][-1]
    assert (tmp_path / name).read_text("utf-8").startswith("{") == (format == "table")


def test_a_godot_project_is_not_given_a_files_name(space, tmp_path):
    with pytest.raises(api.BlendSpaceError, match="Give a folder"):
        api.export(space, tmp_path / "a.tres", "godot")
    assert not (tmp_path / "a.tres").exists()


def test_the_command_states_a_coarse_tables_error(space, capfd):
    assert run("export space.blend --format table --grid 2 --out a.json") == 0
    with open("a.json", encoding="utf-8") as file:
        worst = json.load(file)["error"]["worst"]
    assert worst > 0.1 and f"within {worst:.3f}" in capfd.readouterr().out
