"""Keeping bakes and exports up to date."""

from __future__ import annotations

from bpy.props import IntProperty
from bpy.types import Context

from ..blender_addon.editing.spaces import editable_rig
from ..blender_addon.outputs import state_cache
from ..blender_addon.outputs.updating import forget_export, update_steps
from ..core.base.progress import Steps
from .base import SpaceVerb, counted, the_space
from .stepping import LongVerb


class BLENDSPACE_OT_update_outputs(LongVerb, SpaceVerb):
    """Bake and export again whatever an edit has made stale. Bakes and files that you changed are left alone"""

    bl_idname = "blendspace.update_outputs"
    bl_label = "Update All"
    when_cancelled = "Cancelled. What was not updated is still stale."

    def steps(self, context: Context) -> Steps[None]:
        try:
            done = yield from update_steps(the_space(context))
        finally:
            state_cache.look_again()
        count = len(done["updated"])
        self.tell(
            f"Updated {counted(count, 'output')}." if count or done["failed"] else "Nothing was stale.",
            done["warnings"],
        )


class BLENDSPACE_OT_forget_export(SpaceVerb):
    """Stop keeping this export up to date. Its files stay"""

    bl_idname = "blendspace.forget_export"
    bl_label = "Forget Export"

    row: IntProperty(name="Row", min=0)

    def run(self, context: Context) -> None:
        editable_rig(the_space(context))
        forget_export(the_space(context), self.row)


CLASSES = (BLENDSPACE_OT_update_outputs, BLENDSPACE_OT_forget_export)
