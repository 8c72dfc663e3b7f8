"""Shots from the sidebar: the test drive, baking the timeline and following a curve."""

from __future__ import annotations

import math
import time
from dataclasses import replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Context, Event
from mathutils import Euler, Vector

from ..blender_addon import api, preview
from ..blender_addon.adapter import redraws
from ..blender_addon.adapter.rig import frame_rate, metres_per_unit
from ..blender_addon.editing import request_keys
from ..blender_addon.live_drive import LiveDrive
from ..core.analysis.axes import short
from ..core.maths.ground import YAW
from ..core.paths.steering import Controls
from .base import SpaceVerb, show_progress, the_rig, the_space

_AHEAD, _BACK, _LEFT, _RIGHT = {"W", "UP_ARROW"}, {"S", "DOWN_ARROW"}, {"A", "LEFT_ARROW"}, {"D", "RIGHT_ARROW"}
_SPRINT = {"LEFT_SHIFT", "RIGHT_SHIFT"}
_WHEEL = {"WHEELUPMOUSE": 1.15, "WHEELDOWNMOUSE": 1 / 1.15}
_VIEW = ("view_perspective", "view_location", "view_rotation", "view_distance")
_PER_PIXEL = math.radians(0.2)
_LONGEST_STEP = 0.25  # Seconds. After a longer hitch the run goes on from where it was, and does not leap.
_TRAILING = 0.15  # Seconds by which the view lags, which hides the surge within a stride.


class BLENDSPACE_OT_test_drive(SpaceVerb):
    """Steer the character with the keys and the mouse. Enter keeps the run as keys on the request"""

    bl_idname = "blendspace.test_drive"
    bl_label = "Test Drive"
    bl_options = {"UNDO", "BLOCKING", "GRAB_CURSOR"}  # noqa: RUF012

    def run(self, context: Context) -> None:
        raise api.BlendSpaceError("A test drive is steered by hand. Start it from the sidebar of a 3D viewport.")

    def invoke(self, context: Any, event: Any) -> Any:
        if context.area is None or context.area.type != "VIEW_3D":
            return self.execute(context)
        if context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        try:
            self.drive = LiveDrive(the_space(context))
        except api.BlendSpaceError as error:
            return self.refuse(error)
        view = context.space_data.region_3d
        self.view_was = [
            value.copy() if hasattr(value, "copy") else value for value in map(view.__getattribute__, _VIEW)
        ]
        self.held: set[str] = set()
        self.mouse, self.clock = (event.mouse_x, event.mouse_y), time.monotonic()
        self.heading, self.tilt = float(self.drive.run.placement[YAW]), math.radians(72)
        view.view_perspective, view.view_distance = "PERSP", 4 * self.drive.size / metres_per_unit(context.scene)
        self.follow(context, math.inf)
        self.timer = context.window_manager.event_timer_add(0.5 / frame_rate(context.scene), window=context.window)
        context.workspace.status_text_set(lambda header, _: _draw_keys(header.layout))
        context.window.cursor_modal_set("NONE")
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: Any, event: Any) -> Any:
        try:
            if event.value == "PRESS" and event.type in ("RET", "NUMPAD_ENTER", "ESC", "RIGHTMOUSE"):
                return self.finish(context, keep=event.type in ("RET", "NUMPAD_ENTER"))
            self.steer(context, event)
        except api.BlendSpaceError as error:
            self.finish(context, keep=False)
            return self.refuse(error)
        except BaseException:
            self.cancel(context)
            raise
        return {"RUNNING_MODAL"}

    def steer(self, context: Any, event: Event) -> None:
        run = self.drive.run
        if event.type == "TIMER":
            fps, now = frame_rate(context.scene), time.monotonic()
            self.clock = max(self.clock, now - max(_LONGEST_STEP, 1.5 / fps))
            if frames := int((now - self.clock) * fps):
                self.clock += frames / fps
                self.drive.advance(the_space(context), self.controls(), frames)
                self.follow(context, frames / fps)
        elif event.type == "MOUSEMOVE":
            across, up = np.subtract((event.mouse_x, event.mouse_y), self.mouse) * _PER_PIXEL
            self.mouse = event.mouse_x, event.mouse_y
            self.heading, self.tilt = self.heading - across, min(max(self.tilt + up, 0.0), math.pi / 2)
        elif event.type in _WHEEL:
            cruise = np.clip(run.handling.cruise * _WHEEL[event.type], run.handling.top / 20, run.handling.top)
            run.handling = replace(run.handling, cruise=float(cruise))
        elif event.type == "WINDOW_DEACTIVATE":  # The keys will be let go where we do not hear of it.
            self.held.clear()
        elif event.value == "PRESS":
            self.held.add(event.type)
        elif event.value == "RELEASE":
            self.held.discard(event.type)

    def controls(self) -> Controls:
        ahead, back, left, right, sprint = (bool(self.held & keys) for keys in (_AHEAD, _BACK, _LEFT, _RIGHT, _SPRINT))
        return Controls(ahead - back, left - right, sprint, self.heading)

    def follow(self, context: Any, seconds: float) -> None:
        view, run = context.space_data.region_3d, self.drive.run
        at = Vector(np.add(run.placement[:3], (0, 0, self.drive.size / 2)) / metres_per_unit(context.scene))
        view.view_location = view.view_location.lerp(at, 1 - math.exp(-seconds / _TRAILING))
        view.view_rotation = Euler((self.tilt, 0, self.heading - math.pi / 2)).to_quaternion()
        lasted = (run.frame - run.start) / frame_rate(context.scene)
        context.area.header_text_set(f"Test Drive: {lasted:.1f} s, frame {run.frame}")

    def finish(self, context: Context, keep: bool) -> Any:
        space, run = the_space(context), self.drive.run
        self.cancel(context)
        if not keep:
            self.drive.discard(space)
            return {"CANCELLED"}
        count, notice = self.drive.keep(space)
        self.report({"INFO"}, f"Kept frames {run.start} to {run.frame} as {count} keys. {notice}".rstrip())
        return {"FINISHED"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file is loaded or the window is closed."""
        preview.let_go()
        if self.timer:
            context.window_manager.event_timer_remove(self.timer)
            self.timer = None
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        if context.area and context.area.type == "VIEW_3D":
            context.area.header_text_set(None)
            for name, value in zip(_VIEW, self.view_was, strict=True):
                setattr(context.space_data.region_3d, name, value)
        redraws.request()


def _draw_keys(layout: Any) -> None:
    for icons, text in (
        (("EVENT_W", "EVENT_A", "EVENT_S", "EVENT_D"), "Move"),
        (("EVENT_SHIFT",), "Sprint"),
        (("MOUSE_MOVE",), "Look"),
        (("MOUSE_MMB",), "Wheel: Pace"),
        (("EVENT_RETURN",), "Keep as Keys"),
        (("EVENT_ESC",), "Discard"),
    ):
        row = layout.row(align=True)
        for icon in icons:
            row.label(text="", icon=icon)
        # From Blender 4.3, the icons of keys with long names are wider than their place.
        row.separator(factor=1.5 * ("EVENT_ESC" in icons and bpy.app.version >= (4, 3)))
        row.label(text=text)


class BLENDSPACE_OT_bake_timeline(SpaceVerb):
    """Bake the keyed or driven request over the scene's frames to one action, and assign it"""

    bl_idname = "blendspace.bake_timeline"
    bl_label = "Bake Timeline"

    def run(self, context: Context) -> None:
        (made,) = api.bake_timeline(the_space(context), assign=True, progress=show_progress)["actions"]
        self.tell(f'Baked "{made["name"]}".', made["warnings"])


class BLENDSPACE_OT_follow_curve(SpaceVerb):
    """Bake one action that follows the curve from the scene's first frame, and assign it"""

    bl_idname = "blendspace.follow_curve"
    bl_label = "Follow Curve"

    def run(self, context: Any) -> None:
        space: Any = the_space(context)
        chosen = space.drive
        selected = [obj for obj in context.selected_objects if obj.type == "CURVE"]
        if chosen.path is None and len(selected) == 1:
            chosen.path = selected[0]
        if chosen.path is None:
            raise api.BlendSpaceError("There is no curve to follow. Select one, or choose it in the Curve field.")
        (made,) = api.drive(
            space,
            chosen.path,
            speed=chosen.metres_a_second if chosen.timing == "SPEED" else None,
            arrive=chosen.arrive if chosen.timing == "ARRIVE" else None,
            ease=chosen.ease,
            target=chosen.target,
            ground=chosen.ground,
            assign=True,
            progress=show_progress,
        )["actions"]
        context.scene.frame_end = max(context.scene.frame_end, made["last"])
        chosen.shortfalls.clear()
        for found in made["shortfalls"]:
            row = chosen.shortfalls.add()
            row.axis, row.requested, row.reached = found["axis"], found["requested"], found["reached"]
            row.first, row.last = found["frames"]
        self.tell(f'Baked "{made["name"]}": {short(made["length"], 1)} m by frame {made["last"]}.', made["warnings"])


class BLENDSPACE_OT_resume_keys(SpaceVerb):
    """Set the baked action aside, and preview the request's own keys again"""

    bl_idname = "blendspace.resume_keys"
    bl_label = "Back to the Keys"

    def run(self, context: Any) -> None:
        request_keys.resume_keys(the_rig(context))
        context.scene.frame_set(context.scene.frame_current)
        api.set_preview(the_space(context), in_place=False)


CLASSES = (
    BLENDSPACE_OT_test_drive,
    BLENDSPACE_OT_bake_timeline,
    BLENDSPACE_OT_follow_curve,
    BLENDSPACE_OT_resume_keys,
)
