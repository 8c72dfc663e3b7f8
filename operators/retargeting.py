"""Retargeting from another rig in the file, and the bone map's files."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy
from bpy.props import BoolProperty, StringProperty
from bpy.types import Context
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..blender_addon import api
from ..blender_addon.adapter.slots import made_for
from ..blender_addon.editing.selection import active_rig
from ..blender_addon.editing.spaces import check_editable
from ..blender_addon.loading import find_rig
from ..blender_addon.properties import file_rigs, settings
from ..blender_addon.properties.reading import check_version
from ..blender_addon.retargeting.operations import retarget_steps
from ..core.base.progress import Steps
from .actions import ChoosesActions, source_actions
from .base import RigVerb, counted, the_rig
from .outputs import Writes
from .stepping import LongVerb


def foot_lock_setting() -> Any:
    return BoolProperty(
        name="Foot Lock",
        description="When retargeting, hold each foot still on the floor while it is planted",
        default=True,
    )


def _other_rigs(self: Any, context: Context, text: str = "") -> list[str]:
    return [rig.name for rig in file_rigs() if rig != active_rig(context)]


def _offer_actions(self: Any, context: Context) -> None:
    source = bpy.data.objects.get(self.source)
    self.actions.clear()
    if source and source.type == "ARMATURE":
        for action in (action for action in source_actions(source) if made_for(action, source)):
            self.actions.add().name = action.name


class BLENDSPACE_OT_retarget(ChoosesActions, LongVerb, RigVerb):
    """Give this rig the actions of another armature in the file, with planted feet"""

    bl_idname = "blendspace.retarget"
    bl_label = "Retarget from Rig"

    source: StringProperty(
        name="From", description="The armature that has the actions", search=_other_rigs, update=_offer_actions
    )
    foot_lock: foot_lock_setting()

    def invoke(self, context: Any, event: Any) -> Any:
        others = _other_rigs(self, context)
        if not others:
            return self.refuse(
                api.BlendSpaceError("The file has no other armature. For clips in files, use Import Clips.")
            )
        self.source = next((obj.name for obj in context.selected_objects if obj.name in others), others[0])
        _offer_actions(self, context)
        return context.window_manager.invoke_props_dialog(self, width=380)

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "source", icon="ARMATURE_DATA")
        self.draw_actions(layout)
        layout.prop(self, "foot_lock")

    def steps(self, context: Context) -> Steps[None]:
        check_version(the_rig(context))
        if not self.source:
            raise api.BlendSpaceError("No rig is chosen. Choose the armature that has the actions.")
        done = yield from retarget_steps(find_rig(self.source), self.chosen(), the_rig(context), None, self.foot_lock)
        self.tell(f"Retargeted {counted(len(done['actions']), 'action')}.", done["warnings"])


class BLENDSPACE_OT_read_bone_map(ImportHelper, RigVerb):  # type: ignore[misc]
    """Take pairs of bones from a file. Clips that are retargeted from then on follow them"""

    bl_idname = "blendspace.read_bone_map"
    bl_label = "Read Bone Map"

    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        api.set_bone_map(the_rig(context), Path(bpy.path.abspath(self.filepath)))  # type: ignore[attr-defined]
        self.tell("Read the bone map. Import or retarget clips to use it.")


class BLENDSPACE_OT_write_bone_map(Writes, RigVerb, ExportHelper):  # type: ignore[misc]
    """Write this bone map to a file, for another rig or for the command's --map"""

    bl_idname = "blendspace.write_bone_map"
    bl_label = "Write Bone Map"
    bl_options = set()  # noqa: RUF012

    filename_ext = ".json"
    filter_glob: StringProperty(default="*.json", options={"HIDDEN"})

    def run(self, context: Context) -> None:
        path = bpy.path.abspath(self.filepath)  # type: ignore[attr-defined]
        api.write_bone_map(the_rig(context), path, force=self.forced())
        self.tell(f'Wrote "{path}".')


class BLENDSPACE_OT_remove_bone_map(RigVerb):
    """Forget this bone map and its corrections. Actions that were made with it stay"""

    bl_idname = "blendspace.remove_bone_map"
    bl_label = "Remove Bone Map"

    def run(self, context: Context) -> None:
        check_editable(the_rig(context))
        stored: Any = settings(the_rig(context))
        if stored.bone_map is None:
            raise api.BlendSpaceError(
                "There is no bone map. Import or retarget a clip of another skeleton to make one."
            )
        try:
            stored.bone_maps.remove(list(stored.bone_maps).index(stored.bone_map))
        except TypeError:
            raise api.BlendSpaceError(
                "That bone map came with the linked rig. Remove it in the rig's own file."
            ) from None


CLASSES = (
    BLENDSPACE_OT_retarget,
    BLENDSPACE_OT_read_bone_map,
    BLENDSPACE_OT_write_bone_map,
    BLENDSPACE_OT_remove_bone_map,
)
