"""CryEngine's files, in the File menu and the sidebar."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, CollectionProperty, StringProperty
from bpy.types import Context, OperatorFileListElement
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..blender_addon import api
from ..blender_addon.cli import tables
from ..blender_addon.editing.selection import active_space
from ..blender_addon.export.cryengine import ending_of
from ..blender_addon.export.formats import export_steps
from ..core.base.errors import quoted
from ..core.base.progress import finish
from .base import RigVerb, SpaceVerb, counted, show_progress, the_rig, the_space
from .outputs import Writes

_MENU_TEXT = "CryEngine Blend Space (.bspace, .comb)"


class BLENDSPACE_OT_import_bspace(RigVerb, ImportHelper):  # type: ignore[misc]
    """Add CryEngine blend spaces to this rig. Their clips are matched to actions by name"""

    bl_idname = "blendspace.import_bspace"
    bl_label = "Import Blend Space"

    filter_glob: StringProperty(default="*.bspace;*.comb", options={"HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    link: BoolProperty(name="Reload on Change", description="Read the file again whenever it is saved")

    def run(self, context: Context) -> None:
        paths = [Path(self.directory, file.name) for file in self.files] or [self.filepath]  # type: ignore[attr-defined]
        names: list[str] = []
        warnings: list[str] = []
        for path in paths:
            try:
                full = bpy.path.abspath(str(path))
                names.append(api.import_bspace(the_rig(context), full, self.link, warnings=warnings).name)
            except api.BlendSpaceError as error:
                if len(paths) == 1:
                    raise
                warnings.insert(0, str(error))
        self.tell(f"Imported {quoted(names) or 'nothing'}.", warnings)


class BLENDSPACE_OT_export_bspace(Writes, SpaceVerb, ExportHelper):
    """Write the space as a CryEngine .bspace, or a combined space as a .comb with its members beside it"""

    bl_idname = "blendspace.export_bspace"
    bl_label = "Export Blend Space"
    bl_options = set()  # noqa: RUF012

    filter_glob: StringProperty(default="*.bspace;*.comb", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        space = active_space(bpy.context)
        return ending_of(space) if space else ".bspace"

    def invoke(self, context: Any, event: Any) -> Any:
        space: Any = the_space(context)
        self.filepath = space.cryengine.filepath or bpy.path.clean_name(space.name) + self.filename_ext
        return ExportHelper.invoke(self, context, event)

    def run(self, context: Context) -> None:
        written = finish(export_steps(self.job(context, self.filepath), "bspace"), show_progress)
        self.tell(" ".join(tables.export(written).splitlines()), written["warnings"])


class BLENDSPACE_OT_reload_bspace(SpaceVerb):
    """Read the space's file again. Its examples and faces replace those made here"""

    bl_idname = "blendspace.reload_bspace"
    bl_label = "Reload"

    def run(self, context: Context) -> None:
        self.tell("Reloaded.", api.reload_bspace(the_space(context)))


class BLENDSPACE_OT_match_clips(SpaceVerb):
    """Give each placeholder the action of its name, if there is one now"""

    bl_idname = "blendspace.match_clips"
    bl_label = "Match by Name"

    def run(self, context: Context) -> None:
        before, missing = api.missing_clips(the_space(context)), api.match_clips(the_space(context))
        still = [f"No action is called {quoted(missing, 3)}."] if missing else []
        self.tell(f"Found {counted(len(before) - len(missing), 'clip')}.", still)


CLASSES = (
    BLENDSPACE_OT_import_bspace,
    BLENDSPACE_OT_export_bspace,
    BLENDSPACE_OT_reload_bspace,
    BLENDSPACE_OT_match_clips,
)


def _import_entry(self: Any, context: Context) -> None:
    self.layout.operator("blendspace.import_bspace", text=_MENU_TEXT)


def _export_entry(self: Any, context: Context) -> None:
    self.layout.operator("blendspace.export_bspace", text=_MENU_TEXT)


_ENTRIES = {"TOPBAR_MT_file_import": _import_entry, "TOPBAR_MT_file_export": _export_entry}


def register() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).append(entry)


def unregister() -> None:
    for menu, entry in _ENTRIES.items():
        getattr(bpy.types, menu).remove(entry)
