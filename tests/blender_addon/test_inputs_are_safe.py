"""Commands write over no input, and run nothing that a .blend holds."""

import os
import shutil

import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from projects import add_scripts, disk_state, small_project, whole_project


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The file "a.blend" links an object from "library.blend", and "clips" holds two more files."""
    monkeypatch.chdir(tmp_path)
    whole_project(tmp_path)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"), copy=True)
    (tmp_path / "clips").mkdir()
    for name in ("1.blend", "2.blend"):
        shutil.copy("library.blend", tmp_path / "clips" / name)
    bpy.ops.wm.link(directory=f"{tmp_path}/library.blend/Object/", filename="Torch")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    (tmp_path / "out.positions.csv").write_text("speed\n2\n")
    (tmp_path / "model.blend").write_bytes(b"not a model")
    os.symlink(".", "here")
    os.symlink("a.blend", "alias.blend")
    os.symlink("out.positions.csv", "points.csv")
    return tmp_path


def test_no_command_writes_over_a_file_that_it_reads(folder, capsys):
    before = disk_state(folder)
    for words in (
        "build clips --out clips/2.blend",
        "build a.blend clips/1.blend --out here/clips/../clips/1.blend",
        "build a.blend --axes speed --out library.blend",
        "bake a.blend --space Move --at speed=2 --out library.blend",
        "bake a.blend --space Move --points points.csv --engine unity --out out.fbx",
        "drive a.blend --space Move --out here/library.blend",
        "check alias.blend --space Move --grid 2x2 --report a.blend",
        "check a.blend --space Move --grid 2x2 --report pace.bspace",
        f"export a.blend --space Move --format table --out {folder}/a.blend",
        "export a.blend --space Move --format csv --out alias.blend",
        "export a.blend --space Move --format csv --grid 2x2 --out library.blend",
        "inbetween fill a.blend --action Walk --gap 3:4 --model model.blend --out model.blend",
        "inbetween train clips --out clips/1.blend",
    ):
        assert main(words.split()) == 2, words
        assert "is an input" in capsys.readouterr().err, words
        assert disk_state(folder) == before, words


def test_a_command_saves_over_the_blend_that_it_opened_when_told_to(folder):
    assert main(["bake", "alias.blend", "--space", "Move", "--at", "speed=2", "--out", "a.blend"]) == 0
    bpy.ops.wm.open_mainfile(filepath=str(folder / "a.blend"))
    assert {"Walk", "Move_speed2_turn0"} <= set(bpy.data.actions.keys())
    assert os.path.islink("alias.blend")


@pytest.fixture
def scripted(tmp_path, monkeypatch):
    """A file whose scripts would each make a file in "ran", in a Blender that is set to run them."""
    monkeypatch.chdir(tmp_path)
    add_scripts(small_project(), tmp_path / "ran")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scripted.blend"))
    paths = bpy.context.preferences.filepaths
    before, paths.use_scripts_auto_execute = paths.use_scripts_auto_execute, True
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scripted.blend"), use_scripts=True)
    assert {"text", "object", "armature", "scene"} <= set(os.listdir("ran"))
    bpy.ops.wm.read_homefile(use_empty=True)
    shutil.rmtree("ran")
    os.mkdir("ran")
    yield
    paths.use_scripts_auto_execute = before
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scripted.blend"), use_scripts=False)


def test_no_command_runs_a_script_of_the_file(scripted, tmp_path):
    shutil.copy("scripted.blend", "second.blend")
    for words in (
        "analyze scripted.blend second.blend",
        "bake scripted.blend --at speed=2 --out out.glb",
        "drive scripted.blend --out out.blend",
        "inbetween fill scripted.blend --action Walk --gap 3:4 --out filled.blend",
    ):
        assert main(words.split()) == 0 and not os.listdir("ran"), words
    (tmp_path / "jobs.toml").write_text(
        'version = 1\n[[job]]\nname = "a"\n[job.bake]\nfile = "scripted.blend"\ngrid = "1x1"\nout = "job.blend"\n'
    )
    assert main(["batch", "jobs.toml"]) == 0 and not os.listdir("ran")


def test_importing_clips_into_a_trusted_file_runs_no_script_of_theirs(scripted, tmp_path):
    small_project()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "trusted.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "trusted.blend"), use_scripts=True)
    with bpy.data.libraries.load(str(tmp_path / "scripted.blend")) as (saved, _):
        assert saved.texts
    assert len(api.import_clips(bpy.data.objects["Rig"], ["scripted.blend"]).actions) >= 4
    bpy.context.scene.frame_set(3)
    assert not os.listdir("ran")
