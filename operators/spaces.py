"""Making, removing and playing spaces."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.props import BoolProperty, IntProperty, StringProperty
from bpy.types import Context

from ..blender_addon import api, cache
from ..blender_addon.editing.example_editing import editing_space
from ..blender_addon.editing.request_keys import key_request
from ..blender_addon.editing.selection import select_only
from ..blender_addon.properties import settings
from .actions import ChoosesActions, source_actions, suggest_sources
from .base import RigVerb, SpaceVerb, Verb, counted, show_new_space, show_progress, the_rig, the_space


class BLENDSPACE_OT_add_demo(Verb):
    """Add a mannequin with walks, runs, turns and strafes, and blend spaces to try on it"""

    bl_idname = "blendspace.add_demo"
    bl_label = "Add Demo Character"

    def run(self, context: Context) -> None:
        rig = api.add_demo(context.scene)
        select_only(context, rig)
        settings(rig).preview = True


class BLENDSPACE_OT_new_space(RigVerb, ChoosesActions):
    """Make a blend space from some of the rig's actions. They are measured, and never changed"""

    bl_idname = "blendspace.new_space"
    bl_label = "New Blend Space"

    space_name: StringProperty(name="Name", default="Locomotion")
    axes: StringProperty(
        name="Axes", description="Such as speed,turn_rate. Empty takes those that vary", options={"SKIP_SAVE", "HIDDEN"}
    )
    cycles: BoolProperty(
        name="Find Cycles",
        description="The actions are raw takes: cut their best strides and close them into loops",
        options={"SKIP_SAVE"},
    )

    def invoke(self, context: Any, event: Any) -> Any:
        try:
            library, suggested = suggest_sources(the_rig(context))
        except api.BlendSpaceError as error:
            return self.refuse(error)
        self.offer(library, suggested.picks)
        self.cycles = suggested.are_raw_takes
        return context.window_manager.invoke_props_dialog(self, width=440, confirm_text="Create")

    def draw(self, context: Any) -> None:
        layout: Any = self.layout
        layout.prop(self, "space_name")
        self.draw_actions(layout)
        layout.prop(self, "cycles")

    def run(self, context: Context) -> None:
        rig = the_rig(context)
        actions = self.chosen() if self.actions else source_actions(rig)
        axes = self.axes.split(",") if self.axes else None
        left_out: list[str] = []
        space = api.new_space(
            rig,
            actions,
            axes,
            name=self.space_name,
            cycles=self.cycles,
            pick=not self.actions,
            warnings=left_out,
            progress=show_progress,
        )
        show_new_space(rig)
        self.tell(f'Made "{space.name}" with {counted(len(space.examples), "example")}.', left_out)


class BLENDSPACE_OT_choose_space(SpaceVerb):
    """Work on this space"""

    bl_idname = "blendspace.choose_space"
    bl_label = "Choose Space"
    bl_options = {"UNDO", "INTERNAL"}  # noqa: RUF012

    row: IntProperty(name="Row", min=0)

    def run(self, context: Context) -> None:
        stored = settings(the_rig(context))
        stored.active_space = min(self.row, len(stored.spaces) - 1)


class BLENDSPACE_OT_remove_space(SpaceVerb):
    """Remove this blend space. Its actions and its bakes stay"""

    bl_idname = "blendspace.remove_space"
    bl_label = "Remove Blend Space"

    def run(self, context: Context) -> None:
        api.remove_space(the_space(context))


class BLENDSPACE_OT_refresh(SpaceVerb):
    """Read the actions again. Edits to keys are noticed without this, but edits to constraints and drivers are not"""

    bl_idname = "blendspace.refresh"
    bl_label = "Measure Again"
    bl_options = set()  # noqa: RUF012

    def run(self, context: Context) -> None:
        space = the_space(context)
        cache.forget(space)
        api.set_preview(space, settings(the_rig(context)).preview)


class BLENDSPACE_OT_update_actions(RigVerb):
    """Rename the channels of the bones that you renamed, in the actions that this rig blends"""

    bl_idname = "blendspace.update_actions"
    bl_label = "Update Actions"

    def run(self, context: Context) -> None:
        self.tell(f"Updated {counted(len(api.update_actions(the_rig(context))), 'action')}.")


class BLENDSPACE_OT_play(SpaceVerb):
    """Play the blend on the rig, and drag the sliders while it runs"""

    bl_idname = "blendspace.play"
    bl_label = "Play"
    bl_options = set()  # noqa: RUF012

    def run(self, context: Any) -> None:
        space = the_space(context)
        if not (
            context.screen.is_animation_playing or settings(the_rig(context)).preview or editing_space(the_rig(context))
        ):
            api.set_preview(space)
        bpy.ops.screen.animation_play()


class BLENDSPACE_OT_key_request(SpaceVerb):
    """Key the request on this frame, to animate the preview. The keys go in an action of their own"""

    bl_idname = "blendspace.key_request"
    bl_label = "Key Request"

    def run(self, context: Any) -> None:
        space = the_space(context)
        values = dict(enumerate(axis.value for axis in space.axes))
        self.tell(key_request(space, {context.scene.frame_current: values}) or "Keyed the request.")


CLASSES = (
    BLENDSPACE_OT_add_demo,
    BLENDSPACE_OT_new_space,
    BLENDSPACE_OT_choose_space,
    BLENDSPACE_OT_remove_space,
    BLENDSPACE_OT_refresh,
    BLENDSPACE_OT_update_actions,
    BLENDSPACE_OT_play,
    BLENDSPACE_OT_key_request,
)
