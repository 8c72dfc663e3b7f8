"""How a space goes over other animation, and what moves the character."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from ..blender_addon.editing.selection import active_space
from ..core.base.errors import quoted
from .base import SpacePanel, message


class BLENDSPACE_PT_layer(SpacePanel):
    bl_label = "Layer"
    bl_parent_id = "BLENDSPACE_PT_improve"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.row().prop(space, "layer", expand=True)
        layout.use_property_split = True
        if space.layer == "ADDITIVE" and not any(example.additive for example in space.examples):
            layout.prop(space, "reference")
        layout.prop(space, "mesh_space")
        if space.mesh_space:
            layout.prop(space, "aim_bone", icon="BONE_DATA", placeholder="Detect")
        row = layout.row(align=True)
        row.operator("blendspace.set_joint_mask", icon="BONE_DATA")
        if space.joints:
            row.operator("blendspace.clear_joint_mask", text="", icon="X")
            message(context, layout, f"Only these move: {quoted(space.joints.keys(), 3)}.", "INFO")


class BLENDSPACE_PT_extraction(SpacePanel):
    bl_label = "Limit Root Motion"
    bl_parent_id = "BLENDSPACE_PT_layer"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_header(self, context: Any) -> None:
        self.layout.prop(active_space(context), "use_extraction", text="")  # type: ignore[union-attr]

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        layout.active = space.use_extraction
        layout.label(text="Additional Extraction:")
        layout.grid_flow(columns=2, even_columns=True, align=True).prop(space, "extraction")


CLASSES = (BLENDSPACE_PT_layer, BLENDSPACE_PT_extraction)
