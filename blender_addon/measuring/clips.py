"""Measuring a rig's actions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from bpy.types import Action, Object

from ...core.analysis import rig_warnings
from ...core.analysis.profile import Corrections
from ...core.analysis.report import describe_clip, describe_rig
from ...core.authoring.library import Library
from ...core.base.errors import BlendSpaceError
from ...core.base.progress import Progress
from ..adapter.reading import Source, read_clips
from ..adapter.slots import rig_actions
from ..cache import profiles, saved_pose
from ..properties.reading import stale_corrections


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
    """Return `{"rig": {...}, "clips": [...], "warnings": [...]}` for `actions`, or for all that animate `rig`.

    `window` is the part of each action to measure, from 0 to 1. With `skip_unreadable`, an action that cannot be read
    is a warning instead of an error, as long as some other can.
    """
    corrections = profiles.corrections_of(rig, root, forward, feet)
    actions = rig_actions(rig) if actions is None else actions
    _, library, warnings = read_library(rig, actions, corrections, slot, skip_unreadable, progress)
    profile, rows = library.profile, list(zip(library.closed, library.travels, strict=True))
    warnings += stale_corrections(rig)
    warnings += [warning for clip in library.clips for warning in clip.warnings]
    warnings += [*rig_warnings.of_size(profile), *rig_warnings.of_feet(profile)]
    warnings += rig_warnings.of_unread(profile, [clip.name for clip, travel in rows if travel.is_unread])
    clips = [describe_clip(profile, clip, travel, window) for clip, travel in rows]
    return {"rig": describe_rig(profile), "clips": clips, "warnings": list(dict.fromkeys(warnings))}


def read_library(
    rig: Object,
    actions: Sequence[Action],
    corrections: Corrections,
    slot: str = "",
    skip_unreadable: bool = False,
    progress: Progress | None = None,
) -> tuple[list[Source], Library, list[str]]:
    """Return what was read, its measures, and a warning for each action that was skipped.

    Actions that may be skipped were not chosen by the user, so the library may pass over them too.
    """
    sources = [Source(action, slot=slot) for action in actions]
    if not sources:
        raise BlendSpaceError(f'No action animates "{rig.name}". Animate it, or import some clips.')
    faults: list[str] = []
    with saved_pose.as_the_user_left_it(rig):
        try:
            clips = read_clips(rig, sources, progress)
        except BlendSpaceError:
            if not skip_unreadable:
                raise
            faults = [_fault(rig, source) for source in sources]
            if all(faults):
                raise
            sources = [source for source, fault in zip(sources, faults, strict=True) if not fault]
            clips = read_clips(rig, sources)
    library = Library(clips, not skip_unreadable, corrections, progress)
    profiles.remember(rig, library)
    return sources, library, list(filter(None, faults))


def _fault(rig: Object, source: Source) -> str:
    try:
        read_clips(rig, [source])
    except BlendSpaceError as error:
        return str(error)
    return ""
