"""An output replaces only our own untouched output of the same thing, and leaves nothing stale."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import blendspace
import bpy
import pytest
from blendspace.blender_addon import api
from blendspace.blender_addon.cli import main
from blendspace.core.base.outputs import RECORD
from projects import BSPACE, disk_state, small_project

# Each command, without its input, and one of the files that it writes.
COMMANDS = {
    "export --format table --grid 2x2 --out o/t.json": "o/t.json",
    "export --format csv --grid 2x2 --out o/t.csv": "o/t.csv",
    "export --format bspace --grid 3x3 --out o/t.bspace": "o/t.bspace",
    "export --format glb --grid 2x2 --no-warp --out o/t.glb": "o/t.table.json",
    "export --format unity --grid 2x2 --no-warp --out o": "o/Move.positions.csv",
    "export --format godot --grid 2x2 --no-warp --out o": "o/rig_move/native.tscn",
    "export --format web --grid 2x2 --no-warp --out o": "o/index.html",
    "check --grid 2x2 --limit slide=99 --report o/r.html": "o/r.html",
    "bake --at speed=2 --out o/b.glb": "o/b.glb",
    "bake --at speed=2 --out o/b.blend": "o/b.blend",
    "drive --out o/d.blend": "o/d.blend",
    "build --axes speed --actions Walk Run --name New --out o/n.blend": "o/n.blend",
    "inbetween fill --action Walk --gap 3:4 --out o/f.blend": "o/f.blend",
}


def save(name):
    bpy.ops.wm.save_as_mainfile(filepath=os.path.abspath(name))


def stretch(rig):
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones["Head"].head.z += 0.05
    bpy.ops.object.mode_set(mode="OBJECT")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """It holds "hero.blend" and "orc.blend": two characters whose rigs and spaces have the same names."""
    monkeypatch.chdir(tmp_path)
    rig = small_project()
    save("hero.blend")
    stretch(rig)
    save("orc.blend")
    return tmp_path


def run(command, file, *more):
    verb, _, flags = command.partition(" --")
    return main([*verb.split(), file, *f"--{flags}".split(), *more])


@pytest.mark.parametrize("command", COMMANDS)
def test_a_command_replaces_only_its_own_untouched_output(folder, capsys, command):
    output = Path(COMMANDS[command])

    def refused(file, reason):
        before = disk_state(folder)
        assert run(command, file) == 2 and disk_state(folder) == before
        assert re.search(f"{reason}.*--force", capsys.readouterr().err)

    output.parent.mkdir(parents=True)
    shutil.copy("orc.blend", output)
    refused("hero.blend", "no record")
    assert run(command, "hero.blend", "--force") == 0 and run(command, "hero.blend") == 0
    refused("orc.blend", "another character")
    output.write_bytes(output.read_bytes() + b"\n; mine\n")
    refused("hero.blend", "has been changed")


def test_a_space_is_the_same_after_edits_or_under_a_new_file_name(folder):
    command = "export --format table --grid 2x2 --out t.json"
    assert run(command, "hero.blend") == 0
    stretch(bpy.data.objects["Rig"])
    stretch(bpy.data.objects["Rig"])
    api.remove_example(api.find_space(), "Left")
    save("hero.blend")
    assert run(command, "hero.blend") == 0
    api.remove_example(api.find_space(), "Right")
    api.remove_axis(api.find_space(), "turn_rate")
    save("hero_v2.blend")
    assert run(command.replace("2x2", "2"), "hero_v2.blend") == 0
    assert [example["name"] for example in json.loads(Path("t.json").read_text())["examples"]] == ["Walk", "Run"]


def test_another_space_or_format_is_refused_before_any_work(tmp_path):
    rig = small_project()
    other = api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Run")], ["speed"], name="Other")
    space, path = api.find_space("Move"), tmp_path / "t"
    api.export(space, path, grid=[2])
    stretch(rig)  # The file has never been saved.
    api.export(space, path, grid=[2])

    def no_work(*_):
        pytest.fail("it started")

    for attempt in (
        lambda: api.export(other, path, progress=no_work),
        lambda: api.export(space, path, "csv", progress=no_work),
        lambda: api.check(space, report=path, progress=no_work),
    ):
        with pytest.raises(api.BlendSpaceError, match="another character, space or kind"):
            attempt()
    api.export(other, path, force=True)
    assert json.loads(path.read_text())["name"] == "Other"


def test_an_operator_run_by_a_script_has_asked_nobody(tmp_path):
    bpy.context.view_layer.objects.active = small_project()
    for name, operator in (("t.json", "export"), ("t.html", "check_report"), ("t.bspace", "export_bspace")):
        (tmp_path / name).write_text("mine")
        with pytest.raises(RuntimeError, match="Replace Any File"):
            getattr(bpy.ops.blendspace, operator)(filepath=str(tmp_path / name))
        assert (tmp_path / name).read_text() == "mine"
        getattr(bpy.ops.blendspace, operator)(filepath=str(tmp_path / name), force=True)
        assert "Walk" in (tmp_path / name).read_text("utf-8")


def test_a_table_forced_over_a_blend_keeps_it_as_a_backup(folder):
    orc = Path("orc.blend").read_bytes()
    assert run("export --format table --grid 2x2 --out orc.blend", "hero.blend", "--force") == 0
    assert Path("orc.blend1").read_bytes() == orc


def test_a_blend_that_is_saved_in_place_does_not_become_ours(folder):
    assert run("bake --at speed=2 --out hero.blend", "hero.blend") == 0 and not Path(RECORD).exists()


def test_two_commands_that_save_one_file_lose_no_result_silently(folder):
    """Each waits, once it has opened the file, until the other has too."""
    script = f"""
import os, runpy, sys, time
runpy.run_path({str(Path(blendspace.__file__).parent / "tests" / "conftest.py")!r})
from blendspace.blender_addon import api, cli
bake = api.bake
def together(*values, **options):
    open(f"{{os.getpid()}}.ready", "w").close()
    while sum(name.endswith(".ready") for name in os.listdir()) < 2:
        time.sleep(0.01)
    return bake(*values, **options)
api.bake = together
cli.run()"""
    words = [sys.executable, "-c", script, "bake", "hero.blend", "--out", "hero.blend", "--at"]
    if bpy.app.binary_path:
        pytest.skip("needs the bpy wheel")
    started = {speed: subprocess.Popen([*words, f"speed={speed}"]) for speed in (1, 2)}
    try:
        codes = {speed: process.wait(120) for speed, process in started.items()}
    finally:
        for process in started.values():
            process.kill()
    assert sorted(codes.values()) == [0, 2]
    bpy.ops.wm.open_mainfile(filepath=str(folder / "hero.blend"))
    assert f"Move_speed{min(codes, key=codes.get)}_turn0" in bpy.data.actions


def test_a_batch_keeps_an_output_that_was_edited_and_knows_its_own_without_a_record(folder):
    job = 'version = 1\n[[job]]\nname = "a"\n[job.build]\ninputs = ["{}"]\nname = "New"\nout = "out.blend"\n'
    Path("jobs.toml").write_text(job.format("hero.blend"))
    assert api.run_batch("jobs.toml")["passed"]
    Path(RECORD).unlink()  # As the first release left it.
    Path("jobs.toml").write_text(job.format("orc.blend"))
    assert api.run_batch("jobs.toml")["counts"]["done"] == 1
    bpy.ops.wm.open_mainfile(filepath=str(folder / "out.blend"))
    bpy.data.actions.new("Wave").use_fake_user = True
    save("out.blend")
    edited = Path("out.blend").read_bytes()
    assert "has been changed" in api.run_batch("jobs.toml")["jobs"][0]["error"]
    assert Path("out.blend").read_bytes() == edited
    assert api.run_batch("jobs.toml", force=True)["passed"] and Path("out.blend").read_bytes() != edited


def test_a_cryengine_file_is_written_back_unless_it_has_changed_since_it_was_read(tmp_path):
    rig, path = small_project(), tmp_path / "pace.bspace"
    path.write_text(BSPACE, encoding="utf-8")
    space = api.import_bspace(rig, path)
    for _ in range(2):
        api.export(space, path, "bspace")
    path.write_text(theirs := BSPACE.replace('Max="3"', 'Max="5"'), encoding="utf-8")
    with pytest.raises(api.BlendSpaceError, match="has been changed"):
        api.export(space, path, "bspace")
    both = api.combine([space, api.new_space(rig, [bpy.data.actions[n] for n in ("Left", "Right")], ["turn_rate"])])
    with pytest.raises(api.BlendSpaceError, match=r'pace\.bspace" has been changed'):
        api.export(both, tmp_path / "both.comb", "bspace")
    assert path.read_text("utf-8") == theirs and not (tmp_path / "both.comb").exists()


def test_convert_and_demo_keep_the_users_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.bspace").write_text(BSPACE, encoding="utf-8")
    for name in ("b.bspace", "scene.blend"):
        Path(name).write_text("mine")
    before = disk_state(tmp_path)
    assert main(["convert", "a.bspace", "--out", "b.bspace"]) == main(["demo", "--out", "."]) == 2
    assert disk_state(tmp_path) == before
    for words in ("a.bspace", "c.bspace", "c.bspace", "b.bspace --force"):
        assert main(["convert", "a.bspace", "--out", *words.split()]) == 0


def test_an_edited_recipe_is_kept_and_spaces_share_an_untouched_one(tmp_path):
    rig = small_project()
    api.new_space(rig, [bpy.data.actions[name] for name in ("Walk", "Run")], ["speed"], name="Other")
    for name in ("Move", "Other"):
        api.export(api.find_space(name), tmp_path, "unity", grid=[2], warp=False)
    (tmp_path / RECORD).unlink()  # As the first release left it.
    api.export(api.find_space("Move"), tmp_path, "unity", grid=[2], warp=False, force=True)
    (readme,) = tmp_path.glob("README*")
    readme.write_text(edited := readme.read_text() + "Our steps")
    api.export(api.find_space("Move"), tmp_path, "unity", grid=[2], warp=False)
    assert readme.read_text() == edited and (tmp_path / "README.blendspace.md").exists()


def test_a_godot_export_leaves_no_scene_or_setting_of_the_last_one(tmp_path):
    small_project()
    space, home = api.find_space(), tmp_path / "rig_move"
    api.export(space, tmp_path, "godot", grid=[2], warp=False)
    project, settings = tmp_path / "project.godot", home / "model.glb.import"
    for path in (project, settings):  # Godot itself rewrites both.
        path.write_text(path.read_text() + "mine=1\n")
    (home / "enemy.gd").write_text("mine")
    api.remove_example(space, "Left")
    api.add_axis(space, "manual:mood")
    bpy.context.scene.render.fps = 60
    api.export(space, tmp_path, "godot", grid=[2], warp=False)
    assert not [*home.glob("*native*"), *home.glob("*.tres")] and (home / "enemy.gd").exists()
    assert (tmp_path / re.search('main_scene = "res://(.*)"', project.read_text())[1]).is_file()
    assert "animation/fps = 60\n" in settings.read_text()
    assert all(path.read_text().endswith("mine=1\n") for path in (project, settings))

    settings.write_text(own := settings.read_text().replace("fps = 60", "fps = 15"))
    bpy.context.scene.render.fps = 24
    api.export(space, tmp_path, "godot", grid=[2], warp=False)
    assert settings.read_text() == own
