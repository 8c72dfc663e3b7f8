"""Compiled spaces. All of it is disposable, and holds arrays and numbers, never Blender's data.

`compiled` does the work at once. `peek` is for drawing: it returns what there is, and has a timer catch up.
"""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any

import bpy
import numpy as np
from bpy.app.handlers import persistent
from bpy.types import Action, Armature, Depsgraph, Object, Scene

from ...core.clip import Clip
from ...core.errors import BlendSpaceError
from ...core.progress import Progress
from ...core.skeleton import OBJECT
from ...core.space.space import Blend, BlendSpace
from ..actions.reading import Source, read_clips, source_range
from ..actions.rig import needs_blender
from . import fingerprints, saved_pose
from .properties import BlendSpaceSettings, edited, settings
from .recipe import ClipKey, Recipe, read_recipe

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
    recipe: Recipe | None = None
    state: State = field(default_factory=State)
    clips: dict[ClipKey, Clip] = field(default_factory=dict)
    action_prints: dict[int, int] = field(default_factory=dict)
    rig_print: int = 0
    driven: tuple[bool, ...] = (False, False, False)
    suspects: set[int] = field(default_factory=set)  # the `session_uid`s of what may have changed
    blend: Blend | None = None


_slots: dict[tuple[int, str], _Slot] = {}
_wanted: set[tuple[int, str]] = set()
_reading = False


def compiled(space: BlendSpaceSettings, verify: bool = False, progress: Progress | None = None) -> BlendSpace:
    """Return the compiled space, or raise its error. `verify` also finds edits that Blender did not announce."""
    slot, rig = _slot(space), _rig(space)
    recipe = read_recipe(space)
    if verify:
        slot.suspects |= {rig.session_uid, *slot.action_prints}
        if needs_blender(rig):  # Constraints and drivers can depend on anything.
            slot.clips = {}
    if slot.suspects or recipe != slot.recipe:
        _refresh(space, slot, recipe, progress)
    if slot.state.space is None:
        raise BlendSpaceError(slot.state.error)
    return slot.state.space


def peek(space: BlendSpaceSettings) -> State:
    """Return the space's state without reading or solving anything."""
    slot = _slot(space)
    try:
        current = read_recipe(space) == slot.recipe
    except BlendSpaceError as error:
        return State(error=str(error))
    if slot.suspects or not current:
        _wanted.add(_key(space))
        if not bpy.app.timers.is_registered(_catch_up):
            bpy.app.timers.register(_catch_up, first_interval=_SETTLE if current else 0.0)
    return slot.state if current else replace(slot.state, is_current=False)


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


def redraw() -> None:
    for window in bpy.context.window_manager.windows:  # type: ignore[union-attr]
        for area in window.screen.areas:
            if area.type == "VIEW_3D":
                area.tag_redraw()


def _refresh(space: BlendSpaceSettings, slot: _Slot, recipe: Recipe, progress: Progress | None) -> None:
    global _reading
    rig, sources = _rig(space), recipe.sources(space)
    _reading = True
    try:
        _drop_stale_clips(rig, slot, sources)
        if sources.keys() <= slot.clips.keys() and recipe == slot.recipe:
            return
        with saved_pose.as_the_user_left_it(rig):
            slot.clips = _with_missing_clips(rig, slot.clips, sources, progress)
        keys = [entry.clip for entry in recipe.entries]
        ranges = [source_range(sources[key], rig) for key in keys]
        built = BlendSpace(recipe.spec([slot.clips[key] for key in keys], ranges), slot.state.space)
        slot.driven = tuple(built.keyed[OBJECT])
        slot.rig_print = fingerprints.of_rig(rig, slot.driven)
        state = State(built, tuple(entry.row for entry in recipe.entries), (*recipe.warnings, *built.warnings))
    except BlendSpaceError as error:
        state = State(error=str(error))
        slot.clips = {}  # So that mending the rig or an action is noticed.
    except BaseException:
        forget(space)
        raise
    finally:
        _reading = False
    slot.recipe, slot.state, slot.blend = recipe, state, None


def _drop_stale_clips(rig: Object, slot: _Slot, sources: dict[ClipKey, Source]) -> None:
    before = slot.action_prints
    slot.action_prints = prints = {uid: before[uid] for uid in before.keys() - slot.suspects}
    slot.suspects = set()
    for key, source in sources.items():
        if key.action not in prints:
            prints[key.action] = fingerprints.of_action(source.action)
    same_rig = fingerprints.of_rig(rig, slot.driven) == slot.rig_print
    slot.clips = {
        key: clip for key, clip in slot.clips.items() if same_rig and prints.get(key.action) == before[key.action]
    }


def _with_missing_clips(
    rig: Object, clips: dict[ClipKey, Clip], sources: dict[ClipKey, Source], progress: Progress | None
) -> dict[ClipKey, Clip]:
    def read(keys: list[ClipKey]) -> dict[ClipKey, Clip]:
        return dict(zip(keys, read_clips(rig, [sources[key] for key in keys], progress), strict=True))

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
    redraw()


def _rig(space: BlendSpaceSettings) -> Object:
    return space.id_data  # type: ignore[return-value]


def _key(space: BlendSpaceSettings) -> tuple[int, str]:
    return _rig(space).session_uid, space.path_from_id()


def _slot(space: BlendSpaceSettings) -> _Slot:
    return _slots.setdefault(_key(space), _Slot())


@persistent
def _on_depsgraph(scene: Scene, depsgraph: Depsgraph) -> None:
    if _reading or not _slots:
        return
    for update in depsgraph.updates:
        changed: Any = update.id
        for (rig, _), slot in _slots.items():
            uid = changed.original.session_uid
            if isinstance(changed, Action) and uid in slot.action_prints:
                slot.suspects.add(uid)
            elif isinstance(changed, Armature) or (uid == rig and update.is_updated_transform):
                slot.suspects.add(rig)


@persistent
def _on_undo(*_: Any) -> None:
    for (rig, _path), slot in _slots.items():
        slot.suspects |= {rig, *slot.action_prints}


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
    if bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.unregister(_catch_up)
