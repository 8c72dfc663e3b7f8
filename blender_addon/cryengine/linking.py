"""Following a linked file as it changes on disk."""

from __future__ import annotations

from contextlib import suppress
from pathlib import Path
from typing import Any

import bpy

from ...core.base.errors import BlendSpaceError
from ..adapter import redraws
from ..cache import revisions, timers
from ..editing.spaces import check_no_timeline_edit, editable_rig
from ..properties import settings
from ..properties.spaces import BlendSpaceSettings
from .importing import fill, problems, read_files, stamp_of
from .mapping import imported

_EVERY = 1.0  # Seconds.


def reload_bspace(space: BlendSpaceSettings) -> list[str]:
    """Read the space's file again, and return the warnings. If the file is broken, the space stays as it is."""
    rig = editable_rig(space)
    check_no_timeline_edit(rig)
    if not space.cryengine.filepath:
        raise BlendSpaceError(f'"{space.name}" was not imported from a file. Import a .bspace or a .comb.')
    warnings: list[str] = []
    row, stamp = list(settings(rig).spaces).index(space), current_stamp(space)
    try:
        files = read_files(linked_path(space), warnings)
    except BlendSpaceError as error:
        space.cryengine.stamp, space.cryengine.error = stamp, str(error)
        raise
    fill(rig, row, files)
    space = settings(rig).spaces[row]
    # The stamp from before reading, so that a save in between is not missed.
    space.cryengine.stamp, space.cryengine.error = stamp, ""
    return warnings + problems(space)


def reload_changed() -> None:
    """Reload every linked space whose files have changed."""
    for rig in [obj for obj in bpy.data.objects if obj.type == "ARMATURE" and not obj.library and obj.mode != "EDIT"]:
        for row in range(len(settings(rig).spaces)):
            space = settings(rig).spaces[row]
            with suppress(BlendSpaceError):  # The panel shows it.
                if space.cryengine.link and space.cryengine.stamp != current_stamp(space):
                    redraws.request()
                    reload_bspace(space)


def linked_path(space: BlendSpaceSettings) -> Path:
    return Path(bpy.path.abspath(space.cryengine.filepath))


def current_stamp(space: BlendSpaceSettings) -> str:
    document = imported(space)
    return stamp_of(linked_path(space), document.members if document else ())


@timers.between_renders
def _watch() -> float:
    manager: Any = bpy.context.window_manager
    running = (tool.bl_idname for window in manager.windows for tool in window.modal_operators)
    # A drag in the graph holds on to examples.
    if not revisions.reading and not any(name.startswith("BLENDSPACE_") for name in running):
        reload_changed()
    return _EVERY


def register() -> None:
    bpy.app.timers.register(_watch, first_interval=_EVERY, persistent=True)


TIMERS = (_watch,)
