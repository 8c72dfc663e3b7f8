"""A command that saves a .blend changes only what it set out to, and keeps the old file."""

import pickle
import re
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import blendspace
import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from clip_files import export
from other_blender import run_in_other_blender
from projects import small_project
from shots import add_curve
from user_data import add_user_data

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:user_data")
COMMANDS = {  # And what each may change, apart from adding actions.
    "build a.blend run.glb --actions Walk Run* --axes speed --name More": (
        r"objects\[Rig\]\.blend_spaces\.(spaces\[1\]|active_space)"
    ),
    "bake a.blend --at speed=2": r"objects\[Rig\]\.blend_spaces\.spaces\[0\]\.last_bake",
    "drive a.blend --path Path --speed 2": r"objects\[Rig\]\.blend_spaces\.spaces\[0\]\.(last_bake|drive\.shortfalls)",
    "drive a.blend --graph Graph": "$^",
    "inbetween fill a.blend --action Walk --gap 3:4": "$^",
    "inbetween transition a.blend --from Walk --to Run": "$^",
}


def opened(path):
    """Read in a new Blender. In one that other tests have used, the walk has crashed on a stale pointer."""
    script = f"""
import pathlib, pickle, sys
sys.path[:0] = {sys.path!r}
from importlib.util import module_from_spec, spec_from_file_location
spec = spec_from_file_location("blendspace", {blendspace.__file__!r})  # It need not be installed.
blendspace = sys.modules["blendspace"] = module_from_spec(spec)
spec.loader.exec_module(blendspace)
import user_data
blendspace.register()
bpy.ops.wm.open_mainfile(filepath={str(Path(path).absolute())!r}, load_ui=True)
pathlib.Path("found").write_bytes(pickle.dumps(user_data.everything()))
"""
    with TemporaryDirectory() as folder:
        run_in_other_blender(script, folder)
        return pickle.loads(Path(folder, "found").read_bytes())


@pytest.fixture(scope="module")
def full_file(tmp_path_factory):
    """A folder whose "a.blend" is compressed and holds all sorts of data, and that data."""
    folder = tmp_path_factory.mktemp("full")
    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    rig = small_project()
    export(folder / "run.glb")
    api.new_graph(rig, "Graph")
    add_curve([(0, 0, 0), (0, -1, 0)])
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"))
    add_user_data(rig, folder)
    bpy.data.actions.new("Unused").use_extra_user = True
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "a.blend"), compress=True)
    (folder / "a.blend1").unlink(missing_ok=True)
    return folder, opened(folder / "a.blend")


@pytest.mark.parametrize("command", COMMANDS)
def test_all_of_a_users_data_comes_back(full_file, tmp_path, monkeypatch, command):
    folder, before = full_file
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "copy"))
    original = Path("a.blend").read_bytes()
    assert main([*command.split(), "--out", "a.blend"]) == 0
    after = opened("a.blend")
    assert before["workspaces[My Rigging]" + '["note"]'] == "mine" and "actions[Unused].name" in before
    new = [path for path in after if path not in before and not path.startswith("actions[")]
    changed = {path: (value, after.get(path, "gone")) for path, value in before.items() if after.get(path) != value}
    changed |= {path: ("new", after[path]) for path in new}
    assert not {path: pair for path, pair in changed.items() if not re.match(COMMANDS[command], path)}
    assert after != before
    assert Path("a.blend1").read_bytes() == original and Path("a.blend").read_bytes()[:4] == original[:4]


@pytest.mark.parametrize("mode", ["EDIT", "POSE"])
def test_a_file_comes_back_in_the_mode_that_it_was_left_in(tmp_path, mode):
    bpy.context.view_layer.objects.active = small_project()
    bpy.ops.object.mode_set(mode=mode)
    path = str(export(tmp_path / "a.blend"))
    assert main(["bake", path, "--at", "speed=2", "--out", path]) == 0
    bpy.ops.wm.open_mainfile(filepath=path)
    assert bpy.data.objects["Rig"].mode == mode


def test_replacing_any_blend_keeps_the_old_one(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    small_project()
    export(tmp_path / "a.blend")
    for _ in range(2):
        Path("b.blend").write_bytes(old := b"an earlier file" + Path("a.blend").read_bytes()[: _ + 9])
        assert main(["bake", "a.blend", "--at", "speed=2", "--out", "b.blend", "--force"]) == 0
        assert Path("b.blend1").read_bytes() == old
