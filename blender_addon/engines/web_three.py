"""Finding three.js, which comes from npm and is no part of the add-on."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import bpy

from ...core.errors import BlendSpaceError
from ...core.formats.web import gather
from ...core.progress import Progress

VERSION = "0.188.0"
VARIABLE = "BLENDSPACE_THREE"
PACKAGE = json.dumps({"private": True, "dependencies": {"three": VERSION}}, indent=2) + "\n"
INSTALL = f"npm install --save-exact three@{VERSION}"
_ENTRIES = ("build/three.module.js", "examples/jsm/loaders/GLTFLoader.js")
_PATIENCE = 120  # Seconds.


@dataclass(frozen=True)
class Three:
    modules: dict[str, str]
    licence: str


def find_three(beside: Path, progress: Progress | None = None) -> Three | str:
    """Return three.js from `VARIABLE`, the folder `beside`, the user's cache or npm; or else why there is none."""
    if given := os.environ.get(VARIABLE):
        folder = Path(given).expanduser()
        if found := _read(folder) or _read(_installed_in(folder)):
            return found
        raise BlendSpaceError(
            f'{VARIABLE} is "{given}", which does not hold three.js {VERSION}. Run "{INSTALL}" there, or unset it.'
        )
    cache = _cache()
    if found := _read(_installed_in(beside)) or _read(cache):
        return found
    if not bpy.app.online_access:
        return "Blender's online access is off"
    if not (npm := shutil.which("npm")):
        return "npm, which comes with Node.js, was not found"
    if progress:
        progress("Installing three.js", 0, 1)
    try:
        return _install(npm, cache)
    except (OSError, subprocess.SubprocessError) as error:
        said = error.stderr.strip().partition("\n")[0] if isinstance(error, subprocess.CalledProcessError) else error
        return f"npm could not install it ({said})"


def _install(npm: str, cache: Path) -> Three | str:
    cache.parent.mkdir(parents=True, exist_ok=True)
    # Apart, so that exports that run side by side never see half of an install.
    with tempfile.TemporaryDirectory(dir=cache.parent, ignore_cleanup_errors=True) as scratch:
        Path(scratch, "package.json").write_text(PACKAGE, encoding="utf-8")
        subprocess.run(
            [npm, "install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"],
            cwd=scratch,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=_PATIENCE,
            check=True,
        )
        installed = _installed_in(Path(scratch))
        found = _read(installed)
        if found and not _read(cache):
            shutil.rmtree(cache, ignore_errors=True)
            with contextlib.suppress(OSError):  # Another export got there first.
                installed.rename(cache)
    return found or f"npm did not install version {VERSION}"


def _installed_in(folder: Path) -> Path:
    return folder / "node_modules" / "three"


def _cache() -> Path:
    usual = Path.home() / ("Library/Caches" if sys.platform == "darwin" else ".cache")
    folder = os.environ.get("XDG_CACHE_HOME") or os.environ.get("LOCALAPPDATA") or usual
    return Path(folder, "blendspace", f"three-{VERSION}")


def _read(folder: Path) -> Three | None:
    try:
        package = json.loads((folder / "package.json").read_text(encoding="utf-8"))
        if (package["name"], package["version"]) != ("three", VERSION):
            return None
        licence = (folder / "LICENSE").read_text(encoding="utf-8")
        modules = gather("three", folder, _ENTRIES)
    except (OSError, ValueError, KeyError, TypeError):
        return None
    # The page may be sent on by itself, so it holds the licence too.
    modules[f"three/{_ENTRIES[0]}"] += f"\n/*\n{licence}*/\n"
    return Three(modules, licence)
