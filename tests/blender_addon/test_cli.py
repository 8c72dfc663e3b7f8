import csv
import json
import shutil

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from pytest import approx
from walkers import cycle, motion, walker

ODD = '=Run "fast", <b>\u8d70\u308b'


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    """Runs a command in a folder that holds clips.blend, and returns its exit code, output and errors."""
    monkeypatch.chdir(tmp_path)
    rig = walker()
    for name, speed, turn, frames in [
        ("Walk", 1.5, 0, 30),
        (ODD, 4, 0, 20),
        ("Left", 2, 60, 28),
        ("Right", 2, -60, 28),
    ]:
        cycle(rig, name, speed, turn=turn, frames=frames)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "clips.blend"))

    def run(line, *more):
        capfd.readouterr()
        code = main([*line.split(), *more])
        out, errors = capfd.readouterr()
        return (
            code,
            out,
            "".join(line for line in errors.splitlines(True) if line.startswith(("blendspace", "warn", "Trace"))),
        )

    assert run("build clips.blend --axes speed,turn_rate --out space.blend")[0] == 0
    return run


def test_a_failed_check_does_not_blame_every_point(run):
    code, out, _ = run("check space.blend --grid 2x2 --limit coverage=100")
    assert code == 1 and '"Locomotion" failed. ' in out and out.endswith(" points were checked.\n")


def test_analyze_prints_one_json_object_or_a_table(run):
    code, out, _ = run("analyze clips.blend --actions L* Walk --forward -Y --json")
    clips = {clip["name"]: clip for clip in json.loads(out)["clips"]}
    assert (code, set(clips), clips["Left"]["motion"]) == (0, {"Left", "Walk"}, "root")
    assert clips["Left"]["turn_rate"] == approx(60, abs=1e-3)
    assert next(line for line in run("analyze clips.blend")[1].splitlines() if "Right" in line).split()[4:6] == [
        "2.000",
        "-60.0",
    ]


def test_build_and_bake_deliver_the_request(run, tmp_path):
    source = (tmp_path / "space.blend").read_bytes()
    code, out, _ = run("bake space.blend --at speed=2.5,turn_rate=20 speed=3 --repeat 2 --out out/baked.blend --json")
    first, second = json.loads(out)["actions"]
    assert (code, second["requested"]) == (0, {"speed": 3, "turn_rate": 0})
    assert sum(first["weights"].values()) == approx(1, abs=1e-5)
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "out" / "baked.blend"))
    found = motion(bpy.data.objects["Rig"], first["name"])
    assert (found["speed"], found["turn_rate"]) == approx((2.5, 20), rel=1e-3) == tuple(first["measured"].values())
    assert (tmp_path / "space.blend").read_bytes() == source


def test_bake_takes_a_grid_or_a_named_list(run, tmp_path):
    code, out, errors = run("bake space.blend --grid 3x3 --out grid.blend")
    assert (code, out.count("Locomotion_speed")) == (0, 9)
    assert "nearest" in errors  # The grid's corners are outside the hull.
    (tmp_path / "points.csv").write_text("Name;Speed (m/s);Turn Rate\nJog;2,5;0\n")
    (baked,) = json.loads(run("bake space.blend --points points.csv --out space.blend --json")[1])["actions"]
    assert (baked["name"], baked["measured"]["speed"]) == ("Jog", approx(2.5))


def test_build_places_examples_by_hand(run):
    out = run(
        "build clips.blend --axes manual:mood --actions Walk Left --position Walk mood=5 --out mood.blend --json"
    )[1]
    assert {e["name"]: e["position"] for e in json.loads(out)["examples"]} == {
        "Left": {"manual:mood": 0},
        "Walk": {"manual:mood": 5},
    }


def test_a_script_builds_the_same_space_as_the_command(run):
    flags = "--axes speed,manual:mood --position Walk mood=3 --position Walk speed=1 --mirror L* --window speed=0.5:1"
    built = json.loads(run(f"build clips.blend {flags} --out new.blend --json")[1])
    loaded = api.load_inputs(["clips.blend"])
    options = {"positions": {"Walk": {"mood": 3, "speed": 1}}, "windows": {"speed": (0.5, 1)}, "mirror": ["L*"]}
    space = api.build_space(loaded.rig, loaded.actions, axes=["speed", "manual:mood"], **options)
    assert api.describe(space)["examples"] == built["examples"] and len(built["examples"]) == 5
    assert [position.value for position in space.examples["Walk"].positions] == [1, 3]
    with pytest.raises(api.BlendSpaceError, match="no example to mirror"):
        api.build_space(loaded.rig, loaded.actions, mirror=["Swim"])
    assert len(loaded.rig.blend_spaces.spaces) == 1


def test_a_mistyped_flag_is_bad_input_like_any_other(run):
    code, out, _ = run("bake space.blend --at speed=2 --out new.blend --inplace --json")
    assert code == 2 and "--inplace" in json.loads(out)["error"]


def test_exported_tables_agree_with_bakes_and_keep_names_as_text(run, tmp_path):
    assert run("export space.blend --format table --grid 6x5 --out t.json")[0] == 0
    assert run("export space.blend --format csv --grid 6x5 --out t.csv")[0] == 0
    table = json.loads((tmp_path / "t.json").read_text("utf-8"))
    assert (table["format"], table["version"], len(table["grid"])) == ("blendspace-table", 1, 30)
    point = table["grid"][2 + 6 * 2]
    assert point["requested"] == approx([2.5, 0], abs=1e-3)
    weights = {table["examples"][index]["name"]: weight for index, weight in point["weights"]}
    (baked,) = json.loads(run("bake space.blend --at speed=2.5 --out b.blend --json")[1])["actions"]
    assert weights == approx(baked["weights"], abs=1e-4)
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        row = list(csv.DictReader(file))[14]
    assert float(row[f"weight:{ODD}"]) == weights[ODD]
    assert not any(heading.startswith(tuple("=+-@")) for heading in row)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("build clips.blend --axes sped --out new.blend", 'Did you mean "speed"'),
        ("build clips.blend --solver magic --out new.blend", "no solver"),
        ("build clips.blend --window speed=2:1 --out new.blend", "window"),
        ("build clips.blend --cycles --preset speed --out new.blend", "finds strides itself"),
        ("build clips.blend --out new.txt", "must end in .blend"),
        ("build clips.blend space.blend --out space.blend", "is an input"),
        ("analyze clips.blend --actions Swim", "Swim"),
        ("analyze missing.bvh", "missing.bvh"),
        ("bake damaged.blend --at speed=2 --out new.blend", "damaged.blend"),
        ("bake clips.blend --at speed=2 --out new.blend", "no blend space"),
        ("bake space.blend --at speed=nan --out new.blend", "finite"),
        ("bake space.blend --at speed=2,5 --out new.blend", "decimal points"),
        ("bake space.blend --at slope=2 --out new.blend", "no axis"),
        ("bake space.blend --grid 2x2x2 --out new.blend", "needs 2"),
        ("bake space.blend --grid 999x999 --out new.blend", "at most"),
        ("bake space.blend --at speed=2 --repeat 0 --out new.blend", "at least 1"),
        ("bake space.blend --at speed=2 --space Swim --out new.blend", "no space"),
        ("bake space.blend --out new.blend", "--at"),
        ("export space.blend --format xml --out new.xml", "export format"),
        ("export space.blend --format csv --out space.blend", "is an input"),
        ("export space.blend --format csv --out space.blend/new.csv", "Cannot write"),
    ],
)
def test_bad_input_is_one_message_and_no_file(run, tmp_path, line, words):
    shutil.copy(tmp_path / "space.blend", tmp_path / "damaged.blend")
    with (tmp_path / "damaged.blend").open("r+b") as file:
        file.truncate(3000)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    code, out, errors = run(line)
    assert (code, out, errors.count("\n")) == (2, "", 1)
    assert words in errors
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before
