"""Files for game engines, in the File menu and the sidebar."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy.types import Context, Menu
from bpy_extras.io_utils import ExportHelper

from ..blender_addon import api
from ..blender_addon.export.baking import bake_to_file_steps
from ..blender_addon.export.formats import export_steps
from ..blender_addon.export.options import FileOptions
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.base.errors import BlendSpaceError
from ..core.base.progress import Steps
from .base import SpaceVerb, counted, show_progress, the_space
from .outputs import Writes
from .stepping import LongVerb

_FILES = [
    ("glb", "glTF Binary (.glb)", "In metres, Y up"),
    ("fbx", "FBX (.fbx)", "In metres, Y up"),
]
_PRESETS = [
    ("unity", "Unity", "An .fbx with Unity's scale, axes and root bone, and a CSV of the clips' positions"),
    ("unreal", "Unreal", "An .fbx with Unreal's scale, axes and root bone, and a CSV of the clips' positions"),
]
_FOLDERS = [
    ("godot", "Godot", "A blend space resource with its .glb, and a scene that plays it"),
    ("unity", "Unity", "Clips fitted to Unity's blending, and a script that makes the controller and a prefab"),
    ("unreal", "Unreal", "Clips fitted to Unreal's blending, and a script that makes the Blend Space"),
    ("web", "Web Page", "A page that plays the space in a browser"),
]
_WARP = BoolProperty(name="Warped Range", description="Add clips for what only warping reaches", default=True)
_NOTES = BoolProperty(
    name="Notes", description="Include the examples' notes, for anyone to read", options={"SKIP_SAVE"}
)
_IN_ORDER = "format points warp in_place mesh humanoid file_per_clip all_bones keep_skeleton notes force".split()  # noqa: SIM905


class _HasFileOptions:
    in_place: BoolProperty(name="In Place", description="Leave out the root motion")
    mesh: BoolProperty(name="Mesh", description="Include the character's meshes", default=True)
    file_per_clip: BoolProperty(name="File per Clip", description="Write each clip to a file of its own")
    all_bones: BoolProperty(name="All Bones", description="Also write the bones that neither deform nor hold anything")
    keep_skeleton: BoolProperty(
        name="Keep Skeleton", description="Add, leave out and rename no bone, for a project that has the character"
    )

    def draw(self: Any, context: Any) -> None:
        """The format comes first, and then only the options that it has a use for."""
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        unused = {"web": ("in_place", "file_per_clip"), "godot": ("file_per_clip",)}.get(self.format, ())
        for name in _IN_ORDER:
            if hasattr(self, name) and name not in unused and (name != "humanoid" or self.format == "unity"):
                self.layout.prop(self, name)

    def chosen(self: Any) -> FileOptions:
        """Blender remembers these from one export to the next, so those that this format has no use for are off."""
        on_page, in_godot = self.format == "web", self.format == "godot"
        return FileOptions(
            self.in_place and not on_page,
            self.mesh,
            self.file_per_clip and not (on_page or in_godot),
            self.keep_skeleton,
            self.all_bones,
            self.format == "unity" and getattr(self, "humanoid", False),
        )


class _WritesClips(_HasFileOptions, Writes, LongVerb, SpaceVerb, ExportHelper):
    bl_options = set()  # noqa: RUF012

    filter_glob: StringProperty(default="*.glb;*.fbx", options={"HIDDEN"})

    @property
    def filename_ext(self) -> str:
        return ".glb" if self.format == "glb" else ".fbx"  # type: ignore[attr-defined]

    def invoke(self, context: Any, event: Any) -> Any:
        self.filepath = bpy.path.clean_name(self.default_name(the_space(context))) + self.filename_ext
        return ExportHelper.invoke(self, context, event)

    def default_name(self, space: BlendSpaceSettings) -> str:
        return space.name


class BLENDSPACE_OT_export_clips(_WritesClips):
    """Write the character with a clip for each example, all in step, and the table that blends them"""

    bl_idname = "blendspace.export_clips"
    bl_label = "Export Clips"

    format: EnumProperty(name="Format", items=_FILES)
    warp: _WARP
    notes: _NOTES

    def steps(self, context: Context) -> Steps[None]:
        written = yield from export_steps(
            self.job(context, self.filepath, notes=self.notes, warp=self.warp, options=self.chosen()), self.format
        )
        self.tell(f'Wrote {counted(len(written["clips"]), "clip")} to "{written["file"]}".', written["warnings"])


class BLENDSPACE_OT_bake_to_file(_WritesClips):
    """Bake straight to a .glb or .fbx file with the character's mesh. No action is added here"""

    bl_idname = "blendspace.bake_to_file"
    bl_label = "Bake to File"

    format: EnumProperty(name="Format", items=[*_FILES, *_PRESETS])
    points: EnumProperty(
        name="Bake",
        items=[
            ("request", "Request", "One clip, of the requested motion"),
            ("grid", "Grid", "A clip at each point of a grid over the axes' ranges, as Bake Grid is set"),
        ],
    )

    def default_name(self, space: BlendSpaceSettings) -> str:
        return f"{space.name}_baked"

    def steps(self, context: Context) -> Steps[None]:
        space: Any = the_space(context)
        made = yield from bake_to_file_steps(
            space,
            Path(bpy.path.abspath(self.filepath)),
            api.grid(space) if self.points == "grid" else None,
            "" if self.format in ("glb", "fbx") else self.format,
            space.bake_cycles if space.repeats else 1,
            replace(self.chosen(), in_place=self.in_place or space.bake_in_place),
            self.forced(),
            show_progress,
        )
        self.tell(f'Baked {counted(len(made["actions"]), "clip")} to "{made["file"]}".', made["warnings"])


class BLENDSPACE_OT_export_folder(_HasFileOptions, Writes, LongVerb, SpaceVerb):
    """Write the character, its clips and what plays them into a folder"""

    bl_idname = "blendspace.export_folder"
    bl_label = "Export to Folder"
    bl_options = set()  # noqa: RUF012

    directory: StringProperty(subtype="DIR_PATH", options={"HIDDEN"})
    format: EnumProperty(name="For", items=_FOLDERS)
    humanoid: BoolProperty(name="Humanoid", description="Have Unity import the character as Humanoid, not Generic")
    warp: _WARP
    notes: _NOTES

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return next(text for name, _, text in _FOLDERS if name == properties.format)

    def invoke(self, context: Any, event: Any) -> Any:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def steps(self, context: Context) -> Steps[None]:
        if not self.directory:
            raise BlendSpaceError("No folder was given. Choose one to export into.")
        written = yield from export_steps(
            self.job(context, self.directory, notes=self.notes, warp=self.warp, options=self.chosen()), self.format
        )
        self.tell(f'Exported to "{written["file"]}".', written["warnings"])


class BLENDSPACE_MT_export(Menu):
    bl_label = "Blend Space"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        for name, label, _ in _FOLDERS:
            layout.operator("blendspace.export_folder", text=f"{label}\u2026").format = name
        layout.separator()
        for name, label, _ in _FILES:
            layout.operator("blendspace.export_clips", text=f"Clips as {label}\u2026").format = name
        layout.operator("blendspace.bake_to_file", text="Bake to File\u2026")
        layout.separator()
        layout.operator("blendspace.export", text="Table (.json)\u2026").format = "table"
        layout.operator("blendspace.export", text="Table (.csv)\u2026").format = "csv"
        layout.operator("blendspace.export_bspace", text="CryEngine (.bspace, .comb)\u2026")


CLASSES = (BLENDSPACE_OT_export_clips, BLENDSPACE_OT_bake_to_file, BLENDSPACE_OT_export_folder, BLENDSPACE_MT_export)


def _export_entry(self: Any, context: Context) -> None:
    self.layout.menu("BLENDSPACE_MT_export")


def register() -> None:
    bpy.types.TOPBAR_MT_file_export.append(_export_entry)  # type: ignore[arg-type]


def unregister() -> None:
    bpy.types.TOPBAR_MT_file_export.remove(_export_entry)  # type: ignore[arg-type]
