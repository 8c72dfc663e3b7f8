"""What the web export writes, and where it finds three.js."""

import json
import os
import sys

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.engines import web_three
from browser import JS, THREE, need_packages
from walkers import cycle, walker

posix = pytest.mark.skipif(os.name != "posix", reason="its npm is a script with a #! line")


@pytest.fixture
def space(tmp_path, monkeypatch):
    monkeypatch.delenv("BLENDSPACE_THREE", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    rig = walker()
    return api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"])


@pytest.fixture
def online():
    if bpy.app.online_access_override:
        pytest.skip("this Blender was started with its online access fixed")
    system = bpy.context.preferences.system
    before, system.use_online_access = system.use_online_access, False
    yield lambda: setattr(system, "use_online_access", True)
    system.use_online_access = before


def put_npm(folder, script):
    (folder / "bin").mkdir()
    (folder / "bin" / "npm").write_text(f"#!{sys.executable}\nimport os, shutil, sys\n{script}\n")
    (folder / "bin" / "npm").chmod(0o755)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_tests_play_the_version_that_is_pinned():
    assert json.loads((JS / "package.json").read_text())["devDependencies"]["three"] == web_three.VERSION


def test_the_command_says_what_to_run_and_then_takes_three_from_the_folder(space, tmp_path, capsys):
    need_packages()
    file, out = str(tmp_path / "space.blend"), tmp_path / "page"
    bpy.ops.wm.save_as_mainfile(filepath=file)
    command = ["export", file, "--format", "web", "--out", str(out)]
    assert main(command) == 0
    assert "npm install" in " ".join("".join(capsys.readouterr()).split())
    assert json.loads((out / "package.json").read_text())["dependencies"] == {"three": web_three.VERSION}
    (out / "node_modules").symlink_to(THREE.parent, target_is_directory=True)
    assert main([*command, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["playable"]
    assert (out / "three-LICENSE.txt").read_text("utf-8") == (THREE / "LICENSE").read_text("utf-8")


@posix
def test_npm_runs_only_with_online_access_and_only_once(space, tmp_path, online):
    need_packages()
    put_npm(tmp_path, f"os.mkdir('node_modules'); os.symlink({str(THREE)!r}, 'node_modules/three')")
    assert "online access is off" in api.export(space, tmp_path / "a", "web")["warnings"][0]
    assert not (tmp_path / "cache").exists()
    online()
    assert api.export(space, tmp_path / "b", "web")["playable"]
    (tmp_path / "bin" / "npm").unlink()
    assert api.export(space, tmp_path / "c", "web")["playable"]


@posix
def test_a_missing_or_failing_npm_is_a_warning(space, tmp_path, online):
    online()
    assert "was not found" in api.export(space, tmp_path / "a", "web")["warnings"][0]
    put_npm(tmp_path, "sys.exit('npm error code ENOTFOUND')")
    assert "ENOTFOUND" in api.export(space, tmp_path / "a", "web")["warnings"][0]
    assert not list((tmp_path / "cache" / "blendspace").iterdir())


def test_the_users_files_are_kept_and_a_failure_changes_nothing(space, tmp_path, monkeypatch):
    out = tmp_path / "page"
    out.mkdir()
    theirs = {"package.json": b"{}", "notes.txt": b"mine", "index.html": b"<h1>My site</h1>"}
    for name, text in theirs.items():
        (out / name).write_bytes(text)
    with pytest.raises(api.BlendSpaceError, match="not an exported page"):
        api.export(space, out, "web")
    assert contents(out) == theirs

    (out / "index.html").unlink()
    api.export(space, out, "web")
    written = contents(out)
    assert written == {**theirs, "index.html": written["index.html"]}
    for folder in (out, tmp_path / "new"):
        with pytest.raises(api.BlendSpaceError, match="between 0 and 1"):
            api.export(space, folder, "web", error=5)
    for path in (out / "notes.txt", tmp_path / "new.html"):
        with pytest.raises(api.BlendSpaceError, match="Give a folder"):
            api.export(space, path, "web")
    monkeypatch.setenv("BLENDSPACE_THREE", str(out))
    with pytest.raises(api.BlendSpaceError, match="BLENDSPACE_THREE"):
        api.export(space, out, "web")
    assert contents(out) == written
    assert not list(tmp_path.glob("new*"))
