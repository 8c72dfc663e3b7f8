"""Cycles, mirroring, contacts and root bones."""

from __future__ import annotations

from typing import Any

from bpy.props import BoolProperty, IntProperty
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.editing import cleanup, contact_markers
from ..blender_addon.editing.selection import select_only
from .base import SpaceVerb, counted, show_progress, the_rig, the_space


class BLENDSPACE_OT_find_cycles(SpaceVerb):
    """Replace each raw take with its best strides, closed into loops. The actions are not changed"""

    bl_idname = "blendspace.find_cycles"
    bl_label = "Find Cycles"

    def run(self, context: Context) -> None:
        found = api.find_cycles(the_space(context), show_progress)
        self.tell(
            f"Found {counted(found['strides'], 'stride')}." if found["strides"] else "There was no raw take.",
            found["warnings"],
        )


class BLENDSPACE_OT_keep_best(SpaceVerb):
    """Mute all but the few examples that cover the range best"""

    bl_idname = "blendspace.keep_best"
    bl_label = "Keep the Best Few"

    count: IntProperty(name="Examples", default=12, min=1)

    def invoke(self, context: Any, event: Any) -> Any:
        return context.window_manager.invoke_props_dialog(self, confirm_text="Keep")

    def run(self, context: Context) -> None:
        self.tell(f"Kept {len(api.suggest_examples(the_space(context), self.count, mute_others=True))} examples.")


class BLENDSPACE_OT_add_mirror(SpaceVerb):
    """Add a copy of the selected example with left and right swapped"""

    bl_idname = "blendspace.add_mirror"
    bl_label = "Add Mirrored Copy"

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.add_mirror(space, space.active_example)


class BLENDSPACE_OT_edit_contacts(SpaceVerb):
    """Show the selected example on the rig, with its contacts as markers on the timeline for you to move"""

    bl_idname = "blendspace.edit_contacts"
    bl_label = "Edit on Timeline"

    def run(self, context: Any) -> None:
        space = the_space(context)
        contact_markers.begin(space, space.active_example, context.scene)


class BLENDSPACE_OT_finish_contacts(SpaceVerb):
    """Take the contacts off the timeline, and give the rig back as it was"""

    bl_idname = "blendspace.finish_contacts"
    bl_label = "Finish Editing Contacts"

    keep: BoolProperty(name="Keep", default=True, options={"HIDDEN"})

    @classmethod
    def poll(cls, context: Any) -> bool:
        return super().poll(context) and contact_markers.is_editing(the_space(context))

    def run(self, context: Any) -> None:
        contact_markers.finish(the_space(context), context.scene, self.keep)


class BLENDSPACE_OT_detect_contacts(SpaceVerb):
    """Drop your edits to the selected example's contacts, and detect them again"""

    bl_idname = "blendspace.detect_contacts"
    bl_label = "Detect Again"

    def run(self, context: Context) -> None:
        space = the_space(context)
        api.set_contacts(space, space.active_example, None)


class BLENDSPACE_OT_add_marker(SpaceVerb):
    """Mark the current frame in the selected example. Markers of a name that all examples have are kept in step"""

    bl_idname = "blendspace.add_marker"
    bl_label = "Add Sync Marker"

    def run(self, context: Any) -> None:
        space = the_space(context)
        api.add_marker(space, space.active_example, "Sync", context.scene.frame_current)


class BLENDSPACE_OT_remove_marker(SpaceVerb):
    """Remove the selected marker or contact"""

    bl_idname = "blendspace.remove_marker"
    bl_label = "Remove Marker"

    def run(self, context: Context) -> None:
        space = the_space(context)
        cleanup.remove_marker(space, space.active_example)


class BLENDSPACE_OT_add_root_bone(SpaceVerb):
    """Make a copy of the character with a root bone at its origin, whose bakes carry their travel on that bone"""

    bl_idname = "blendspace.add_root_bone"
    bl_label = "Add Root Bone to a Copy"

    def run(self, context: Context) -> None:
        copy = api.add_root_bone(the_rig(context))
        select_only(context, copy)
        self.tell(f'Made "{copy.name}", in the same place as the original.')


CLASSES = (
    BLENDSPACE_OT_find_cycles,
    BLENDSPACE_OT_keep_best,
    BLENDSPACE_OT_add_mirror,
    BLENDSPACE_OT_edit_contacts,
    BLENDSPACE_OT_finish_contacts,
    BLENDSPACE_OT_detect_contacts,
    BLENDSPACE_OT_add_marker,
    BLENDSPACE_OT_remove_marker,
    BLENDSPACE_OT_add_root_bone,
)
