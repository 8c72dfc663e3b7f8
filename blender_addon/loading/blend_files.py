"""Opening and saving .blend files, and finding the rig in one."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
from bpy.types import Object

from ...core.errors import BlendSpaceError, quoted, unknown_name
from ...core.files import is_same_file, replacing
from ...core.formats.blend_links import relinked
from ..actions.slots import rig_actions
from .libraries import UNPACKING_ERRORS, is_stated, locate, not_found, unpacked
from .paths import require_file


def open_blend(path: str | Path) -> list[str]:
    """Replace the open file with `path`, whose scripts are not run, and return warnings."""
    file = Path(path).absolute()
    require_file(Path(path))
    try:
        bpy.ops.wm.open_mainfile(filepath=str(file), load_ui=False, use_scripts=False)
        lost = [library.filepath for library in bpy.data.libraries if library.is_missing and not library.parent]
        found = {stored: there for stored in lost if (there := locate(stored, file))}
        if found:
            with relinked_copy(file) as copy:
                bpy.ops.wm.recover_auto_save(filepath=str(copy), use_scripts=False)
    except RuntimeError as error:
        raise unreadable_blend(Path(path)) from error
    if bpy.context.mode == "EDIT_ARMATURE":
        bpy.ops.object.mode_set(mode="OBJECT")
    return [f'The library "{stored}" is not there, so "{there}" is used.' for stored, there in found.items()]


@contextmanager
def relinked_copy(file: Path, to_append: bool = False) -> Iterator[Path]:
    """Yield a copy of `file` whose libraries are where `locate` finds them. It is for opening as a recovered file."""
    with tempfile.TemporaryDirectory() as folder:

        def place(stored: str) -> str:
            there = locate(stored, file)
            if there is None:
                return stored
            if not to_append:
                return stored if is_stated(stored, file) else bpy.path.relpath(str(there), start=str(file.parent))
            # Blender links nothing from the file that is open.
            return str(
                shutil.copyfile(there, Path(folder, "rig.blend")) if is_same_file(there, bpy.data.filepath) else there
            )

        try:
            data = unpacked(file)
        except UNPACKING_ERRORS as error:
            raise unreadable_blend(file) from error
        copy = Path(folder, "relinked.blend")
        copy.write_bytes(relinked(data, str(file), place))
        yield copy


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


def find_rig(name: str = "") -> Object:
    """Return the armature called `name`, or else the only one in the open file that can be the character."""
    return choose_rig(list(bpy.data.objects), name, bpy.data.filepath or "the open file")


def choose_rig(objects: Sequence[Object], name: str, file: str | Path) -> Object:
    """Return the rig among the `objects` of `file`."""
    rigs: list[Any] = [obj for obj in objects if obj.type == "ARMATURE"]
    blocks: list[Any] = [block for obj in objects for block in (obj, obj.data) if block]
    if lost := [block.library.filepath for block in blocks if block.is_missing]:
        rigs = [rig for rig in rigs if not rig.data.is_missing]
        if not rigs:
            raise BlendSpaceError(not_found(f'"{file}"', list(dict.fromkeys(lost))))
    if not rigs:
        raise BlendSpaceError(f'There is no armature in "{file}". Give a file with a rigged character.')
    if name:
        named = [rig for rig in rigs if rig.name == name]
        if not named:
            raise unknown_name(f'armature in "{file}"', name, [rig.name for rig in rigs])
        rigs = named
    signs: list[Callable[[Object], object]] = [
        lambda rig: rig.users_scene,
        lambda rig: not rig.library,
        rig_actions,
        _is_in_use,
    ]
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
