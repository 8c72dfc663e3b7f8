"""Builds the extension with three.js in it, and validates it: `python scripts/build_zip.py [FOLDER]`.

It needs npm, and the bpy wheel for Blender's own packaging tool.
"""

import base64
import hashlib
import importlib.util
import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build(folder: Path) -> Path:
    if not (bpy := importlib.util.find_spec("bpy")):
        sys.exit("Building the zip needs the bpy wheel. Run `python -m pip install .` first.")
    tool = [sys.executable, next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    three = fetch_three()
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as extension:
        for name, content in three.items():
            extension.writestr(f"runtime/three/{name}", content)
    subprocess.run([*tool, "validate", archive], check=True)
    return archive


def fetch_three() -> dict[str, bytes]:
    """Return the files of the pinned three.js that the page needs, by name."""
    pinned = json.loads((ROOT / "runtime/web/three.json").read_text(encoding="utf-8"))
    if not (npm := shutil.which("npm")):
        sys.exit("Building the zip needs npm, to fetch three.js. Install Node.js.")
    with tempfile.TemporaryDirectory() as scratch:
        command = [npm, "pack", f"three@{pinned['version']}", "--prefer-offline", "--loglevel=error"]
        subprocess.run(command, cwd=scratch, check=True)
        with tarfile.open(next(Path(scratch).glob("*.tgz"))) as package:
            names = ("package.json", "LICENSE", *pinned["integrity"])
            files = {name: package.extractfile(f"package/{name}").read() for name in names}
    for name, expected in pinned["integrity"].items():
        found = "sha384-" + base64.b64encode(hashlib.sha384(files[name]).digest()).decode()
        if found != expected:
            sys.exit(f"The {name} that npm fetched has the hash {found}, not that in runtime/web/three.json.")
    return files


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
