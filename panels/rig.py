"""What was found in the rig, and pickers that correct it."""

from __future__ import annotations

from typing import Any

from bpy.types import Context, Object, UILayout

from ..blender_addon.editing.selection import active_rig, active_space, shown_profile
from ..blender_addon.properties import settings
from ..blender_addon.properties.reading import stale_corrections
from ..core.analysis import rig_warnings
from ..core.analysis.axes import short
from ..core.analysis.profile import STANDING, SWINGING, RigProfile
from .base import Sidebar, message

_UNSURE = {
    SWINGING: "The feet are the lowest limbs that swing. None clearly pushes along the floor, so check them.",
    STANDING: "No clip takes steps, so the feet are only those that the rig stands on. Check them.",
}


class BLENDSPACE_PT_rig(Sidebar):
    bl_label = "Rig"
    bl_options = {"DEFAULT_CLOSED"}  # noqa: RUF012

    @classmethod
    def poll(cls, context: Any) -> bool:
        rig = active_rig(context)
        return rig is not None and not settings(rig).is_newer

    def draw_header_preset(self, context: Any) -> None:
        layout: Any = self.layout
        profile, error = shown_profile(context)
        if profile:
            is_unsure = profile.feet_known in _UNSURE or rig_warnings.of_size(profile) or rig_warnings.of_feet(profile)
            text = f"{len(profile.feet)} feet, faces {profile.forward_name}"
            layout.label(text=text, icon="ERROR" if is_unsure else "NONE", translate=False)
        elif error:
            layout.label(text="", icon="ERROR")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig: Any = active_rig(context)
        corrections, (profile, error) = settings(rig).corrections, shown_profile(context)
        layout.use_property_split, layout.use_property_decorate = True, False
        for problem in filter(None, (error, *stale_corrections(rig))):
            message(context, layout, problem, "ERROR")
        if profile:
            _draw_found(context, layout, rig, profile)
        else:
            layout.operator("blendspace.read_rig", icon="VIEWZOOM")
        names = profile.skeleton.names if profile else ()
        root = (names[profile.roots[-1]] if profile.roots else "None") if profile else ""
        layout.prop(corrections, "hips", icon="BONE_DATA", placeholder=names[profile.hips] if profile else "Detect")
        layout.prop(corrections, "root", icon="BONE_DATA", placeholder=root or "Detect")
        layout.prop(corrections, "forward")
        _draw_feet(layout, corrections, profile)
        if profile and not profile.roots and active_space(context):
            layout.operator("blendspace.add_root_bone", icon="BONE_DATA")
        space = active_space(context)
        if space and (space.feet or space.root or space.forward != "AUTO"):
            message(
                context, layout, f'"{space.name}" has its own feet, root or forward, under Improve > Options.', "INFO"
            )


def _draw_found(context: Context, layout: UILayout, rig: Object, profile: RigProfile) -> None:
    row = layout.row()
    row.use_property_split = False
    row.prop(settings(rig), "show_profile")
    column = layout.column(align=True)
    found = f"About {short(profile.skeleton.size, 1)} m", profile.forward_name, f"At {short(profile.floor)} m"
    for title, value in zip(("Size", "Faces", "Floor"), found, strict=True):
        split = column.split(factor=0.4)
        left = split.row()
        left.alignment = "RIGHT"
        left.label(text=title)
        split.label(text=value, translate=False)
    if profile.feet_known in _UNSURE:
        message(context, layout, _UNSURE[profile.feet_known], "INFO")
    for warning in (*rig_warnings.of_size(profile), *rig_warnings.of_feet(profile)):
        message(context, layout, warning, "ERROR")


def _draw_feet(layout: UILayout, corrections: Any, profile: RigProfile | None) -> None:
    box = layout.box().column(align=True)
    box.use_property_split = False
    header = box.row(align=True)
    header.label(text="Feet")
    header.operator("blendspace.pick_feet", text="", icon="RESTRICT_SELECT_OFF").change = "SELECTED"
    if not corrections.feet:
        for foot in profile.feet if profile else ():
            box.label(text=foot.name, icon="BONE_DATA", translate=False)
        box.operator("blendspace.pick_feet", text="Correct Feet", icon="GREASEPENCIL").change = "FOUND"
        return
    header.operator("blendspace.pick_feet", text="", icon="ADD").change = "ADD"
    header.operator("blendspace.pick_feet", text="", icon="LOOP_BACK").change = "CLEAR"
    box.separator()
    for index, foot in enumerate(corrections.feet):
        row = box.row(align=True)
        row.prop(foot, "bone", text="", icon="BONE_DATA", placeholder="Pick a bone")
        removing = row.operator("blendspace.pick_feet", text="", icon="TRASH")
        removing.change, removing.row = "REMOVE", index


CLASSES = (BLENDSPACE_PT_rig,)
