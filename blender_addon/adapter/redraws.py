"""Asking for a redraw, and sharing work among its panels: nothing can change between them, and a dozen ask the same."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy

from ...core.base.in_progress import InProgress

_Answer = TypeVar("_Answer")
_answers: dict[Hashable, Any] = {}
_drawing = InProgress()


def request(self: Any = None, context: Any = None) -> None:
    """Have the viewports drawn again. It also serves as a property's `update`."""
    of_editors("VIEW_3D")


def of_editors(*types: str) -> None:
    for window in bpy.context.window_manager.windows:  # type: ignore[union-attr]
        for area in window.screen.areas:
            if area.type in types:
                area.tag_redraw()


@contextmanager
def drawing() -> Iterator[None]:
    """Wrap a panel's drawing."""
    if not bpy.app.timers.is_registered(forget):
        forget()
        bpy.app.timers.register(forget)  # Blender runs timers between any two redraws.
    with _drawing:
        yield


def once(question: Hashable, work: Callable[[], _Answer]) -> _Answer:
    """Return what `work` does. While panels are drawn, it is done only for the first to ask."""
    if not _drawing:
        return work()
    if question not in _answers:
        _answers[question] = work()
    return _answers[question]


def forget() -> None:
    _answers.clear()
