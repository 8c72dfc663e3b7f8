"""With --json, every command prints one strict JSON object, made of plain values."""

import importlib.util
import json
import shlex
import shutil

import bpy
import pytest
import surface
from blendspace.blender_addon import api, cli
from blendspace.blender_addon.export.formats import FORMATS
from projects import whole_project
from strict_json import strict_json
from walkers import cycle

MOVE = "in.blend --space Move"
TINY = "--encoder 16 --embedding 8 --memory 16 --critic 8 --longest 6 --steps 2"
ENDINGS = {"table": ".json", "csv": ".csv", "bspace": ".bspace", "glb": ".glb", "fbx": ".fbx"}
LINES = [
    "demo --out demo",
    "analyze in.blend",
    "analyze in.blend --actions Still --window 0.8:1",
    "retarget in.blend --actions Walk --to twin.blend --out out.blend",
    "build in.blend --actions Walk Run Left --out out.blend",
    "build in.blend --actions Still --axes speed --out out.blend",
    "build in.blend --preset speed --out out.blend",
    "build in.blend --bspace pace.bspace --out out.blend",
    f"bake {MOVE} --grid 2x2 --out out.blend",
    f"bake {MOVE} --at speed=99 --out out.glb",
    "bake in.blend --space Both --at speed=2 --out out.fbx",
    f"check {MOVE} --grid 2x2 --limit coverage=100",
    "check in.blend --space Both --grid 2x2 --compare",
    "check in.blend --space Alone --compare --report report.html",
    *(f"export in.blend --space pace --format {kind} --out out{ENDINGS.get(kind, '')}" for kind in FORMATS),
    "update in.blend --out out.blend",
    f"drive {MOVE} --out out.blend",
    f"drive {MOVE} --path Path --speed 9 --out out.blend",
    "drive in.blend --graph Graph --out out.blend",
    "inbetween fill in.blend --action Take --gap 11:29 --out out.blend",
    "inbetween transition in.blend --from Walk --to Run --out out.blend",
    "inbetween transition in.blend --from Walk --to Still --out out.blend",
    "inbetween transition in.blend --from Still --to Take --one-shot --entry 3 --out out.blend",
    "inbetween score in.blend --actions Take --gaps 5",
    "inbetween score in.blend --actions Still --gaps 5",
    f"inbetween train in.blend --actions Take Still --out model.npz {TINY}",
    "batch jobs.toml",
    "batch jobs.toml --dry-run",
    "convert pace.bspace --out pace.json",
]
JOBS = """version = 1
[[job]]
name = "all"
build = { inputs = ["in.blend"], actions = ["Walk", "Run"], name = "Own", out = "space.blend" }
bake = { at = [{ speed = 2 }], out = "baked.blend" }
export = [{ format = "table", out = "table.json" }]
"""


def test_every_command_is_tried():
    commands = {line.partition(" --json")[0] for line in surface.surface() if " --json " in line}
    assert len(commands) > 10
    assert not [name for name in commands if not any(f"blendspace {line}".startswith(name) for line in LINES)]


@pytest.mark.parametrize("line", LINES)
def test_the_output_is_strict_json(line, tmp_path, monkeypatch, capfd, quick_render):
    if "train" in line and not importlib.util.find_spec("torch"):
        pytest.skip("needs PyTorch: make test TORCH=1")
    monkeypatch.chdir(tmp_path)
    rig = whole_project(tmp_path)
    rig.blend_spaces.preview, keys, rig.animation_data.action = False, rig.animation_data.action, None
    cycle(rig, "Take", 1.5, frames=70)
    api.new_space(rig, [cycle(rig, "Still", 0, frames=70)], ["speed"], name="Alone")
    rig.animation_data.action = keys
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "in.blend"))
    shutil.copy("in.blend", "twin.blend")
    (tmp_path / "jobs.toml").write_text(JOBS)
    results, execute = [], cli._execute
    monkeypatch.setattr(cli, "_execute", lambda *arguments: results.append(execute(*arguments)) or results[0])
    capfd.readouterr()
    code = cli.main([*shlex.split(line), "--json"])
    printed = strict_json(capfd.readouterr().out)
    assert code == (not printed.get("passed", True)), printed
    # Python's callers and a batch's report get the same result, with nothing to convert numpy's values for them.
    assert json.loads(json.dumps(results[0])) == printed
