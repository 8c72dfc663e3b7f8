"""What a newer version saved is left as it is, with a message."""

import re

import blendspace
import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cache import timers
from blendspace.blender_addon.cli import main
from blendspace.blender_addon.cryengine.linking import reload_changed
from blendspace.blender_addon.nodes import outcome_cache
from projects import BSPACE, disk_state, file_state, small_project, stored_graph, whole_project

# These have nothing to do with the spaces or the graph that are there.
UNRELATED = {
    "add_demo",
    "add_demo_scene",
    "drag",
    "edit_graph",
    "go_to_figure",
    "import_clips",
    "inbetween",
    "transition",
}


def open_newer(folder, part, previewed):
    rig = whole_project(folder)
    if previewed == "graph":
        api.preview_graph(rig)
    tree = rig.blend_spaces.graph
    tree.nodes["Blend Space"].inputs.new("BlendSpaceSocketNumber", "New", identifier="new")
    rig.blend_spaces.spaces["pace"].cryengine.link = part == "spaces"
    (rig.blend_spaces if part == "spaces" else tree).version = 2
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "newer.blend"))
    before = file_state()
    (folder / "pace.bspace").write_text(BSPACE.replace('"run"', '"left"'), encoding="utf-8")
    bpy.ops.wm.open_mainfile(filepath=str(folder / "newer.blend"))
    return before


def run_handlers():
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    bpy.ops.ed.redo()
    bpy.context.scene.frame_set(bpy.context.scene.frame_current)
    reload_changed()
    outcome_cache.problems(bpy.data.node_groups["Graph"])
    timers.catch_up()


@pytest.mark.parametrize("previewed", ["space", "graph"])
def test_no_operator_or_handler_touches_newer_spaces(tmp_path, previewed):
    before = open_newer(tmp_path, "spaces", previewed)
    run_handlers()
    for name in sorted(set(dir(bpy.ops.blendspace)) - UNRELATED):
        given = {"filepath": str(tmp_path / "pace.bspace")} if name == "import_bspace" else {}
        with pytest.raises(RuntimeError, match="newer Blend Spaces"):
            getattr(bpy.ops.blendspace, name)(**given)
    blendspace.unregister()
    blendspace.register()
    assert file_state() == before


@pytest.mark.parametrize("previewed", ["space", "graph"])
def test_no_operator_or_handler_touches_a_newer_graph_and_the_spaces_still_work(tmp_path, previewed):
    before = open_newer(tmp_path, "graph", previewed)
    run_handlers()
    rig = bpy.data.objects["Rig"]
    operators = [getattr(bpy.ops.blendspace, name) for name in ("new_graph", "set_state", "key_state", "bake_graph")]
    for verb in (*operators, lambda: api.preview_graph(rig), lambda: api.add_node(rig.blend_spaces.graph, "state")):
        with pytest.raises((RuntimeError, api.BlendSpaceError), match="newer Blend Spaces"):
            verb()
    assert "newer Blend Spaces" in api.graph_problems(rig)[""][0] and file_state() == before
    space = api.find_space("Move")
    space.name = "Other"
    api.remove_axis(space, "turn_rate")
    assert stored_graph(rig.blend_spaces.graph) == before["graphs"]["Graph"]


def test_no_command_touches_newer_spaces(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    open_newer(tmp_path, "spaces", "space")
    before = disk_state(tmp_path)
    for words in (
        "build newer.blend --axes speed --out newer.blend",
        "bake newer.blend --space Move --at speed=2 --out newer.blend",
        "bake newer.blend --space Move --at speed=2 --add-root --out out.blend",
        "bake newer.blend --space Move --grid 2x2 --out out.glb",
        "check newer.blend --space Move --report out.html",
        "drive newer.blend --space Move --out newer.blend",
        "drive newer.blend --graph Graph --out newer.blend",
        *(f"export newer.blend --space pace --format {kind} --out out.bspace" for kind in ("table", "bspace", "godot")),
    ):
        assert main(words.split()) == 2, words
        assert "newer Blend Spaces" in capsys.readouterr().err, words
    assert disk_state(tmp_path) == before


def test_saving_the_file_of_a_newer_blender_warns_and_keeps_the_original(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    small_project()
    path, bake = tmp_path / "a.blend", ["bake", "a.blend", "--at", "speed=2", "--out"]
    bpy.ops.wm.save_as_mainfile(filepath=str(path), compress=False)
    assert main([*bake, "same.blend"]) == 0 and "made by" not in capsys.readouterr().err
    newer = re.sub(rb"(v0?\d)\d\d", rb"\g<1>09", path.read_bytes(), count=1)
    path.write_bytes(newer)
    for out, files in (("b.blend", 3), ("a.blend", 4)):
        assert main([*bake, out]) == 0 and len(list(tmp_path.glob("*.blend*"))) == files
        assert f"made by Blender {bpy.app.version[0]}.9" in capsys.readouterr().err
    assert (tmp_path / "a.blend1").read_bytes() == newer != path.read_bytes()
