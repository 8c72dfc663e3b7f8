"""The one timer that brings what is dirty up to date, and taking turns with a render.

A render from a window runs frame handlers on a thread of its own, while timers go on in the main one. So our timers
wait for it to end, and work that is scheduled when it begins is done first: else every frame would show the state
before. Without a window there are no timers, and handlers do the work.
"""

from __future__ import annotations

import math
import threading
import time
import traceback
from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy
from bpy.types import Object

from ...core.base.in_progress import InProgress
from ..adapter import redraws

Timer = Callable[[], float | None]
Job = Callable[[Object], None]
_POLL = 0.02  # Seconds between looks at the schedule: about a frame.
_RETRY = 0.1  # Seconds between looks at whether a render has ended.
_RENDER_TIMEOUT = (
    5.0  # Seconds that a render waits for the timer to begin. The main thread may be waiting for the render.
)
_ROUNDS = 4  # A space's job may schedule its graph's, that the preview's, and posing the rig the space's again.

_due: dict[tuple[Job, int], float] = {}  # When each job is to run, with its rig's `session_uid`.
_turn = threading.RLock()  # Held while a timer works.
_render_waits = False
_working = InProgress()


def is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def may_evaluate() -> bool:
    """Return whether other scenes may be evaluated now. In a window's frame change or render that is unsafe."""
    return bool(_working) or bpy.app.background


def between_renders(work: Timer) -> Timer:
    """Make `work` a timer that never runs while another thread evaluates the file: a render, a bake or an export."""

    @wraps(work)
    def timer() -> float | None:
        manager: Any = bpy.context.window_manager
        with _turn:
            is_busy = (
                manager.is_interface_locked or bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")
            )
            return _RETRY if is_busy and not _render_waits else work()

    return timer


def stop(timer: Timer) -> None:
    if bpy.app.timers.is_registered(timer):
        bpy.app.timers.unregister(timer)


def schedule(job: Job, rig: Object, seconds: float, postpone: bool = False) -> None:
    """Have `job` called with `rig` within `seconds`, and before any render. Only the main thread may ask.

    To `postpone` is to start the wait again, so that a drag is worked out once, when it pauses.
    """
    if is_main_thread():
        key = job, rig.session_uid
        _due[key] = min(time.monotonic() + seconds, math.inf if postpone else _due.get(key, math.inf))
        if not bpy.app.timers.is_registered(_timer):
            bpy.app.timers.register(_timer)


def is_scheduled(job: Job, rig: Object) -> bool:
    return (job, rig.session_uid) in _due


def is_idle() -> bool:
    return not _due


def catch_up(until: float = math.inf) -> None:
    """Do the jobs that are due by the time `until`, or else all that are scheduled."""
    for job, uid in [key for key, due in _due.items() if due <= until]:
        del _due[job, uid]
        with _working:
            for rig in [obj for obj in bpy.data.objects if obj.session_uid == uid]:
                job(rig)
        redraws.of_editors("VIEW_3D", "NODE_EDITOR")


@between_renders
def _timer() -> float | None:
    try:
        catch_up(math.inf if _render_waits else time.monotonic())
    except Exception:  # Blender would print it too, but drop the timer and with it the other jobs.
        traceback.print_exc()
    return _POLL if _due else None


def _before_render(*_: Any) -> None:
    global _render_waits
    if bpy.app.background:
        return
    if is_main_thread():  # A script's render, which gives timers no turn.
        for _round in range(_ROUNDS):
            catch_up()
        return
    _render_waits = True
    try:
        end = time.monotonic() + _RENDER_TIMEOUT
        while time.monotonic() < end:
            with _turn:
                if not _due:
                    break
            time.sleep(_POLL)
    finally:
        with _turn:
            _render_waits = False


HANDLERS = {"render_init": _before_render}
CACHES, TIMERS = (_due,), (_timer,)
