"""Installs the zip as Preferences does, then runs the demo both ways. Arguments: the zip and an output folder."""

import os
import sys
import traceback

import bpy


def main(archive, out):
    # A wheel has no `--command`, so note what the extension hands to Blender and call that.
    commands, register = {}, bpy.utils.register_cli_command

    def noting(name, execute):
        commands[name] = execute
        return register(name, execute)

    bpy.utils.register_cli_command = noting
    bpy.ops.extensions.package_install_files(filepath=archive, repo="user_default", enable_on_install=True)
    assert "bl_ext.user_default.blendspace" in bpy.context.preferences.addons
    assert bpy.ops.blendspace.add_demo() == {"FINISHED"}
    assert bpy.data.armatures and bpy.data.actions
    assert commands["blendspace"](["demo", "--out", out]) == 0
    export = [
        "export",
        f"{out}/demo.blend",
        "--space",
        "Locomotion",
        "--format",
        "web",
        "--grid",
        "2",
        "--no-warp",
        "--out",
        out,
    ]
    assert commands["blendspace"](export) == 0
    assert "blendspace" not in sys.modules


if __name__ == "__main__":
    status = 0
    try:
        main(*sys.argv[1:])
    except BaseException:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)  # Some wheels hang or crash while Python shuts down.
