"""Runs a script in a second Blender, which has no add-on of ours."""

import subprocess
import sys

import bpy


def run_in_other_blender(script, folder):
    """Run `script` in `folder`, in the same kind of Blender as the tests: the wheel or the program."""
    program = [bpy.app.binary_path, "--background", "--factory-startup", "--python-exit-code", "1", "--python-expr"]
    command = program if bpy.app.binary_path else [sys.executable, "-c"]
    # Some wheels hang or crash while Python shuts down.
    subprocess.run([*command, f"import bpy, os\n{script}\nos._exit(0)"], cwd=folder, check=True)
