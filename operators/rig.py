"""Reading a rig, and correcting what was found."""

from __future__ import annotations

from typing import Any

from bpy.props import EnumProperty, IntProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing.selection import shown_profile
from ..blender_addon.editing.spaces import check_editable
from ..blender_addon.properties import settings
from ..blender_addon.properties.reading import check_version, corrections_of
from .actions import source_actions
from .base import RigVerb, show_progress, the_rig


class BLENDSPACE_OT_read_rig(RigVerb):
    """Find the rig's hips, feet, facing and floor from its bones, its skin and its actions"""

    bl_idname = "blendspace.read_rig"
    bl_label = "Read Rig"

    def run(self, context: Context) -> None:
        rig = the_rig(context)
        check_version(rig)
        found = api.analyze(rig, source_actions(rig), skip_unreadable=True, progress=show_progress)
        settings(rig).show_profile = True
        self.tell(f"Found {len(found['rig']['feet'])} feet. Forward is {found['rig']['forward']}.", found["warnings"])


class BLENDSPACE_OT_pick_feet(RigVerb):
    bl_idname = "blendspace.pick_feet"
    bl_label = "Pick Feet"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    change: EnumProperty(
        name="Change",
        items=[
            ("FOUND", "Correct Feet", "Start from the feet that were found, and choose other bones for them"),
            ("SELECTED", "Use Selected Bones", "Take the bones that are selected in Pose Mode as the feet"),
            ("ADD", "Add Foot", "Add a row in which to pick another foot"),
            ("REMOVE", "Remove Foot", "This is no foot"),
            ("CLEAR", "Detect Feet", "Forget the feet that were picked, and find them again"),
        ],
    )
    row: IntProperty(name="Row", min=0)

    @classmethod
    def description(cls, context: Any, properties: Any) -> str:
        return str(properties.bl_rna.properties["change"].enum_items[properties.change].description)

    def run(self, context: Context) -> None:
        rig = the_rig(context)
        check_editable(rig)
        rows, profile = settings(rig).corrections.feet, shown_profile(context)[0]
        if self.change == "FOUND":
            feet = [foot.name for foot in profile.feet] if profile else []
        elif self.change == "SELECTED":
            feet = [bone.name for bone in context.selected_pose_bones or () if bone.id_data == rig]
            if not feet:
                raise api.BlendSpaceError("No bone is selected. Select the toes in Pose Mode.")
        else:
            kept = [foot.bone for row, foot in enumerate(rows) if self.change == "ADD" or row != self.row]
            feet = [] if self.change == "CLEAR" else [name for name in kept if name in rig.pose.bones]  # type: ignore[union-attr]
        api.correct_rig(rig, **corrections_of(rig)._replace(feet=tuple(feet))._asdict())
        for _ in range(1 if self.change == "ADD" else 2 * (self.change == "FOUND" and not feet)):
            rows.add()


CLASSES = (BLENDSPACE_OT_read_rig, BLENDSPACE_OT_pick_feet)
