"""The installed extension's command, on Blender's own executable."""

import json
import os
import re
import subprocess
from pathlib import Path

import bpy
import pytest

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("command")


@pytest.fixture(scope="module")
def blender(folder):
    """Runs a Blender that has the zip installed, and sees nothing of the checkout."""
    environment = {
        name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "BLENDER_SYSTEM_SCRIPTS")
    }
    environment["BLENDER_USER_RESOURCES"] = str(folder)

    def run(*arguments, flags=("--background",)):
        command = [
            bpy.app.binary_path,
            "--offline-mode",
            *flags,
            *["--command"] * bool(arguments),
            *map(str, arguments),
        ]
        return subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300)

    built = run("extension", "build", "--source-dir", ROOT, "--output-filepath", "blendspace.zip")
    assert built.returncode == 0, built.stdout + built.stderr
    run("extension", "install-file", "--repo", "user_default", "--enable", "blendspace.zip")
    assert (folder / "extensions" / "user_default" / "blendspace" / "blender_manifest.toml").exists()
    return run


@pytest.fixture(scope="module")
def space_file(folder):
    import blendspace
    from blendspace.blender_addon import api
    from blendspace.blender_addon.demo.character import add_character

    blendspace.register()
    bpy.ops.wm.read_homefile(use_empty=True)
    rig, actions = add_character(bpy.context.scene)
    api.new_space(rig, [actions[name] for name in ("Walk", "Walk_Left", "Run", "Run_Left")], ["speed", "turn_rate"])
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "space.blend"))
    return "space.blend"


@pytest.mark.parametrize("flags", [("--background",), ()])
def test_bake_exits_0_prints_only_its_json_and_writes_the_action(blender, space_file, folder, flags):
    (folder / "baked.blend").unlink(missing_ok=True)
    arguments = ["bake", space_file, "--at", "speed=2.5,turn_rate=20", "--out", "baked.blend", "--json"]
    done = blender("blendspace", *arguments, flags=flags)
    assert done.returncode == 0, done.stdout + done.stderr
    # With --background, Blender prints its own name before any add-on runs. --command alone implies it, quietly.
    (action,) = json.loads(re.sub(r"\ABlender .*", "", done.stdout) if flags else done.stdout)["actions"]
    assert action["measured"] == pytest.approx({"speed": 2.5, "turn_rate": 20}, abs=0.02)
    with bpy.data.libraries.load(str(folder / "baked.blend")) as (saved, _):
        assert action["name"] in saved.actions


def test_a_check_that_fails_exits_1(blender, space_file):
    done = blender("blendspace", "check", space_file, "--grid", "3x3", "--limit", "steepness=0.001")
    assert done.returncode == 1 and "Traceback" not in done.stderr and "steepness" in done.stdout.casefold()


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["space.blend", "--at", "sped=2", "--out", "no.blend"], 'Did you mean "speed"'),
        (["missing.blend", "--at", "speed=2", "--out", "no.blend"], "missing.blend"),
        (["space.blend", "--out", "no.blend", "--frobnicate"], "--help"),
    ],
)
def test_bad_input_exits_2_with_a_message_and_writes_nothing(blender, space_file, folder, arguments, words):
    done = blender("blendspace", "bake", *arguments)
    assert done.returncode == 2
    assert words in done.stderr and "Traceback" not in done.stderr
    assert not (folder / "no.blend").exists()


def test_no_script_of_a_file_runs_though_blender_is_set_to_run_them(blender, space_file, folder):
    from projects import add_scripts, small_project

    bpy.ops.wm.read_homefile(use_empty=True)
    add_scripts(small_project(), folder / "ran")
    bpy.ops.wm.save_as_mainfile(filepath=str(folder / "scripted.blend"))
    (folder / "jobs.toml").write_text(
        'version = 1\n[[job]]\nname = "a"\nfile = "scripted.blend"\n[job.bake]\ngrid = "1x1"\nout = "job.blend"\n'
    )
    trust = "import bpy; bpy.context.preferences.filepaths.use_scripts_auto_execute = True; bpy.ops.wm.save_userpref()"
    blender(flags=("--background", "--python-expr", trust))
    for flags in (("--background",), ("--background", "--enable-autoexec")):
        for words in ("bake scripted.blend --at speed=2 --out safe.glb", "batch jobs.toml --force"):
            done = blender("blendspace", *words.split(), flags=flags)
            assert done.returncode == 0 and not os.listdir(folder / "ran"), done.stderr
    blender(flags=("--background", str(folder / "scripted.blend")))
    assert "text" in os.listdir(folder / "ran")  # Blender itself does run them.
