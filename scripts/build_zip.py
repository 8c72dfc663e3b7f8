"""Builds the extension into the folder given and validates it, with the tool that comes in the bpy wheel."""

import importlib.util
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def build(folder: Path) -> Path:
    wheel = Path(importlib.util.find_spec("bpy").origin).parent
    tool = [sys.executable, next(wheel.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))]
    manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text(encoding="utf-8"))
    archive = folder / f"{manifest['id']}-{manifest['version']}.zip"
    folder.mkdir(parents=True, exist_ok=True)
    subprocess.run([*tool, "build", "--source-dir", ROOT, "--output-filepath", archive], check=True)
    subprocess.run([*tool, "validate", archive], check=True)
    return archive


if __name__ == "__main__":
    print(build(Path(sys.argv[1])))
