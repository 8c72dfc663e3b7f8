"""Opening and saving .blend files, and finding the rig in one."""

from __future__ import annotations

import re
import shutil
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import bpy
import numpy as np
from bpy.types import Object

from ...core.base.errors import BlendSpaceError, MissingLibraryError, quoted, unknown_name
from ...core.base.files import is_same_file, replacing
from ...core.formats.blend_links import relinked
from ..adapter.scratch import all_blocks, needs_python
from ..adapter.slots import rig_actions
from .libraries import is_stated, locate, not_found, unpacked
from .paths import NoClipsError, require_file

_PROP_SHARE = 0.4
_was_editing: set[int] = set()  # The rigs that were in Edit Mode as the file was opened.


def open_blend(path: str | Path) -> list[str]:
    """Replace the open file with `path`, whose scripts are not run, and return warnings."""
    file = Path(path).absolute()
    require_file(Path(path))
    try:
        # Without its own interface, the file would be saved with ours. In a window, the user's stays as it is.
        bpy.ops.wm.open_mainfile(filepath=str(file), load_ui=bpy.app.background, use_scripts=False)
        lost = [library.filepath for library in bpy.data.libraries if library.is_missing and not library.parent]
        found = {stored: there for stored in lost if (there := locate(stored, file))}
        if found:
            with relinked_copy(file) as copy:
                bpy.ops.wm.recover_auto_save(filepath=str(copy), use_scripts=False)
    except RuntimeError as error:
        raise unreadable_blend(Path(path)) from error
    _was_editing.clear()
    if bpy.context.mode == "EDIT_ARMATURE":
        _was_editing.update(obj.session_uid for obj in bpy.data.objects if obj.mode == "EDIT")
        bpy.ops.object.mode_set(mode="OBJECT")
    for block in all_blocks():
        if not block.users:
            block.use_extra_user = True  # Or Blender would leave it out of what we save.
    warnings = [f'The library "{stored}" is not there, so "{there}" is used.' for stored, there in found.items()]
    return warnings + _script_warnings()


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
        except (OSError, EOFError) as error:
            raise unreadable_blend(file) from error
        copy = Path(folder, "relinked.blend")
        copy.write_bytes(relinked(data, str(file), place))
        yield copy


def save_blend(path: str | Path) -> list[str]:
    """Write the open file to `path`, whole or not at all, and return warnings. What was there becomes a .blend1."""
    data: Any = bpy.data
    made_by = data.version[:2] if data.filepath else ()
    rigs = [obj for obj in data.objects if obj.override_library and obj.pose and obj.data.is_missing]
    if rigs and is_same_file(path, data.filepath):
        lost = not_found(f'"{path}"', [rigs[0].data.library.filepath])
        raise MissingLibraryError(f'{lost} Saved without it, the file would lose the pose of "{rigs[0].name}".')
    # The temporary file lies in the same folder, so the relative paths that Blender works out stay right.
    with replacing(path) as temporary:
        try:
            with _mode_as_opened():
                bpy.ops.wm.save_as_mainfile(filepath=str(temporary.absolute()), copy=True, relative_remap=True)
        except RuntimeError as error:
            raise OSError(str(error).strip().rpartition(": ")[2]) from error
        if Path(path).is_file():
            with replacing(f"{path}1") as backup:
                shutil.copy2(path, backup)
    if made_by <= bpy.app.version[:2]:
        return []
    return [
        "The file was made by Blender {}.{}, and this is {}.{}, ".format(*made_by, *bpy.app.version)
        + f'so "{path}" lacks whatever is newer. Run the command with that Blender.'
        + f' The original is now "{path}1".' * is_same_file(path, data.filepath)
    ]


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
            raise MissingLibraryError(not_found(f'"{file}"', list(dict.fromkeys(lost))))
    if not rigs:
        raise NoClipsError(f'There is no armature in "{file}". Give a file with a rigged character.')
    if name:
        named = [rig for rig in rigs if rig.name == name]
        if not named:
            raise unknown_name(f'armature in "{file}"', name, [rig.name for rig in rigs])
        rigs = named
    signs: list[Callable[[Any], object]] = [
        lambda rig: rig.users_scene,
        lambda rig: not rig.library,
        rig_actions,
        lambda rig: _is_played(rig) or _is_skinned(rig),
        # A weapon, a cape or a camera rig has few bones beside the character's.
        lambda rig: _PROP_SHARE * max(len(other.data.bones) for other in rigs) < len(rig.data.bones),
        _is_played,  # Controls, and not the rig that they drive.
    ]
    for sign in signs:
        if len(rigs) > 1:
            rigs = list(filter(sign, rigs)) or rigs
    if len(rigs) > 1 and _are_one_character(rigs):
        return max(rigs, key=_is_skinned)
    if len(rigs) > 1:
        listed = quoted((rig.name for rig in rigs), 12)
        raise BlendSpaceError(f'There are several armatures in "{file}": {listed}. Choose one with --armature.')
    return rigs[0]


def is_animated_rig(obj: Object) -> bool:
    return obj.type == "ARMATURE" and bool(obj.users_scene) and _is_played(obj)


def unreadable_blend(path: Path) -> BlendSpaceError:
    return BlendSpaceError(
        f'Cannot read "{path}": it is damaged, no .blend file, or too new for Blender {bpy.app.version_string}. '
        "Open it in Blender and save it again, or use its .blend1 backup."
    )


@contextmanager
def _mode_as_opened() -> Iterator[None]:
    active = bpy.context.active_object
    is_edited = active and active.session_uid in _was_editing
    if is_edited:
        bpy.ops.object.mode_set(mode="EDIT")
    try:
        yield
    finally:
        if is_edited:
            bpy.ops.object.mode_set(mode="OBJECT")


def _script_warnings() -> list[str]:
    rigs: list[Any] = [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and obj.users_scene]
    driven = [
        rig.name
        for rig in rigs
        for curve in (rig.animation_data.drivers if rig.animation_data else ())
        if needs_python(curve) and not curve.mute and curve.data_path.startswith("pose.")
    ]
    return [
        f"Bones of {quoted(dict.fromkeys(driven))} have drivers that need Python, which commands never run, "
        "so they may not move as they do in Blender. Use the sidebar, or simple expressions."
    ] * bool(driven)


def _is_played(rig: Object) -> bool:
    animation = rig.animation_data
    return bool(animation and (animation.action or animation.nla_tracks))


def _is_skinned(rig: Object) -> bool:
    return any(obj.type == "MESH" and obj.find_armature() == rig for obj in bpy.data.objects)


def _are_one_character(rigs: Sequence[Any]) -> bool:
    """Importing a file for each clip leaves "Armature", "Armature.001" and so on, with the same joints."""
    if len({(re.sub(r"\.\d{3}$", "", rig.name), *rig.data.bones.keys()) for rig in rigs}) > 1:
        return False
    heads = np.array([[bone.head_local for bone in rig.data.bones] for rig in rigs])
    return bool(heads.size and np.ptp(heads, axis=0).max() <= 1e-3 * np.abs(heads).max())
