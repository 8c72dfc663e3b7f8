"""Opening and saving .blend files, and finding the rig in one."""

from __future__ import annotations

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import BlendSpaceError, quoted, unknown_name
from ...core.files import is_same_file, replacing
from ..actions.slots import rig_actions
from .paths import require_file


def open_blend(path: str | Path) -> None:
    """Replace the open file with `path`, whose scripts are not run."""
    file = Path(path)
    require_file(file)
    try:
        bpy.ops.wm.open_mainfile(filepath=str(file.absolute()), load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise unreadable_blend(file) from error
    if bpy.context.mode == "EDIT_ARMATURE":
        bpy.ops.object.mode_set(mode="OBJECT")


def save_blend(path: str | Path) -> list[str]:
    """Write the open file to `path`, whole or not at all, and return warnings."""
    data: Any = bpy.data
    made_by, warnings = data.version[:2] if data.filepath else (), []
    # The temporary file lies in the same folder, so the relative paths that Blender works out stay right.
    with replacing(path) as temporary:
        try:
            bpy.ops.wm.save_as_mainfile(filepath=str(temporary.absolute()), copy=True, relative_remap=True)
        except RuntimeError as error:
            raise OSError(str(error).strip().rpartition(": ")[2]) from error
        if made_by > bpy.app.version[:2]:
            warnings.append(
                "The file was made by Blender {}.{}, and this is {}.{}, ".format(*made_by, *bpy.app.version)
                + f'so "{path}" lacks whatever is newer. Run the command with that Blender.'
            )
            if is_same_file(path, bpy.data.filepath):
                with replacing(f"{path}1") as backup:
                    shutil.copyfile(path, backup)
                warnings[0] += f' The original is now "{path}1".'
    return warnings


def missing_libraries() -> list[str]:
    """Return a warning if the open file links to files that are not there."""
    lost = [bpy.path.abspath(library.filepath) for library in bpy.data.libraries if library.is_missing]
    return [f"The file links to {quoted(lost)}, which Blender cannot find. Restore or relocate that."] * bool(lost)


def find_rig(name: str = "") -> Object:
    """Return the armature called `name`, or else the only one in the open file that can be the character."""
    return choose_rig(list(bpy.data.objects), name, bpy.data.filepath or "the open file")


def choose_rig(objects: Sequence[Object], name: str, file: str | Path) -> Object:
    """Return the rig among the `objects` of `file`."""
    rigs = [obj for obj in objects if obj.type == "ARMATURE"]
    if not rigs:
        raise BlendSpaceError(f'There is no armature in "{file}". Give a file with a rigged character.')
    if name:
        named = [rig for rig in rigs if rig.name == name]
        if not named:
            raise unknown_name(f'armature in "{file}"', name, [rig.name for rig in rigs])
        rigs = named
    signs: list[Callable[[Object], object]] = [lambda rig: rig.users_scene, rig_actions, _is_in_use]
    for sign in signs:
        if len(rigs) > 1:
            rigs = list(filter(sign, rigs)) or rigs
    if len(rigs) > 1:
        listed = quoted((rig.name for rig in rigs), 12)
        raise BlendSpaceError(f'There are several armatures in "{file}": {listed}. Choose one with --armature.')
    return rigs[0]


def unreadable_blend(path: Path) -> BlendSpaceError:
    return BlendSpaceError(
        f'Cannot read "{path}": it is damaged, no .blend file, or too new for Blender {bpy.app.version_string}. '
        "Open it in Blender and save it again, or use its .blend1 backup."
    )


def _is_in_use(rig: Object) -> bool:
    animation = rig.animation_data
    if animation and (animation.action or animation.nla_tracks):
        return True
    return any(obj.type == "MESH" and obj.find_armature() == rig for obj in bpy.data.objects)
