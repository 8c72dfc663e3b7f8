"""Getting the space into a game."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, UILayout

from .base import SpacePanel

_FOLDERS = {"godot": "Godot", "unity": "Unity", "unreal": "Unreal", "web": "Web Page"}


class BLENDSPACE_PT_engines(SpacePanel):
    bl_label = "Game Engines"
    bl_parent_id = "BLENDSPACE_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    def draw_space(self, context: Context, layout: UILayout, space: Any) -> None:
        buttons = layout.grid_flow(row_major=True, columns=2, even_columns=True, align=True)
        for name, label in _FOLDERS.items():
            buttons.operator("blendspace.export_folder", text=f"{label}\u2026").format = name
        for name, label in (("glb", "glTF"), ("fbx", "FBX")):
            buttons.operator("blendspace.export_clips", text=f"{label}\u2026").format = name
        layout.operator("blendspace.bake_to_file", text="Bake to File\u2026", icon="EXPORT")


CLASSES = (BLENDSPACE_PT_engines,)
