"""A space's CryEngine file, and the clips that it lacks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon.cryengine.importing import missing_clips, missing_members
from ..blender_addon.editing.selection import active_space
from .base import SpacePanel, message

_MOST_LISTED = 8


class BLENDSPACE_PT_cryengine(SpacePanel):
    bl_label = "CryEngine"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        space: Any = active_space(context)
        return space is not None and bool(space.cryengine.document)

    def draw_header_preset(self, context: Any) -> None:
        space: Any = active_space(context)
        if space and (space.cryengine.error or (space.cryengine.filepath and missing_clips(space))):
            self.layout.label(text="", icon="ERROR")  # type: ignore[union-attr]

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        row = layout.row(align=True)
        row.operator("blendspace.import_bspace", text="Import\u2026", icon="IMPORT")
        row.operator("blendspace.export_bspace", text="Export\u2026", icon="EXPORT")
        source = space.cryengine
        row = layout.row(align=True)
        row.prop(source, "filepath", text="")
        row.operator("blendspace.reload_bspace", text="", icon="FILE_REFRESH")
        layout.prop(source, "link")
        if source.error:
            box = layout.box()
            box.alert = True
            reason = source.error.replace(source.filepath, Path(source.filepath).name)
            message(context, box, f"{reason} The last good version is in use.", "ERROR")
        if lost := missing_members(space):
            _list(layout.box(), "file", [name.replace("\\", "/").rpartition("/")[2] for name in lost])
        if missing := missing_clips(space):
            box = layout.box()
            _list(box, "clip", missing)
            box.operator("blendspace.match_clips", icon="VIEWZOOM")


def _list(layout: UILayout, what: str, names: list[str]) -> None:
    layout.label(text=f"{len(names)} missing {what}{'s' * (len(names) > 1)}", icon="ERROR")
    column = layout.column(align=True)
    column.scale_y = 0.8
    for name in names[:_MOST_LISTED]:
        column.label(text=name, translate=False)
    if len(names) > _MOST_LISTED:
        column.label(text=f"And {len(names) - _MOST_LISTED} more")


CLASSES = (BLENDSPACE_PT_cryengine,)
