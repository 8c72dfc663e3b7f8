"""Builds the extension, with its wheel and the bundled web page: `python scripts/build_zip.py [FOLDER]`.

It needs npm, and the bpy wheel for Blender's own packaging tool.
"""

import base64
import hashlib
import importlib.util
import json
import os
import shutil
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ESBUILD = "esbuild@0.28.2"


def build(folder: Path) -> Path:
    if not (bpy := importlib.util.find_spec("bpy")):
        sys.exit("Building the zip needs the bpy wheel. Run `python -m pip install .` first.")
    tool = [sys.executable, next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    bundle = bundle_page()
    for wheel in manifest["wheels"]:
        name, version = Path(wheel).name.split("-")[:2]
        download = ["download", "--quiet", "--disable-pip-version-check", "--no-deps", "--dest", ROOT / "wheels"]
        subprocess.run([sys.executable, "-m", "pip", *download, f"{name}=={version}"], check=True)
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    with zipfile.ZipFile(archive, "a", zipfile.ZIP_DEFLATED) as extension:
        for name, content in bundle.items():
            extension.writestr(f"runtime/bundle/{name}", content)
    subprocess.run([*tool, "validate", archive], check=True)
    return archive


def bundle_page() -> dict[str, str]:
    """Return the page's script with the parts of three.js that it uses, and their licence, by file name."""
    pinned = json.loads((ROOT / "runtime/web/three.json").read_text(encoding="utf-8"))
    if not (npm := shutil.which("npm")):
        sys.exit("Building the zip needs npm, to fetch three.js and esbuild. Install Node.js.")
    with tempfile.TemporaryDirectory() as scratch:
        install = [npm, "install", "--prefix", scratch, "--prefer-offline", "--no-audit", "--no-fund", "--silent"]
        subprocess.run([*install, f"three@{pinned['version']}", ESBUILD], check=True)
        packages = Path(scratch, "node_modules")
        for name, expected in pinned["integrity"].items():
            digest = base64.b64encode(hashlib.sha384((packages / "three" / name).read_bytes()).digest()).decode()
            if f"sha384-{digest}" != expected:
                sys.exit(f"The {name} that npm fetched does not have the hash in runtime/web/three.json.")
        esbuild = shutil.which("esbuild", path=packages / ".bin")
        script = subprocess.check_output(
            [esbuild, "web/main.js", "--bundle", "--minify", "--format=esm", "--alias:blendspace=."],
            cwd=ROOT / "runtime",
            env=os.environ | {"NODE_PATH": str(packages)},
            encoding="utf-8",
        )
        licence = (packages / "three" / "LICENSE").read_text(encoding="utf-8")
    # The page may be sent on by itself, so it holds the licence too.
    return {"main.js": f"{script}/*\n{licence}*/\n", "three-LICENSE.txt": licence}


if __name__ == "__main__":
    print(build(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "dist"))
