"""The command on Blender's Windows wheel, under Wine. `make windows-test` sets that up, and names it in WINDOWS_ENV."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from strict_json import strict_json

pytestmark = pytest.mark.skipif("WINDOWS_ENV" not in os.environ, reason="needs Wine: make windows-test")
ROOT = Path(__file__).resolve().parents[2]
SPACE = "Démarche 走"  # Not all of it is in the code page of a Western Windows.
BLEND = "mes espaces/héros.blend"
EXPORTS = {
    **{kind: f"un {ending}é.{ending}" for kind, ending in (("table", "json"), ("csv", "csv"), ("bspace", "bspace"))},
    **{kind: f"modèle {kind}.{kind}" for kind in ("glb", "fbx")},
    **{kind: f"projet {kind} é" for kind in ("godot", "unity", "unreal", "web")},
}
# Wine sets TEMP itself. A batch's workers are given folders below it.
OWN_TEMP = """import os
temp = os.path.normpath(os.path.join(__file__, "..", "..", "temp"))
if not os.environ["TEMP"].startswith(temp):
    os.environ["TEMP"] = os.environ["TMP"] = temp
"""
JOBS = """version = 1
[each]
who = ["héros", "ogre"]
[[job]]
name = "{who}"
[job.build]
inputs = ['ma démo\\demo.blend']
actions = ["Walk", "Run"]
name = "Pas"
out = 'lot é\\{who}.blend'
[job.bake]
space = "Pas"
at = [{ speed = 2.5 }]
out = 'lot é\\{who}.glb'
[[job.export]]
space = "Pas"
format = "table"
out = "lot é/{who}.json"
"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """The package, the temporary files and the work are all below it."""
    folder = tmp_path_factory.mktemp("windows") / "Zoë's projet à 走"
    (folder / "temp").mkdir(parents=True)
    shutil.copytree(ROOT, folder / "code" / "blendspace", ignore=shutil.ignore_patterns(".*", "tests", "build", "dist"))
    (folder / "code" / "sitecustomize.py").write_text(OWN_TEMP)
    return folder


@pytest.fixture(scope="module")
def run(folder):
    """Runs a command line, checks its exit code, and returns its output."""
    home, drive_path = Path(os.environ["WINDOWS_ENV"]), "Z:" + str(folder).replace("/", "\\")
    wine = {"WINEPREFIX": str(home / "wine"), "WINEDEBUG": "-all", "WINEDLLOVERRIDES": "ucrtbase=n,b;winedbg.exe="}
    # Wine takes the encoding of file names from the locale.
    paths = {"LC_ALL": "C.UTF-8", "PYTHONPATH": f"{drive_path}\\code"}

    def run(line, code=0, program=("-m", "blendspace")):
        command = ["wine", home / "python" / "python.exe", *program, *shlex.split(line)]
        done = subprocess.run(
            command, cwd=folder, env=os.environ | wine | paths, input=b"", capture_output=True, timeout=900
        )
        assert done.returncode == code, (done.stdout + done.stderr).decode("cp1252", "replace")
        return done.stdout.decode("cp1252")

    return run


@pytest.fixture(scope="module")
def demo(run):
    return strict_json(run("demo --out 'ma démo' --json"))


@pytest.fixture(scope="module")
def built(run, demo):
    clips = "'ma démo\\demo.blend' --actions Idle Walk Run Walk_Left Walk_Right"
    return strict_json(run(f"build {clips} --axes speed,turn_rate --name '{SPACE}' --out '{BLEND}' --json"))


def test_this_is_windows_and_its_temporary_folder_has_accents_too(run):
    found = run("", program=("-c", "import os, tempfile; print(os.name, ascii(tempfile.gettempdir()))"))
    assert found.startswith("nt ") and r"projet \xe0 \u8d70" in found


def test_the_demo_writes_what_it_lists(demo, folder):
    assert demo["files"] and all((folder / name.replace("\\", "/")).stat().st_size for name in demo["files"])


def test_a_space_is_built_and_then_baked_in_its_own_file(run, built):
    assert built["name"] == SPACE and len(built["examples"]) == 5
    line = f"bake '{BLEND}' --space '{SPACE}' --at speed=2,turn_rate=10 --out '{BLEND}'"
    (made,) = strict_json(run(f"{line} --json"))["actions"]
    assert made["measured"] == pytest.approx({"speed": 2, "turn_rate": 10}, rel=0.01)
    table = run(line)
    assert "Démarche" in table and ".001" not in table and "unfreed" not in table


@pytest.mark.parametrize("kind", EXPORTS)
def test_each_export_is_written(run, built, folder, kind):
    out = folder / "sortie é" / EXPORTS[kind]
    grid = "--grid 3x3" * (kind in ("table", "csv", "godot", "web"))
    strict_json(run(f"export '{BLEND}' --space '{SPACE}' --format {kind} {grid} --out 'sortie é\\{out.name}' --json"))
    files = [path for path in (out, *out.rglob("*")) if path.is_file()]
    assert files and all(path.stat().st_size and b"projet \xc3\xa0" not in path.read_bytes() for path in files)


def test_a_file_that_a_program_holds_open_stays_as_it_was(run, built, folder):
    line = f"export '{BLEND}' --space '{SPACE}' --format table --out tenu.json --json --grid"
    run(f"{line} 2x2")
    before = (folder / "tenu.json").read_bytes()
    holding = "held = open('tenu.json'); from blendspace.blender_addon.cli import run; run()"
    assert "Close the program" in strict_json(run(f"{line} 3x3", 2, ("-c", holding)))["error"]
    assert (folder / "tenu.json").read_bytes() == before


def test_a_batch_runs_and_is_then_up_to_date(run, demo, folder):
    (folder / "tâches.toml").write_text(JOBS, encoding="utf-8", newline="\r\n")
    for status in ("done", "unchanged"):
        report = strict_json(run("batch tâches.toml --jobs 2 --json"))
        assert [job["status"] for job in report["jobs"]] == [status] * 2
    assert (folder / "lot é" / "héros.glb").read_bytes()[:4] == b"glTF"


def test_a_wildcard_is_expanded_although_the_shell_does_not(run, demo):
    found = strict_json(run("analyze 'ma démo\\d*.blend' --actions Walk --json"))
    assert [clip["name"] for clip in found["clips"]] == ["Walk"]


def test_bad_input_is_json_too(run, built):
    assert (
        "pas là" in strict_json(run(f"bake '{BLEND}' --space 'pas là' --at speed=2 --out x.blend --json", 2))["error"]
    )
