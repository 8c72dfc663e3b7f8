"""Sharing work among the panels of one redraw. Nothing can change between them, and a dozen ask the same question."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import bpy

_Answer = TypeVar("_Answer")
_answers: dict[Hashable, Any] = {}
_drawing = False


@contextmanager
def drawing() -> Iterator[None]:
    """Wrap a panel's drawing."""
    global _drawing
    if not bpy.app.timers.is_registered(forget):
        forget()
        bpy.app.timers.register(forget)  # Blender runs timers between any two redraws.
    _drawing = True
    try:
        yield
    finally:
        _drawing = False


def once(question: Hashable, work: Callable[[], _Answer]) -> _Answer:
    """Return what `work` does. While panels are drawn, it is done only for the first to ask."""
    if not _drawing:
        return work()
    if question not in _answers:
        _answers[question] = work()
    return _answers[question]


def forget() -> None:
    _answers.clear()
