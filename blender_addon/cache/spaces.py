"""Compiled spaces. `compiled` does the work at once. `peek` is for drawing: it leaves the work to the timer."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.types import Action, Object

from ...core.anim.skeleton import OBJECT
from ...core.base.errors import BlendSpaceError
from ...core.base.in_progress import InProgress
from ...core.base.progress import Progress
from ...core.space.blend import Blend
from ...core.space.space import BlendSpace
from ..adapter import redraws
from ..adapter.reading import source_range
from ..adapter.rig import frame_rate, metres_per_unit
from ..properties import BlendSpaceSettings, edited, settings
from . import revisions, timers
from .clips import ClipCache
from .snapshot import SpaceSnapshot, clip_snapshot, read_snapshot

_SETTLE = 0.25  # Seconds before fingerprints are taken again, so that a drag does not take them at every step.


@dataclass(frozen=True)
class State:
    """A space as last compiled. There is a `space` or an `error`, or neither before the first time."""

    space: BlendSpace | None = None
    rows: tuple[int, ...] = ()  # for each compiled example, its row in the saved list
    warnings: tuple[str, ...] = ()
    error: str = ""
    is_current: bool = True  # false while the settings are ahead of it


@dataclass
class _Slot:
    snapshot: SpaceSnapshot | None = None
    clips: ClipCache = field(default_factory=ClipCache)
    state: State = field(default_factory=State)
    blend: Blend | None = None
    wanted: bool = False  # by a drawing, which the timer is to bring up to date
    # As they were when the snapshot was last found to be current.
    summary: object = None
    revision: int = revisions.NEVER


# By the rig's `session_uid`, and which of its spaces or clips.
_slots: dict[tuple[int, Hashable], _Slot] = defaultdict(_Slot)
unscripted = InProgress()  # While no script of the user's can run, so that `verify` has nothing to find.


def compiled(space: BlendSpaceSettings, verify: bool = False, progress: Progress | None = None) -> BlendSpace:
    """Return the compiled space, or raise its error. `verify` also finds edits that Blender did not announce."""
    slot = _slot(space)
    slot.summary = None
    built = _compiled(_rig(space), slot, read_snapshot(space), verify, progress)
    slot.summary, slot.revision = _summary(space), revisions.latest()
    return built


def compiled_clip(rig: Object, action: Action, loop: bool, additive: bool, verify: bool) -> BlendSpace:
    """Return a space whose one example is `action`, as a graph plays it."""
    slot = _slots[rig.session_uid, (action.session_uid, loop)]
    slot.clips.checked = revisions.NEVER  # One clip's fingerprint is cheap.
    return _compiled(rig, slot, clip_snapshot(rig, action, loop, additive), verify, None)


def peek(space: BlendSpaceSettings) -> State:
    """Return the space's state without reading or solving anything."""
    slot, revision = _slot(space), revisions.latest()
    slot.summary = None
    try:
        current = redraws.once((id(slot), revision, id(slot.snapshot)), lambda: read_snapshot(space) == slot.snapshot)
    except BlendSpaceError as error:
        return State(error=str(error))
    slot.summary, slot.revision = _summary(space) if current else None, revision
    if not current or slot.clips.is_dirty(_rig(space)):
        slot.wanted = True
        timers.schedule(_compile_wanted, _rig(space), _SETTLE if current else 0.0)
    return slot.state if current else replace(slot.state, is_current=False)


def if_clean(space: BlendSpaceSettings, scrubbing: bool = False) -> BlendSpace | None:
    """Return the compiled space if there is no sign of a change, without reading all its settings.

    Each step of `scrubbing` has Blender update the rig, which is then no such sign.
    """
    slot = _slot(space)
    if scrubbing:
        is_dirty = slot.clips.has_dirty_action()
    else:
        is_dirty = slot.revision != revisions.latest() or slot.clips.is_dirty(_rig(space))
    return None if is_dirty or slot.summary != _summary(space) else slot.state.space


def requested(space: BlendSpaceSettings, compiled_space: BlendSpace) -> np.ndarray:
    """Return the (axes,) query that the space's sliders hold, in core units."""
    values = {axis.axis_name: axis.value for axis in space.axes}
    return np.array([values.get(axis.name, 0.0) * axis.kind.in_core for axis in compiled_space.axes])


def blend_at(space: BlendSpaceSettings, compiled_space: BlendSpace, query: np.ndarray) -> Blend:
    """Return the blend at `query`. The last one is kept, so that redraws solve nothing."""
    slot = _slot(space)
    if slot.state.space is not compiled_space:
        return compiled_space.blend(query)
    if slot.blend is None or not np.array_equal(slot.blend.requested, query):
        slot.blend = compiled_space.blend(query)
    return slot.blend


def forget(space: BlendSpaceSettings) -> None:
    _slots.pop(_key(space), None)


def _compiled(rig: Object, slot: _Slot, snapshot: SpaceSnapshot, verify: bool, progress: Progress | None) -> BlendSpace:
    if verify and not unscripted:
        slot.clips.doubt(rig)
    if snapshot != slot.snapshot or slot.clips.is_dirty(rig):
        # If the work is cancelled, it is not taken for done.
        before, slot.snapshot = slot.snapshot, None
        try:
            sources, last = snapshot.sources(), slot.state.space
            driven = last.keyed[OBJECT] if last else [False] * 3
            with revisions.reading:
                has_read = slot.clips.update(rig, sources, driven, progress)
            if has_read or snapshot != before:
                clips = [slot.clips.clips[entry.clip] for entry in snapshot.entries]
                ranges = [source_range(sources[entry.clip], rig) for entry in snapshot.entries]
                built = BlendSpace(snapshot.spec(clips, ranges), last)
                rows = tuple(entry.row for entry in snapshot.entries)
                slot.state, slot.blend = State(built, rows, (*snapshot.warnings, *built.warnings)), None
        except BlendSpaceError as error:
            slot.state = State(error=str(error))
            slot.clips.clips = {}  # So that mending the rig or an action is noticed.
        slot.snapshot = snapshot
    if slot.state.space is None:
        raise BlendSpaceError(slot.state.error)
    return slot.state.space


def _compile_wanted(rig: Object) -> None:
    for space in settings(rig).spaces:
        if (slot := _slot(space)).wanted:
            slot.wanted = False
            with suppress(BlendSpaceError):  # The panel shows it.
                compiled(space)
                edited(space)


def _rig(space: BlendSpaceSettings) -> Object:
    return space.id_data  # type: ignore[return-value]


def _key(space: BlendSpaceSettings) -> tuple[int, str]:
    return _rig(space).session_uid, space.path_from_id()


def _slot(space: BlendSpaceSettings) -> _Slot:
    return _slots[_key(space)]


def _summary(space: BlendSpaceSettings) -> object:
    """Return what a script most often changes without announcing it."""
    scene: Any = bpy.context.scene
    counts = len(space.axes), len(space.examples), len(bpy.data.actions)
    return space.name, counts, frame_rate(scene), metres_per_unit(scene)


CACHES = (_slots,)
