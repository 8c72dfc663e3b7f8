"""Compiled spaces. All of it is disposable, and holds arrays and numbers, never Blender's data.

`compiled` does the work at once. `peek` is for drawing: it returns what there is, and has a timer catch up.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Action, Armature, Depsgraph, Object, Scene

from ...core.clip import Clip
from ...core.errors import BlendSpaceError
from ...core.progress import Progress
from ...core.skeleton import OBJECT, Skeleton
from ...core.space.space import Blend, BlendSpace
from .. import redraws, saved_pose, timers
from ..actions.reading import Source, read_clips, source_range
from ..actions.rig import frame_rate, metres_per_unit, needs_blender, read_skeleton
from ..actions.snapshot import Snapshots
from ..properties import BlendSpaceSettings, edited, settings
from . import fingerprints
from .snapshot import ClipKey, SpaceSnapshot, read_snapshot

_SETTLE = 0.25  # Seconds without an edit before actions are checked again.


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
    state: State = field(default_factory=State)
    clips: dict[ClipKey, Clip] = field(default_factory=dict)
    prints: dict[ClipKey, int] = field(default_factory=dict)
    actions: set[int] = field(default_factory=set)  # the `session_uid`s of those that have prints
    rig_print: int = 0
    driven: tuple[bool, ...] = (False, False, False)
    suspects: set[int] = field(default_factory=set)  # the `session_uid`s of what may have changed
    blend: Blend | None = None
    glance: object = None  # as it was when the snapshot was last found to be current
    stirs: int = 0  # likewise


_slots: dict[tuple[int, str], _Slot] = {}
_wanted: set[tuple[int, str]] = set()
_reading = False
_stirs = 0


def compiled(space: BlendSpaceSettings, verify: bool = False, progress: Progress | None = None) -> BlendSpace:
    """Return the compiled space, or raise its error. `verify` also finds edits that Blender did not announce."""
    slot, rig = _slot(space), _rig(space)
    slot.glance, snapshot = None, read_snapshot(space)
    if verify:
        slot.suspects |= {rig.session_uid, *slot.actions}
        if needs_blender(rig):  # Constraints and drivers can depend on anything.
            slot.clips = {}
    if slot.suspects or snapshot != slot.snapshot:
        _refresh(space, slot, snapshot, progress)
    if slot.state.space is None:
        raise BlendSpaceError(slot.state.error)
    slot.glance, slot.stirs = _glance(space), _stirs
    return slot.state.space


def peek(space: BlendSpaceSettings) -> State:
    """Return the space's state without reading or solving anything."""
    slot = _slot(space)
    slot.glance = None
    try:
        current = redraws.once((_key(space), _stirs, id(slot.snapshot)), lambda: read_snapshot(space) == slot.snapshot)
    except BlendSpaceError as error:
        return State(error=str(error))
    slot.glance, slot.stirs = _glance(space) if current else None, _stirs
    if slot.suspects or not current:
        _wanted.add(_key(space))
        timers.start(_catch_up, _SETTLE if current else 0.0)
    return slot.state if current else replace(slot.state, is_current=False)


def undisturbed(space: BlendSpaceSettings, scrubbing: bool = False) -> BlendSpace | None:
    """Return the compiled space if there is no sign of a change, without reading all its settings.

    Each step of `scrubbing` has Blender update the rig, which is then no such sign.
    """
    slot = _slot(space)
    calm = slot.suspects <= {_rig(space).session_uid} if scrubbing else not slot.suspects and slot.stirs == _stirs
    return slot.state.space if calm and slot.glance == _glance(space) else None


def stir() -> None:
    """Note that some setting may have changed."""
    global _stirs
    _stirs += 1


def stirs() -> int:
    return _stirs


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


def is_reading() -> bool:
    return _reading


def _refresh(space: BlendSpaceSettings, slot: _Slot, snapshot: SpaceSnapshot, progress: Progress | None) -> None:
    global _reading
    rig, sources = _rig(space), snapshot.sources(space)
    _reading = True
    try:
        skeleton, snapshots = read_skeleton(rig), Snapshots()
        _drop_stale_clips(rig, skeleton, slot, sources, snapshots)
        if sources.keys() <= slot.clips.keys() and snapshot == slot.snapshot:
            return
        with saved_pose.as_the_user_left_it(rig):
            # The preview may have moved the object since its skeleton was read.
            as_read = None if settings(rig).saved_pose else skeleton
            read = partial(read_clips, rig, progress=progress, snapshots=snapshots, skeleton=as_read)
            slot.clips = _with_missing_clips(slot.clips, sources, read)
        del read, snapshots  # Those of long takes are large.
        keys = [entry.clip for entry in snapshot.entries]
        ranges = [source_range(sources[key], rig) for key in keys]
        built = BlendSpace(snapshot.spec([slot.clips[key] for key in keys], ranges), slot.state.space)
        slot.driven = tuple(built.keyed[OBJECT])
        slot.rig_print = fingerprints.of_rig(rig, slot.driven, skeleton)
        state = State(built, tuple(entry.row for entry in snapshot.entries), (*snapshot.warnings, *built.warnings))
    except BlendSpaceError as error:
        state = State(error=str(error))
        slot.clips = {}  # So that mending the rig or an action is noticed.
    except BaseException:
        forget(space)
        raise
    finally:
        _reading = False
    slot.snapshot, slot.state, slot.blend = snapshot, state, None


def _drop_stale_clips(
    rig: Object, skeleton: Skeleton, slot: _Slot, sources: dict[ClipKey, Source], snapshots: Snapshots
) -> None:
    before = slot.prints
    slot.prints = prints = {key: value for key, value in before.items() if key.action not in slot.suspects}
    slot.suspects = set()
    prints |= {key: fingerprints.of_source(sources[key], rig, snapshots) for key in sources if key not in prints}
    slot.actions = {key.action for key in prints}
    same_rig = fingerprints.of_rig(rig, slot.driven, skeleton) == slot.rig_print
    slot.clips = {key: clip for key, clip in slot.clips.items() if same_rig and prints.get(key) == before[key]}


def _with_missing_clips(
    clips: dict[ClipKey, Clip], sources: dict[ClipKey, Source], reader: Callable[[list[Source]], list[Clip]]
) -> dict[ClipKey, Clip]:
    def read(keys: list[ClipKey]) -> dict[ClipKey, Clip]:
        return dict(zip(keys, reader([sources[key] for key in keys]), strict=True))

    missing = [key for key in sources if key not in clips]
    if not missing:
        return clips
    new = read(missing)
    if len(new) == len(sources):
        return new
    # Keys on the object, or on what constraints may read, change what is at rest in the other clips.
    if any(c.keyed[OBJECT].any() or (c.extras and c.evaluated is not None) for c in (*clips.values(), *new.values())):
        return read(list(sources))
    skeleton = next(iter(clips.values())).skeleton
    return clips | {key: replace(clip, skeleton=skeleton) for key, clip in new.items()}


@timers.between_renders
def _catch_up() -> None:
    wanted = set(_wanted)
    _wanted.clear()
    for rig in bpy.data.objects:
        for space in settings(rig).spaces if rig.type == "ARMATURE" else ():
            if _key(space) in wanted:
                try:
                    compiled(space)
                except BlendSpaceError:
                    continue  # The panel shows it.
                edited(space)
    redraws.request()


def _rig(space: BlendSpaceSettings) -> Object:
    return space.id_data  # type: ignore[return-value]


def _key(space: BlendSpaceSettings) -> tuple[int, str]:
    return _rig(space).session_uid, space.path_from_id()


def _slot(space: BlendSpaceSettings) -> _Slot:
    key = _key(space)
    return _slots.get(key) or _slots.setdefault(key, _Slot())


def _glance(space: BlendSpaceSettings) -> object:
    """Return what a script most often changes without announcing it."""
    scene: Any = bpy.context.scene
    counts = len(space.axes), len(space.examples), len(bpy.data.actions)
    return space.name, counts, frame_rate(scene), metres_per_unit(scene)


@persistent
def _on_depsgraph(scene: Scene, depsgraph: Depsgraph) -> None:
    if _reading or not _slots:
        return
    stir()
    for update in depsgraph.updates:
        changed: Any = update.id
        uid = changed.original.session_uid
        for (rig, _), slot in _slots.items():
            if isinstance(changed, Action) and uid in slot.actions:
                slot.suspects.add(uid)
            elif isinstance(changed, Armature) or (uid == rig and update.is_updated_transform):
                slot.suspects.add(rig)


@persistent
def _on_undo(*_: Any) -> None:
    stir()
    for (rig, _path), slot in _slots.items():
        slot.suspects |= {rig, *slot.actions}


@persistent
def _on_load(*_: Any) -> None:
    _slots.clear()
    _wanted.clear()


HANDLERS = {
    "depsgraph_update_post": _on_depsgraph,
    "undo_post": _on_undo,
    "redo_post": _on_undo,
    "load_pre": _on_load,
}


def unregister() -> None:
    _on_load()
    timers.stop(_catch_up)
