"""Bringing in other skeletons' clips, and the bone maps that they go by."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout, UIList

from ..blender_addon.editing.selection import active_rig
from ..blender_addon.properties import settings
from .base import Sidebar, message
from .rig import BLENDSPACE_PT_rig


class BLENDSPACE_UL_bone_pairs(UIList):
    def draw_item(  # type: ignore[override]
        self, context: Context, layout: UILayout, data: Any, item: Any, icon: int, active: Any, name: str, index: int
    ) -> None:
        is_gone = bool(item.bone) and item.bone not in item.id_data.data.bones
        # A bone of the body that drives nothing is worth a look. A helper that does not is usual.
        mark: Any = "ERROR" if is_gone else "UNLINKED" if item.part and not item.bone else "NONE"
        split = layout.split(factor=0.5)
        split.label(text=item.name.rpartition(":")[2], icon=mark, translate=False)
        row = split.row(align=True)
        row.alert = is_gone
        row.prop(item, "bone", text="", placeholder="Unmatched")
        if item.is_corrected:
            row.prop(item, "is_corrected", text="", icon="PINNED", emboss=False)


class BLENDSPACE_PT_retargeting(Sidebar):
    bl_label = "Retargeting"
    bl_parent_id = "BLENDSPACE_PT_rig"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        return BLENDSPACE_PT_rig.poll(context)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        stored: Any = settings(active_rig(context))  # type: ignore[arg-type]
        column = layout.column(align=True)
        column.operator("blendspace.import_clips", icon="IMPORT")
        column.operator("blendspace.retarget", icon="ARMATURE_DATA")
        bone_map, header = stored.bone_map, layout.row(align=True)
        header.label(text="Bone Map")
        header.operator("blendspace.read_bone_map", text="", icon="FILE_FOLDER")
        if bone_map is None:
            message(
                context,
                layout,
                "Clips of another skeleton are matched as they come in. The pairs then show here.",
                "INFO",
            )
            return
        header.operator("blendspace.write_bone_map", text="", icon="FILE_TICK")
        header.operator("blendspace.remove_bone_map", text="", icon="TRASH")
        layout.template_list(
            "UI_UL_list", "bone_maps", stored, "bone_maps", stored, "active_bone_map", rows=1, maxrows=3
        )
        layout.template_list("BLENDSPACE_UL_bone_pairs", "", bone_map, "rows", bone_map, "active_row", rows=10)
        if bone_map.at_rest:
            message(context, layout, f"Nothing drove {bone_map.at_rest}.", "UNLINKED")
        if any(row.is_corrected for row in bone_map.rows):
            message(context, layout, "Pinned pairs hold for the clips that you import or retarget next.", "INFO")


CLASSES = (BLENDSPACE_UL_bone_pairs, BLENDSPACE_PT_retargeting)
