"""Imports run one way, and work under whatever name Blender gives the package."""

import ast
import sys
import tomllib
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
MAY_USE = {
    "core": {"core"},
    "blender_addon": {"core", "blender_addon"},
    "operators": {"core", "blender_addon", "operators"},
    "panels": {"core", "blender_addon", "operators", "panels"},
}
# What is in each, from the bottom up. A package imports only from the lines above its own.
LAYERS = {
    "core": [
        ["base"],
        ["maths"],
        ["anim"],
        ["ik", "solvers"],
        ["analysis"],
        ["modifiers"],
        ["space"],
        ["playback", "retarget"],
        ["paths", "quality", "inbetween", "fitting"],
        ["graph", "authoring"],
        ["formats", "view", "demo"],
        ["commands"],
        ["batch"],
    ],
    "blender_addon": [
        ["adapter"],
        ["properties", "preferences"],
        ["cache"],
        ["baking", "measuring"],
        ["editing"],
        ["retargeting"],
        ["loading", "cryengine", "driving"],
        ["export", "building", "nodes"],
        ["checking", "outputs", "inbetween", "preview", "demo", "batch"],
        ["live_drive", "overlay", "api"],
        ["cli"],
    ],
}
BLENDER = {"bpy", "bpy_extras", "bmesh", "mathutils", "gpu", "gpu_extras", "blf", "addon_utils", "zstandard"}
LIBRARIES = {"numpy", "charset_normalizer", "filelock"}  # Blender bundles all but the last, which is in the zip.
EXTRAS = {"core/inbetween/training.py": {"torch"}, "core/inbetween/losses.py": {"torch"}}  # Loaded only on demand.
SOURCES = sorted([*ROOT.glob("*.py"), *(path for layer in MAY_USE for path in (ROOT / layer).rglob("*.py"))])


def imports(path, depth=1):
    """Yield the start of each name that `path` imports, and whether it is ours. Of ours, that is `depth` parts."""
    package = path.relative_to(ROOT).parts[:-1]
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((alias.name.partition(".")[0], False) for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0], False
        elif isinstance(node, ast.ImportFrom):
            assert node.level <= len(package) + 1, f"{path} imports from above the package"
            base = [*package[: len(package) + 1 - node.level], *filter(None, (node.module or "").split("."))]
            yield from ((".".join([*base, alias.name][:depth]), True) for alias in node.names)


@pytest.mark.parametrize("layer", MAY_USE)
def test_imports_run_one_way(layer):
    wrong = [
        (str(path.relative_to(ROOT)), name)
        for path in (ROOT / layer).rglob("*.py")
        for name, ours in imports(path)
        if ours and name not in MAY_USE[layer] and (name in MAY_USE or layer == "core")
    ]
    assert not wrong


@pytest.mark.parametrize("top", LAYERS)
def test_packages_import_only_from_those_below(top):
    rank = {name: row for row, names in enumerate(LAYERS[top]) for name in names}
    wrong, seen = [], set()
    for path in set((ROOT / top).rglob("*.py")) - {ROOT / top / "__init__.py"}:
        own = path.relative_to(ROOT).parts[1].removesuffix(".py")
        seen.add(own)
        used = {name.split(".")[1] for name, _ in imports(path, 2) if name.startswith(f"{top}.")} - {own}
        wrong += [(str(path), name) for name in used if rank[name] >= rank[own]]
    assert not wrong and rank.keys() == seen


def test_no_two_public_classes_share_a_name():
    bodies = (ast.parse(path.read_text(encoding="utf-8")).body for path in SOURCES)
    names = Counter(node.name for body in bodies for node in body if isinstance(node, ast.ClassDef))
    assert not [name for name, count in names.items() if count > 1 and not name.startswith("_")]


def test_only_what_blender_bundles_or_the_extension_ships_is_imported():
    wrong = []
    for path in SOURCES:
        allowed = {*LIBRARIES, *sys.stdlib_module_names} | (set() if ROOT / "core" in path.parents else BLENDER)
        allowed |= EXTRAS.get(path.relative_to(ROOT).as_posix(), set())
        wrong += [
            (str(path.relative_to(ROOT)), name) for name, ours in imports(path) if not ours and name not in allowed
        ]
    assert not wrong


def test_the_root_imports_nothing_until_it_is_registered():
    body = ast.parse((ROOT / "__init__.py").read_text(encoding="utf-8")).body
    assert not [node for node in body if isinstance(node, ast.Import | ast.ImportFrom)]


def test_every_package_is_in_a_layer_and_every_source_folder_is_a_package():
    assert {path.parent.name for path in ROOT.glob("*/__init__.py")} == set(MAY_USE)
    assert not {path.parent for path in SOURCES if not (path.parent / "__init__.py").is_file()}


def test_the_extension_and_the_pip_package_are_the_same_release():
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (manifest["id"], manifest["version"]) == (project["name"], project["version"])
    assert manifest["license"] == [f"SPDX:{project['license']}"]
    (wheel,) = manifest["wheels"]
    name, version = Path(wheel).name.split("-")[:2]
    assert f"{name}>={version}" in project["dependencies"] and f"{name}=={version}" in (ROOT / "Makefile").read_text()
