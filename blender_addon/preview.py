"""Showing the active space's blend on its rig. It only sets the pose: no action, track or key is touched."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import bpy
from bpy.app.handlers import persistent
from bpy.types import Depsgraph, Object, Scene

from ..core.errors import BlendSpaceError
from ..core.skeleton import OBJECT
from ..core.space.playhead import Playhead
from ..core.space.space import BlendSpace
from .actions import extras
from .actions.posing import Poser
from .actions.rig import scene_of
from .spaces import cache, properties, saved_pose
from .spaces.properties import BlendSpaceSettings, settings


@dataclass
class _Playing:
    playhead: Playhead
    poser: Poser
    frame: float


_playing: dict[int, _Playing] = {}  # by the rig's `session_uid`
_previewed: set[int] = set()  # so that a frame change costs nothing while no preview is on


def set_preview(space: BlendSpaceSettings, on: bool = True, *, in_place: bool | None = None) -> None:
    """Show `space` on its rig, or give the rig back as it was. Frame N of the scene shows frame N of a bake."""
    rig: Any = space.id_data
    stored = settings(rig)
    if on:
        cache.compiled(space, verify=True)
        stored.active_space = list(stored.spaces).index(space)
    if in_place is not None:
        stored.preview_in_place = in_place
    stored.preview = on


def playhead(rig: Object) -> Playhead | None:
    """Return what `rig` is showing, if its preview is on."""
    playing = _playing.get(rig.session_uid)
    return playing.playhead if playing else None


def _on_edit(rig: Object) -> None:
    stored = settings(rig)
    if not stored.preview or stored.active is None:
        _stop(rig)
        return
    _previewed.add(rig.session_uid)
    # Someone who drags a slider must not see the phase jump; a script gets the bake's own frame.
    _show(rig, rig, scene_of(rig).frame_current_final, keep_phase=not bpy.app.background)


def _stop(rig: Object) -> None:
    _previewed.discard(rig.session_uid)
    _playing.pop(rig.session_uid, None)
    saved_pose.restore(rig)


def _compiled(space: BlendSpaceSettings) -> BlendSpace | None:
    """With a window, reading is left to the cache's timer: it is slow, and unsafe in the middle of a render."""
    try:
        if bpy.app.background:
            return cache.compiled(space)
    except BlendSpaceError:
        return None
    return cache.peek(space).space


def _show(rig: Object, evaluated: Object, frame: float, keep_phase: bool) -> None:
    stored = settings(rig)
    space, asked = stored.active, settings(evaluated).active
    if space is None or asked is None or rig.mode == "EDIT" or cache.is_reading():
        return
    built = _compiled(space)
    if built is None or len(built.skeleton) - 1 != len(rig.pose.bones):  # type: ignore[union-attr]
        return
    playing = _playing.get(rig.session_uid)
    try:
        blend = cache.blend_at(space, built, cache.requested(asked, built))
        if playing is None or playing.playhead.blend is not blend:
            playing = _switch(rig, Playhead(built, blend), playing, frame)
    except (BlendSpaceError, KeyError):  # The panel shows the error; a renamed bone waits for the next reading.
        return
    if not keep_phase:
        playing.playhead.rewind()
    playing.frame = frame
    motion = playing.playhead.motion(frame, stored.preview_in_place)
    for channel, extra in motion.extras.items():
        extras.set_value(rig, channel, float(extra.values[0]))
    playing.poser.apply(rig, motion.pose[0], built.keyed[OBJECT])


def _switch(rig: Object, new: Playhead, earlier: _Playing | None, frame: float) -> _Playing:
    if earlier and earlier.playhead.space is new.space:
        poser = earlier.poser
    else:
        poser = Poser(rig, new.space.skeleton)
        saved_pose.remember(rig, new.space.keyed[OBJECT], new.space.extra_channels)
    if earlier:
        new.continue_from(earlier.playhead, frame)
    _playing[rig.session_uid] = _Playing(new, poser, frame)
    return _playing[rig.session_uid]


@persistent
def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _previewed:
        return
    screen, frame = bpy.context.screen, scene.frame_current_final
    for rig in scene.objects:
        if rig.session_uid in _previewed:
            playing = _playing.get(rig.session_uid)
            runs_on = bool(screen and screen.is_animation_playing and playing and frame >= playing.frame)
            # Keyed requests reach only the evaluated object during a render.
            _show(rig, rig.evaluated_get(depsgraph), frame, keep_phase=runs_on)


@persistent
def _resume(*_: Any) -> None:
    """Loading and undo change the settings without telling anyone."""
    _playing.clear()
    _previewed.clear()
    for rig in bpy.data.objects:
        if rig.type == "ARMATURE" and settings(rig).preview:
            _on_edit(rig)


HANDLERS = {"frame_change_post": _on_frame, "load_post": _resume, "undo_post": _resume, "redo_post": _resume}


def register() -> None:
    properties.listeners.append(_on_edit)


def unregister() -> None:
    properties.listeners.remove(_on_edit)
    for rig in getattr(bpy.data, "objects", ()):
        if rig.session_uid in _previewed:
            settings(rig).preview = False
            _stop(rig)
