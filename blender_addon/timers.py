"""Timers that change Blender's data, or ours, and so must take turns with a render.

A render from a window runs frame handlers on a thread of its own, while timers go on in the main one. So our timers
wait for it to end, and one that is due when it begins is run first: else every frame would show the state before.
"""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from functools import wraps
from typing import Any

import bpy
from bpy.app.handlers import persistent

Timer = Callable[[], float | None]
_RETRY = 0.1  # Seconds.
_PATIENCE = 5.0  # Seconds that a render waits for a timer to begin. The main thread may be waiting for the render.

_due: set[Timer] = set()
_turn = threading.RLock()  # Held while a timer works.
_render_waits = False


def is_main_thread() -> bool:
    return threading.get_ident() == threading.main_thread().ident


def is_rendering() -> bool:
    """Return whether another thread is evaluating the file, as in a render, a bake of textures or an export job."""
    manager: Any = bpy.context.window_manager
    is_busy = manager.is_interface_locked or bpy.app.is_job_running("RENDER") or bpy.app.is_job_running("OBJECT_BAKE")
    return is_busy and not _render_waits


def between_renders(work: Timer) -> Timer:
    """Make `work` a timer that never runs during a render."""

    @wraps(work)
    def timer() -> float | None:
        with _turn:
            if is_rendering():
                return _RETRY
            _due.discard(timer)
            return work()

    return timer


def start(timer: Timer, seconds: float) -> None:
    """Have `timer` run in `seconds`, and before any render, unless it is on its way. Only the main thread may ask."""
    if is_main_thread() and not bpy.app.timers.is_registered(timer):
        _due.add(timer)
        bpy.app.timers.register(timer, first_interval=seconds)


def stop(timer: Timer) -> None:
    if is_main_thread() and bpy.app.timers.is_registered(timer):
        _due.discard(timer)
        bpy.app.timers.unregister(timer)


@persistent
def _before_render(*arguments: Any) -> None:
    global _render_waits
    if bpy.app.background:  # There are no timers, and handlers do their work.
        return
    if is_main_thread():  # A script's render, which gives timers no turn.
        for _ in range(len(_due) + 2):  # One may start another.
            for timer in list(_due):
                stop(timer)
                timer()
        return
    _render_waits = True
    try:
        end = time.monotonic() + _PATIENCE
        while time.monotonic() < end:
            with _turn:
                if not _due:
                    break
            time.sleep(_RETRY / 4)
    finally:
        with _turn:
            _render_waits = False


@persistent
def _on_load(*_: Any) -> None:
    _due.clear()  # Blender drops them.


HANDLERS = {"render_init": _before_render, "load_pre": _on_load}
