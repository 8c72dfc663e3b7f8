"""Choosing and making spaces, and the notice of an example that is open."""

from __future__ import annotations

from typing import Any

from bpy.types import Menu

from ..blender_addon.editing import contact_markers, example_editing
from ..blender_addon.editing.selection import active_rig, active_space
from ..blender_addon.properties import settings
from ..blender_addon.properties.reading import check_version
from ..core.base.errors import BlendSpaceError, quoted
from .base import Sidebar, message


class BLENDSPACE_MT_choose_space(Menu):
    """Choose one of the rig's spaces"""

    bl_label = "Space"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig = active_rig(context)
        for row, space in enumerate(settings(rig).spaces if rig else ()):
            layout.operator("blendspace.choose_space", text=space.name, icon=_icon(space), translate=False).row = row


class BLENDSPACE_MT_spaces(Menu):
    bl_label = "Space Specials"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        if space := active_space(context):
            layout.prop(space, "name", text="", icon="GREASEPENCIL")
            layout.separator()
        layout.operator_menu_enum("blendspace.add_preset", "preset", icon="PRESET")
        layout.operator("blendspace.combine", text="Combine Spaces\u2026", icon="LINKED")
        layout.operator("blendspace.import_bspace", text="Import from CryEngine\u2026", icon="IMPORT")
        layout.operator("blendspace.add_demo", icon="OUTLINER_OB_ARMATURE")
        layout.separator()
        for direction in ("UP", "DOWN"):
            moving = layout.operator(
                "blendspace.move_space", text=f"Move {direction.title()}", icon=f"TRIA_{direction}"
            )
            moving.direction = direction


class BLENDSPACE_PT_spaces(Sidebar):
    bl_label = "Blend Space"

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        rig = active_rig(context)
        if rig is None:
            message(context, layout, "Select a rig that has some actions, or add the demo character to look around.")
            layout.operator("blendspace.add_demo", icon="OUTLINER_OB_ARMATURE")
            return
        try:
            check_version(rig)
        except BlendSpaceError as error:
            message(context, layout, str(error), "ERROR")
            return
        stored = settings(rig)
        if rig.library and stored.spaces:
            message(context, layout, "A linked rig cannot be posed. Make a library override to preview it.", "LINKED")
        if stored.renamed_bones:
            box, names = layout.box(), quoted(dict.fromkeys(stored.renamed_bones.keys()), 3)
            message(context, box, f"Bones were renamed, and some actions still key {names}.", "ERROR")
            box.operator("blendspace.update_actions")
        if not stored.spaces:
            message(
                context, layout, f'Make spaces from the actions of "{rig.name}". An idle, a walk and a run are enough.'
            )
            row = layout.row()
            row.scale_y = 1.4
            row.operator(
                "blendspace.add_preset", text="Make Locomotion Set", icon="ARMATURE_DATA"
            ).preset = "locomotion_set"
            layout.operator("blendspace.new_space", icon="ADD")
            layout.operator_menu_enum("blendspace.add_preset", "preset", icon="PRESET")
            layout.operator("blendspace.import_clips", icon="IMPORT")
            layout.operator("blendspace.add_demo", icon="OUTLINER_OB_ARMATURE")
            return
        row, name = layout.row(align=True), getattr(stored.active, "name", "")
        row.menu("BLENDSPACE_MT_choose_space", text=name, icon=_icon(stored.active), translate=False)
        row.operator("blendspace.new_space", text="", icon="ADD")
        row.operator("blendspace.remove_space", text="", icon="REMOVE")
        row.menu("BLENDSPACE_MT_spaces", text="", icon="DOWNARROW_HLT")
        if opened := example_editing.editing_space(rig):
            _draw_open_example(context, layout.box(), opened)

    def draw_header_preset(self, context: Any) -> None:
        rig, layout = active_rig(context), self.layout
        if rig and layout and len(spaces := settings(rig).spaces) > 1:
            layout.active = False
            layout.label(text=f"{min(settings(rig).active_space + 1, len(spaces))} of {len(spaces)}")


def _icon(space: Any) -> Any:
    return "LINKED" if space.members else "FILE_REFRESH" if space.repeats else "FORWARD"


def _draw_open_example(context: Any, layout: Any, space: Any) -> None:
    """It is at the top, where it cannot be forgotten."""
    if contact_markers.is_editing(space):
        hint = "Move the markers on the timeline: \u25bc where a foot lands, \u25b2 where it leaves."
        message(context, layout, f"{hint} If you cannot see their names, drag the timeline taller.")
        row = layout.row(align=True)
        row.operator("blendspace.finish_contacts", text="Keep", icon="CHECKMARK").keep = True
        row.operator("blendspace.finish_contacts", text="Discard", icon="X").keep = False
        return
    row = example_editing.open_row(space)
    example = None if row is None else space.examples[row]
    text = f'Keys go in "{example.action.name}".' if example else "The rig plays another action now."
    if example and (example.mirror or example.reverse):
        text += " It plays as it is keyed: not mirrored or reversed."
    message(context, layout, text, "GREASEPENCIL")
    buttons = layout.row(align=True)
    buttons.operator("blendspace.finish_example", icon="LOOP_BACK")
    buttons.prop(space.view, "show_ghost", text="", icon="GHOST_ENABLED")


CLASSES = (BLENDSPACE_MT_choose_space, BLENDSPACE_MT_spaces, BLENDSPACE_PT_spaces)
