"""The operator that the plot's gizmo starts.

A gizmo's own modal loop swallows the timer of playback, and the rig has to keep playing during a scrub.
"""

from __future__ import annotations

from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event, Operator

from ..blender_addon import preview
from ..blender_addon.adapter import redraws
from ..blender_addon.editing.selection import active_space
from ..blender_addon.overlay import drags
from ..blender_addon.overlay.editor import editor_in
from ..blender_addon.overlay.feet import hit_in
from ..blender_addon.overlay.footfall_drags import drag_in_chart
from ..blender_addon.overlay.state import pointer
from ..blender_addon.properties.spaces import BlendSpaceSettings
from ..core.base.errors import BlendSpaceError
from ..core.view import footfall_chart


class BLENDSPACE_OT_drag(Operator):
    """Scrub the request, or select and move examples"""

    bl_idname = "blendspace.drag"
    bl_label = "Drag in Blend Space"
    bl_options = {"INTERNAL", "BLOCKING"}  # noqa: RUF012

    def invoke(self, context: Any, event: Any) -> Any:
        editor = editor_in(context)
        hit = hit_in(context, editor, _pixel(event)) if editor else None
        if editor is None or hit is None:
            return {"PASS_THROUGH"}
        kind = drag_in_chart(hit, editor) if hit.part in footfall_chart.PARTS else drags.drag_for(hit, editor)
        drag = kind(context, editor, hit, _pixel(event), event.shift)
        self.drag, self.button = drag, event.type
        pointer.hit, pointer.dragging = drag.hit, True
        if drag.hints:
            context.workspace.status_text_set(lambda header, _: _draw_hints(header.layout, drag.hints))
        context.window_manager.modal_handler_add(self)
        redraws.request()
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        space = active_space(context)
        if event.type.startswith("TIMER") or event.type == "INBETWEEN_MOUSEMOVE":
            return {"PASS_THROUGH"}
        try:
            if space is None:
                pass
            elif event.type in ("ESC", "RIGHTMOUSE", "WINDOW_DEACTIVATE") and event.type != self.button:
                self.drag.cancel(context, space)
            elif event.type != self.button or event.value != "RELEASE":
                self.drag.follow(context, space, _pixel(event), event)
                redraws.request()
                return {"RUNNING_MODAL"}
            else:
                self.confirm(context, space)
        except BlendSpaceError as error:
            self.report({"ERROR"}, str(error))
        except BaseException:
            self.cancel(context)
            raise
        self.cancel(context)
        return {"FINISHED"}

    def confirm(self, context: Context, space: BlendSpaceSettings) -> None:
        # Not the UNDO option: moving the plot is no step, and each kind of drag has its own name.
        if step := self.drag.finish(context, space):
            bpy.ops.ed.undo_push(message=step)
        if self.drag.notice:
            self.report({"WARNING"}, self.drag.notice)

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file is loaded in the middle of a drag."""
        pointer.pixel = self.drag.last
        _tidy_up()
        redraws.request()


def _tidy_up() -> None:
    preview.let_go()
    if pointer.dragging and bpy.context.workspace:
        bpy.context.workspace.status_text_set(None)
    pointer.dragging, pointer.moved, pointer.lasso, pointer.item = False, {}, None, None


def _pixel(event: Event) -> np.ndarray:
    return np.array([event.mouse_region_x, event.mouse_region_y], float)


def _draw_hints(layout: Any, hints: drags.Hints) -> None:
    for icon, text in (("MOUSE_LMB", "Confirm"), ("EVENT_ESC", "Cancel"), *hints):
        row = layout.row(align=True)
        row.label(text="", icon=icon)
        # From Blender 4.3, the icons of keys with long names are wider than their place.
        row.separator(factor=1.5 * (icon in ("EVENT_ESC", "EVENT_CTRL") and bpy.app.version >= (4, 3)))
        row.label(text=text)


CLASSES = (BLENDSPACE_OT_drag,)
unregister = _tidy_up
