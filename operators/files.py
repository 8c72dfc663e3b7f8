"""Bringing clips in and writing tables out."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import CollectionProperty, EnumProperty, FloatProperty, StringProperty
from bpy.types import Context, OperatorFileListElement
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..blender_addon.export.formats import export_steps
from ..blender_addon.loading.loader import import_steps
from ..blender_addon.loading.merging import RetargetedNote
from ..core.base.progress import Steps
from ..core.formats.table_grid import DEFAULT_ERROR
from .base import RigVerb, SpaceVerb, counted, the_rig, the_space
from .outputs import Writes
from .retargeting import foot_lock_setting
from .stepping import LongVerb

_ENDINGS = {"table": ".json", "csv": ".csv"}


class BLENDSPACE_OT_import_clips(ImportHelper, LongVerb, RigVerb):  # type: ignore[misc]
    """Add the clips of BVH, FBX or glTF files to this rig as actions. Those of another skeleton are retargeted"""

    bl_idname = "blendspace.import_clips"
    bl_label = "Import Clips"

    filter_glob: StringProperty(default="*.bvh;*.fbx;*.glb;*.gltf;*.vrm", options={"HIDDEN"})
    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: CollectionProperty(type=OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})
    scale: FloatProperty(
        name="Scale (0: Auto)",
        description="Metres per file unit, such as 0.01 for centimetres. 0 trusts the file",
        min=0,
        precision=4,
    )
    foot_lock: foot_lock_setting()

    def steps(self, context: Context) -> Steps[None]:
        paths = [Path(self.directory, file.name) for file in self.files] or [self.filepath]  # type: ignore[attr-defined]
        loaded = yield from import_steps(the_rig(context), paths, self.scale or None, None, self.foot_lock)
        notes = [note for note in loaded.warnings if isinstance(note, RetargetedNote)]  # Nothing is amiss in those.
        summary = " ".join([f"Imported {counted(len(loaded.actions), 'clip')}.", *notes[:1]])
        self.tell(summary, [warning for warning in loaded.warnings if warning not in notes[:1]])


class BLENDSPACE_OT_export(Writes, LongVerb, SpaceVerb, ExportHelper):
    """Write the examples and a grid of their weights, for a game to read"""

    bl_idname = "blendspace.export"
    bl_label = "Export Table"
    bl_options = set()  # noqa: RUF012

    filter_glob: StringProperty(default="*.json;*.csv", options={"HIDDEN"})
    format: EnumProperty(
        name="Format",
        items=[("table", "JSON", "The whole table"), ("csv", "CSV", "The grid of weights, for a spreadsheet")],
    )
    error: FloatProperty(
        name="Error",
        description="The grid is made fine enough that no clip's weight is off by more than this",
        default=DEFAULT_ERROR,
        min=0.001,
        max=0.9,
    )

    @property
    def filename_ext(self) -> str:
        return _ENDINGS[self.format]

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(the_space(context).name) + self.filename_ext
        return ExportHelper.invoke(self, context, event)

    def steps(self, context: Context) -> Steps[None]:
        written = yield from export_steps(self.job(context, self.filepath, error=self.error), self.format)
        found = f"Weights are off by at most {written['error']['worst']:.2f}."
        self.tell(f'Wrote "{written["file"]}". {found}', written["warnings"])


CLASSES = (BLENDSPACE_OT_import_clips, BLENDSPACE_OT_export)
