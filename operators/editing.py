"""Opening an example to edit its keys, and going back to the blend."""

from __future__ import annotations

from typing import Any

from bpy.props import IntProperty

from ..blender_addon.editing import annotation, contact_markers, example_editing
from ..blender_addon.editing.selection import enter_pose_mode, leave_pose_mode
from .base import SpaceVerb, the_rig, the_space


class BLENDSPACE_OT_edit_example(SpaceVerb):
    """Play this clip alone, with its keys in the Dope Sheet and the blend as a ghost. Click again to go back"""

    bl_idname = "blendspace.edit_example"
    bl_label = "Edit Example"

    row: IntProperty(
        name="Row",
        description="The example's row; -1 is the active one",
        default=-1,
        min=-1,
        options={"SKIP_SAVE", "HIDDEN"},
    )

    def run(self, context: Any) -> None:
        space: Any = the_space(context)
        row = space.active_example if self.row < 0 else self.row
        contact_markers.check_none_on_timeline(the_rig(context))
        if example_editing.open_row(space) == row:
            _go_back(context)
            return
        earlier = example_editing.editing_space(the_rig(context))
        noted = (earlier and example_editing.stored_edit(earlier)) or {}
        example_editing.open_example(space, row, context.scene)
        annotation.select(space, [row], row)
        changed = enter_pose_mode(context, the_rig(context), space.examples[row].action)
        example_editing.note(space, interface=noted.get("interface") or changed)


class BLENDSPACE_OT_finish_example(SpaceVerb):
    """Keep your edits to the clip, and give the rig back its action, its preview and the scene's range"""

    bl_idname = "blendspace.finish_example"
    bl_label = "Back to Blend"

    @classmethod
    def poll(cls, context: Any) -> bool:
        if not super().poll(context):
            return False
        space = example_editing.editing_space(the_rig(context))
        cls.poll_message_set("No example is open")
        return space is not None and not contact_markers.is_editing(space)

    def run(self, context: Any) -> None:
        _go_back(context)


def _go_back(context: Any) -> None:
    space: Any = example_editing.editing_space(the_rig(context))
    noted = example_editing.stored_edit(space) or {}
    example_editing.close_example(space, context.scene)
    leave_pose_mode(context, the_rig(context), noted.get("interface"))


CLASSES = (BLENDSPACE_OT_edit_example, BLENDSPACE_OT_finish_example)
