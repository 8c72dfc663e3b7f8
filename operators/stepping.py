"""Long work in a window: a slice at a time, with its progress in the status bar, until Esc."""

from __future__ import annotations

import time
from typing import Any

import bpy
from bpy.types import Context

from ..blender_addon.adapter import redraws
from ..core.base.errors import BlendSpaceError
from ..core.base.files import unusable
from ..core.base.progress import Steps, finish
from .base import Verb, show_progress

_AT_ONCE = 0.5  # Seconds. Work that is over by then is not worth a look at the keyboard.
_SLICE = 0.1


class LongVerb(Verb):
    """Meanwhile it takes every event, so nothing that `steps` holds can be edited or undone away."""

    when_cancelled = "Cancelled. Nothing has changed."

    def steps(self, context: Context) -> Steps[None]:
        """Do the work, and take it all back if closed early. `context` is good only until the first step."""
        raise NotImplementedError

    def run(self, context: Context) -> None:
        finish(self.steps(context), show_progress)

    def execute(self, context: Any) -> Any:
        if bpy.app.background or context.window is None or not self.options.is_invoke:  # A script waits for the result.
            return super().execute(context)
        self.work, self.timer = self.steps(context), None
        outcome = self.advance(context, _AT_ONCE)
        if outcome == {"RUNNING_MODAL"}:
            self.timer = context.window_manager.event_timer_add(0.01, window=context.window)
            context.window.cursor_modal_set("WAIT")
            context.window_manager.modal_handler_add(self)
        return outcome

    def invoke(self, context: Any, event: Any) -> Any:
        return self.execute(context)

    def modal(self, context: Any, event: Any) -> Any:
        if event.type == "ESC" and event.value == "PRESS":
            self.cancel(context)
            self.tell(self.when_cancelled)
            return {"CANCELLED"}
        return self.advance(context, _SLICE) if event.type == "TIMER" else {"RUNNING_MODAL"}

    def advance(self, context: Any, seconds: float) -> Any:
        end = time.perf_counter() + seconds
        try:
            label, done, total = next(self.work)
            while time.perf_counter() < end:
                label, done, total = next(self.work)
        except BaseException as stop:
            self.cancel(context)
            if isinstance(stop, StopIteration):
                return {"FINISHED"}
            if isinstance(stop, BlendSpaceError | OSError):
                return self.refuse(unusable(stop) if isinstance(stop, OSError) else stop)
            raise
        context.workspace.status_text_set(f"{label}: {min(done + 1, total)} of {total}. Esc cancels.")
        return {"RUNNING_MODAL"}

    def cancel(self, context: Any) -> None:
        """Blender also calls this when a file is loaded in the middle, or a dialog is closed before the start."""
        if work := getattr(self, "work", None):
            work.close()
        if getattr(self, "timer", None):
            context.window_manager.event_timer_remove(self.timer)
            self.timer = None
        if context.window:
            context.window.cursor_modal_restore()
            context.workspace.status_text_set(None)
        redraws.request()
