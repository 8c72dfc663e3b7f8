"""Training a space's network, with progress and a way out."""

from __future__ import annotations

from typing import Any

import bpy
from bpy.types import Context

from ..blender_addon import api
from ..blender_addon.adapter import redraws
from ..blender_addon.editing.training import Training
from .base import SpaceVerb, show_progress, the_space

_SLICE = 0.1  # Seconds of training between two looks at the keyboard.


class BLENDSPACE_OT_train_network(SpaceVerb):
    """Train the network on the examples where they are now, and blend with it. Esc cancels, and changes nothing"""

    bl_idname = "blendspace.train_network"
    bl_label = "Train Network"

    def run(self, context: Context) -> None:
        api.train_network(the_space(context), show_progress)

    def invoke(self, context: Any, event: Any) -> Any:
        if bpy.app.background:
            return self.execute(context)
        if Training.current:
            return self.refuse(api.BlendSpaceError("A network is being trained. Wait for it, or press Esc."))
        try:
            Training.current = Training(the_space(context))
        except api.BlendSpaceError as error:
            return self.refuse(error)
        self.timer = context.window_manager.event_timer_add(0.01, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        training = Training.current
        if training is None or (event.type == "ESC" and event.value == "PRESS"):
            self.cancel(context)
            self.tell("Training was cancelled. Nothing has changed.")
            return {"CANCELLED"}
        if event.type != "TIMER":
            return {"PASS_THROUGH"}
        try:
            is_done = training.advance(_SLICE)
        except BaseException as error:
            self.cancel(context)
            if isinstance(error, api.BlendSpaceError):
                return self.refuse(error)
            raise
        if is_done:
            self.cancel(context)
            self.tell("Trained the network.")
            return {"FINISHED"}
        context.workspace.status_text_set(f"Training the network: {training.fraction:.0%}. Esc cancels.")
        for region in (r for area in context.screen.areas if area.type == "VIEW_3D" for r in area.regions):
            if region.type == "UI":  # Drawing the scene as well would take the time that training needs.
                region.tag_redraw()
        return {"PASS_THROUGH"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file is loaded in the middle."""
        context.window_manager.event_timer_remove(self.timer)
        unregister()
        redraws.request()


def unregister() -> None:
    if Training.current and bpy.context.workspace:
        bpy.context.workspace.status_text_set(None)
    Training.current = None


CLASSES = (BLENDSPACE_OT_train_network,)
