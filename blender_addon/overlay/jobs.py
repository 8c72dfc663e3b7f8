"""Slow parts of the graph, worked out by a timer in slices short enough to go unnoticed."""

from __future__ import annotations

import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass

import bpy
import numpy as np

from ...core.base.errors import BlendSpaceError
from ...core.view.reach_region import Work
from ..adapter import redraws
from ..cache import timers

_SLICE = 0.012  # Seconds: within one frame of a 60 Hz screen.
_BUSY_REST = 0.06  # Seconds between slices during playback, which comes first.
_KEPT = 8  # A plot asks for up to four results, and those of the slice before are kept too.


@dataclass
class _Job:
    work: Work | None
    result: np.ndarray | None = None
    wanted: bool = True  # by the last drawing


_jobs: dict[Hashable, _Job] = {}


def new_round() -> None:
    """Put every job on hold until `result` asks for it again."""
    for job in _jobs.values():
        job.wanted = False


def result(key: Hashable, start: Callable[[], Work]) -> np.ndarray | None:
    """Return the best result so far for `key`, and have the timer improve on it."""
    job = _jobs[key] = _jobs.pop(key) if key in _jobs else _Job(start())
    job.wanted = True
    if len(_jobs) > _KEPT:
        del _jobs[next(iter(_jobs))]
    if job.work and not bpy.app.timers.is_registered(_work):
        bpy.app.timers.register(_work)
    return job.result


def is_busy() -> bool:
    return bpy.app.timers.is_registered(_work)


@timers.between_renders
def _work() -> float | None:
    end = time.perf_counter() + _SLICE
    while time.perf_counter() < end:
        job = next((job for job in _jobs.values() if job.work and job.wanted), None)
        if job is None or job.work is None:
            return None
        try:
            found = next(job.work)
        except (StopIteration, BlendSpaceError):  # The panel explains a space that cannot blend.
            job.work = None
            continue
        if found is not None:
            job.result = found
            redraws.request()
    windows = bpy.context.window_manager.windows  # type: ignore[union-attr]
    return _BUSY_REST if any(window.screen.is_animation_playing for window in windows) else 0.001


CACHES, TIMERS = (_jobs,), (_work,)
