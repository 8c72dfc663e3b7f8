"""Showing the active space, or the graph, on a rig. It only sets the pose, and keeps keys out of the examples."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import compress
from typing import Any

import bpy
import numpy as np
from bpy.types import ID, Depsgraph, Object, Scene

from ..core.anim.skeleton import OBJECT
from ..core.base.errors import BlendSpaceError
from ..core.base.in_progress import InProgress
from ..core.playback.bone_smoothing import LiveSmoothing
from ..core.playback.player import Latch, Player
from ..core.playback.playhead import Playhead, RequestSpring
from ..core.playback.sequence import Shot
from ..core.playback.shot_playhead import ShotPlayhead
from ..core.space.blend import Blend
from ..core.space.space import BlendSpace
from . import cache
from .adapter import interface_lock, value_curves
from .adapter.posing import Poser
from .adapter.rig import scene_of
from .cache import revisions, saved_pose, timers
from .driving import keyed, requests
from .editing import preview_copy
from .nodes import graph_preview
from .properties import BlendSpaceSettings, settings
from .properties.reading import check_version

_SETTLE = 0.1  # Seconds before a driven request is sampled again, so that a drag does not do it at every step.


@dataclass
class _Playing:
    playhead: Playhead
    poser: Poser
    spring: RequestSpring
    request: np.ndarray
    frame: float
    latch: Latch | None = None  # for as long as it plays on
    driven: bool = False  # by something that cannot be sampled, so that its phase depends on the frames before
    unkeyed: object = None  # the rig's animation when it was found to have no say in the request
    smoothing: LiveSmoothing | None = None  # for as long as it plays on
    played: float = 0.0  # frames since the last that was shown, if it plays on
    shown: object = None  # what the last edit showed, until the frame changes


_playing: dict[int, _Playing] = {}  # by the rig's `session_uid`
_previewed: set[int] = set()  # so that a frame change costs nothing while no preview is on
_held: dict[int, tuple[list[float], Shot | None]] = {}
_assigned: dict[int, Hashable] = {}  # each previewed rig's action, when it was last protected
_swapping = (
    InProgress()
)  # While actions are swapped, Blender updates the scene, which is not for the handlers to act on.


def set_preview(space: BlendSpaceSettings, on: bool = True, *, in_place: bool | None = None) -> None:
    """Show `space` on its rig, or give the rig back as it was. Frame N of the scene shows frame N of a bake."""
    rig: Any = space.id_data
    check_version(rig)
    stored = settings(rig)
    if on:
        preview_copy.check_not_tweaking(rig)
        cache.compiled(space, verify=True)
        stored.preview_graph = False
        stored.active_space = list(stored.spaces).index(space)
    if in_place is not None:
        stored.preview_in_place = in_place
    stored.preview = on


def playhead(rig: Object) -> Playhead | None:
    """Return what `rig` is showing, if its preview is on."""
    playing = _playing.get(rig.session_uid)
    return playing.playhead if playing else None


def shown_blend(space: BlendSpaceSettings, built: BlendSpace) -> Blend:
    """Return the blend on the rig, which smoothing can keep behind the request, or else that of the request."""
    head = playhead(space.id_data)  # type: ignore[arg-type]
    return head.blend if head and head.space is built else cache.blend_at(space, built, cache.requested(space, built))


def hold(space: BlendSpaceSettings, values: list[float], shot: Shot | None = None) -> None:
    """Set the whole request at once, and keep it from its own keys until `let_go`. A `shot` is shown in its place."""
    rig: Any = space.id_data
    stored = settings(rig)
    if stored.preview_graph:  # Whoever drags a request wants to see its space.
        stored.preview_graph, stored.preview = False, True
    _held[rig.session_uid] = values, shot
    space.axes.foreach_set("value", values)
    rig.update_tag(refresh={"OBJECT"})
    _on_edit(rig)


def let_go() -> None:
    _held.clear()


def _is_running() -> bool:
    screen = bpy.context.screen  # There is none on a render's thread.
    return bool(screen and screen.is_animation_playing and not screen.is_scrubbing)


def _on_edit(rig: Object) -> None:
    stored = settings(rig)
    if stored.is_newer:
        return
    if stored.shows_graph and not (stored.preview and stored.graph):
        stored.shows_graph = stored.preview = False
    if not stored.preview or (stored.active is None and not stored.shows_graph):
        _stop(rig)
        return
    _previewed.add(rig.session_uid)
    revisions.advance()
    _protect(rig)
    # During playback the next frame shows it, so that a drag solves once a frame and not once an event.
    if not _is_running():
        _show_now(rig)


def _stop(rig: Object) -> None:
    _previewed.discard(rig.session_uid)
    _playing.pop(rig.session_uid, None)
    _assigned.pop(rig.session_uid, None)
    with _swapping:
        preview_copy.give_back(rig)
    graph_preview.stop(rig)
    interface_lock.set_locked(bool(_previewed))


def _protect(rig: Object) -> bool:
    """Make it safe to pose `rig`, from keys and from renders. Return whether that took another action."""
    interface_lock.set_locked(True)
    with _swapping:
        swapped = preview_copy.swap_in(rig)
    _assigned[rig.session_uid] = _action_of(rig)
    if preview_copy.is_tweaking_source(rig):
        if settings(rig).saved_pose:  # That is not the pose of the tweaked action, which is what a key must get.
            rig.update_tag(refresh={"TIME"})
        _playing.pop(rig.session_uid, None)
        graph_preview.stop(rig)
    return swapped


def _action_of(rig: Object) -> Hashable:
    animation = rig.animation_data
    return animation and animation.action and (animation.action.session_uid, animation.use_tweak_mode)


def _compiled(space: BlendSpaceSettings, scrubbing: bool) -> BlendSpace | None:
    """With a window, reading is left to the cache's timer: it is slow, and unsafe in the middle of a render."""
    if built := cache.if_clean(space, scrubbing):
        return built
    try:
        if bpy.app.background:
            return cache.compiled(space)
    except BlendSpaceError:
        return None
    return cache.peek(space).space


def _is_scrubbed(rig: Object, space: BlendSpaceSettings) -> bool:
    """Return whether an edit follows another and has moved the request, so that it was of nothing else."""
    playing = _playing.get(rig.session_uid)
    if playing is None or playing.shown is None:
        return False
    return not np.array_equal(cache.requested(space, playing.playhead.space), playing.request)


def _show(rig: Object, evaluated: Object, frame: float, edit: bool) -> None:
    stored = settings(rig)
    if stored.is_newer or preview_copy.is_tweaking_source(rig):
        return
    if stored.shows_graph:
        _playing.pop(rig.session_uid, None)
        if stored.graph and rig.mode != "EDIT" and not revisions.reading:
            graph_preview.show(rig, frame, edit)
        return
    space, asked = stored.active, settings(evaluated).active
    if space is None or asked is None or rig.mode == "EDIT" or revisions.reading:
        return
    if rig.session_uid in _held:
        space.axes.foreach_set("value", _held[rig.session_uid][0])
        asked = space
    built = _compiled(space, scrubbing=edit and _is_scrubbed(rig, asked))
    if built is None or len(built.skeleton) - 1 != len(rig.pose.bones):  # type: ignore[union-attr]
        return
    try:
        playing = _advance(rig, space, built, cache.requested(asked, built), frame, edit)
        head, in_place = playing.playhead, stored.preview_in_place
        # Posing makes the cache check the rig, and that check counts as an edit: this ends the round.
        if edit and playing.shown == (head.moment(frame), in_place) and playing.poser.is_shown(rig):
            return
        smoothing = playing.smoothing
        motion = smoothing.motion(head, frame, in_place, playing.played) if smoothing else head.motion(frame, in_place)
    except (BlendSpaceError, KeyError):  # The panel shows the error; a renamed bone waits for the next reading.
        return
    for channel, curve in motion.curves.items():
        value_curves.set_value(rig, channel, float(curve.values[0]))
    playing.poser.apply(rig, motion.pose[0], built.keyed[OBJECT])
    playing.shown = (head.moment(frame), in_place) if edit else None


def _advance(
    rig: Object, space: BlendSpaceSettings, built: BlendSpace, request: np.ndarray, frame: float, edit: bool
) -> _Playing:
    """Bring the rig's playhead to `frame` and `request`."""
    playing = _playing.get(rig.session_uid)
    earlier, rebuilt = playing and playing.playhead, playing is None or playing.playhead.space is not built
    if playing is None or rebuilt:
        if earlier and earlier.space.spec.joints != built.spec.joints:  # Bones that leave the mask are given back.
            saved_pose.restore(rig)
        poser = Poser(rig, built.skeleton, built.mask)
        saved_pose.remember(rig, built.keyed[OBJECT], built.curve_channels, compress(built.skeleton.names, built.mask))
        head = Playhead(built, cache.blend_at(space, built, request))
        playing = _Playing(head, poser, RequestSpring(request), request, playing.frame if playing else frame)
        _playing[rig.session_uid] = playing
    elapsed, changed = frame - playing.frame, not np.array_equal(request, playing.request)
    playing.frame, playing.request = frame, request
    latch, bones, playing.latch, playing.smoothing = playing.latch, playing.smoothing, None, None

    if steered := _held.get(rig.session_uid, ((), None))[1]:
        playing.playhead = ShotPlayhead(steered, frame)
        return playing
    if rig.session_uid not in _held and _follow_keys(playing, space):
        return playing
    if isinstance(playing.playhead, ShotPlayhead):
        playing.playhead = Playhead(built, playing.playhead.blend)
    running = not edit and _is_running()
    playing.driven = not edit and 0 <= elapsed <= 1 and (playing.driven or (changed and requests.needs_blender(space)))
    step = _played(scene_of(rig), elapsed) if running else elapsed
    if earlier and step != elapsed:
        earlier.jump(frame - elapsed + step, frame)
    if not (running or playing.driven):
        playing.spring = RequestSpring(request)
    elif step and (changed or not np.array_equal(playing.spring.query, request)):
        by_name = {axis.axis_name: axis.smoothing for axis in space.axes}
        smoothing = np.array([by_name.get(axis.name, 0.0) for axis in built.axes])
        playing.spring = playing.spring.towards(built, request, smoothing, abs(step) / built.spec.fps)
    query = playing.spring.query
    if running or playing.driven:
        head = playing.playhead
        playing.smoothing, playing.played = bones or LiveSmoothing(), abs(step)
        playing.latch = latch or Latch(Player(built), head.blend.requested)
        query = playing.latch.admitted(query, head.laps_between(frame - step, frame), head.idles, abs(step))
    if not np.array_equal(query, playing.playhead.blend.requested):
        playing.playhead = Playhead(built, cache.blend_at(space, built, query))
    # Someone who scrubs must not see the phase jump; a script gets the bake's own frame.
    if not (running or playing.driven or (edit and not bpy.app.background)):
        playing.playhead.rewind()
    elif earlier and earlier is not playing.playhead and earlier.space.spec.name == built.spec.name:
        playing.playhead.continue_from(earlier, frame)
    return playing


def _follow_keys(playing: _Playing, space: Any) -> bool:
    """Play the request's keys and drivers, if they are what sets it, and return whether they are."""
    built, animation = playing.playhead.space, space.id_data.animation_data
    # Looking through the curves of every strip costs more than the rest of a frame.
    summary = (
        revisions.latest(),
        animation and (getattr(animation.action, "name", ""), len(animation.drivers), len(animation.nla_tracks)),
    )
    if summary == playing.unkeyed:
        return False
    playing.unkeyed = None if requests.is_animated(space) else summary
    shot = keyed.shown_shot(space, built, playing.frame, playing.request, timers.may_evaluate())
    if shot:
        playing.playhead = ShotPlayhead(shot, playing.frame)
        playing.spring = RequestSpring(playing.playhead.query)
    elif keyed.is_waiting(space, built, playing.frame):
        timers.schedule(_show_now, space.id_data, _SETTLE)
    return shot is not None


def _show_now(rig: Object) -> None:
    if rig.session_uid in _previewed:
        _show(rig, rig, scene_of(rig).frame_current_final, edit=True)


def _played(scene: Scene, elapsed: float) -> float:
    """Return how many frames playback has moved on, given that it comes round at the ends of its range."""
    preview = scene.use_preview_range
    span = 1 + (scene.frame_preview_end - scene.frame_preview_start if preview else scene.frame_end - scene.frame_start)
    return elapsed - span * round(elapsed / span)


def _on_frame(scene: Scene, depsgraph: Depsgraph) -> None:
    if not _previewed:
        return
    in_render = depsgraph.mode == "RENDER"
    # Only a preview that was turned on after the render began can find the interface unlocked.
    if in_render and not (timers.is_main_thread() or bpy.context.window_manager.is_interface_locked):  # type: ignore[union-attr]
        return
    rigs = [rig for rig in scene.objects if rig.session_uid in _previewed]
    if depsgraph.id_type_updated("ACTION"):  # A script's edit, which goes unannounced if it then sets the frame.
        revisions.advance()
    for rig in rigs:
        if not in_render and timers.is_main_thread() and _is_unprotected(rig):
            _protect(rig)
        # Keyed requests reach only the evaluated object during a render.
        _show(rig, rig.evaluated_get(depsgraph), scene.frame_current_final, edit=False)
    if len(rigs) < len(_previewed):
        for deleted in _previewed - {rig.session_uid for rig in bpy.data.objects}:
            _previewed.discard(deleted)
            _playing.pop(deleted, None)


def _is_unprotected(rig: Object) -> bool:
    return not settings(rig).is_newer and _assigned.get(rig.session_uid, ()) != _action_of(rig)


def _on_update(blocks: list[ID]) -> None:
    """Blender tells no one else of a rig that arrives with its preview on, nor of a change of action."""
    if _swapping:
        return
    for rig in (block for block in blocks if isinstance(block, Object) and block.type == "ARMATURE"):
        if settings(rig).is_newer:
            continue
        if settings(rig).preview:
            _previewed.add(rig.session_uid)
            if _is_unprotected(rig) and _protect(rig):
                timers.schedule(_show_now, rig, 0.0)  # Blender has posed it from the action.
        elif settings(rig).preview_checksum:  # It was stopped in the NLA's Tweak Mode.
            _stop(rig)
    interface_lock.set_locked(bool(_previewed))
    if _previewed and not (bpy.app.background or _held or _is_running()):
        _look_for_edits()


def _look_for_edits() -> None:
    """Schedule whatever is out of date. A render may come next, and it can work nothing out."""
    for rig in _previewed_rigs():
        space, playing = settings(rig).active, _playing.get(rig.session_uid)
        if space and playing and (built := cache.peek(space).space) and keyed.is_waiting(space, built, playing.frame):
            timers.schedule(_show_now, rig, _SETTLE)


def _resume(*_: Any) -> None:
    """Undo changes the settings without telling anyone. What is still previewed keeps its phase."""
    rigs = [rig for rig in bpy.data.objects if rig.type == "ARMATURE" and settings(rig).preview]
    _previewed.clear()
    interface_lock.set_locked(bool(rigs))
    for stopped in _playing.keys() - {rig.session_uid for rig in rigs if settings(rig).saved_pose}:
        del _playing[stopped]
    for rig in rigs:
        _on_edit(rig)
        if bpy.app.background and settings(rig).shows_graph:
            _show(rig, rig, scene_of(rig).frame_current_final, edit=False)  # Before a render can begin.


def _before_saving(*_: Any) -> None:
    """The file gets the user's own action and render settings, so that it is right without the add-on too."""
    with _swapping:
        for rig in _previewed_rigs():
            preview_copy.give_back(rig, for_now=True)
    interface_lock.set_locked(False)


def _after_saving(*_: Any) -> None:
    for rig in _previewed_rigs():
        _protect(rig)


def _previewed_rigs() -> list[Object]:
    rigs = getattr(bpy.data, "objects", ())
    return [rig for rig in rigs if rig.session_uid in _previewed and not settings(rig).is_newer]


HANDLERS = {
    "frame_change_post": _on_frame,
    "rig_edited": _on_edit,
    "scene_updated": _on_update,
    "load_post": _resume,
    "save_pre": _before_saving,
    "save_post": _after_saving,
    "save_post_fail": _after_saving,
    "undo_post": _resume,
    "redo_post": _resume,
}
CACHES = (_playing, _previewed, _held, _assigned)


def unregister() -> None:
    for rig in _previewed_rigs():
        settings(rig).preview = settings(rig).shows_graph = False
        _stop(rig)
