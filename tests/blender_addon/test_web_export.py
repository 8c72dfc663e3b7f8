"""What the web export writes, and where it finds three.js."""

import json

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.core.formats import three
from browser import JS, THREE, need_packages
from projects import disk_state
from walkers import cycle, walker


@pytest.fixture
def space(monkeypatch):
    monkeypatch.delenv("BLENDSPACE_THREE", raising=False)
    rig = walker()
    made = api.new_space(rig, [cycle(rig, "Walk", 1), cycle(rig, "Run", 3)], ["speed"])
    made.warp.enabled = False
    return made


def test_the_tests_play_the_version_that_is_pinned():
    assert json.loads((JS / "package.json").read_text())["devDependencies"]["three"] == three.VERSION


def test_the_command_says_that_the_page_needs_the_network_until_there_is_a_copy(space, tmp_path, capsys):
    need_packages()
    file, out = str(tmp_path / "space.blend"), tmp_path / "page"
    bpy.ops.wm.save_as_mainfile(filepath=file)
    command = ["export", file, "--format", "web", "--out", str(out)]
    assert main(command) == 0
    assert "needs the network" in capsys.readouterr().err
    (out / "node_modules").symlink_to(THREE.parent, target_is_directory=True)
    assert main([*command, "--json"]) == 0
    assert not json.loads(capsys.readouterr().out)["needs_network"]
    assert three.HOST not in (out / "index.html").read_text("utf-8")
    assert (out / "three-LICENSE.txt").read_text("utf-8") == (THREE / "LICENSE").read_text("utf-8")


def test_the_users_files_are_kept_and_a_failure_changes_nothing(space, tmp_path, monkeypatch):
    out = tmp_path / "page"
    out.mkdir()
    theirs = {"package.json": b"{}", "notes.txt": b"mine", "index.html": b"<h1>My site</h1>"}
    for name, text in theirs.items():
        (out / name).write_bytes(text)
    with pytest.raises(api.BlendSpaceError, match="no record"):
        api.export(space, out, "web")
    assert disk_state(out) == theirs

    (out / "index.html").unlink()
    del theirs["index.html"]
    api.export(space, out, "web")
    written = disk_state(out)
    assert theirs.items() < written.items()
    for folder in (out, tmp_path / "new"):
        with pytest.raises(api.BlendSpaceError, match="between 0 and 1"):
            api.export(space, folder, "web", error=5)
    for path in (out / "notes.txt", tmp_path / "new.html"):
        with pytest.raises(api.BlendSpaceError, match="Give a folder"):
            api.export(space, path, "web")
    monkeypatch.setenv("BLENDSPACE_THREE", str(out))
    with pytest.raises(api.BlendSpaceError, match="BLENDSPACE_THREE"):
        api.export(space, out, "web")
    assert disk_state(out) == written
    assert not list(tmp_path.glob("new*"))
