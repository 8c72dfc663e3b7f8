"""Measuring a rig's actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Object

from ..core.analysis.report import describe_clips
from ..core.errors import BlendSpaceError
from ..core.progress import Progress
from .actions.reading import Source, read_clips
from .actions.slots import rig_actions
from .spaces import saved_pose


def analyze(
    rig: Object,
    actions: Sequence[Action] | None = None,
    *,
    root: str = "",
    forward: str = "",
    window: tuple[float, float] = (0.0, 1.0),
    slot: str = "",
    feet: Sequence[str] = (),
    skip_unreadable: bool = False,
    progress: Progress | None = None,
) -> dict[str, Any]:
    """Return `{"clips": [...], "warnings": [...]}` for `actions`, or for all that animate `rig`.

    `window` is the part of each action to measure, from 0 to 1. With `skip_unreadable`, an action that cannot be read
    is a warning instead of an error, as long as some other can.
    """
    sources = [Source(action, slot=slot) for action in (rig_actions(rig) if actions is None else actions)]
    if not sources:
        raise BlendSpaceError(f'No action animates "{rig.name}". Animate it, or import some clips.')
    warnings = []
    with saved_pose.as_the_user_left_it(rig):
        try:
            clips = read_clips(rig, sources, progress)
        except BlendSpaceError:
            if not skip_unreadable:
                raise
            faults = [_fault(rig, source) for source in sources]
            if all(faults):
                raise
            warnings = [fault for fault in faults if fault]
            clips = read_clips(rig, [source for source, fault in zip(sources, faults, strict=True) if not fault])
    warnings += [warning for clip in clips for warning in clip.warnings]
    return {"clips": describe_clips(clips, root, forward, window, feet), "warnings": list(dict.fromkeys(warnings))}


def _fault(rig: Object, source: Source) -> str:
    try:
        read_clips(rig, [source])
    except BlendSpaceError as error:
        return str(error)
    return ""
