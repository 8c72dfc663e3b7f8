"""three.js, which draws the playable page. The extension's zip has it bundled; other installs may have none."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .web import RUNTIME, sources

_PINNED = json.loads((RUNTIME / "web" / "three.json").read_text(encoding="utf-8"))
VERSION: str = _PINNED["version"]
HOST = "cdn.jsdelivr.net"
_BUNDLE = RUNTIME / "bundle"  # Made by scripts/build_zip.py.
INSTALLED = Path("node_modules", "three")
_MAIN = "build/three.module.js"


@dataclass(frozen=True)
class Three:
    modules: dict[str, str]  # All that the page runs.
    licence: str


def bundled() -> Three | None:
    if not _BUNDLE.is_dir():
        return None
    script, licence = ((_BUNDLE / name).read_text(encoding="utf-8") for name in ("main.js", "three-LICENSE.txt"))
    return Three({"blendspace/web/main.js": script}, licence)


def read(folder: Path) -> Three | None:
    """Return the package in `folder`, if it is the pinned version."""
    try:
        package = json.loads((folder / "package.json").read_text(encoding="utf-8"))
        if (package["name"], package["version"]) != ("three", VERSION):
            return None
        licence = (folder / "LICENSE").read_text(encoding="utf-8")
        modules = {f"three/{name}": (folder / name).read_text(encoding="utf-8") for name in _PINNED["integrity"]}
    except (OSError, ValueError, KeyError, TypeError):
        return None
    for relative, name in _PINNED["relative"].items():  # A module that is loaded from text has no folder.
        modules = {key: source.replace(f"'{relative}'", f"'three/{name}'") for key, source in modules.items()}
    # The page may be sent on by itself, so it holds the licence too.
    modules["three"] = modules.pop(f"three/{_MAIN}") + f"\n/*\n{licence}*/\n"
    return Three(sources() | modules, licence)


def import_map() -> dict[str, Any]:
    """Return the import map of a page without a copy. A browser runs no file that differs from its hash."""
    package = f"https://{HOST}/npm/three@{VERSION}/"
    return {
        "imports": {"three": package + _MAIN, "three/": package},
        "integrity": {package + name: digest for name, digest in _PINNED["integrity"].items()},
    }
