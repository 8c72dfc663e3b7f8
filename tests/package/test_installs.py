"""Installed outside the checkout in each of the three ways, the project runs."""

import importlib.util
import json
import os
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import zipfile
from contextlib import closing
from pathlib import Path

import pytest
from browser import Browser
from programs import program

ROOT = Path(__file__).resolve().parents[2]
PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check"]
NOT_SHIPPED = {"tests", "scripts", "benchmarks", "docs"}

pytestmark = pytest.mark.skipif(
    not (ROOT / ".git").exists() or not importlib.util.find_spec("bpy"), reason="needs a git checkout and the bpy wheel"
)


def run(*command, cwd):
    """Return what `command` prints. It sees neither the checkout nor the user's Blender preferences."""
    resources = Path(cwd, ".blender")
    resources.mkdir(exist_ok=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "GIT_"))}
    environment["BLENDER_USER_RESOURCES"] = str(resources)
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A repository that holds the working tree as it is now, so that builds leave nothing in the checkout."""
    copy = tmp_path_factory.mktemp("source")
    listed = subprocess.check_output(["git", "ls-files", "-z", "-co", "--exclude-standard"], cwd=ROOT, text=True)
    for name in listed.split("\0"):
        if (ROOT / name).is_file():
            (copy / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / name, copy / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    for arguments in (["init"], ["add", "."], ["commit", "-m", "Snapshot"]):
        run(*git, *arguments, cwd=copy)
    return copy


@pytest.fixture(scope="module")
def modules(source):
    """Every module that has to ship, and the files that exports copy."""
    names = run("git", "ls-files", "*.py", "runtime", cwd=source).splitlines()
    return {name for name in names if name.partition("/")[0] not in NOT_SHIPPED}


@pytest.fixture(scope="module")
def wheel(source, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", "--no-deps", source, cwd=folder)
    return next(folder.glob("blendspace-*.whl"))


@pytest.fixture(scope="module")
def extension(source, tmp_path_factory):
    program("npm")
    folder = tmp_path_factory.mktemp("extension")
    run(sys.executable, source / "scripts/build_zip.py", folder, cwd=folder)
    return next(folder.glob("blendspace-*.zip"))


@pytest.fixture
def python(tmp_path):
    """A new environment's Python. It has links to our bpy and its dependencies, to spare a 400 MB download."""
    run(sys.executable, "-m", "venv", "--without-pip", "env", cwd=tmp_path)
    (packages,) = tmp_path.glob("env/lib/python*/site-packages")
    for entry in Path(sysconfig.get_path("platlib")).iterdir():
        if "blendspace" not in entry.name and entry.name != "__pycache__":
            (packages / entry.name).symlink_to(entry)
    return tmp_path / "env/bin/python"


def assert_demo_in(folder):
    assert (folder / "demo.blend").stat().st_size > 10_000
    assert (folder / "demo.png").read_bytes().startswith(b"\x89PNG")


def test_wheel_holds_every_module_and_asks_for_bpy(wheel, modules):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        metadata = archive.read(next(name for name in names if name.endswith("/METADATA"))).decode()
    assert {name for name in names if ".dist-info/" not in name} == {f"blendspace/{name}" for name in modules}
    assert "Requires-Dist: bpy" in metadata


def test_zip_holds_every_module_and_no_tooling(extension, modules):
    with zipfile.ZipFile(extension) as archive:
        names = {name for name in archive.namelist() if not name.endswith("/")}
        manifest = tomllib.loads(archive.read("blender_manifest.toml").decode())
    ours = {name for name in names if not name.startswith(("runtime/bundle/", "wheels/"))}
    assert ours - {"README.md", "CHANGELOG.md"} == modules | {"blender_manifest.toml", "LICENSE"}
    assert "runtime/bundle/three-LICENSE.txt" in names and list(manifest["permissions"]) == ["files"]


def test_installed_from_a_wheel_the_command_runs_the_demo(python, wheel, tmp_path):
    run(python, *PIP[1:], "install", "--no-index", wheel, cwd=tmp_path)
    run(python.with_name("blendspace"), "demo", "--out", "out", cwd=tmp_path)
    assert_demo_in(tmp_path / "out")


def test_installed_from_a_git_url_it_has_the_wheels_files_and_runs_as_a_module(python, source, modules, tmp_path):
    run(python, *PIP[1:], "install", "--no-compile", f"git+{source.as_uri()}", cwd=tmp_path)
    (package,) = tmp_path.glob("env/lib/python*/site-packages/blendspace")
    assert {path.relative_to(package).as_posix() for path in package.rglob("*") if path.is_file()} == modules
    command = ["analyze", ROOT / "tests/fixtures/spaces-1.blend", "--armature", "Rig", "--json"]
    assert json.loads(run(python, "-m", "blendspace", *command, cwd=tmp_path))["clips"]


def test_installed_in_blender_the_operator_and_the_command_run_the_demo(python, extension, tmp_path):
    for link in tmp_path.glob("env/lib/python*/site-packages/filelock*"):  # Blender has none, so the zip must bring it.
        link.unlink()
    run(python, "-P", Path(__file__).with_name("in_blender.py"), extension, "out", cwd=tmp_path)
    assert list(tmp_path.glob(".blender/extensions/user_default/blendspace/blender_manifest.toml"))
    assert_demo_in(tmp_path / "out")
    with closing(Browser()) as chromium:
        chromium.open((tmp_path / "out" / "index.html").as_uri())
        chromium.hold(left=(0, -1))
        start, *_, end = chromium.play(2, ["root"])[:, 0]
        assert abs(end - start).max() > 1 and chromium("problems") == []
